"""What a shopper only looked at can return, and what they buy again is learned."""

import random
from datetime import date, timedelta

import polars as pl
import pytest

from tuijian.app import build, evaluate

COLUMNS = ["customer_id", "item_id", "event"]
OTHERS = [(who, item, "purchase") for who in "xy" for item in "ABCDEF"]


def reasons_of(lines, others=OTHERS, **request):
    shop = build(events=pl.DataFrame([*lines, *others], COLUMNS, orient="row"))
    return {hit.item_id: hit.reason_kind for hit in shop.recommend("me", **request)}


@pytest.mark.parametrize("method", ["blend", "associate", "direct"])
def test_only_what_was_taken_or_is_in_the_request_is_hidden(method):
    done = zip("AABCDE", ["view", "purchase", "view", "cart", "download", "view"], strict=True)
    found = reasons_of([("me", *step) for step in done], items=["E"], method=method)
    assert (sorted(found), found["B"], found["C"]) == (["B", "C", "F"], "viewed", "cart")


def test_where_there_are_only_views_a_viewed_item_stays_hidden():
    assert "A" not in reasons_of(
        [("me", "A", "view")], others=[("x", item, "view") for item in "AB"]
    )


def test_a_view_that_leads_to_a_purchase_is_a_hit():
    train = pl.DataFrame(
        [("me", "A", "cart"), ("me", "B", "view"), ("x", "C", "purchase")], COLUMNS, orient="row"
    )
    test = pl.DataFrame([("me", "A", "purchase"), ("me", "B", "view")], COLUMNS, orient="row")
    assert evaluate(train, test=test, k=1)["blend"].figures["recall"].mean == 1


@pytest.fixture(scope="module")
def grocer():
    """Each week, everyone buys their own staple and one thing that they never buy again."""
    chance, lines = random.Random(0), []
    for customer in range(150):
        others = chance.sample(range(300), 12)
        for week, other in enumerate(others):
            day = str(date(2025, 1, 1) + timedelta(days=7 * week + customer % 7))
            lines += [
                (f"c{customer}", item, day) for item in (f"staple{customer % 50}", f"o{other}")
            ]
    return build(events=pl.DataFrame(lines, ["customer_id", "item_id", "time"], orient="row"))


def test_with_repeats_the_staple_leads_and_says_when_it_is_due(grocer):
    assert "repeats" in grocer.model.training.rankers
    hit = grocer.recommend("c7", repeats=True)[0]
    assert (hit.item_id, hit.reason_kind, hit.reason_words) == ("staple7", "due", ("7",))
    assert hit.reason.startswith("You bought this before")
    assert "staple7" not in grocer.recommend("c7").item_ids
