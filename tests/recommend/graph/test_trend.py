"""The fading counts of goal events, and their learned half-life."""

import numpy as np
import pytest

from tuijian.core.arrays import DAY
from tuijian.recommend.graph.bursts import BurstGuard
from tuijian.recommend.graph.trend import FAST, learned_half_life


@pytest.fixture
def later_events(bookshop):
    """Events soon after the history's end, some of them out of order."""
    rng, trend = np.random.default_rng(0), bookshop.model.graph.trend
    items = rng.integers(0, 40, 300).astype(np.int32)
    return trend, items, trend.time + 60 * np.arange(300) + rng.integers(0, 600, 300)


def test_a_count_halves_with_each_half_life(later_events):
    trend, items, times = later_events
    expected = trend.counts[FAST] * 0.5 ** ((times.max() - trend.time) / trend.half_life)
    for item, time in zip(items, times, strict=True):
        expected[item] += 0.5 ** ((times.max() - time) / trend.half_life)
    after = trend.after(items, times)
    assert after.counts[FAST] == pytest.approx(expected)
    assert after.leaders[FAST][:20].tolist() == np.argsort(-expected)[:20].tolist()


def test_the_counts_do_not_depend_on_how_the_events_are_divided(later_events):
    trend, items, times = later_events
    at_once = trend.after(items, times)
    for start in range(0, 300, 7):
        trend = trend.after(items[start : start + 7], times[start : start + 7])
    assert trend.trust == at_once.trust > 0.9
    for ours, theirs in zip(trend.scores, at_once.scores, strict=True):
        assert ours.values.tolist() == theirs.values.tolist()
        assert ours.order.tolist() == theirs.order.tolist()


def test_one_event_years_later_does_not_wipe_the_trend_out(bookshop):
    trend = bookshop.model.graph.trend
    after = trend.after(np.array([0], np.int32), np.array([trend.time + 5000 * DAY]))
    assert after.trust == 0
    assert after.trending[0] == trend.trending[0]


@pytest.mark.parametrize(("lifetime", "low", "high"), [(3600, 0, 3600), (90 * DAY, 5 * DAY, 1e9)])
def test_the_half_life_follows_how_long_items_stay_in_demand(lifetime, low, high):
    times = np.linspace(0, 20 * lifetime, 4000)
    items = 10 * (times // lifetime) + np.random.default_rng(0).integers(0, 10, 4000)
    assert low < learned_half_life(items.astype(np.int32), times, 210) <= high


def test_a_busy_shop_counts_more_of_an_items_guest_orders():
    items = np.where(np.arange(2000) % 100, np.arange(2000), 0).astype(np.int32)
    assert BurstGuard(2000).passes(items, 1 + np.arange(2000), np.ones(2000, bool)).all()
