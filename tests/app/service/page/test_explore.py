"""The Explore view, and what all views share: languages, covers and the token."""

from typing import get_args

import polars as pl
import pytest
from playwright.sync_api import expect

from tuijian.app import build, forget
from tuijian.app.service import create_app
from tuijian.live import LiveShop
from tuijian.recommend.methods import Method

pytestmark = pytest.mark.screens("desktop-en")
COVER = "https://covers.example/a.svg"
FIRST = "霧港旅館的第七把鑰匙"


def open_title(page, words, item_id):
    page.fill("#search", words)
    expect(page.locator("#found")).to_contain_text("Best matches first")
    page.click(f".entry[value={item_id}]")
    expect(page.locator("#title dd").last).to_have_text(item_id)


def pick(page, customer):
    page.fill("#customer", customer)
    page.press("#customer", "Enter")


def titles(result):
    return [hit.title for hit in result]


def test_a_title_shows_its_marked_phrases_and_its_neighbours(page, shop):
    open_title(page, "第七把钥匙", "B001")
    items = shop.model.graph.items
    blurb = items.columns["description"][items.ids.index("B001")]
    expect(page.locator("#title .text")).to_have_text(blurb)
    assert "密室殺人" in page.locator("#title .text mark").all_text_contents()
    expect(page.locator("#neighbours .name")).to_have_text(titles(shop.similar("B001", 6)))
    page.click("#kinds [value=together]")
    together = titles(shop.similar("B001", 6, "together"))
    expect(page.locator("#neighbours .name")).to_have_text(together)


def test_clicked_titles_make_a_visit(page, shop):
    open_title(page, "B086", "B086")
    open_title(page, FIRST, "B001")
    expected = shop.recommend(items=["B086", "B001"], language="en")
    expect(page.locator("#list .name")).to_have_text(titles(expected))
    expect(page.locator("#list .quiet")).to_have_text([hit.reason for hit in expected])
    page.get_by_label(f"Remove {FIRST}").click()
    expect(page.locator("#list .name")).to_have_text(titles(shop.recommend(items=["B086"])))


def test_a_customer_is_picked_by_id(page, shop):
    pick(page, "M0042")
    expect(page.locator("#list .name")).to_have_text(titles(shop.recommend("M0042")))
    expect(page.locator("#history")).to_contain_text("History of M0042")
    pick(page, "nobody")
    expect(page.locator("#history")).to_have_text("There is no customer nobody.")
    expect(page.locator("#list .badge")).to_have_text(["fallback"] * 10)


def test_the_paths_run_from_the_visit_to_the_chosen_result(page, shop):
    open_title(page, FIRST, "B001")
    page.select_option("#method", "direct")
    expected = shop.recommend(items=["B001"], method="direct", language="en")
    expect(page.locator("#list .quiet")).to_have_text([hit.reason for hit in expected])
    page.locator(".why").nth(1).click()
    expect(page.locator(".paths .result")).to_have_text(expected[1].title)
    expect(page.locator(".paths .source")).to_have_text(FIRST)
    causes = page.locator(".paths .cause")
    expect(causes.first).to_contain_text(expected[1].reason)
    expect(page.locator(".paths path")).to_have_count(2 * causes.count())


@pytest.mark.screens("phone-en")
def test_markup_in_a_title_stays_text_and_fits_a_phone(page, markup):
    open_title(page, "霧港燈塔", "B002")
    page.select_option("#method", "direct")
    for place in ("#found", "#title h3", "#visit", "#neighbours", "#list", ".paths .source"):
        expect(page.locator(place)).to_contain_text(markup)
    for view, place in ("explore", "#list"), ("storefront", "#shelves"), ("compare", "#round"):
        page.click(f"[value={view}]")
        expect(page.locator(place)).to_contain_text(markup)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("main script, main img").count() == 0
    assert page.evaluate("window.ran") is None


def test_the_page_and_its_reasons_turn_chinese(page, shop):
    pick(page, "M0042")
    page.click("text=繁體中文")
    expect(page.locator("#catalogue h2")).to_have_text("書目")
    reasons = [hit.reason for hit in shop.recommend("M0042", language="zh-Hant")]
    expect(page.locator("#list .quiet")).to_have_text(reasons)
    expect(page.locator("#method option")).to_have_count(len(get_args(Method)))
    page.reload()
    expect(page.locator("html")).to_have_attribute("lang", "zh-Hant")
    page.click("text=简体中文")
    expect(page.locator("#catalogue h2")).to_have_text("书目")
    reasons = [hit.reason for hit in shop.recommend("M0042", language="zh-Hans")]
    expect(page.locator("#list .quiet")).to_have_text(reasons)


