from typing import get_args

import polars as pl
import pytest

from tuijian.app import build
from tuijian.recommend import Editors, Recommender
from tuijian.recommend.methods import Method


@pytest.fixture(scope="module")
def model():
    """Build a shop where A sells with B, then with C. E and F never sell, and G is unlisted."""
    baskets = ["AB"] * 6 + ["AC"] * 3 + ["BD", "AG"] + ["D"] * 6
    lines = [(f"M{number}", item) for number, basket in enumerate(baskets) for item in basket]
    events = pl.DataFrame(lines, ["customer_id", "item_id"], orient="row")
    items = pl.DataFrame({"item_id": list("ABCDEF"), "title": list("abcdef")})
    return build(
        items, events, config={"recommend": {"min_shoppers": 1, "rules": {"significance": 1}}}
    ).model


def edited(model, **decisions):
    return Recommender(model, editors=Editors(**decisions))


@pytest.mark.parametrize("method", get_args(Method))
def test_a_blocked_item_is_on_no_list(model, method):
    shop = edited(model, block=["B"])
    for whom in ({"customer": "M6"}, {"customer": "stranger"}, {"items": ["A"]}):
        assert "B" in edited(model).recommend(**whom, method=method).item_ids
        assert "B" not in shop.recommend(**whom, method=method).item_ids
        assert not shop.recommend(**whom, method=method, allow=["B"])
    assert "B" not in shop.similar("A").item_ids


def test_pins_head_the_list_in_order_and_appear_once(model):
    hits = edited(model, pins={"A": ["F", "C"]}).similar("A", k=4)
    assert hits.item_ids == ["F", "C", "B", "D"]
    assert [hit.fallback for hit in hits] == [False, False, False, True]
    assert hits[0].score > hits[1].score > hits[2].score
    assert hits[0].reason == "Chosen by our editors to go with “a”"


def test_pins_hold_against_the_dials_and_keep_to_k(model):
    shop = edited(model, pins={"C": ["A", "F"]})
    assert shop.similar("C", k=1, novelty=1, variety=1).item_ids == ["A"]


def test_a_pin_never_beats_a_block_a_denial_or_unavailability(model):
    shop = edited(model, block=["E"], pins={"A": ["E", "F", "G", "A", "unlisted", "D"]})
    assert shop.similar("A", deny=["F"]).item_ids == ["D", "B", "C"]


def test_a_pin_changes_no_other_list(model):
    shop, plain = edited(model, pins={"A": ["F"]}), edited(model)
    assert shop.similar("B") == plain.similar("B")
    assert shop.recommend(items=["A"]) == plain.recommend(items=["A"])
