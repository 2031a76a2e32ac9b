"""Training examples for the live ranker, which also knows what other shoppers have just chosen.

The hidden period is replayed event by event. Each request knows the trend and the shopper's own
choices up to its moment, and must predict what the shopper chooses at that moment.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from .....core.arrays import Indices
from ....graph.graph import Graph
from ....graph.holdings import Holding, Stage
from ....graph.trend import Trend
from ....scoring.query import Query, query_of
from ....scoring.visits import LONGEST_VISIT
from ..signals import Signal
from .examples import REQUESTS_PER_BATCH, Examples, labelled, with_sampled_negatives
from .holdout import HoldoutSet, TrainingSplit

LIVE = "live"
MAX_LIVE_REQUESTS = 2400


def live_examples(
    graph: Graph, split: TrainingSplit, signals: Sequence[Signal | None]
) -> Iterator[Examples]:
    """Yield training examples by replaying, in order, the period that `split` hides.

    `graph` has all the events. To save time, the requests of one batch all see the counts of recent
    sales as they were at the batch's first request.
    """
    goals, inner = graph.of_goal, split.graph
    assert split.window
    start, end = split.window
    links = np.flatnonzero((goals.times >= start) & (goals.times < end))
    links = links[np.argsort(goals.times[links], kind="stable")]
    shoppers, items = goals.purchases.rows[links], goals.purchases.indices[links]
    times = goals.times[links]
    # An occasion is all that one shopper chose at one moment.
    is_first = np.append(True, (np.diff(times) != 0) | (np.diff(shoppers) != 0))
    occasions = np.flatnonzero(is_first)
    step = max(len(occasions) * REQUESTS_PER_BATCH // MAX_LIVE_REQUESTS, REQUESTS_PER_BATCH)
    trend, n_counted = Trend.of(inner.of_goal, graph.trend.half_life), 0
    for first in range(0, len(occasions), step):
        n_earlier = times.searchsorted(times[occasions[first]])
        counted = slice(n_counted, n_earlier)
        trend, n_counted = trend.after(items[counted], times[counted]), n_earlier
        holdout = HoldoutSet(LIVE, split.on_offer, [], [], trend)
        for link in occasions[first : first + REQUESTS_PER_BATCH].tolist():
            query, chosen = _request(goals, inner, shoppers.item(link), start, times.item(link))
            holdout.add(query, chosen)
        if holdout.queries:
            yield with_sampled_negatives(labelled(inner, signals, holdout), seed=first)


def _request(
    goals: Graph, inner: Graph, shopper: int, start: int, moment: int
) -> tuple[Query, Indices]:
    """Recreate the request that a shopper could have made just before a moment in the history.

    Also returns the items that the shopper then chose, which the request should predict. `inner`
    holds the history before `start`. As in a live request, a customer's choices since then add to
    the stored history, and a guest's choices are a visit.
    """
    items, favour = goals.purchases.row(shopper)
    times = goals.times[slice(*goals.purchases.indptr[shopper : shopper + 2])]
    is_customer = shopper < goals.n_customers
    known = np.flatnonzero((times < moment) & ((times >= start) | (not is_customer)))
    known = known[np.argsort(times[known], kind="stable")]
    if is_customer:
        since = {items.item(n): Holding(favour.item(n), Stage.OWN, disliked=False) for n in known}
        query = query_of(inner, shopper, since=since)
    else:
        query = query_of(
            inner, visit={items.item(n): favour.item(n) for n in known[-LONGEST_VISIT:]}
        )
    return query, items[times == moment]