@pytest.mark.screens("phone-zh")
def test_a_tapped_title_is_in_sight_and_its_cross_is_large_enough(page):
    page.locator("#list .name").last.click()
    expect(page.locator("#title h3")).to_be_in_viewport()
    expect(page.locator("#visit .remove")).to_have_css("min-width", "44px")


@pytest.mark.usefixtures("quick_polls")
def test_it_starts_with_the_served_method_and_notices_stock_and_erasures(desk, live, copy):
    page = desk("customer=M0042", defaults={"method": "recent"})
    served = live.current.recommend("M0042", method="recent")
    expect(page.locator("#list .name")).to_have_text(titles(served))
    live.change_items([{"item_id": served[0].item_id, "available": False}])
    expect(page.locator("#list .name").first).to_have_text(served[1].title)
    forget(copy, "M0042")
    expect(page.locator("#history")).to_have_text("There is no customer M0042.")


def test_a_history_is_whole_with_the_titles_that_were_rated_low(desk, live):
    reader = {"customer_id": "reader", "event": "rating"}
    live.record(reader | {"item_id": f"B{n:03}", "rating": 5 if n > 1 else 2} for n in range(1, 62))
    groups = desk("customer=reader").locator("#history .chips")
    expect(groups.first.locator(".chip")).to_have_count(60)
    expect(groups.last).to_have_text(f"Rated low or dismissed (1){FIRST}")


@pytest.fixture(scope="module")
def with_covers(tmp_path_factory, listening):
    """Serve a tiny shop whose first shelf has one cover on another site, and one bare path."""
    ids, folder = ["A", "B"], tmp_path_factory.mktemp("covers") / "model"
    items = {"item_id": ids, "title": ["甲", "乙"], "image": [COVER, "page/icon.svg"]}
    build(pl.DataFrame(items), pl.DataFrame({"customer_id": "M1", "item_id": ids}), out=folder)
    LiveShop.open(folder).edit(picked=[{"name": "covers", "items": ids}])
    with listening(create_app(folder)) as address:
        yield address


@pytest.mark.screens("desktop-en", "phone-zh")
def test_covers_are_loaded_only_from_web_addresses_and_without_a_referrer(blank, with_covers):
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="50" height="70"/>'
    blank.route(COVER, lambda sent: sent.fulfill(body=picture, content_type="image/svg+xml"))
    with blank.expect_request(COVER) as asked:
        blank.goto(f"{with_covers}/#view=storefront")
        shelf = blank.locator(".shelf").first
        shelf.scroll_into_view_if_needed()
    expect(shelf.locator("img")).to_have_js_property("naturalWidth", 50)
    expect(shelf.locator(".cover")).to_have_count(2)
    assert not asked.value.headers.get("referer")


@pytest.mark.usefixtures("quick_polls")
def test_the_token_is_asked_for_whenever_it_changes_and_is_stored_nowhere(
    blank, model, listening, token
):
    apps = [create_app(model, token=token), create_app(model, token=token + "-new")]

    async def current(scope, receive, send):
        await apps[0](scope, receive, send)

    with listening(current) as address:
        blank.goto(address)
        for given, prompt in (token, "Enter the"), (token + "-new", "That is not the token"):
            expect(blank.locator("#lock[open]")).to_contain_text(prompt)
            blank.fill("#token", given)
            blank.press("#token", "Enter")
            expect(blank.locator("#list .name")).to_have_count(10)
            expect(blank.locator("#lock")).to_be_hidden()
            apps[0] = apps[1]
        stored = "JSON.stringify([localStorage, sessionStorage, document.cookie, location.href])"
        assert token not in blank.evaluate(stored)


@pytest.mark.screens("phone-en")
def test_the_http_reference_can_be_read_on_a_phone_without_the_network(blank, address):
    blank.goto(f"{address}/docs")
    blank.locator(".opblock-summary").first.click()
    description = blank.get_by_text("Never offer the items with these ids.")
    assert description.bounding_box()["width"] > 280
