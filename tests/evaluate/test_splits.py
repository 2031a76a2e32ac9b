from collections import Counter

import numpy as np
import polars as pl
import pytest

from tuijian.core.errors import InputError
from tuijian.evaluate import EvaluateSettings, split_by
from tuijian.ingest import read_dataset


def split(dataset, **settings):
    return split_by(dataset, EvaluateSettings(**settings))


@pytest.mark.parametrize(
    ("columns", "protocol"),
    [
        (("customer_id", "time"), "time"),
        (("customer_id",), "halves"),
        (("order_id",), "visitors"),
    ],
)
def test_the_usual_protocol_follows_from_the_columns(orders, columns, protocol):
    dataset = read_dataset(events=orders.select("item_id", *columns)).dataset
    assert split_by(dataset).protocol == protocol


def test_time_holds_out_about_a_tenth_from_one_midnight_on(orders):
    parts = split(read_dataset(events=orders).dataset)
    assert parts.train.events.time.max() // 86_400 < parts.test.events.time.min() // 86_400
    assert len(parts.train.events) + len(parts.test.events) == 540
    assert 54 <= len(parts.test.events) < 70


def test_an_order_that_runs_past_the_cutoff_is_held_out_whole(dataset, lines):
    shop = dataset(
        "customer_id item_id order_id time",
        "c1 A 1 2024-01-01T09:00:00",
        "c1 B 2 2024-01-31T23:59:00",
        "c1 C 2 2024-02-01T00:01:00",
    )
    parts = split(shop, cutoff="2024-02-01")
    assert (lines(parts.train), lines(parts.test)) == (["c1:A"], ["c1:B", "c1:C"])


def test_a_late_return_leaves_its_sale_in_training(dataset, lines):
    shop = dataset(
        "customer_id item_id order_id quantity time",
        "c1 A 1 1 2024-01-01",
        "c1 A 1 -1 2024-02-05",
        "c1 B 2 1 2024-02-06",
    )
    train = split(shop, cutoff="2024-02-01").train
    assert (lines(train), train.events.quantity.tolist()) == (["c1:A"], [1])


def test_late_guests_are_left_out_and_the_summary_says_so(dataset, lines):
    rows = "c1 A 2024-01-01", "c1 B 2024-02-02", "- A 2024-02-02", "- B 2024-02-03"
    parts = split(dataset("customer_id item_id time", *rows), cutoff="2024-02-01")
    assert (lines(parts.train), lines(parts.test)) == (["c1:A"], ["c1:B"])
    assert "The 2 by guests are not scored" in parts.summary


def test_without_customers_late_visits_are_cut_into_head_and_tail(dataset, lines):
    shop = dataset(
        "session_id item_id time",
        "s1 A 2024-01-01T09:00:00",
        "s2 C 2024-02-02T09:00:00",
        "s2 B 2024-02-02T09:05:00",
    )
    parts = split(shop, cutoff="2024-02-01")
    assert (lines(parts.visits), lines(parts.test)) == (["guest:C"], ["guest:B"])


@pytest.mark.parametrize("cutoff", ["2020-01-01", "2030-01-01"])
def test_a_cutoff_outside_the_history_names_its_range(orders, cutoff):
    with pytest.raises(InputError, match="the events run from 2024-01-01"):
        split(read_dataset(events=orders).dataset, cutoff=cutoff)


def test_time_without_times_names_the_other_protocols(dataset):
    with pytest.raises(InputError, match="halves or visitors"):
        split(dataset("customer_id item_id", "c1 A", "c1 B"), protocol="time")


def test_halves_keeps_each_customers_earlier_items_and_nothing_after_them(dataset, lines):
    shop = dataset(
        "customer_id item_id time",
        "c1 C 2024-01-01",
        "c1 B 2024-01-02",
        "c1 A 2024-01-03",
        "c1 C 2024-01-04",
        "c2 A 2024-03-01",
        "- B 2024-03-02",
    )
    parts = split(shop, protocol="halves")
    assert lines(parts.train) == ["c1:B", "c1:C", "c2:A", "guest:B"]
    assert lines(parts.test) == ["c1:A"]


def test_undated_halves_hold_out_every_item_about_equally(dataset, lines):
    shop = dataset("customer_id item_id", *(f"c{n} {item}" for n in range(600) for item in "ABCD"))
    counts = Counter(line[-1] for line in lines(split(shop).test))
    assert counts.total() == 1200
    assert all(250 < counts[item] < 350 for item in "ABCD")


def test_visitors_leave_training_whole_and_show_heads_of_every_length(orders, lines):
    parts = split(read_dataset(events=orders).dataset, protocol="visitors", held_out=0.5)
    assert len(parts.test.customers) == 45
    assert not set(parts.test.customers.ids) & set(parts.train.customers.ids)
    assert len(set(lines(parts.visits)) | set(lines(parts.test))) == 45 * 6
    assert set(np.bincount(parts.visits.events.customer_index)) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize("protocol", ["halves", "visitors"])
def test_another_seed_gives_another_split(orders, lines, protocol):
    dataset = read_dataset(events=orders.drop("time")).dataset
    one, other = (lines(split(dataset, protocol=protocol, seed=seed).test) for seed in (0, 1))
    assert one != other


@pytest.mark.parametrize("protocol", ["halves", "visitors"])
def test_single_purchases_cannot_be_split(protocol):
    events = pl.DataFrame({"customer_id": ["c1", "c2"], "item_id": ["A", "B"]})
    with pytest.raises(InputError, match="two items"):
        split(read_dataset(events=events).dataset, protocol=protocol)
