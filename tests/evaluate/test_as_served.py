"""Every method, including a user's own, is scored on the lists that a shop would show."""

from collections import Counter
from datetime import datetime

import polars as pl
import pytest

from tuijian.app import build, evaluate
from tuijian.app.operations.evaluate import experiment
from tuijian.core.errors import InputError
from tuijian.recommend.methods import METHODS

HEADER = "customer_id item_id"
CONFIG = {"request": {"per_author": 2}, "editors": {"block": ["B03"]}}


@pytest.fixture(scope="module")
def train(table):
    """Return events in which item A has four buyers, B three, C two and D one."""
    return table(
        HEADER, *["c1 A", "c2 A", "c3 A", "c4 A", "c2 B", "c3 B", "c5 B", "c3 C", "c6 C", "c7 D"]
    )


@pytest.fixture(scope="module")
def both(books, orders):
    """Make an experiment and a model that are built from the same training events."""
    early = pl.col("time") < "2024-03-15"
    fitted = experiment(
        orders.filter(early), test=orders.filter(~early), items=books, config=CONFIG
    )
    return fitted, build(books, orders.filter(early), config=CONFIG)


class MostBought:
    def fit(self, events):
        self.events = events
        self.items = [item for item, _ in Counter(events["item_id"]).most_common()]

    def recommend(self, shopper, k):
        return self.items


@pytest.mark.parametrize("method", METHODS)
def test_the_lists_are_those_of_a_built_model(both, method):
    fitted, shop = both
    asked = (shop.recommend(case.id, k=7, method=method, per_author=2) for case in fitted.cases)
    assert fitted.lists(method, 7) == [result.item_ids for result in asked]


@pytest.mark.parametrize("method", ["associate", "blend"])
def test_lists_are_filled_unless_that_is_turned_off(train, table, method):
    test = table(HEADER, "c7 A")
    assert experiment(train, test=test, k=2).lists(method) == [["A", "B"]]
    assert experiment(train, test=test, k=2, fill=False).lists(method) == [[]]


def test_halves_fills_only_when_it_is_asked_to(orders):
    given = {"protocol": "halves", "methods": ["associate"], "k": 20}
    assert evaluate(orders, **given)["associate"].filled < 0.5
    assert evaluate(orders, **given, fill=True)["associate"].filled == 1


def test_ready_lists_are_filled_and_hide_other_editions(train, table):
    items = table("item_id work_id", "A w1", "B w1", "C w2", "D w3")
    test, lists = table(HEADER, "c1 C"), {"als": {"c1": ["B", "D", "no such item"]}}
    found = evaluate(train, items=items, test=test, lists=lists, methods=[], k=2)["als"]
    assert (found.figures["mrr"].mean, found.filled, found.fit_seconds) == (1 / 2, 1, None)


def test_an_own_method_scores_like_the_built_in_one_that_it_copies(train, table):
    test = table(HEADER, "c1 C", "c2 D", "c99 A")
    found = evaluate(train, test=test, own={"mine": MostBought()}, methods=[], k=2)
    assert found["mine"].figures == found["popular"].figures
    assert found["mine"].fit_seconds > 0 < found["mine"].answer_seconds


def test_an_own_method_sees_the_training_events_alone(orders):
    mine = MostBought()
    evaluate(orders, cutoff="2024-03-15", own={"mine": mine}, methods=[])
    early = orders.filter(pl.col("time") < "2024-03-15")
    early = early.with_columns(pl.col("time").str.to_datetime())
    assert sorted(mine.events.select(early.columns).rows()) == sorted(early.rows())
    assert mine.events["time"].is_sorted() and mine.events["time"].max() < datetime(2024, 3, 15)
    assert mine.events.select("event", "rating", "session_id").unique().rows() == [
        ("purchase", None, None)
    ]


@pytest.mark.parametrize(
    ("name", "items", "cure"),
    [("popular", ["A"], "Rename"), ("mine", "A", "Return a list"), ("mine", [7], "same ids")],
)
def test_a_mistake_in_an_own_method_names_its_cure(train, table, name, items, cure):
    mine = MostBought()
    mine.recommend = lambda shopper, k: items
    with pytest.raises(InputError, match=cure):
        evaluate(train, test=table(HEADER, "c1 C"), own={name: mine})


def test_an_own_method_needs_both_calls(train, table):
    with pytest.raises(InputError, match=r"fit\(events\)"):
        evaluate(train, test=table(HEADER, "c1 C"), own={"mine": print})


def test_several_lengths_score_as_they_do_one_at_a_time(orders):
    found = evaluate(orders, methods=["rp3beta"], k=[5, 2])
    assert (found.k, found["rp3beta"].at[5]) == (5, found["rp3beta"].figures)
    assert found["rp3beta"].at[2] == evaluate(orders, methods=["rp3beta"], k=2)["rp3beta"].figures


def test_concentration_stands_beside_the_best_sellers_share_of_sales(table):
    rows = [f"c{buyer} I{item:02}" for item in range(30) for buyer in range(2 if item < 20 else 1)]
    lists = {"als": {"c9": ["I00", "I25", "I26", "I27"]}}
    test = table(HEADER, "c9 I25")
    found = evaluate(table(HEADER, *rows), test=test, lists=lists, methods=[], k=4)
    assert (found["als"].figures["concentration"].mean, found.sales_concentration) == (1 / 4, 0.8)
