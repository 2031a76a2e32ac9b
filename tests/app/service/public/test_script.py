"""The script, in Chromium, on a shop's page that has another origin than the service."""

import gzip
import re
import shutil
from types import SimpleNamespace

import httpx
import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tuijian.app import build, results
from tuijian.app.service import ServiceSettings, create_app, shopper_token
from tuijian.app.service.public.routes import SCRIPT
from tuijian.live import LiveShop

KEY = "an-invented-signing-key"
PAGE = """<!doctype html><html lang="zh-Hant"><meta charset="utf-8"><title>書店</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<script src="{service}/public/tuijian.js" data-link="/{{id}}" {script} defer></script>
<body style="color: rgb(20, 40, 60)"><main><h1>書店</h1><tuijian-search></tuijian-search>
<tuijian-shelves {shelves}></tuijian-shelves></main>"""


@pytest.fixture
def site(model, tmp_path, token, server, listening, request):
    """Serve a shop's pages on one port, and Tuijian on another."""
    folder = tmp_path / "model"
    if books := getattr(request, "param", None):
        build(pl.DataFrame(books), out=folder)
        LiveShop.open(folder).edit(picked=[{"name": "all", "items": books["item_id"]}])
    else:
        shutil.copytree(model, folder)
    settings = ServiceSettings(origins=[server.address], poll_seconds=3600)
    with listening(create_app(folder, settings, token=token, signing_key=KEY)) as service:

        def put(path, shelves='placement="home"', script=""):
            html = PAGE.format(service=service, shelves=shelves, script=script)
            server.pages[path] = 200, {"content-type": "text/html"}, html.encode()
            return server.address + path

        yield SimpleNamespace(put=put, service=service, folder=folder, shop=LiveShop.open(folder))


@pytest.fixture(scope="module")
def chromium_browser(chromium):
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(chromium_browser, request):
    with chromium_browser.new_context(
        viewport={"width": getattr(request, "param", 1400), "height": 700}
    ) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        yield page
        assert not faults


def sent_to(tab, route):
    """Collect the bodies that the page sends to a route."""
    bodies = []
    tab.on("request", lambda sent: sent.url.endswith(route) and bodies.append(sent.post_data_json))
    return bodies


def serious_faults(tab):
    violations = Axe().run(tab).response["violations"]
    return [one["id"] for one in violations if one["impact"] in ("serious", "critical")]


@pytest.mark.parametrize("tab", [1400, 360], ids=["desktop", "phone"], indirect=True)
@pytest.mark.parametrize("customer", [None, "M0042"], ids=["guest", "signed in"])
def test_browse_search_click_and_buy(site, tab, customer, token, eventually):
    shopper = f'shopper="{shopper_token(KEY, customer)}"' if customer else ""
    home = site.put("/", f'placement="home" {shopper}', "data-consent")
    site.put("/B001", f'placement="product" item="B001" {shopper}', "data-consent")
    tab.goto(home)
    expect(tab.locator("[part=heading]").first).to_have_text("為您推薦" if customer else "熱門選擇")
    tab.get_by_role("combobox").press_sequentially("wglg")
    expect(tab.get_by_role("option").first).to_have_text("霧港旅館的第七把鑰匙")
    assert serious_faults(tab) == []
    for key in "ArrowDown", "Enter":
        tab.keyboard.press(key)
    expect(tab.locator("[part=results] li").first).to_contain_text("霧港旅館的第七把鑰匙")
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    tab.locator("[part=results] a").first.click()
    expect(tab.locator("[data-shelf=your_category] h2")).to_contain_text("文學")
    assert serious_faults(tab) == []
    eventually(lambda: site.shop.journal.rows("SELECT 1 FROM events WHERE list_id NOTNULL"))
    tab.goto(home)
    expect(tab.locator("[part=reason]", has_text="霧港旅館").first).to_be_attached()

    tab.evaluate("tuijian.track('cart', 'B001')")
    sale = {"event": "purchase", "item_id": "B001", "order_id": "1", "price": 380}
    sale |= {"customer_id": customer, "session_id": tab.evaluate("tuijian.session()")}
    headers = {"authorization": f"Bearer {token}"}
    httpx.post(f"{site.service}/v1/events", json={"events": [sale]}, headers=headers, timeout=60)
    tab.reload()
    expect(tab.locator("[part=item]").first).to_be_attached()
    expect(tab.locator("[data-item=B001]")).to_have_count(0)
    found = httpx.get(f"{site.service}/v1/results", headers=headers, timeout=60).json()
    (search,) = (row for row in found["placements"] if row["placement"] == "search")
    assert [search[name] for name in ("shown", "clicks", "orders", "revenue")] == [1, 1, 1, 380]


