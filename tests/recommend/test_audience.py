"""The customers for an item."""

import polars as pl
import pytest

from tuijian.app import build
from tuijian.core.errors import RequestError


def test_a_new_title_finds_the_readers_of_its_shelf_with_true_reasons(bookshop, tables, bought):
    shelf = tables.items.filter(item_id="B064")["category"][0]
    same_shelf = set(tables.items.filter(category=shelf)["item_id"])
    audience = bookshop.audience("B064", 30)
    assert len(audience) == 30 and sorted(audience, key=lambda one: -one.score) == audience
    for one in audience:
        assert bought(one.customer_id) & same_shelf
        assert one.reason_items and set(one.reason_items) <= bought(one.customer_id)


def test_the_owners_of_any_edition_are_left_out(bookshop, tables):
    owners = set(tables.events.filter(pl.col("item_id").is_in(["B004", "B122"]))["customer_id"])
    listed = {one.customer_id for one in bookshop.audience("B122", 1000)}
    assert owners and listed == set(tables.events["customer_id"]) - owners


def test_without_text_an_audience_follows_the_buyers(events_of):
    histories = {f"fan{n}": "AB" for n in range(4)} | {f"other{n}": "CD" for n in range(6)}
    first = build(events=events_of(histories | {"wanted": "A"})).audience("B", 1)[0]
    assert (first.customer_id, first.reason_kind, first.reason_items) == (
        "wanted",
        "together",
        ("A",),
    )


def test_who_left_it_in_the_cart_comes_first_and_who_disliked_it_never():
    rows = [
        ("x", "A", "cart", None),
        ("y", "A", "rating", 1),
        ("y", "B", "rating", 5),
        ("z", "B", "purchase", None),
    ]
    shop = build(
        events=pl.DataFrame(rows, ["customer_id", "item_id", "event", "rating"], orient="row")
    )
    assert [(one.customer_id, one.reason_kind) for one in shop.audience("A")] == [
        ("x", "cart"),
        ("z", "unsold"),
    ]


def test_a_catalogue_alone_has_no_audience_and_an_unknown_item_is_refused(tables):
    shop = build(tables.items.head(5))
    assert shop.audience("B001") == []
    with pytest.raises(RequestError, match="no item 'nothing'"):
        shop.audience("nothing")
