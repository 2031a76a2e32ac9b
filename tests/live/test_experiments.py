"""Experiments: the arms, the verdict and the plan."""

import time
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from tuijian.app import build, results, update
from tuijian.core.errors import InputError
from tuijian.live import LiveShop
from tuijian.live.reporting.gain import relative_gain

TRIAL = {"experiment": {"name": "first", "days": 7}}


def trial(**settings):
    return {"experiment": TRIAL["experiment"] | settings}


def session_in(shop, arm, prefix="s"):
    names = (f"{prefix}{n}" for n in range(99))
    return next(
        name for name in names if shop.arms.experiment.drawn_arm(None, name) == (arm == "control")
    )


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
    assert results(folder)["placements"][0]["orders"] == 1
    assert sum(arm["orders"] for arm in results(folder)["experiment"]["arms"]) == 1


def test_the_control_none_shows_nothing_except_a_searchs_matches(folder):
    shop = LiveShop.open(folder, trial(control="none"))
    whom = {"session": session_in(shop, "control")}
    empty = [shop.recommend(**whom), shop.similar("B001", **whom), shop.shelves("home", **whom)]
    assert [(len(answer), answer.arm) for answer in empty] == [(0, "control")] * 3
    assert [shelf.name for shelf in shop.shelves("search", search="武俠", **whom)] == ["search"]
    assert shop.search("武俠", **whom).total
    usual = shop.shelves("home", session=session_in(shop, "usual"))
    assert usual and usual.arm == "usual"


def test_only_the_chosen_placements_take_part(folder):
    shop = LiveShop.open(folder, trial(control="none", placements=["product"]))
    session = session_in(shop, "control")
    home = shop.shelves("home", session=session)
    assert home and home.arm is None
    assert [arm["shoppers"] for arm in results(folder)["experiment"]["arms"]] == [0, 0]
    assert shop.shelves("product", items="B001", session=session) == []


def test_a_control_and_options_that_disagree_are_refused(folder):
    with pytest.raises(InputError, match="either `control` or `options`"):
        LiveShop.open(folder, trial(control="none", options={"novelty": 1}))


def test_an_order_counts_for_the_arm_of_the_browser_it_was_placed_in(folder, event):
    shop = LiveShop.open(folder, TRIAL)
    for order, (arm, price) in enumerate([("usual", 10), ("control", 200)]):
        session = session_in(shop, arm)
        item = shop.recommend(session=session, placement="home")[0].item_id
        assert shop.recommend("M0042", session=session).arm == arm
        whom = {"session": session, "customer": "M0042"}
        shop.record([event("purchase", item, order=order, price=price, **whom)])
    shop.record([event("view", item, **whom)])
    shop.record([event("purchase", "B100", customer="M0042", order=2, price=3000)])
    report = results(folder)["experiment"]
    assert [
        (arm["shoppers"], arm["revenue"], arm["share_bought"], arm["share_clicked"])
        for arm in report["arms"]
    ] == [(1, 10, 1, 0), (1, 3200, 1, 1)]
    assert report["saw_both"] == 1 and "saw both arms" in report["verdict"]


def test_the_verdict_says_so_if_no_order_can_reach_a_guest(folder, event):
    shop = LiveShop.open(folder, TRIAL)
    shop.recommend(session="browsing")
    shop.record([event("purchase", "B100", customer="M0042", order=1)])
    assert "cannot measure the gain" in results(folder)["experiment"]["verdict"]


@pytest.mark.parametrize(("n_linked", "is_unlinked"), [(1, True), (18, False)])
def test_one_linked_buyer_does_not_make_the_gain_measurable(folder, event, n_linked, is_unlinked):
    shop = LiveShop.open(folder, TRIAL)
    for n in range(19):
        shop.recommend(session=f"browsing-{n}")
        shop.recommend(f"C{n}", session=f"browsing-{n}" if n < n_linked else None)
        shop.record([event("purchase", "B100", customer=f"C{n}", order=n)])
    assert results(folder)["experiment"]["guests_unlinked"] == is_unlinked