def test_a_shelf_counts_as_shown_only_once_it_comes_into_view(site, tab, eventually):
    def shown():
        tab.wait_for_timeout(1)
        return {
            one["shelf"] for row in results(site.folder)["placements"] for one in row["shelves"]
        }

    tab.goto(site.put("/", f'shopper="{shopper_token(KEY, "M0042")}"'))
    last = tab.locator("[part=shelf]").last
    name = last.get_attribute("data-shelf")
    assert name not in eventually(shown)
    last.scroll_into_view_if_needed()
    eventually(lambda: name in shown())


@pytest.mark.parametrize(
    "site",
    [{"item_id": [*"ABCDE"], "title": ["小王子", "曉王子", "霧港旅館", "舞港旅館", "霧港的旅人"]}],
    indirect=True,
)
def test_near_matches_follow_the_matches_under_their_own_heading(site, tab):
    tab.goto(site.put("/"))
    tab.get_by_role("combobox").fill("小王子")
    tab.keyboard.press("Enter")
    expect(tab.locator("[part=results] [part=title]")).to_have_text(["小王子", "曉王子"])
    expect(tab.locator("tuijian-search h2")).to_have_text("其他相近的結果")
    expect(tab.locator("tuijian-search h2 + ul [part=title]")).to_have_text(["曉王子"])


def test_nothing_is_stored_before_consent_and_a_sign_out_makes_a_new_guest(site, tab):
    pages = sent_to(tab, "/shelves")

    def session_on(address):
        tab.goto(address)
        expect(tab.locator("[part=item]").first).to_be_attached()
        return pages[-1]["session"]

    guest, member = site.put("/"), site.put("/member", f'shopper="{shopper_token(KEY, "M0042")}"')
    assert session_on(guest) != (second := session_on(guest))
    assert tab.context.storage_state() == {"cookies": [], "origins": []}
    assert tab.evaluate("[tuijian.session(), sessionStorage.length]") == [None, 0]
    tab.evaluate("tuijian.consent(true)")
    assert session_on(guest) == session_on(member) == second and len(second) == 32
    assert "M0042" not in str(tab.context.cookies())
    assert session_on(guest) != second
    assert tab.evaluate("tuijian.consent(false); document.cookie") == ""
    assert tab.context.cookies() == []
    session_on(site.put("/yes", script="data-consent"))
    assert tab.context.cookies()
    session_on(site.put("/no", script='data-consent="False"'))
    assert tab.context.cookies() == []


def test_an_old_tab_undoes_no_sign_out_and_no_withdrawal(site, tab):
    tab.goto(site.put("/member", f'shopper="{shopper_token(KEY, "M0042")}"', "data-consent"))
    signed_in, other = tab.evaluate("tuijian.session()"), tab.context.new_page()
    other.goto(site.put("/"))
    signed_out = other.evaluate("tuijian.session()")
    tab.evaluate("tuijian.track('cart', 'B001')")
    assert [one["value"] for one in tab.context.cookies()] == [signed_out] != [signed_in]
    other.evaluate("tuijian.consent(false)")
    # A tab learns of another tab's change to the cookies a moment later.
    tab.wait_for_function("tuijian.session() === null")
    assert tab.context.cookies() == []


