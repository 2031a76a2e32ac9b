"""The ranker predicts goal events, and learns what browsing is worth. The shops are invented."""

from contextlib import closing
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tuijian.app import build, update
from tuijian.live import LiveShop

COLUMNS = ["customer_id", "item_id", "event", "time"]
N_CUSTOMERS, N_TASTES, ITEMS_PER_TASTE = 900, 30, 12
START = datetime(2025, 1, 1, 9, 30)


def shop_events(*, views_tell_taste, n_bought=2):
    """Each customer buys some items of one taste, and views six items before each purchase."""
    rng, view_rng, rows = np.random.default_rng(0), np.random.default_rng(1), []
    for customer in range(N_CUSTOMERS):
        taste = customer % N_TASTES
        for item in rng.choice(ITEMS_PER_TASTE, n_bought, replace=False):
            bought_at = START + timedelta(days=int(rng.integers(120)), seconds=customer)
            rows.append((f"c{customer}", f"t{taste}-{item}", "purchase", bought_at))
            for viewed in view_rng.choice(ITEMS_PER_TASTE, 6):
                of = taste if views_tell_taste else view_rng.integers(N_TASTES)
                rows.append((f"c{customer}", f"t{of}-{viewed}", "view", bought_at - timedelta(1)))
    return pl.DataFrame(rows, COLUMNS, orient="row")


def test_idle_views_leave_the_weights_as_they_are_without_views():
    # With fewer purchases even idle views help, by lifting true links over `min_shoppers`.
    events = shop_events(views_tell_taste=False, n_bought=4)
    items = events.select("item_id").unique()
    plain = build(items, events.filter(event="purchase")).model.training.rankers["hybrid"]
    noisy = build(items, events).model.training.rankers["hybrid"]
    assert noisy.names == plain.names
    assert noisy.weights == pytest.approx(plain.weights, abs=1e-4)


def test_a_fold_learns_from_views_that_began_after_the_build(tmp_path):
    events = shop_events(views_tell_taste=True)
    built = build(events=events.filter(event="purchase"), out=tmp_path)
    assert "shared buyers, with browsing" not in built.model.training.report.worth
    with closing(LiveShop.open(tmp_path)) as shop:
        for batch in events.filter(event="view").iter_slices(10_000):
            shop.record(batch.to_dicts())
        folded = update(tmp_path)
        assert folded.model.training.report.worth["shared buyers, with browsing"] > 0
        shop.record([{"event": "view", "item_id": f"t7-{n}", "customer_id": "new"} for n in (0, 1)])
        assert all(item.startswith("t7-") for item in shop.recommend("new", k=8).item_ids)
        assert update(tmp_path).model.training.report == folded.model.training.report


def test_the_live_ranker_follows_a_story_that_broke_after_the_build(tmp_path):
    rng, rows = np.random.default_rng(0), []
    for minute in range(6000):  # A new story breaks every hour, and is read for about three.
        story = max(minute // 60 - int(rng.integers(3)), 0)
        rows.append(
            (f"c{rng.integers(800)}", f"s{story}", "view", START + timedelta(minutes=minute))
        )
    events = pl.DataFrame(rows, COLUMNS, orient="row")
    stories = pl.DataFrame({"item_id": [f"s{n}" for n in range(110)]})
    built = build(stories, events.head(5400), out=tmp_path)
    assert built.model.graph.trend.half_life <= 3600
    readers = [f"c{n}" for n in range(50)]
    with closing(LiveShop.open(tmp_path)) as shop:
        shop.record(events.tail(600).to_dicts())
        firsts = [hits.item_ids[0] for hits in shop.recommend_many(readers)]
    assert np.isin(firsts, ["s96", "s97", "s98", "s99"]).mean() > 0.9
