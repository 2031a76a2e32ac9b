"""No list or reason rests on one other shopper, under any method. Every row is invented."""

import polars as pl
import pytest

from tuijian.app import build
from tuijian.recommend.methods import METHODS

PERSONAL = [method for method in METHODS if method not in ("popular", "recent")]
HISTORIES = {
    "loner": ["rare", "secret", "hit"],
    "ann": ["pair", "both", "only Ann's"],
    "bob": ["pair", "both"],
    **{f"fan {n}": ["hit", "sequel"] for n in range(6)},
    **{f"other {n}": ["secret", "only Ann's"] for n in range(2)},
}


def shop_with(histories, *more, **settings):
    lines = [
        (who, f"{who}'s order", None, item, "purchase", f"2024-03-{day + 1:02}")
        for who, items in histories.items()
        for day, item in enumerate(items)
    ]
    names = ["customer_id", "order_id", "session_id", "item_id", "event", "time"]
    events = pl.DataFrame([*lines, *more], names, orient="row")
    people = pl.DataFrame(
        {"customer_id": ["loner", "ann", "bob"], "city": ["花蓮", "台南", "台南"]}
    )
    config = {"recommend": {"rules": {"significance": 1}, **settings}}
    return build(events=events, customers=people, config=config)


def led_to(shop, method, **shopper):
    if method == "similar":
        return set(shop.similar(shopper["items"][0], kind="together").item_ids)
    hits = shop.recommend(**shopper, method=method, fill=False)
    return {hit.item_id for hit in hits if not hit.fallback}


@pytest.fixture(scope="module")
def shop():
    return shop_with(HISTORIES)


@pytest.mark.parametrize("method", [*PERSONAL, "similar"])
def test_an_item_with_one_buyer_leads_nowhere(shop, method):
    assert not led_to(shop, method, items=["rare"])


@pytest.mark.parametrize("method", [*PERSONAL, "similar"])
def test_a_link_needs_two_shoppers(shop, method):
    assert led_to(shop, method, items=["pair"]) == (set() if method == "tree" else {"both"})


@pytest.mark.parametrize("method", PERSONAL)
def test_an_attribute_that_one_customer_has_leads_nowhere(shop, method):
    assert not led_to(shop, method, attributes={"city": "花蓮"})


@pytest.mark.parametrize("method", ["blend", "associate", "paths", "similar"])
def test_with_a_minimum_of_one_it_does(method):
    assert "secret" in led_to(shop_with(HISTORIES, min_shoppers=1), method, items=["rare"])


@pytest.fixture(scope="module")
def viewed():
    views = [
        (None, None, f"s{n}", item, "view", "2024-03-09")
        for n in range(5)
        for item in ("rare", "secret")
    ]
    return shop_with(HISTORIES, *views)


@pytest.mark.parametrize("method", [*PERSONAL, "similar"])
def test_anonymous_views_do_not_make_up_the_number(viewed, method):
    assert not led_to(viewed, method, items=["rare"])


def test_where_there_are_only_views_they_count():
    views = [(None, None, f"s{n}", item, "view", "2024-03-09") for n in range(2) for item in "AB"]
    assert led_to(shop_with({}, *views), "blend", items=["A"]) == {"B"}


def test_two_orders_of_one_customer_are_one_shopper():
    again = [
        ("loner", "again", None, item, "purchase", "2024-03-09") for item in HISTORIES["loner"]
    ]
    shop = shop_with(HISTORIES, *again, rules={"baskets": "orders", "significance": 1})
    assert not led_to(shop, "rules", items=["rare"]) | led_to(shop, "blend", items=["rare"])
