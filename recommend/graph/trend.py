"""The trend: fading counts of the goal events of each item, which live events keep up to date.

    count(k) = Σ over the shoppers who chose k, of 2^(−age / half-life)

A news site needs a half-life of minutes, and a bookshop one of weeks. So the half-life is learned:
it is the one whose counts best predict each next event of the shop's history.
"""

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import DAY, NO_TIME, Indices, Times, require, within
from ...core.runtime.jit import kernel
from ...core.sparse.retrieval import Presorted
from ...core.sparse.top_k import best_positive
from ...core.storage.serialisation import stored
from .claims import MIN_CLAIM_SHOPPERS
from .purchases import PurchaseGraph

HALF_LIVES = 450 * 2.0 ** np.arange(15)
"""The half-lives to choose from, in seconds: from 7.5 minutes to 85 days."""
DEFAULT_HALF_LIFE = 7.0 * DAY
MIN_EVENTS_TO_LEARN, MAX_EVENTS_TO_LEARN = 500, 100_000
FAST, SLOW = range(2)
PACES = np.array([1, 8])
"""The multiples of the half-life at which the `FAST` and the `SLOW` counts fade."""
N_LEADERS = 500
"""How many items with the highest counts are kept in order."""
MAX_TRENDING = 100
HALF_TRUSTED = 30
"""With a slow count of this many live events, `Trend.trust` is one half."""
MIN_TRUST = 0.01


@stored("half_life", "longest_wait", "time", "counts", "leaders", "live_count")
@dataclass(frozen=True, eq=False)
class Trend:
    """How many shoppers have chosen each item of late. A choice counts for less as it ages."""

    half_life: float
    """The seconds in which a fast count halves."""
    longest_wait: float
    """A gap between two events fades the counts by at most this many seconds."""
    time: int
    """The time of the latest event that was counted, or `NO_TIME`."""
    counts: NDArray[np.float64]
    """The `FAST` and the `SLOW` count of each item, with the shape (pace, item)."""
    leaders: tuple[Indices, ...]
    """For each pace, the items with the highest counts, highest first."""
    live_count: float
    """The slow count of the events that were sent live, over all items."""

    @staticmethod
    def of(graph: PurchaseGraph, half_life: float | None = None) -> "Trend":
        """Count each item's recent shoppers, giving older events less weight.

        `graph` must hold only the events that the shop wants, such as sales. Undated events are
        ignored. An event's weight halves every `half_life` seconds. By default, the half-life is
        learned from the events.
        """
        links = np.flatnonzero(graph.times != NO_TIME)
        links = links[np.argsort(graph.times[links], kind="stable")]
        items, times = graph.purchases.indices[links], graph.times[links]
        half_life = half_life or learned_half_life(items, graph.clock.read(times), graph.n_items)
        ages = graph.clock.read(times[-1:]) - graph.clock.read(times)
        weights = _faded(ages, half_life)
        counts = np.array([np.bincount(items, row, graph.n_items) for row in weights], float)
        is_live = np.zeros(graph.purchases.n_links + 1, bool)  # The last place takes the -1s.
        if graph.events.live.any():
            is_live[graph.event_links[graph.events.live & graph.is_goal_event]] = True
        return Trend(
            half_life=half_life,
            longest_wait=float(min(graph.clock.longest_wait, 30 * DAY)),
            time=int(times.max(initial=NO_TIME)),
            counts=counts,
            leaders=tuple(best_positive(row.astype(np.float32), N_LEADERS) for row in counts),
            live_count=float(weights[SLOW, is_live[links]].sum()),
        )

    def after(self, items: Indices, times: Times) -> "Trend":
        """Return a copy of these counts of recent shoppers, with new events added.

        Event i is a choice of `items[i]` at `times[i]`, in order of arrival. The result is the same
        however the events are divided among the calls, so all of a service's workers agree.
        """
        if not len(items):
            return self
        start = self.time if self.time != NO_TIME else times[0]
        latest = np.maximum.accumulate(np.append(start, times))
        elapsed = np.cumsum(np.minimum(np.diff(latest), self.longest_wait))
        weights = _faded(elapsed[-1] - elapsed + latest[1:] - times, self.half_life)
        remaining = _faded(elapsed[-1:], self.half_life)
        counts, leaders = self.counts * remaining, []
        for pace, row in enumerate(counts):
            np.add.at(row, items, weights[pace])
            # Only an item that was just chosen can have overtaken a leader.
            rivals = np.union1d(self.leaders[pace], items)
            leaders.append(rivals[best_positive(row[rivals].astype(np.float32), N_LEADERS)])
        live_count = self.live_count * remaining.item(SLOW) + weights[SLOW].sum()
        return replace(
            self, time=int(latest[-1]), counts=counts, leaders=tuple(leaders), live_count=live_count
        )

    @cached_property
    def trust(self) -> float:
        """Return how much weight, from 0 to 1, lists should give to what is popular right now.

        The weight grows with the number of recent live events, which the shop sends as they happen.
        Without live events the counts of recent shoppers are not updated, and the ranker's usual
        weights predict better.
        """
        trust = self.live_count**2 / (self.live_count**2 + HALF_TRUSTED**2)
        return round(float(trust), 6) if trust >= MIN_TRUST else 0.0

    @cached_property
    def scores(self) -> list[Presorted]:
        """Return each item's count of recent shoppers as a score, in a fast and a slow version.

        Old events fade from both versions. The fast version forgets old events sooner.
        """
        return [
            Presorted(row.astype(np.float32), leaders)
            for row, leaders in zip(self.counts, self.leaders, strict=True)
        ]

    @cached_property
    def trending(self) -> Indices:
        """Return the items that most shoppers chose of late, highest count first.

        An item needs several recent shoppers, so that one order cannot make it trending.
        """
        leaders = self.leaders[FAST][:MAX_TRENDING]
        return leaders[self.counts[FAST, leaders] > MIN_CLAIM_SHOPPERS - 1]

    @cached_property
    def is_trending(self) -> Container[int]:
        return frozenset(self.trending.tolist())

    def check(self) -> None:
        in_bounds = all(within(leaders, 0, self.counts.shape[1]) for leaders in self.leaders)
        require(in_bounds and len(self.counts) == len(PACES), "the trend does not fit its items")


