"""What a bookseller expects of a list."""

from collections import Counter

import polars as pl
import pytest

from tuijian.app import build
from tuijian.core.errors import RequestError
from tuijian.recommend import Shopper


def cells(tables, column):
    return dict(tables.items.select("item_id", column).rows())


def test_an_unknown_customer_gets_best_sellers_in_order(events_of):
    shop = build(events=events_of({"a": "XYZ", "b": "YZ", "c": "Z", "d": "W"}))
    hits = shop.recommend("stranger")
    assert [(hit.item_id, hit.fallback) for hit in hits] == [(item, True) for item in "ZYWX"]


def test_a_number_names_the_same_customer_as_its_text(events_of):
    shop = build(events=events_of({"42": "A", "007": "B", "x": "AC", "y": "BD"}))
    assert shop.recommend(42) == shop.recommend("42")
    assert shop.recommend(7).unknown == ["7"]


def test_a_title_without_sales_has_neighbours_and_is_offered(bookshop, tables):
    assert "B064" not in tables.events["item_id"]
    neighbours = bookshop.similar("B064", k=3)
    assert not any(hit.fallback for hit in neighbours)
    assert "B064" in bookshop.similar(neighbours[0].item_id).item_ids
    assert "B064" in bookshop.recommend(items=neighbours.item_ids).item_ids


def test_the_category_filter_takes_either_script_and_includes_lower_levels(bookshop, tables):
    categories = cells(tables, "category")
    hits = bookshop.recommend("M0042", category="文学")
    assert len(hits) == 10 and all(categories[hit.item_id].startswith("文學 > ") for hit in hits)
    with pytest.raises(RequestError, match="no category"):
        bookshop.recommend("M0042", category="園藝工具")


@pytest.fixture
def editions(events_of):
    items = pl.DataFrame(
        {
            "item_id": ["A", "B", "C", "D"],
            "title": ["潮間帶", "潮间带", "潮間帶", "霧中列車"],
            "author": ["[法] 杜蘭 著", "杜兰", "林默", "林默"],
        }
    )
    return build(items, events_of({"x": "A", "y": "ABCD", "z": "D"}))


def test_no_other_edition_of_an_owned_or_listed_work(editions):
    assert sorted(editions.recommend("x").item_ids) == ["C", "D"]
    assert len({"A", "B"} & set(editions.recommend("z").item_ids)) == 1
    assert sorted(editions.recommend("x", editions=True).item_ids) == ["B", "C", "D"]


def test_repeats_offers_what_is_owned(editions):
    assert "D" in editions.recommend("z", repeats=True).item_ids


@pytest.mark.parametrize("column", ["author", "series"])
def test_a_cap_holds_and_the_list_stays_full(bookshop, tables, column):
    values = cells(tables, column)

    def most(**request):
        hits = bookshop.recommend(items=["B001"], k=20, **request)
        assert len(hits) == 20
        return max(Counter(values[hit.item_id] for hit in hits if values[hit.item_id]).values())

    assert most() > 1 == most(**{f"per_{column}": 1})


def test_the_dials_bring_more_shelves_and_fewer_best_sellers(bookshop, tables):
    categories, sales = cells(tables, "category"), Counter(tables.events["item_id"])

    def total(measure, **dial):
        results = bookshop.recommend_many([f"M{n:04}" for n in range(1, 21)], **dial)
        return sum(measure(result.item_ids) for result in results)

    def shelves(ids):
        return len({categories[id_] for id_ in ids})

    def fame(ids):
        return sum(sales[id_] for id_ in ids)

    assert total(shelves) < total(shelves, variety=0.5) < total(shelves, variety=1)
    assert total(fame) > total(fame, novelty=0.5) > total(fame, novelty=1)


def test_similar_comes_in_three_kinds(events_of):
    items = pl.DataFrame(
        {"item_id": list("ABCDE"), "keywords": ["茶道", "茶道", "棒球", "天文", "地理"]}
    )
    shop = build(items, events_of({"x": "AC", "y": "AC", "z": "D"}))
    assert shop.similar("A", kind="content").item_ids == ["B"]
    assert shop.similar("A", kind="together").item_ids == ["C"]
    assert {hit.item_id for hit in shop.similar("A") if not hit.fallback} == {"B", "C"}


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"k": 0}, "k: "),
        ({"method": "magic"}, "method: "),
        ({"colour": "red"}, "no such setting"),
        ({"items": {"B001": float("nan")}}, "favour of B001"),
        ({"attributes": {"height": 170}}, "no attribute 'height'"),
        ({"attributes": {"age": "old"}}, "Give a number"),
    ],
)
def test_a_bad_request_names_its_cause(bookshop, request_, cause):
    with pytest.raises(RequestError, match=cause):
        shopper = {name: request_[name] for name in ("items", "attributes") if name in request_}
        options = {name: value for name, value in request_.items() if name not in shopper}
        list(bookshop.recommend_many([Shopper(**shopper)], **options))


def test_a_result_converts_to_data_frames(bookshop):
    result = bookshop.recommend("M0042", k=3)
    assert result.to_polars()["item_id"].to_list() == result.item_ids
    assert result.to_pandas()["reason"].tolist() == [hit.reason for hit in result]


@pytest.mark.parametrize(("scale", "first"), [(1, "old"), (200, "new")])
def test_best_sellers_are_recent_only_where_sales_are_many(scale, first):
    lines = [("old", "2025-01-01")] * 9 * scale + [("new", "2025-12-01")] * 3 * scale
    events = pl.DataFrame(lines, ["item_id", "time"], orient="row").with_row_index("order_id")
    assert build(events=events).recommend()[0].item_id == first
