"""A reason is a claim, and is shown only if it is true."""

import tomllib
from pathlib import Path

import polars as pl
import pytest

from tuijian.app import build
from tuijian.recommend.methods import METHODS
from tuijian.recommend.reasons import wording

MEMBERS = [f"M{number:04}" for number in range(1, 25)]
KINDS = tomllib.loads(Path(wording.__file__).with_name("reasons.toml").read_text("utf-8"))


@pytest.mark.parametrize("method", METHODS)
def test_every_reason_and_every_part_obeys_its_rule(bookshop, tables, bought, method):
    graph, authors = bookshop.model.graph, set(tables.items["author"])
    shoppers = {item: set(graph.purchases.T.row(at)[0]) for at, item in enumerate(graph.items.ids)}
    best_sellers = sorted(shoppers, key=lambda item: -len(shoppers[item]))[:6]
    results = bookshop.recommend_many(MEMBERS, method=method, breakdown=True)
    for member, result in zip(MEMBERS, results, strict=True):
        for hit, claim in ((one, claim) for one in result for claim in (one, *one.breakdown)):
            assert claim.reason_kind in KINDS and set(claim.reason_items) <= bought(member)
            if claim.reason_kind in ("together", "next", "same_order"):
                ours, theirs = shoppers[hit.item_id], shoppers[claim.reason_items[0]]
                assert len(ours & theirs) >= 3
                assert len(ours & theirs) * bookshop.data.n_shoppers >= 2 * len(ours) * len(theirs)
            assert claim.reason_kind != "popular" or hit.item_id in best_sellers
            if claim.reason_kind == "phrases":
                assert claim.reason_words and not authors & set(claim.reason_words)


def test_the_part_that_heads_a_result_counts_for_something(bookshop):
    for hit in (hit for hits in bookshop.recommend_many(MEMBERS, breakdown=True) for hit in hits):
        assert hit.breakdown[0].score >= 0.01 * sum(max(part.score, 0) for part in hit.breakdown)
        assert sum(part.score for part in hit.breakdown) == pytest.approx(hit.score, abs=1e-4)


@pytest.mark.parametrize(
    ("both", "others", "kind"), [(3, 30, "together"), (2, 30, "taste"), (3, 3, "taste")]
)
def test_also_chose_needs_three_shoppers_and_more_than_chance(events_of, both, others, kind):
    histories = {f"a{n}": "AB" for n in range(both)} | {
        f"c{n}": "CDEF"[n % 4] for n in range(others)
    }
    shop = build(events=events_of(histories))
    for method in "blend", "associate":
        first = shop.recommend(items=["A"], method=method)[0]
        assert (first.item_id, first.reason_kind) == ("B", kind)
    # A list of similar items is the same for every shopper, so it cannot speak of tastes.
    first = shop.similar("A")[0]
    assert (first.item_id, first.reason_kind) == ("B", kind.replace("taste", "by_shoppers"))


def test_an_item_without_a_title_is_not_named_by_its_id(events_of):
    others = {f"c{n}": "CDEF"[n % 4] for n in range(30)}
    shop = build(events=events_of(dict.fromkeys("abc", ("X17", "B")) | others))
    hit = shop.recommend(items=["X17"])[0]
    assert hit.reason == "People who chose one of your choices also chose this"
    assert hit.to_dict()["reason_items"] == ("X17",)


def test_only_the_top_twentieth_are_called_best_sellers(events_of):
    shop = build(events=events_of({f"c{i}-{n}": [str(i)] for i in range(40) for n in range(i + 1)}))
    assert [hit.reason_kind for hit in shop.recommend(k=4)] == ["popular"] * 2 + ["sales"] * 2


def test_a_topic_is_no_filler_and_nobodys_name():
    items = {
        "item_id": list("ABCD"),
        "author": ["林默", "陳風", "瑪麗·杜蘭德", "周雨"],
        "keywords": ["杜蘭德|周雨|我們|做出|園藝", "杜蘭德|周雨|我們|做出|園藝", "航海", "棒球"],
    }
    hit = build(pl.DataFrame(items)).similar("A")[0]
    assert (hit.item_id, hit.reason_kind, hit.reason_words) == ("B", "phrases", ("園藝",))


def test_a_shared_author_is_named_rather_than_shared_topics(events_of):
    rows = [("A", "林小雨", "武俠小說|香港電影"), ("B", "林小雨", "武俠小說|香港電影")]
    rows += [("C", "陳一", "武俠小說|香港電影"), ("D", "王二", "食譜")]
    items = pl.DataFrame(rows, ["item_id", "author", "keywords"], orient="row")
    shop = build(items, events_of({"x": ["A"], "y": ["D"]}))
    kinds = {hit.item_id: hit.reason_kind for hit in shop.similar("A", k=2)}
    assert kinds == {"B": "author", "C": "phrases"}
