"""A merchandiser's jobs on the page: boosts, picked shelves, blocks and pins."""

import re
from datetime import date

import pytest
from playwright.sync_api import expect

from tuijian.recommend import Boost, PickedShelf

PUBLISHER = "夜鷺文庫"
NEXT_CENTURY = date(2101, 3, 31)


def titles(page):
    return [hit.title for shelf in page for hit in shelf]


def fill_in(page, **fields):
    for name, value in fields.items():
        page.fill(f"#dialog [name={name}]", str(value))


def choose(page, item_id):
    page.fill("#dialog [type=search]", item_id)
    expect(page.locator(".matches .entry").first).to_have_attribute("value", item_id)
    page.locator(".matches .entry").first.click()


def test_a_boost_reaches_shoppers_only_from_its_saving_to_its_end(desk, live, said):
    page = desk("view=rules&customer=M0042")
    before, condition = live.current.shelves("home", "M0042"), said("publisher=", "出版社=")
    page.click("#new-boost button")
    fill_in(page, name="spring", where=condition + PUBLISHER, strength=1, until=NEXT_CENTURY)
    page.dblclick("#dialog [value=preview]")
    expect(page.locator("#draft")).to_contain_text(said("Shoppers see nothing", "顧客不會受到影響"))
    page.reload()
    expect(page.locator(".move.active").first).to_be_attached()
    previewed = page.locator(".cards .name").all_text_contents()
    assert previewed != titles(before) == titles(live.current.shelves("home", "M0042"))

    page.dblclick("#draft .primary")
    expect(page.locator("#boosts .badge")).to_have_text(said("Running", "進行中"))
    boost = Boost(name="spring", where=[condition + PUBLISHER], strength=1, until=NEXT_CENTURY)
    assert live.current.editors.boosts == (boost,)
    assert titles(live.current.shelves("home", "M0042")) == previewed

    page.click("#boosts .end")
    expect(page.locator("#boosts .empty")).to_be_visible()
    assert titles(live.current.shelves("home", "M0042")) == titles(before)


@pytest.mark.screens("desktop-zh", "phone-en")
def test_a_bad_boost_is_refused_in_the_pages_language(desk, live, said, outage):
    boosts = live.edit(boosts=[{"name": "taken", "where": "price<9", "strength": 1}]).boosts
    page = desk("view=rules")
    page.click("#new-boost button")

    def refused(english, chinese, **wrong):
        fill_in(page, **{"name": "new", "where": "price<300", "since": "", "until": ""} | wrong)
        page.click("#dialog [value=saveBoost]")
        expect(page.locator("#dialog .fault")).to_contain_text(said(english, chinese))

    refused("Fill in “Name”", "請填寫「名稱」", name=" ")
    refused("already a boost", "已經有名為", name="taken")
    refused("“cheap” is not a condition", "看不懂條件「cheap」", where="cheap")
    refused("no column “colour”", "沒有「colour」", where="colour=red")
    refused("must be a number", "必須是數字", where="價格<便宜")
    refused("too long", "太長", where="title=" + "x" * 2000)
    refused("before the first day", "不能早於", since="2101-02-01", until="2101-01-01")
    refused("already passed", "已經過了", until="2001-01-01")
    refused("real date", "有效的日期", until="0031-01-01")
    with outage():
        refused("does not answer", "沒有回應")
    expect(page.locator("#dialog [name=name]")).to_have_value("new")
    assert live.current.editors.boosts == boosts


@pytest.mark.screens("desktop-en")
def test_changing_a_boost_keeps_a_colleagues_change_to_it(desk, live):
    boost = {"name": "cheap", "where": ["price<300"], "strength": 0.33}
    live.edit(boosts=[boost])
    page = desk("view=rules")
    page.click("#boosts .change")
    fill_in(page, until=NEXT_CENTURY)
    live.edit(boosts=[boost | {"strength": 0.77}])
    page.click("#dialog [value=saveBoost]")
    expect(page.locator("#boosts")).to_contain_text("until 2101-03-31")
    assert live.current.editors.boosts == (Boost(**boost | {"strength": 0.77}, until=NEXT_CENTURY),)


def test_a_picked_shelf_is_kept_together_with_a_colleague(desk, live, said, slow_link):
    page, rows = desk("view=rules"), ".picked li .edition"
    page.click("#new-shelf button")
    fill_in(page, heading="夏日")
    page.dblclick("#dialog .primary")
    page.click(".picked .add")
    choose(page, "B010")
    expect(page.locator(rows)).to_have_count(1)
    with slow_link() as until_held:
        choose(page, "B020")
        until_held()
        live.edit(picked=[{"name": "夏日", "title": "夏日", "items": ["B010", "B030"]}])
    expect(page.locator(rows)).to_have_count(3)
    page.click("#dialog .close")

    page.locator(".picked .up").last.dblclick()
    expect(page.locator(rows)).to_contain_text(["B010", "B020", "B030"])
    page.locator(".picked .remove").first.dblclick()
    expect(page.locator(rows)).to_have_count(2)
    shelf = live.current.shelves("home")[0]
    assert (shelf.title, shelf.item_ids) == ("夏日", ["B020", "B030"])

    page.click(".picked .change")
    fill_in(page, heading="冬日", since=NEXT_CENTURY)
    page.click("#dialog .primary")
    expect(page.locator(".picked h3")).to_have_text(said("冬日Not yet started", "冬日尚未開始"))
    page.click(".picked .end")
    expect(page.locator("#picked .empty")).to_be_visible()
    assert live.current.editors.picked == ()
    page.click("#notice .undo")
    expect(page.locator(rows)).to_have_count(2)
    assert live.current.editors.picked == (
        PickedShelf(name="夏日", title="冬日", items=["B020", "B030"], since=NEXT_CENTURY),
    )


