"""Pages of shelves."""

from typing import get_args

import polars as pl
import pytest

from tuijian.app import build, update
from tuijian.core.errors import InputError, RequestError
from tuijian.recommend import Editors, Options, Recommender, Shopper
from tuijian.recommend.request.options import Language
from tuijian.recommend.shelves.kinds import RECIPES
from tuijian.recommend.shelves.placements import ShelfKind

ASKED = {
    "product": {"items": "B011"},
    "cart": {"items": ["B001", "B050"]},
    "search": {"search": "咖啡"},
}


def named(page):
    return {shelf.name: shelf.item_ids for shelf in page}


def with_placement(shop, *shelves):
    return shop.under(Editors.checked({"placements": {"own": shelves}}))


def with_two_shelves(shop, kind):
    shelf = {"shelf": kind, "items": ["B001", "B002", "B050"]} if kind == "picked" else kind
    return with_placement(shop, shelf, shelf)


@pytest.mark.parametrize("placement", ["home", "product", "cart", "search", "email"])
def test_no_work_is_on_a_page_twice_and_no_shelf_is_thin(bookshop, bought, placement):
    items, works = bookshop.data.items, bookshop.data.products.work_index
    for customer in [None, *(f"M{n:04}" for n in range(1, 600, 10))]:
        page = bookshop.shelves(placement, customer, k=5, **ASKED.get(placement, {}))
        shown = [works[items.index(hit.item_id)] for shelf in page for hit in shelf]
        assert len(shown) == len(set(shown)) and len(named(page)) == len(page) > 0
        assert not set(shown) & set(works[items.indices(bought(customer) if customer else [])])
        assert all(3 <= len(shelf) <= 5 and shelf.title for shelf in page)
        assert all(hit.reason for shelf in page for hit in shelf)


@pytest.mark.parametrize("kind", get_args(ShelfKind))
def test_every_kind_takes_every_option_in_every_language(bookshop, kind):
    assert kind in RECIPES
    shop = with_two_shelves(bookshop, kind)
    for language in get_args(Language):
        options = {"language": language, "where": "price<=400", "fields": "price", "variety": 0.5}
        page = shop.shelves("own", "M0042", ["B011"], search="咖啡", breakdown=True, **options)
        assert all(hit.fields["price"] <= 400 and hit.breakdown for shelf in page for hit in shelf)
        assert all(shelf.title[0].isascii() == (language == "en") for shelf in page)


def test_a_stranger_is_not_told_that_the_first_shelf_is_theirs(bookshop):
    page = bookshop.shelves("home", "nobody", language="en")
    assert [shelf.title for shelf in page][:2] == ["Best sellers", "Trending now"]
    assert page.unknown == ["nobody"]


def test_each_shelf_holds_what_its_title_says(bookshop, tables):
    books = {row["item_id"]: row for row in tables.items.to_dicts()}
    seen = set()
    for customer in (f"M{n:04}" for n in range(1, 200)):
        own = tables.events.filter(customer_id=customer)["item_id"]
        for shelf in bookshop.shelves("home", customer, k=3, language="en"):
            seen.add(shelf.name)
            for book in map(books.get, shelf.item_ids):
                if shelf.name == "your_authors":
                    assert any(book["author"][:3] in books[item]["author"] for item in own)
                if shelf.name == "next_in_series":
                    assert book["series"] in {books[item]["series"] for item in own}
                if shelf.name == "your_category":
                    assert shelf.title.removeprefix("Best sellers in ") in book["category"]
                if shelf.name == "new_for_you":
                    assert book["published"] >= "2025-07"
            if shelf.name == "because":
                assert any(books[item]["title"] in shelf.title for item in own)
    assert seen >= {"your_authors", "next_in_series", "your_category", "new_for_you", "because"}
    assert not seen & {"buy_again", "left_in_cart"}


def test_a_grocer_gets_buy_again_and_left_in_the_cart():
    rows = [
        (who, item, "purchase", f"2025-01-0{day}")
        for who in "wxyz"
        for item in "ABC"
        for day in (1, 8)
    ]
    rows += [(who, f"once {who}", "purchase", "2025-01-01") for who in "wxyz"]
    rows += [("w", item, "cart", f"2025-01-0{day}") for day, item in enumerate("DEF", 1)]
    shop = build(
        events=pl.DataFrame(rows, ["customer_id", "item_id", "event", "time"], orient="row")
    )
    page = named(shop.shelves("home", "w"))
    assert (page["left_in_cart"], sorted(page["buy_again"])) == (list("FED"), list("ABC"))
    assert not {"left_in_cart", "buy_again"} & set(named(shop.shelves("cart", "w", ["A", "D"])))


