"""Under the default method, a search's matches lead the list."""

import polars as pl
import pytest

from tuijian.app import build

COLUMNS = "item_id", "title", "author", "series", "category", "publisher", "keywords"
BOOKS = [
    ("A1", "紅樓夢", "曹雪芹", "", "文學 > 古典", "甲社", ""),
    ("A2", "红楼梦", "曹雪芹", "", "文學 > 古典", "乙社", ""),
    ("B", "紅樓夢研究", "俞平伯", "", "文學 > 評論", "甲社", ""),
    ("C", "Learning Python", "Ann Lee", "小抄", "電腦", "丙社", "網路爬蟲"),
    ("D", "Python 花園", "周雨", "", "園藝", "丙社", "玫瑰"),
    ("E", "陽台", "周雨", "", "園藝", "丁社", "玫瑰"),
    ("F", "Smart Code", "Ann Lee", "", "電腦", "丁社", ""),
]
BOUGHT = {"gardener": ["E"], "coder": ["F"], "owner": ["A1"]}
BOUGHT |= {f"c{n}": ["B", "A2"] for n in range(3)} | {f"d{n}": ["B"] for n in range(5)}


@pytest.fixture(scope="module")
def shop():
    lines = [(who, item) for who, items in BOUGHT.items() for item in items]
    events = pl.DataFrame(lines, ["customer_id", "item_id"], orient="row")
    return build(pl.DataFrame(BOOKS, COLUMNS, orient="row"), events)


def matched(hits):
    return [hit.item_id for hit in hits if hit.reason_kind == "search"]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("紅樓夢", "A2 B"),
        ("A1", "A1"),
        ("learning  PYTHON!", "C"),
        ("曹雪芹", "A2"),
        ("小抄", "C"),
        ("评论", "B"),
        ("丁社", "E F"),
        ("网路爬虫", "C"),
        ("爬蟲", "C"),
        ("紅樓 俞平伯", "B"),
    ],
)
def test_matches_come_first_and_the_rest_follows(shop, query, found):
    hits = shop.recommend(search=query)
    assert matched(hits) == hits.item_ids[: len(found.split())] == found.split()
    assert len(hits) == 6 and not hits[0].fallback
    assert not any(hit.reason_items for hit in hits)


def test_taste_decides_among_like_matches(shop):
    assert matched(shop.recommend("gardener", search="python")) == ["D", "C"]
    assert matched(shop.recommend("coder", search="python")) == ["C", "D"]


@pytest.mark.parametrize("query", ["量子力學", "art", ".*"])
@pytest.mark.parametrize("customer", [None, "coder"])
def test_with_no_match_the_list_is_the_fallback(shop, customer, query):
    hits = shop.recommend(customer, search=query)
    assert hits and all(hit.fallback for hit in hits) and not matched(hits)


def test_filters_hold_for_matches(shop):
    assert matched(shop.recommend(search="python", category="園藝")) == ["D"]
    assert matched(shop.recommend("owner", search="紅樓夢")) == ["B"]
