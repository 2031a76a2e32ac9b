"""Which of an item's categories are named in a heading or a reason."""

import polars as pl
import pytest

from tuijian.app import build
from tuijian.recommend import Editors

NOVEL = "文學 > 小說|文學 > 經典|文學 > 外國"
PSYCHOLOGY = "生活 > 心理"


def shop_with(novel_categories, events_of):
    """Build a shop with 40 novels, 40 books on psychology, and a best-selling novel "X"."""
    rows = [(f"N{n}", f"長篇|故事|人物{n % 5}", NOVEL) for n in range(40)]
    rows += [(f"P{n}", f"情緒|諮商|療法{n % 5}", PSYCHOLOGY) for n in range(40)]
    rows.append(("X", "長篇|故事|人物0", novel_categories))
    items = pl.DataFrame(rows, ["item_id", "keywords", "category"], orient="row")
    histories = {f"reader{n}": [f"N{n}", f"P{n}"] for n in range(40)}
    histories |= {f"fan{n}": ["X"] for n in range(8)}
    shop = build(items, events_of(histories))
    return shop.under(Editors.checked({"placements": {"own": ["your_category"]}}))


@pytest.fixture
def tagged(events_of):
    """Give "X" four categories, of which the books that resemble it share only three."""
    return shop_with(f"{NOVEL}|{PSYCHOLOGY}", events_of)


def test_a_stray_category_does_not_put_a_book_on_that_categorys_shelf(tagged):
    (shelf,) = tagged.shelves("own", items=["P0"])
    assert "心理" in shelf.title
    assert "X" not in shelf.item_ids


def test_a_book_with_many_categories_stays_on_the_shelves_that_fit_it(tagged):
    (shelf,) = tagged.shelves("own", items=["N1"])
    assert shelf.item_ids[0] == "X"


def test_a_stray_category_is_not_named_in_a_reason(tagged):
    hits = tagged.similar("X", k=80, language="en")
    reasons = {hit.reason for hit in hits if hit.item_id.startswith("P")}
    assert reasons == {"Picked partly for its category"}


def test_a_filter_still_finds_a_book_under_its_stray_category(tagged):
    assert "X" in tagged.recommend(category=PSYCHOLOGY, k=50).item_ids


def test_a_few_categories_are_all_trusted(events_of):
    shop = shop_with(f"文學 > 小說|{PSYCHOLOGY}", events_of)
    (shelf,) = shop.shelves("own", items=["P0"])
    assert shelf.item_ids[0] == "X"


@pytest.mark.parametrize(("n_books", "named"), [(40, "散文"), (3, "文學")])
def test_a_parent_category_only_stands_in_for_a_small_subcategory(events_of, n_books, named):
    sizes = {"文學 > 散文": n_books, "文學 > 詩": n_books, "文學 > 戲劇": 30, "科學": 2000}
    rows = [(f"{path[-1]}{n}", path) for path, size in sizes.items() for n in range(size)]
    items = pl.DataFrame(rows, ["item_id", "category"], orient="row")
    shop = build(items, events_of({f"reader of {item}": [item] for item in items["item_id"]}))
    shop = shop.under(Editors.checked({"placements": {"own": ["your_category"]}}))
    (shelf,) = shop.shelves("own", items=["詩0", "詩1", "文0", "文1", "文2"])
    assert named in shelf.title


def test_the_parents_of_a_typical_category_are_typical_too(tagged):
    graph = tagged.model.graph
    typical = graph.typical_categories.row(graph.items.index("X"))[0].tolist()
    names = {graph.products.attributes["category"].name(category) for category in typical}
    assert names == {"文學", *NOVEL.split("|")}


def test_a_parent_category_stands_in_if_a_filter_excludes_the_subcategory(events_of):
    sizes = {"文學 > 散文": 40, "文學 > 詩": 40, "科學": 100}
    rows = [(f"{path[-1]}{n}", path) for path, size in sizes.items() for n in range(size)]
    items = pl.DataFrame(rows, ["item_id", "category"], orient="row")
    shop = build(items, events_of({f"reader of {item}": [item] for item in items["item_id"]}))
    shop = shop.under(Editors.checked({"placements": {"own": ["your_category"]}}))
    (shelf,) = shop.shelves("own", items=["詩0"], category="散文")
    assert "文學" in shelf.title