def test_one_match_is_shown_and_no_match_is_no_shelf(bookshop):
    assert named(bookshop.shelves("search", search="B050"))["search"][0] == "B050"
    assert "search" not in named(bookshop.shelves("search", search="zzzz"))


def test_pins_head_the_shelf_of_like_items(bookshop):
    shop = bookshop.under(Editors(pins={"B001": ["B006"]}))
    assert named(shop.shelves("product", items="B001", k=3))["alike"][0] == "B006"


def test_a_shops_own_placement_is_stored_and_its_filters_add_to_the_requests(in_demo_folder):
    gifts = [
        {
            "name": "cheap",
            "title": {"en": "Gifts", "zh-Hant": "禮物"},
            "where": ["price<=300"],
            "k": 4,
        }
    ]
    assert update("model", config={"placements": {"gifts": [*gifts, "best_sellers"]}}).version == 1
    cheap, best = Recommender.open("model").shelves(
        "gifts", "M0042", k=6, category="文學", fields=["price", "category"]
    )
    assert (cheap.name, cheap.title, len(cheap), len(best)) == ("cheap", "禮物", 4, 6)
    assert all(hit.fields["price"] <= 300 and "文學" in hit.fields["category"] for hit in cheap)
    with pytest.raises(InputError, match=r"gifts\.0\.wher: no such setting"):
        update("model", config={"placements": {"gifts": [{"wher": "price<1"}]}})


@pytest.mark.parametrize(
    ("placement", "options", "cause"),
    [
        ("hom", {}, "Choose from: home"),
        ("product", {}, "about an item"),
        ("home", {"offset": 5}, "no offset"),
    ],
)
def test_a_page_that_cannot_be_filled_says_why(bookshop, placement, options, cause):
    with pytest.raises(RequestError, match=cause):
        bookshop.shelves(placement, **options)


@pytest.fixture(scope="module")
def novels():
    """Build a shop with a boxed set and its volumes, two books with one title, and some poems."""
    titles = [
        "鹿鼎記(1-2)",
        "鹿鼎記(1)",
        "鹿鼎記(2)",
        "愛的教育",
        "愛的教育",
        *"甲乙丙丁戊己庚辛壬癸",
    ]
    items = pl.DataFrame(
        {
            "item_id": [f"B{n}" for n in range(15)],
            "title": titles,
            "author": ["金庸"] * 3 + ["亞米契斯", "阿米琪斯", *"子丑寅卯辰巳午未申酉"],
            "category": ["小說"] * 11 + ["詩"] * 4,
        }
    )
    lines = [(f"C{buyer}", f"B{n}") for n in range(15) for buyer in range(20 - n)]
    lines += [("me", item) for item in ("B5", "B6", "B7", "B11")]
    return build(items, pl.DataFrame(lines, ["customer_id", "item_id"], orient="row"))


@pytest.mark.parametrize("placement", ["home", "product", "email"])
def test_no_page_has_a_title_twice_or_a_set_beside_its_volumes(novels, placement):
    page = novels.shelves(placement, "me", ["B3"] if placement == "product" else [])
    titles = [hit.title for shelf in page for hit in shelf]
    assert titles.count("愛的教育") == (placement != "product")
    assert ("鹿鼎記(1-2)" in titles) != ("鹿鼎記(1)" in titles)


def test_no_other_shelf_runs_ahead_of_the_next_volumes():
    titles = [f"明朝故事({n})" for n in range(1, 9)] + [*"甲乙丙丁戊己"]
    ids = [f"B{n}" for n in range(len(titles))]
    items = pl.DataFrame({"item_id": ids, "title": titles, "author": "林小雨"})
    shop = build(items, pl.DataFrame({"customer_id": "me", "item_id": ["B0"]}))
    shelves = named(shop.shelves("home", "me", k=3))
    assert shelves.pop("next_in_series") == ["B1", "B2", "B3"]
    assert shelves and {item for shelf in shelves.values() for item in shelf} <= {*ids[8:]}


def test_a_search_finds_sets_volumes_and_namesakes(novels):
    assert {*novels.shelves("search", search="鹿鼎記")[0].item_ids} >= {"B0", "B1", "B2"}
    assert {*novels.shelves("search", search="愛的教育")[0].item_ids} >= {"B3", "B4"}


