"""Held-out events must not affect the model, and the order of rows must not affect the metrics."""

from typing import get_args

import numpy as np
import polars as pl
import pytest

from tuijian.app import evaluate
from tuijian.app.operations.evaluate import experiment
from tuijian.core.storage.serialisation import pack
from tuijian.recommend.methods import Method

PROTOCOLS = [
    {"protocol": "time", "cutoff": "2024-03-20"},
    {"protocol": "halves"},
    {"protocol": "visitors"},
]


def is_held_out(orders, fitted):
    """Find the rows that are missing from the training events."""
    train = fitted.split.train
    pairs = zip(train.events.customer_index, train.events.item_index, strict=True)
    kept = [f"{train.customers.ids[who]} {train.items.ids[item]}" for who, item in pairs]
    return ~orders.select(pl.format("{} {}", "customer_id", "item_id")).to_series().is_in(kept)


def everything_learned(fitted):
    shop = fitted.recommender
    return pack(shop.model), {name: pack(shop.scorer(name)) for name in get_args(Method)}


@pytest.mark.parametrize("settings", PROTOCOLS, ids=lambda settings: settings["protocol"])
@pytest.mark.parametrize("catalogue", [True, False], ids=["catalogue", "titles in the orders"])
def test_replacing_every_held_out_event_leaves_the_model_identical(
    books, orders, settings, catalogue
):
    # Each line gets its own time, so that its half does not depend on its item.
    minutes = pl.duration(minutes=pl.int_range(pl.len()) % 2)
    orders = orders.with_columns(pl.col("time").str.to_datetime() + minutes)
    orders = orders.join(books.drop("author"), "item_id", maintain_order="left")
    items = books if catalogue else None
    before = experiment(orders, items=items, **settings)

    held_out = is_held_out(orders, before)
    assert 50 < held_out.sum() <= 270
    other = orders.filter(held_out).with_columns(
        item_id=pl.format("N{}", pl.int_range(pl.len()) % 7),
        title=pl.lit("garden rockets"),
        time=pl.col("time") + pl.duration(days=40),
    )
    after = experiment(pl.concat([orders.filter(~held_out), other]), items=items, **settings)

    assert {item[0] for case in after.cases for item in case.wanted} == {"N"}
    np.testing.assert_equal(everything_learned(after), everything_learned(before))


def test_a_test_file_never_reaches_the_model(books, orders, table):
    tests = table("customer_id item_id", "c1 B00"), table("customer_id item_id", "c999 B05", "c2 N")
    one, other = (everything_learned(experiment(orders, items=books, test=test)) for test in tests)
    np.testing.assert_equal(one, other)


@pytest.mark.parametrize("settings", PROTOCOLS, ids=lambda settings: settings["protocol"])
def test_the_order_of_the_rows_changes_no_figure(books, orders, settings):
    one, other = (
        evaluate(events, items=books, sample=20, **settings)
        for events in (orders, orders.sample(fraction=1, shuffle=True, seed=1))
    )
    assert one == other
