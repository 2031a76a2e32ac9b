"""The Results view."""

import csv
import time

import pytest
from playwright.sync_api import expect

from tuijian.app import results
from tuijian.live import LiveShop


def sell(live, shelf, order, price):
    sale = {"event": "purchase", "item_id": shelf[0].item_id, "order_id": order, "price": price}
    live.record([sale | {"list_id": shelf.list_id}])


def test_each_table_gives_money_to_the_cent(desk, live, said):
    shelves = live.shelves("home", "M0042")
    sell(live, shelves[0], 1, 1234.56)
    sell(live, shelves[1], 2, 0.5)
    for n in range(9):
        live.search("zzqx", session=f"session-{n}", placement="search")
    page = desk("view=results")
    expect(page.locator(".daily b").last).to_have_text("1,235.06")
    for_you = page.locator("tr.part", has_text="1,234.56").locator("th, td")
    expect(for_you).to_have_text([said("For you", "為您推薦"), "1", "0", "1", "1,234.56"])

    def table(name):
        page.click(f"#breakdowns [value={name}]")
        return page.locator("#breakdown tbody")

    expect(table("day")).to_contain_text("1,235.06")
    expect(table("unfound").locator("th, td")).to_have_text(["zzqx", "9", "9"])
    items = results(live.journal.artifact.folder, by="item")["items"]
    unshown = [item["item_id"] for item in items if not item["shown"]]
    expect(table("unshown").locator(".quiet")).to_have_text(unshown[:50])
    page.click("#breakdown button")
    expect(page.locator("#breakdown tbody .quiet")).to_have_text(unshown)
    expect(table("item").locator("tr").first).to_contain_text(shelves[0][0].title)
    with page.expect_download() as download:
        page.click("#download")
    best = next(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert (best["title"], best["revenue"]) == (shelves[0][0].title, "1234.56")


@pytest.mark.screens("phone-zh")
def test_results_recover_from_an_outage_and_refresh_themselves(blank, desk, live, said, outage):
    shelf = live.shelves("home", "M0042")[0]
    # Let the test ring the page's timer. Playwright's own clock could not be removed from the tab.
    blank.add_init_script("if (location.hash.endsWith('timer')) setInterval = (f) => (ring = f)")
    page = desk("view=results&timer")
    expect(page.locator(".daily b").last).to_have_text("0.00")
    with outage():
        page.click("#refresh")
        expect(page.locator("#earned")).to_contain_text(said("does not answer", "沒有回應"))
        sell(live, shelf, 1, 10)
    expect(page.locator(".daily b").last).to_have_text("10.00")
    expect(page.locator("#offline")).to_be_empty()
    sell(live, shelf, 2, 5)
    page.evaluate("ring()")
    expect(page.locator(".daily b").last).to_have_text("15.00")


@pytest.fixture
def experimented(copy, monkeypatch):
    """Finish one experiment, in which the usual arm spends double, and interrupt a second."""
    now = time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now() - 9 * 86_400)
        first = LiveShop.open(copy, {"experiment": {"name": "first", "days": 7}})
        arms = {f"M{n:04}": first.recommend(f"M{n:04}").arm for n in range(1, 121)}
        sale = {"event": "purchase", "item_id": "B001"}
        first.record(
            sale | {"customer_id": id_, "order_id": id_, "price": 200 if arm == "usual" else 100}
            for id_, arm in arms.items()
        )
        patch.setattr(time, "time", lambda: now() - 86_400)
        second = LiveShop.open(copy, {"experiment": {"name": "second", "days": 7}})
        second.recommend(session="a-guest")
        second.record([sale | {"customer_id": "M0500", "order_id": "unlinked"}])


def test_every_experiment_and_the_plan_are_reported(experimented, desk, copy, said):
    running = {"experiment": {"name": "third", "days": 14, "control": "none"}}
    third = LiveShop.open(copy, running)
    third.recommend("M0042")
    page = desk("view=results", live=third.settings)
    third, second, first = (page.locator(".experiment").nth(n) for n in range(3))
    expect(third).to_contain_text(said("no verdict before then", "在此之前不下結論"))
    expect(third).to_contain_text(said("Control: no lists", "不顯示清單"))
    expect(second).to_contain_text(said("It was interrupted", "沒有套用這個實驗"))
    expect(second.locator(".note")).to_contain_text(said("to no session", "沒有對應的工作階段"))
    usual = first.locator("tbody tr").first
    expect(usual.locator("td")).to_contain_text(["200.00", "1.000", "100.0%", "0.0%"])
    expect(first.locator(".interval").first).to_contain_text(said("are ahead", "一般清單較高"))
    expect(first.locator(".interval").first).to_contain_text("+100.0%")

    page.click("#ask-plan")
    buyers = [f"{one['buyers']:,}" for one in results(copy, plan=True)["plan"]]
    expect(page.locator("#plan td:first-of-type")).to_have_text(buyers)
