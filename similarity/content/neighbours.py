"""Link each item to the items with the most similar text.

Comparing every pair of items would take quadratic time. So an inverted index first shortlists each
item's likely neighbours within a fixed budget, and only the shortlist is scored exactly.
"""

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
"""The largest share of the budget for one descriptor. Its items with the highest weights are
read.
"""
MIN_SHORTLIST = 50
"""A shortlist is sized for at least this many neighbours, because its order is only approximate."""
LISTS_TRIED = 5
"""In an update, a changed item is tried in this many other items' lists per neighbour kept."""


class Shortlister:
    """An inverted index that finds the rows of `targets` likely to be most similar to a query.

    Rows are items, columns are key phrases, and similarity is the dot product. Each query reads at
    most `budget` index entries. It looks up the phrases that give the most weight for the fewest
    entries.
    """

    def __init__(self, targets: Links, budget: int) -> None:
        self._budget = budget
        self._postings = targets.T
        most = int(budget * LONGEST_SHARE)
        common = np.flatnonzero(self._postings.degrees > most).astype(np.int32)
        if len(common):
            self._postings = self._postings.with_rows(
                common, top_k(self._postings.take(common), most)
            )

    def __call__(self, sources: Links, own_index: Indices, k: int) -> Links:
        """Return up to k items that are likely to be most similar to each query row of `sources`.

        Query i never gets the item `own_index[i]`, which is the query item itself. The result is a
        sparse query-by-item matrix, whose values are only lower bounds of the dot products.
        """
        affordable = sources.where(
            _within_budget(sources.arrays, self._postings.degrees, self._budget)
        )
        return top_k_product(affordable, self._postings, k, skip=own_index)


def content_links(weight: ClusterWeight, rows: Indices, settings: SimilaritySettings) -> Links:
    """Find the items with the most similar text for each item in `rows`.

    `weight` is the similarity measure. The result is a sparse matrix of similarities, with a row
    for each item in `rows`. The search is approximate, but every returned similarity is exact.
    """
    index = Shortlister(weight.targets, settings.search_budget)
    task = partial(_nearest, weight, index, rows, settings.neighbours)
    return Links.stack(
        list(map_ranges(task, len(rows), ROWS_PER_TASK, "Linking similar items", distribute=True))
    )


def relinked(
    links: Links, weight: ClusterWeight, rows: Indices, settings: SimilaritySettings
) -> Links:
    """Update the matrix of each item's most similar items, after the items in `rows` changed.

    The similarities from and to those items in `links` are computed again with the measure
    `weight`.
    """
    k = settings.neighbours
    changed = np.zeros(links.n_rows, bool)
    changed[rows] = True
    to_changed = changed[links.indices]
    kept = links.where(~to_changed) if to_changed.any() else links
    thresholds = _entry_thresholds(kept, k)
    # Find the unchanged items whose lists a changed item is most likely to enter: those for which
    # its similarity is highest relative to the list's threshold.
    floor = thresholds.mean() / 4 or 1
    relative = weight.sources.scaled(rows=~changed / np.maximum(thresholds, floor))
    shortlister = Shortlister(relative, settings.search_budget)
    lists = shortlister(weight.targets.take(rows), rows, LISTS_TRIED * max(k, MIN_SHORTLIST))
    pairs = lists.T.renumbered(rows, links.n_columns)
    offers = weight.between(np.arange(links.n_rows, dtype=np.int32), pairs)
    entered = top_k(kept + offers.where(offers.weights >= thresholds[offers.rows]), k)
    return entered.with_rows(rows, content_links(weight, rows, settings))


def _entry_thresholds(links: Links, k: int) -> Weights:
    """Return the similarity needed to enter each item's list of its k most similar items.

    The lists are the rows of `links`. The result is the list's lowest similarity if the list is
    full, and otherwise zero.
    """
    weakest = np.minimum.reduceat(np.append(links.weights, np.float32(np.inf)), links.indptr[:-1])
    return np.where(links.degrees >= k, weakest, 0)


def _nearest(
    weight: ClusterWeight, index: Shortlister, rows: Indices, k: int, start: int, stop: int
) -> Links:
    """Return the k most similar items for each of the items `rows[start:stop]`."""
    rows = rows[start:stop]
    candidates = index(weight.sources.take(rows), rows, weight.shortlisted * max(k, MIN_SHORTLIST))
    return top_k(weight.between(rows, candidates), k)


@kernel
def _within_budget(sources: Arrays, costs: Indices, budget: int) -> Mask:
    """Choose the key phrases to look up for each query, so that their total cost fits `budget`.

    `sources` is a sparse query-by-phrase matrix of weights, and the result is a mask of its
    entries. `costs` is the number of index entries for each phrase. Phrases are chosen in order of
    lowest cost per squared weight.
    """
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
