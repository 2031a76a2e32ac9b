"""What every method owes to a request, whatever it computes."""

from typing import get_args

import polars as pl
import pytest

from tuijian.app import build
from tuijian.core.errors import RequestError
from tuijian.recommend import Recommender, Shopper
from tuijian.recommend.methods import METHODS, Method
from tuijian.recommend.scoring.link_weights import Approach

MEMBERS = [f"M{number:04}" for number in range(1, 13)]
SHOPPERS = [*map(Shopper, MEMBERS), Shopper(items=["B001", "B064"]), Shopper("nobody")]

pytestmark = pytest.mark.parametrize("method", get_args(Method))


def test_it_has_a_scorer(method):
    assert method in METHODS


@pytest.mark.parametrize("approach", get_args(Approach))
def test_owned_and_denied_items_never_appear(bookshop, bought, method, approach):
    request = {"method": method, "approach": approach}
    for member in MEMBERS[:4]:
        denied = bookshop.recommend(member, k=5, **request).item_ids
        listed = bookshop.recommend(member, k=200, deny=denied, **request).item_ids
        assert len(listed) == len(set(listed)) > 90
        assert not set(listed) & (bought(member) | set(denied))


def test_a_narrow_filter_still_fills_the_list(bookshop, method):
    allowed = ["B030", "B064", "B100"]
    assert (
        sorted(bookshop.recommend(items=["B001"], allow=allowed, method=method).item_ids) == allowed
    )


def test_a_batch_equals_single_requests(bookshop, method):
    singles = [bookshop.recommend(one.customer, one.items, method=method) for one in SHOPPERS]
    assert list(bookshop.recommend_many(SHOPPERS, method=method)) == singles


def test_every_hit_has_a_title_and_a_reason_that_names_no_customer(bookshop, method):
    hits = [hit for result in bookshop.recommend_many(SHOPPERS, method=method) for hit in result]
    assert len(hits) == 10 * len(SHOPPERS)
    assert all(hit.title and hit.reason and "M0" not in hit.reason for hit in hits)


def test_an_unknown_customer_gets_the_fallback(bookshop, method):
    result = bookshop.recommend("nobody", method=method)
    assert result.unknown == ["nobody"]
    assert [hit.fallback for hit in result] == [True] * 10


def test_a_stored_method_answers_like_one_derived_on_first_use(tables, tmp_path, method):
    items, events = tables.items, tables.events.head(180)
    build(items, events, out=tmp_path, config={"recommend": {"prepare": [method]}})
    stored, derived = Recommender.open(tmp_path), build(items, events.reverse())
    assert method in stored.model.prepared
    lists = [list(shop.recommend_many(SHOPPERS, method=method)) for shop in (stored, derived)]
    assert lists[0] == lists[1]


@pytest.mark.parametrize("given", ["items", "events"])
def test_one_item_alone_gives_an_empty_list_or_a_cause(method, given):
    shop = build(**{given: pl.DataFrame({"item_id": ["A"]})})
    try:
        assert shop.recommend(items=["A"], method=method) == []
    except RequestError as error:
        assert method == "rules" and "rule" in str(error)