def test_a_stray_call_does_not_interrupt_an_idle_service(folder, wait):
    service = LiveShop.open(folder, TRIAL)
    for _ in range(2):
        LiveShop.open(folder).recommend("M0042")
        wait(2)
        service.arms.note_still_serving()
    assert results(folder)["experiment"]["interrupted"] is None


def test_arms_of_the_wrong_sizes_get_no_verdict(folder, wait):
    shop = LiveShop.open(folder, TRIAL)
    for n in range(15):
        shop.recommend(session=session_in(shop, "usual", f"{n}-"))
    wait(8 * 24)
    report = results(folder)["experiment"]
    assert not report["expected_sizes"] and "cannot measure the gain" in report["verdict"]


def test_a_restart_without_the_experiment_interrupts_it(folder, event, wait):
    LiveShop.open(folder, TRIAL).recommend("M0042")
    wait(1)
    plain = LiveShop.open(folder)
    for order in range(2):
        plain.recommend("M0042")
        wait(2)
        plain.record([event("purchase", "B100", customer="M0042", order=order)])
    assert LiveShop.open(folder, TRIAL).recommend("M0042").arm is None
    wait(8 * 24)
    report = results(folder)["experiment"]
    assert "was interrupted" in report["verdict"] and report["interrupted"]
    assert (report["finished"], report["gain"]) == (False, None)
    assert [arm["orders"] for arm in report["arms"]] == [0, 0]


def test_a_short_pause_and_a_preview_interrupt_nothing(folder, wait):
    shop = LiveShop.open(folder, TRIAL)
    plain = LiveShop.open(folder)
    plain.recommend("M0042")
    wait(5)
    shop.recommend("M0042")
    plain.recommend("M0042", preview=True)
    assert results(folder)["experiment"]["interrupted"] is None


def test_a_past_experiment_is_kept_after_its_shoppers_arms_are_deleted(folder, event, wait):
    shop = LiveShop.open(folder, TRIAL)
    item = shop.recommend("M0042", placement="home")[0].item_id
    shop.record([event("view", item, customer="M0042")])
    shop.record([event("purchase", item, customer="M0042", order=1)])
    wait(8 * 24)
    first = results(folder)["experiment"]
    wait(100 * 24)
    LiveShop.open(folder, trial(name="second")).recommend("M0001", placement="home")
    update(folder)
    second, kept = results(folder)["experiments"]
    assert (second["name"], kept) == ("second", first)
    assert shop.journal.rows("SELECT shopper FROM assignments") == [("c:M0001",)]


def test_the_plan_follows_the_formula_and_a_running_experiment_repeats_it(tmp_path):
    """Ten new customers a day each spend 100, so Σx² / (Σx)² is 1 / buyers."""
    midnight = time.time() // 86_400 * 86_400
    times = [datetime.fromtimestamp(midnight - 8640 * n - 1, UTC) for n in range(1120)]
    orders = pl.DataFrame(
        {"customer_id": range(1, 1121), "item_id": ["A", "B"] * 560, "time": times}
    )
    build(
        pl.DataFrame({"item_id": ["A", "B"], "title": ["山", "海"], "price": 100}),
        orders,
        out=tmp_path,
    )
    plan = results(tmp_path, plan=True)["plan"]
    assert [(row["days"], row["buyers"]) for row in plan] == [(14, 140), (28, 280), (56, 560)]
    for row in plan:
        expected = np.expm1(2.8016 * np.sqrt(4 / row["buyers"]))
        assert row["revenue"] == row["bought"] == pytest.approx(expected, abs=1e-3)
    LiveShop.open(tmp_path, trial(days=28))
    assert results(tmp_path)["experiment"]["detectable"] == plan[1]


def test_a_shop_with_few_buyers_is_told_that_it_cannot_decide(folder):
    LiveShop.open(folder, TRIAL)
    assert "too few for an experiment to decide" in results(folder)["experiment"]["verdict"]
