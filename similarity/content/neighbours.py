"""Each item's nearest items by the cluster weight."""

from functools import partial

import numpy as np

from ...core.arrays import Indices, Mask, Weights
from ...core.runtime.jit import kernel
from ...core.runtime.parallel import map_ranges
from ...core.sparse.links import Arrays, Links
from ...core.sparse.top_k import ROWS_PER_TASK, top_k, top_k_product
from ..settings import SimilaritySettings
from .cluster_weight import ClusterWeight

LONGEST_SHARE = 0.25
FEWEST = 50
"""A shortlist is only roughly in order, so it is never made for fewer neighbours than this."""
LISTS_TRIED = 5
"""A changed item is offered to this many other items' lists for each neighbour that it keeps."""


class Shortlister:
    """The rows of `targets` with the largest dot products with a row, by an inverted index."""

    def __init__(self, targets: Links, budget: int) -> None:
        self._budget = budget
        self._postings, most = targets.T, int(budget * LONGEST_SHARE)
        common = np.flatnonzero(self._postings.degrees > most).astype(np.int32)
        if len(common):
            self._postings = self._postings.with_rows(
                common, top_k(self._postings.take(common), most)
            )

    def __call__(self, sources: Links, own_index: Indices, k: int) -> Links:
        """Up to k targets for each source, other than itself. Weights are only lower bounds."""
        affordable = sources.where(_afford(sources.arrays, self._postings.degrees, self._budget))
        return top_k_product(affordable, self._postings, k, skip=own_index)


def content_links(weight: ClusterWeight, rows: Indices, settings: SimilaritySettings) -> Links:
    """The strongest links from each of `rows`. Every weight is exact."""
    index = Shortlister(weight.targets, settings.search_budget)
    task = partial(_nearest, weight, index, rows, settings.neighbours)
    return Links.stack(
        list(map_ranges(task, len(rows), ROWS_PER_TASK, "Linking similar items", distribute=True))
    )


def relinked(
    links: Links, weight: ClusterWeight, rows: Indices, settings: SimilaritySettings
) -> Links:
    """`links` with those from and to `rows` made afresh."""
    k = settings.neighbours
    changed = np.zeros(links.n_rows, bool)
    changed[rows] = True
    kept = links.where(~changed[links.indices]) if changed[links.indices].any() else links
    bars = _bars(kept, k)
    # The lists that an item enters are those where it stands highest above the bar.
    eager = weight.sources.scaled(rows=~changed / np.maximum(bars, bars.mean() / 4 or 1))
    lists = Shortlister(eager, settings.search_budget)(
        weight.targets.take(rows), rows, LISTS_TRIED * max(k, FEWEST)
    )
    pairs = lists.T.renumbered(rows, links.n_columns)
    offers = weight.between(np.arange(links.n_rows, dtype=np.int32), pairs)
    entered = top_k(kept + offers.where(offers.weights >= bars[offers.rows]), k)
    return entered.with_rows(rows, content_links(weight, rows, settings))


def _bars(links: Links, k: int) -> Weights:
    """The weakest link of each full list, and zero for a list with room."""
    weakest = np.minimum.reduceat(np.append(links.weights, np.float32(np.inf)), links.indptr[:-1])
    return np.where(links.degrees >= k, weakest, 0)


def _nearest(
    weight: ClusterWeight, index: Shortlister, rows: Indices, k: int, start: int, stop: int
) -> Links:
    rows = rows[start:stop]
    candidates = index(weight.sources.take(rows), rows, weight.shortlisted * max(k, FEWEST))
    return top_k(weight.between(rows, candidates), k)


@kernel
def _afford(sources: Arrays, costs: Indices, budget: int) -> Mask:
    indptr, indices, weights = sources
    keep = np.ones(len(indices), np.bool_)
    for row in range(len(indptr) - 1):
        start, stop = indptr[row], indptr[row + 1]
        prices = costs[indices[start:stop]]
        if prices.sum() > budget:
            spent = 0
            for cell in np.argsort(prices / weights[start:stop] ** 2, kind="mergesort"):
                spent += prices[cell]
                keep[start + cell] = spent <= budget
    return keep
