"""Find the items that the blend gives to nearly everyone, by making lists for a sample of shoppers.

Such an item may well be the best guess for each shopper. Yet it does not belong on a shelf that is
called "For you", and a request for novelty should move it down.
"""

from dataclasses import dataclass

import numpy as np

from ....core.arrays import Indices, Weights, require, within
from ....core.sparse.links import sets_of
from ....core.sparse.retrieval import Allowed
from ....core.sparse.top_k import ranked_cells
from ....core.storage.serialisation import stored
from ...graph.graph import Graph
from ...scoring.query import Batch, query_of_row
from ...scoring.scorer import Scorer

MIN_SAMPLE, MAX_SAMPLE = 50, 320
SHELF_LENGTH, LIST_LENGTH = 10, 40
COMMON_SHARE = 0.22
"""An item is common if it would be on more than this share of the shoppers' shelves."""
MAX_COMMON_ITEMS = 0.1
"""At most this share of the catalogue is common, since a tiny shop has little else to offer."""


@stored("shares", "common")
@dataclass(frozen=True, eq=False)
class Exposure:
    """How many shoppers' lists each item is on."""

    shares: Weights
    """For each item, the share of the sampled lists that hold it."""
    common: Indices
    """The items to leave off a personal shelf, so that no item is on too many such shelves."""

    @staticmethod
    def none(graph: Graph) -> "Exposure":
        return Exposure(np.zeros(graph.n_items, np.float32), np.zeros(0, np.int32))

    @staticmethod
    def of(graph: Graph, scorer: Scorer) -> "Exposure":
        """Make lists with `scorer` for a sample of shoppers, and count how often each item appears.

        If the shop has too few shoppers to judge by, all the counts are zero.
        """
        shoppers = np.flatnonzero(graph.goal_links.degrees)
        if len(shoppers) < MIN_SAMPLE:
            return Exposure.none(graph)
        sample = shoppers[:: (len(shoppers) - 1) // MAX_SAMPLE + 1]
        queries = [query_of_row(graph, row) for row in sample.tolist()]
        barred = sets_of([query.items for query in queries])
        allowed = Allowed(graph.items.available)
        batch = Batch(queries, allowed, barred, SHELF_LENGTH, damping=True, trend=graph.trend)
        scores = scorer.score(graph, batch).links
        bounds, cells = ranked_cells(scores, scores.n_links)
        items, places = scores.indices[cells], np.arange(len(cells)) - bounds[scores.rows[cells]]
        shares = np.bincount(items[places < LIST_LENGTH], minlength=graph.n_items) / len(sample)
        most = int(MAX_COMMON_ITEMS * np.count_nonzero(graph.items.available))
        return Exposure(shares.astype(np.float32), _common(bounds, items, graph.n_items, most))

    def check(self) -> None:
        require(within(self.common, 0, len(self.shares)), "common items are out of bounds")


def _common(bounds: Indices, items: Indices, n_items: int, most: int) -> Indices:
    """Choose the items to leave off "For you", because nearly every shopper would get them.

    Shopper i's ranking is `items[bounds[i]:bounds[i + 1]]`, and its first ten items are the shelf.
    The item on most shelves is taken out, and the next items move up. That is repeated until no
    item is on more than `COMMON_SHARE` of the shelves, or `most` items are out.
    """
    is_common, n_lists = np.zeros(n_items, bool), len(bounds) - 1
    for _ in range(most):
        is_left = ~is_common[items]
        counts = np.append(0, np.cumsum(is_left))
        places = counts[1:] - np.repeat(counts[bounds[:-1]], np.diff(bounds))
        shelves = np.bincount(items[is_left & (places <= SHELF_LENGTH)], minlength=n_items)
        if shelves.max() <= COMMON_SHARE * n_lists:
            break
        is_common[shelves.argmax()] = True
    return np.flatnonzero(is_common).astype(np.int32)
