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
        """Measure the exposure under `scorer`. In a shop with few shoppers, no item has any."""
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
    """Take out the item that is on most shelves, until none is on more than `COMMON_SHARE` of them.

    List i is `items[bounds[i]:bounds[i + 1]]`, best first. A shelf is the start of a list. When an
    item is taken out, the next ones move up, and they may turn out to be common too.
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
