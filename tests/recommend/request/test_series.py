"""Volumes come in their order, and a set is not offered with its own volumes."""

import polars as pl
import pytest

from tuijian.app import build
from tuijian.core.text.volumes import volume_of
from tuijian.phrase import normaliser

BOOKS = {
    "V1": "霧港",
    "V2": "霧港（貳）",
    "V3": "雾港 第三集",
    "V3b": "霧港3",
    "V4a": "霧港 IV（上）",
    "V4b": "霧港 IV（下）",
    "SET": "霧港 1-3 套書",
    "X": "燈塔",
}


def catalogue(titles, **columns):
    return pl.DataFrame(
        {"item_id": [*titles], "title": [*titles.values()], "author": "林默"} | columns
    )


@pytest.fixture(scope="module")
def shop():
    """Later volumes sell best, so the scores alone would put them first."""
    lines = [(f"c{n}", item) for n in range(6) for item in ("V1", "V3", "V4b", "X")]
    lines += [("reader", "V1"), ("boxed", "SET")]
    return build(catalogue(BOOKS), pl.DataFrame(lines, ["customer_id", "item_id"], orient="row"))


@pytest.mark.parametrize(
    ("title", "place"),
    [
        ("霧港2", (2, 2, 0)),
        ("霧港 貳", (2, 2, 0)),
        ("霧港（參）", (3, 3, 0)),
        ("霧港第十二集", (12, 12, 0)),
        ("霧港Ⅱ：燈塔", (2, 2, 0)),
        ("霧港之五·渡輪", (5, 5, 0)),
        ("Fog Harbour, Vol. 07", (7, 7, 0)),
        ("Fog Harbour III", (3, 3, 0)),
        ("霧港·卷二·渡輪（下）", (2, 2, 3)),
        ("霧港（上冊）", (0, 0, 1)),
        ("霧港（1-5）", (1, 5, 0)),
        ("霧港（上下）", (0, 1000, 0)),
        ("霧港三部曲套書", (0, 1000, 0)),
        *(
            (title, None)
            for title in [
                "1984",
                "天下",
                "相約星期二",
                "港史1905-1949",
                "What I Know",
                "亂馬1/2",
                "豬肉 4千克",
            ]
        ),
    ],
)
def test_a_title_tells_its_volume(title, place):
    volume = volume_of(title, normaliser())
    assert (volume and volume[1:4]) == place


def test_the_next_volume_comes_first_with_that_reason(shop):
    for hits in shop.recommend("reader"), shop.recommend(items=["V1"]), shop.similar("V1"):
        assert (hits[0].item_id, hits[0].reason_kind, hits[0].reason_items) == (
            "V2",
            "next_volume",
            ("V1",),
        )
        assert [id_ for id_ in hits.item_ids if id_ != "X"] == ["V2", "V3", "V4a", "V4b"]
        assert sorted(hits, key=lambda hit: -hit.score) == hits


@pytest.mark.parametrize(("later_event", "leads"), [("view", True), ("purchase", False)])
def test_only_later_purchases_end_the_lead_of_a_next_volume(later_event, leads):
    titles = ["霧港 第一集", "霧港 第二集", "山茶", "雪線", "晚餐", "鐵道"]
    items = pl.DataFrame({"item_id": [*"12ABCD"], "title": titles, "series": [*"霧霧甲乙丙丁"]})
    rows = [("reader", "1", "purchase", "2024-03-01")]
    rows += [("reader", item, later_event, "2024-03-02") for item in "ABC"]
    rows += [(f"c{n}", item, "purchase", "2024-03-02") for n in range(9) for item in "AD"]
    events = pl.DataFrame(rows, ["customer_id", "item_id", "event", "time"], orient="row")
    weak_series = {"content": 0, "attributes": {"series": 0.001}}
    hits = build(items, events).recommend("reader", weights=weak_series)
    assert (hits[0].item_id == "2") == leads


def test_a_volume_does_not_wait_for_one_that_cannot_be_offered(shop):
    assert shop.recommend("reader", deny=["V2", "X"], k=1).item_ids == ["V3"]


def test_a_set_and_its_volumes_are_not_offered_to_each_others_owners(shop):
    assert sorted(shop.recommend("boxed").item_ids) == ["V4a", "V4b", "X"]
    assert shop.recommend("boxed")[0].item_id == "V4a"
    assert "SET" not in shop.recommend("reader", method="popular").item_ids
    assert "SET" in shop.recommend("reader", editions=True).item_ids


def test_two_spellings_of_a_number_make_one_work(shop):
    assert "V3b" not in shop.recommend("c0").item_ids


@pytest.mark.parametrize(
    ("series", "authors", "is_sequence"),
    [
        ("霧港探案", "林默", True),
        ("夜鷺新書", ["林默", "陳風", "周雨"], False),
        ("林默作品集", "林默", False),
    ],
)
def test_without_numbers_publication_orders_a_series_but_no_imprint(series, authors, is_sequence):
    titles, days = (
        {"A": "渡輪", "B": "燈塔", "C": "鑰匙"},
        ["2021-01-01", "2023-01-01", "2022-01-01"],
    )
    hits = build(catalogue(titles, author=authors, series=series, published=days)).similar("A")
    assert [hit.item_id for hit in hits if hit.reason_kind == "next_volume"] == ["C"] * is_sequence


@pytest.mark.parametrize(("publishers", "has_order"), [("甲甲乙", True), ("甲乙甲", False)])
def test_two_publishers_side_by_side_give_no_reading_order(publishers, has_order):
    titles = {"A": "魔法石", "B": "消失的密室", "C": "火焰杯"}
    columns = {"author": ["林默"] * 3, "series": ["魔法學校"] * 3, "publisher": [*publishers]}
    days = ["2021-01-01", "2022-01-01", "2023-01-01"]
    series = build(catalogue(titles, published=days, **columns)).model.graph.series
    assert bool(series.span_of) == has_order


def test_numbered_titles_by_other_hands_are_no_sequence():
    titles = {"A": "Windows 10", "B": "Windows 11"}
    for items in catalogue(titles, author=["林默", "陳風"]), catalogue(titles).drop("author"):
        assert not build(items).model.graph.series.span_of


@pytest.mark.parametrize("authors", [["Ann Jackson", "Bo Wilson"], ["王小明", "李小明"]])
def test_names_that_only_end_alike_are_other_authors(authors):
    items = catalogue({"A": "Windows 10", "B": "Windows 11"}, author=authors)
    assert not build(items).model.graph.series.span_of
