"""What the lists earned, and experiments."""

import time
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from tuijian.app import results, update
from tuijian.core.errors import InputError
from tuijian.live import LiveShop
from tuijian.live.reporting.experiment import relative_gain

TRIAL = {"experiment": {"name": "first", "days": 7}}


def figures(folder, **given):
    return {
        row["placement"]: (row["shown"], row["clicks"], row["orders"], row["revenue"])
        for row in results(folder, **given)["placements"]
    }


def test_credit_goes_by_the_lists_id_or_else_to_the_last_list_with_the_item(
    shop, folder, event, wait
):
    first = shop.similar("B001", 3, session="s", placement="side")
    shop.similar("B001", 2, session="s", placement="foot")
    shop.similar("B001", 3, session="s")
    a, b, c = first.item_ids
    shop.record(
        [
            *[event("view", a, list=first.list_id, session="s")] * 2,
            event("view", b, session="s", list="nonsense"),
            event("view", c, session="somebody else"),
            event("purchase", a, session="s", customer="M0001", order=1, price=100, quantity=2),
            event("purchase", c, customer="M0001", order=1, price=7),
            event("purchase", "B100", customer="M0001", order=1, price=1000),
        ]
    )
    wait(25)
    shop.record([event("purchase", b, customer="M0001", order=2, price=1000)])
    assert figures(folder) == {"side": (1, 1, 1, 207), "foot": (1, 1, 0, 0)}
    assert figures(folder, since=datetime.fromtimestamp(time.time(), UTC)) == {}


def test_revenue_is_net_of_returns_and_of_exported_cancellations(shop, folder, event):
    shelf = shop.shelves("home", "M0042", fields="price")[0]
    a, b, c = shelf[:3]
    sales = [
        event("purchase", hit.item_id, customer="M0042", order=n, list=shelf.list_id)
        for n, hit in enumerate([a, b, c])
    ]
    shop.record([sales[0] | {"quantity": 3, "price": 10}, *sales[1:]])
    shop.record([event("return", a.item_id, customer="M0042"), sales[1]])
    exported = {
        "order_id": [1, 2],
        "item_id": [b.item_id, c.item_id],
        "status": ["paid", "cancelled"],
    }
    update(
        folder,
        events=pl.DataFrame(exported).with_columns(time=pl.lit(f"{datetime.now():%Y-%m-%d}")),
    )
    home = results(folder)["placements"][0]
    assert (home["orders"], home["revenue"]) == (2, 20 + b.fields["price"])
    assert [one["shelf"] for one in home["shelves"] if one["orders"]] == ["for_you"]


def test_a_placements_filters_hold_in_the_control_arm(folder):
    placements = {"cheap": [{"shelf": "for_you", "where": ["price<=300"], "fields": ["price"]}]}
    shop = LiveShop.open(folder, TRIAL, placements=placements)
    pages = [shop.shelves("cheap", f"M{n:04}") for n in range(1, 21)]
    assert {page[0].name for page in pages} == {"for_you", "best_sellers"}
    assert max(hit.fields["price"] for page in pages for hit in page[0]) <= 300


def test_a_requests_filters_hold_against_the_control_arms_own(folder):
    options = {"category": "料理", "allow": ["B001", "B002", "B085"]}
    shop = LiveShop.open(folder, {"experiment": TRIAL["experiment"] | {"options": options}})
    asked = {"category": "文學", "allow": ["B001", "B003", "B085"]}
    lists = {tuple(sorted(shop.recommend(session=f"s{n}", **asked).item_ids)) for n in range(20)}
    assert lists == {("B001",), ("B001", "B003")}


def test_a_sale_keeps_the_price_that_its_item_had_on_arrival(shop, folder, event):
    hit = shop.recommend("M0042", placement="home", fields="price")[0]
    shop.record([event("purchase", hit.item_id, customer="M0042", order=1)])
    shop.change_items([{"item_id": hit.item_id, "price": 7}])
    shop.record([event("purchase", hit.item_id, customer="M0042", order=2)])
    shop.change_items([{"item_id": hit.item_id, "price": 1}])
    update(folder)
    assert figures(folder)["home"][3] == hit.fields["price"] + 7