def test_the_category_is_one_that_the_filters_leave(novels):
    shop = with_placement(novels, {"shelf": "your_category", "category": "詩"})
    assert named(shop.shelves("own", "me")) == {"your_category": ["B12", "B13", "B14"]}


@pytest.mark.parametrize("items", [[], ["NOPE"]])
def test_no_title_speaks_of_items_that_are_not_there(bookshop, items):
    page = bookshop.shelves("cart", "M0042", items, language="en")
    assert page[0].title == "Often chosen with what you chose"


@pytest.mark.parametrize("kind", get_args(ShelfKind))
def test_no_shelf_names_a_private_item(bookshop, bought, kind):
    shop = with_two_shelves(bookshop, kind)
    for customer in (f"M{n:04}" for n in range(1, 40)):
        private = set(sorted(bought(customer) - {"B011"})[::2])
        titles = [shop.data.items.title(shop.data.items.index(item)) for item in private]
        items = ["B011"] if kind == "alike" else []
        shopper = Shopper(customer, items, search="咖啡", unnamed=private)
        for shelf in shop.engine.page("own", shopper, Options(breakdown=True)):
            assert not any(f"《{title}》" in shelf.title for title in titles)
            assert all(private.isdisjoint(part.via) for hit in shelf for part in hit.breakdown)


@pytest.mark.parametrize(("kind", "event"), [("buy_again", "purchase"), ("left_in_cart", "cart")])
def test_a_shelf_of_the_shoppers_own_items_leaves_out_a_private_one(kind, event):
    rows = [("w", item, event, f"2025-01-0{day}") for item in "ABCD" for day in (1, 4, 8)]
    rows += [(who, item, "purchase", "2025-01-01") for who in "xyz" for item in "ABCDE"]
    events = pl.DataFrame(rows, ["customer_id", "item_id", "event", "time"], orient="row")
    shop = with_placement(build(events=events), kind)
    (shelf,) = shop.engine.page("own", Shopper("w", unnamed=["A"]), Options())
    assert sorted(shelf.item_ids) == ["B", "C", "D"]


def test_a_limit_for_each_author_does_not_remove_a_shelf_of_one_author():
    titles = ["海邊的貓", "山上的雪", "城裡的風", "夜晚的星", "茶道入門", "程式設計", "日本料理"]
    books = {"item_id": list("ABCDEFG"), "title": titles, "author": [*"林林林林陳王吳"]}
    shop = build(pl.DataFrame(books))
    alike = named(shop.shelves("product", items=["A"], per_author=2))["alike"]
    assert len(alike) == 2


def test_a_lone_similar_book_is_not_mixed_with_the_best_sellers(events_of):
    titles = ["霧港", "燈塔", "山茶", "雪線", "晚餐", "鐵道"]
    authors = ["林小雨", "林小雨", "陳一", "王二", "張三", "李四"]
    items = pl.DataFrame({"item_id": [*"ABCDEF"], "title": titles, "author": authors})
    shop = build(items, events_of({"w": "C", "x": "C", "y": "D", "z": "E"}))
    page = shop.shelves("product", items=["A"], k=3)
    assert named(page) == {"alike": ["B"], "best_sellers": ["C", "D", "E"]}
    assert [shelf.name for shelf in shop.shelves("product", items=["F"], k=3)] == ["best_sellers"]


def test_plain_best_sellers_stay_off_a_product_page_that_has_a_better_shelf(bookshop):
    page = bookshop.shelves("product", items=["B001"], k=5)
    assert [shelf.name for shelf in page] == ["bought_together", "your_category"]


@pytest.mark.parametrize(("category", "n_shelves"), [("文學 > 林小雨", 0), ("文學 > 散文", 1)])
def test_no_heading_names_a_category_that_is_named_after_an_author(events_of, category, n_shelves):
    ids, authors = [*"ABCDEF"], ["林小雨", "陳一", "王二", "張三", "李四", "趙五"]
    categories = [category] * 5 + ["文學"]
    items = pl.DataFrame({"item_id": ids, "author": authors, "category": categories})
    shop = with_placement(build(items, events_of({"x": ids})), "your_category")
    assert len(shop.shelves("own", items=["A"])) == n_shelves


def test_a_product_page_is_not_empty_before_the_first_sale():
    shop = build(pl.DataFrame({"item_id": [*"ABCD"], "title": ["霧港", "燈塔", "山茶", "雪線"]}))
    assert named(shop.shelves("product", items=["A"])) == {"best_sellers": ["B", "C", "D"]}