def test_after_an_expired_token_the_script_goes_on_as_a_guest(site, tab):
    tab.goto(site.put("/", f'shopper="{shopper_token(KEY, "M0042", -1)}"'))
    expect(tab.locator("[part=heading]").first).to_have_text("熱門選擇")


def test_not_interested_hides_a_title_from_then_on(site, tab, eventually):
    tab.goto(site.put("/", script="data-consent"))
    first = tab.locator("[part=item]").first
    item = first.get_attribute("data-item")
    with tab.expect_response(lambda answer: "dismiss" in (answer.request.post_data or "")):
        first.get_by_role("button").press("Enter")
    expect(first).to_contain_text("已移除")
    tab.reload()
    expect(first).to_be_attached()
    expect(tab.locator(f"[data-item={item}]")).to_have_count(0)


def test_nothing_is_asked_in_the_middle_of_a_composition(site, tab):
    prefixes, searches = sent_to(tab, "/suggest"), sent_to(tab, "/search")
    tab.clock.install()
    tab.goto(site.put("/"))
    tab.get_by_role("combobox").focus()
    input_method = tab.context.new_cdp_session(tab)
    input_method.send(
        "Input.imeSetComposition", {"text": "ㄨˋ", "selectionStart": 2, "selectionEnd": 2}
    )
    tab.clock.run_for(1000)
    input_method.send("Input.insertText", {"text": "霧"})
    expect(tab.get_by_role("option").first).to_contain_text("霧")
    assert ([body["q"] for body in prefixes], searches) == (["霧"], [])


@pytest.mark.parametrize("fate", ["down", "broken", "slow"])
def test_a_service_in_trouble_leaves_the_page_as_it_is(site, tab, fate):
    held = []
    handlers = {
        "down": lambda route: route.abort(),
        "broken": lambda route: route.fulfill(status=502, body="<html>"),
        "slow": lambda route: held.append(route),
    }
    tab.route(re.compile("/public/(shelves|events)"), handlers[fate])
    tab.goto(site.put("/"))
    tab.evaluate("document.querySelector('tuijian-shelves').refresh()")
    assert tab.locator("tuijian-shelves").bounding_box()["height"] == 0
    for route in held:
        route.abort()


MARKUP = "<img src=x onerror=window.ran=1>"
HOSTILE = {"item_id": list("ABC"), "title": [f"{n} &lt;b&gt;「{MARKUP}" for n in "山海風"]}
HOSTILE |= {"author": MARKUP, "url": "javascript:window.ran=1", "image": "javascript:window.ran=1"}


@pytest.mark.parametrize("site", [HOSTILE], indirect=True)
def test_the_catalogues_text_stays_text_in_the_shops_own_colour(site, tab):
    tab.goto(site.put("/"))
    title = tab.locator("[part=title]").first
    expect(title).to_have_text(site.shop.current.data.items.title(0))
    expect(title).to_have_css("color", "rgb(20, 40, 60)")
    assert tab.locator("tuijian-shelves :is(img, b, [href^=javascript])").count() == 0
    assert tab.evaluate("window.ran") is None


def test_the_script_is_small():
    assert len(gzip.compress(SCRIPT.read_bytes())) < 15_000


def test_the_demos_storefront_credits_an_order(copy, listening, tab):
    with listening(create_app(copy, demo_store=True)) as address:
        tab.goto(f"{address}/store/")
        tab.click("text=以會員身分登入")
        tab.locator("[data-shelf=for_you] a").first.click()
        tab.click("text=加入購物車")
        tab.click("text=結帳")
        expect(tab.locator("h1")).to_have_text("謝謝您的訂購")
        expect(tab.locator("[part=item]").first).to_be_attached()
        assert serious_faults(tab) == []
        found = httpx.get(f"{address}/v1/results", timeout=60).json()
    assert [row["orders"] for row in found["placements"] if row["placement"] == "home"] == [1]