def test_an_order_that_is_sent_again_is_not_credited_to_a_later_list(shop, folder, event, wait):
    sale = event("purchase", "B002", customer="M0042", order=1, price=5)
    shop.record([sale])
    wait(48)
    shop.recommend("M0042", allow=["B002"], repeats=True, placement="home")
    shop.record([sale])
    assert figures(folder) == {"home": (1, 0, 0, 0)}


def test_a_share_gets_best_sellers_and_a_guest_keeps_their_arm(folder, event):
    shop, other = LiveShop.open(folder, TRIAL), LiveShop.open(folder, TRIAL)

    def in_control(shop, **whom):
        return [shelf.name for shelf in shop.shelves("product", items="B001", **whom)] == [
            "best_sellers"
        ]

    arms = [in_control(shop, session=f"s{n}") for n in range(80)]
    assert 25 < sum(arms) < 55
    shop.record([event("view", "B050", session=f"s{n}", customer=f"c{n}") for n in range(40)])
    assert [in_control(other, session=f"s{n}", customer=f"c{n}") for n in range(40, 80)] == arms[
        40:
    ]
    assert [in_control(other, customer=f"c{n}") for n in range(80)] == arms
    assert [in_control(other, customer=f"c{n}", session=f"phone{n}") for n in range(80)] == arms
    held_back = f"c{arms.index(True)}"
    assert shop.recommend(held_back, search="B050")[0].item_id == "B050"
    assert not in_control(shop, customer=held_back, preview=True)
    assert [arm["shoppers"] for arm in results(folder)["experiment"]["arms"]] == [
        80 - sum(arms),
        sum(arms),
    ]


def test_the_verdict_waits_for_the_end_and_counts_every_order(folder, event, wait):
    shop = LiveShop.open(folder, TRIAL)
    for n in range(120):
        in_control = shop.recommend(f"M{n + 1:04}") == shop.current.recommend(
            f"M{n + 1:04}", method="recent"
        )
        price = (100 + n % 7) * (1 if in_control else 2)
        shop.record(
            [event("purchase", "never listed", customer=f"M{n + 1:04}", order=n, price=price)]
        )
    running = results(folder)["experiment"]
    assert running["gain"] is None and "no verdict" in running["verdict"]
    wait(7 * 24)
    shop.record([event("purchase", "B001", customer="M0001", order="late", price=1e6)])
    ended = results(folder)["experiment"]
    gain = ended["gain"]["revenue"]
    assert 0.9 < gain["low"] < gain["estimate"] < gain["high"] < 1.1
    assert "more in revenue per shopper than best sellers" in ended["verdict"]
    assert all(not shop.recommend(f"M{n:04}")[0].fallback for n in range(200, 220))
    with pytest.raises(InputError, match="has started with other settings"):
        LiveShop.open(folder, {"experiment": {"name": "first", "days": 14}})


def test_the_interval_holds_a_planted_gain_in_simulated_shoppers():
    chance = np.random.default_rng(0)

    def spending():
        return (chance.random(5000) < 0.1) * chance.lognormal(6, 1.2, 5000)

    gains = [relative_gain(1.1 * spending(), spending()) for _ in range(400)]
    assert 0.92 < np.mean([gain["low"] <= 0.1 <= gain["high"] for gain in gains]) < 0.98
    assert relative_gain(spending()[:50], spending()) is None


def test_an_exported_order_with_only_a_date_counts_for_that_days_lists(folder):
    item = LiveShop.open(folder, TRIAL).recommend("M0042", placement="home")[0].item_id
    line = {
        "customer_id": "M0042",
        "item_id": item,
        "order_id": "x",
        "time": f"{datetime.now():%F}",
    }
    update(folder, events=pl.DataFrame([line]))
    assert figures(folder)["home"][2] == 1
    assert sum(arm["orders"] for arm in results(folder)["experiment"]["arms"]) == 1