def test_a_double_click_blocks_one_book_and_keeps_the_place(desk, live):
    page = desk("view=storefront&customer=M0042")
    shelf, blocked = page.locator(".cards").first, live.current.shelves("home", "M0042")[0][7]
    button = shelf.locator(".block").nth(7)
    button.dblclick()
    expect(page.locator("#dialog h2")).to_contain_text(blocked.title)
    scrolled = shelf.evaluate("cards => cards.scrollLeft")
    page.dblclick("#dialog .primary")
    expect(shelf).not_to_contain_text(blocked.title)
    expect(button).to_be_focused()
    assert page.evaluate("document.querySelector('.cards').scrollLeft") == scrolled > 0
    assert live.current.editors.block == (blocked.item_id,)


def test_a_block_says_which_editions_it_covers(desk, live, said):
    editions = live.current.model.graph.same_book
    item = next(item for item in range(len(live.current.data.items)) if editions(item))
    own, other = live.current.data.items.ids.take([item, editions(item)[0]])
    page = desk(f"opened={own}")
    for action, notice, listed, is_other_blocked in [
        ("blockOne", said("Another may", "其他版本"), said("This edition only", "僅此版本"), False),
        ("blockEvery", said("every edition", "所有版本"), said("Every edition", "所有版本"), True),
    ]:
        page.click("#title .block")
        expect(page.locator("#dialog")).to_contain_text(other)
        page.click(f"#dialog [value={action}]")
        expect(page.locator("#notice")).to_contain_text(notice)
        assert (not live.current.recommend(allow=[other])) == is_other_blocked
        page.click("[value=rules]")
        expect(page.locator("#blocks")).to_contain_text(listed)
        page.click("#blocks .unblock")
        expect(page.locator("#blocks .empty")).to_be_visible()
        page.click("[value=explore]")


def test_quick_pins_are_all_kept_and_useless_pins_are_refused(desk, live, said, slow_link):
    live.edit(block=["B070"])
    page = desk("view=storefront&placement=product&opened=B001")
    page.click("#shelves .pin-another")
    expect(page.locator("#dialog h2")).to_contain_text("霧港旅館的第七把鑰匙")
    for item_id, cause in ("B001", said("itself", "它自己")), ("B070", said("blocked", "封鎖")):
        choose(page, item_id)
        expect(page.locator("#dialog .outcome")).to_contain_text(cause)
    page.fill("#dialog [type=search]", "zzqx9999")
    expect(page.locator(".matches")).to_contain_text(said("No title matches", "找不到"))
    with slow_link() as until_held:
        choose(page, "B050")
        until_held()
        choose(page, "B060")
    page.click("#dialog .close")
    expect(page.locator(".cards .pin", has_text=said("Unpin", "取消置頂"))).to_have_count(2)
    assert live.current.editors.pins == {"B001": ("B050", "B060")}


@pytest.mark.screens("phone-zh")
def test_a_condition_is_added_to_the_shops_own(desk, live):
    page = desk("view=storefront&customer=M0042", defaults={"where": "price>=350"})
    page.fill("#condition", "顏色=紅")
    page.press("#condition", "Enter")
    expect(page.locator("#refused")).to_have_text("書目沒有「顏色」這個欄位。")
    page.fill("#condition", "價格<=400")
    page.press("#condition", "Enter")
    page.locator("#variety").fill("0.5")
    where = ["price>=350", "price<=400"]
    served = live.current.shelves("home", "M0042", where=where, variety=0.5, language="zh-Hant")
    for is_reloaded in False, True:
        if is_reloaded:
            page.reload()
        expect(page.locator("#conditions .chip")).to_contain_text(["price>=350", "價格<=400"])
        expect(page.locator(".shelf h3")).to_have_text([shelf.title for shelf in served])
        expect(page.locator(".cards .name")).to_have_text(titles(served))


@pytest.mark.screens("phone-zh")
def test_the_read_token_is_told_why_it_cannot_edit(desk, token):
    page = desk("view=storefront", token=token, read_token=token + "-reads")
    page.fill("#token", token + "-reads")
    page.press("#token", "Enter")
    expect(page.locator(".cards .block").first).to_be_disabled()
    expect(page.get_by_text(re.compile("只能查看"))).to_be_visible()