def _faded(ages: NDArray, half_life: float) -> NDArray[np.float64]:
    """Return how much an event still counts at each age in seconds, from 1 down to 0.

    The result has one row for each speed of fading in `PACES`.
    """
    return np.exp2(np.maximum(-ages / (half_life * PACES[:, None]), -60))


def learned_half_life(items: Indices, times: NDArray[np.float64], n_items: int) -> float:
    """Find how fast a shop's trends fade: the half-life, in seconds, that predicts events best.

    `items` and `times` describe the shop's events, oldest first.
    """
    if len(items) < MIN_EVENTS_TO_LEARN or times[0] == times[-1]:
        return DEFAULT_HALF_LIFE
    items, times = items[-MAX_EVENTS_TO_LEARN:], times[-MAX_EVENTS_TO_LEARN:]
    fits = [_log_likelihood(items, times, n_items, half_life) for half_life in HALF_LIVES]
    return float(HALF_LIVES[np.argmax(fits)])


@kernel
def _log_likelihood(items: Indices, times: NDArray, n_items: int, half_life: float) -> float:
    """Sum the log probabilities that the earlier events give to the item of each event.

    An item's probability is the mean of its share of the fading counts and its share of all the
    earlier events. Events with the same time do not predict each other.
    """
    faded, faded_at, totals = np.zeros(n_items), np.full(n_items, times[0]), np.zeros(n_items)
    all_faded, all_faded_at, n_counted, likelihood = 1.0, times[0], 0, 0.0
    for row, item in enumerate(items):
        while times[n_counted] < times[row]:
            earlier, time = items[n_counted], times[n_counted]
            faded[earlier] = faded[earlier] * np.exp2((faded_at[earlier] - time) / half_life) + 1
            all_faded = all_faded * np.exp2((all_faded_at - time) / half_life) + 1
            faded_at[earlier] = all_faded_at = time
            totals[earlier] += 1
            n_counted += 1
        recent = faded[item] * np.exp2((faded_at[item] - all_faded_at) / half_life) / all_faded
        likelihood += np.log(recent + (totals[item] + 1) / (n_counted + n_items))
    return likelihood
