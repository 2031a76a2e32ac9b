"""The page as the merchandiser's desk, and on a model that changes."""

import polars as pl
import pytest
from playwright.sync_api import expect

from tuijian.app import forget, update
from tuijian.app.service import create_app
from tuijian.live import LiveShop


@pytest.fixture
def live(copy):
    return LiveShop.open(copy)


@pytest.fixture
def desk(blank, copy, listening):
    """Open a view of a service on a model that may be changed."""
    with listening(create_app(copy, defaults={"method": "recent", "language": "en"})) as address:
        yield lambda view: blank.goto(f"{address}/#{view}") and blank


def titles(hits):
    return [hit.title for hit in hits]


def test_a_placement_is_shown_as_served_and_its_view_is_in_the_address(desk, live):
    page = desk("view=storefront&method=blend&customer=M0042")
    page.fill("#condition", "price<=400")
    page.press("#condition", "Enter")
    page.locator("#variety").fill("0.5")
    served = live.current.shelves("home", "M0042", where="price<=400", variety=0.5, language="en")
    for _ in range(2):
        expect(page.locator(".shelf h3")).to_have_text([shelf.title for shelf in served])
        expect(page.locator(".cards .name")).to_have_text(
            [hit.title for shelf in served for hit in shelf]
        )
        page.reload()
    page.click("[value=results]")
    expect(page.locator("#earned")).to_contain_text("No list has been recorded")
    page.go_back()
    expect(page.locator("#conditions")).to_contain_text("price<=400")


def test_block_and_pin(desk, live):
    page = desk("view=storefront&placement=product&opened=B001")
    page.fill("#pinned", "B050")
    page.press("#pinned", "Enter")
    expect(page.locator("#edited")).to_contain_text("Pinned to")
    expect(page.locator(".cards")).to_contain_text(["Chosen by our editors"])
    first = page.locator(".cards .name").first.text_content()
    page.locator(".cards .block").first.click()
    expect(page.locator("#edited")).to_contain_text(f"Blocked{first}")
    expect(page.locator("#shelves")).not_to_contain_text(first)
    assert len(live.current.editors.block) == 1 and live.current.editors.pins == {"B001": ("B050",)}
    page.locator("#edited").get_by_label(f"Remove {first}").click()
    expect(page.locator("#shelves")).to_contain_text(first)


def test_it_starts_with_the_served_method_and_notices_stock_and_erasures(desk, live, copy):
    page = desk("customer=M0042")
    served = live.current.recommend("M0042", method="recent")
    expect(page.locator("#list .name")).to_have_text(titles(served))
    live.change_items([{"item_id": served[0].item_id, "available": False}])
    expect(page.locator("#list .name").first).to_have_text(served[1].title)
    forget(copy, "M0042")
    expect(page.locator("#history")).to_have_text("There is no customer M0042.")


def test_results_are_plotted(desk, live):
    shelf = live.shelves("home", "M0042")[0]
    sale = {"event": "purchase", "item_id": shelf[0].item_id, "order_id": 1, "price": 1234}
    live.record([sale | {"list_id": shelf.list_id}])
    page = desk("view=results")
    expect(page.locator(".plot b").last).to_have_text("1,234")
    expect(page.locator(".plot rect")).to_have_count(4)
    expect(page.locator("tr.part").filter(has_text="1,234").locator("td")).to_have_text(
        ["1", "0", "1", "1,234"]
    )
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_editions_are_told_apart_and_a_history_is_whole(desk, copy):
    update(
        copy,
        events=pl.DataFrame(
            {"customer_id": "reader", "item_id": [f"B{n:03}" for n in range(1, 61)]}
        ),
    )
    page = desk("customer=reader&search=雪線山莊")
    expect(page.locator("#history .chip")).to_have_count(60)
    expect(page.locator(".entry[value=B004] .edition")).to_have_text("夜鷺文庫 · 2024 · B004")


def test_a_tapped_title_is_in_sight_and_its_cross_is_large_enough(page):
    page.locator("#list .name").last.click()
    expect(page.locator("#title h3")).to_be_in_viewport()
    box = page.locator("#visit .remove").bounding_box()
    assert min(box["width"], box["height"]) >= (44 if page.viewport_size["width"] < 720 else 24)


def test_two_tabs_add_to_one_tally_with_a_row_for_each_approach(page, address):
    other = page.context.new_page()
    for tab, approach in (page, "hybrid"), (other, "content"):
        tab.goto(f"{address}/#view=compare&customer=M0042&approach={approach}")
    for tab in page, other:
        tab.click("text=Add to the tally")
    for tab in page, other:
        expect(tab.locator("#tally tbody tr")).to_have_count(8)


def test_a_new_reader_starts_blind_and_an_unknown_customer_is_not_counted(page, address):
    page.goto(f"{address}/#view=compare&customer=M0042")
    page.check("#blind")
    expect(page.locator(".column h3").first).to_have_text("List A")
    page.locator(".verdict input").first.check()
    page.click("text=Add to the tally")
    page.click("#restart")
    for customer, shown in ("M0042", "List A"), ("nobody", "There is no customer nobody."):
        page.fill("#customer", customer)
        page.press("#customer", "Enter")
        expect(page.locator("#round")).to_contain_text(shown)
        expect(page.locator(".verdict input:checked")).to_have_count(0)
    expect(page.locator("#round button")).to_have_count(0)


def test_a_changed_token_is_asked_for(blank, model, listening, token):
    apps = [create_app(model, token=token), create_app(model, token=token + "-new")]

    async def current(scope, receive, send):
        await apps[0](scope, receive, send)

    with listening(current) as address:
        blank.goto(address)
        for given in token, token + "-new":
            expect(blank.locator("#lock")).to_be_visible()
            blank.fill("#token", given)
            blank.press("#token", "Enter")
            expect(blank.locator("#list .name")).to_have_count(10)
            expect(blank.locator("#lock")).to_be_hidden()
            apps[0] = apps[1]
