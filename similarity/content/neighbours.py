"""Each item's nearest items by the cluster weight."""

from functools import partial

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.runtime.parallel import map_ranges
from ...core.sparse.links import Links
from ...core.sparse.top_k import ROWS_PER_TASK, top_k
from ..settings import SimilaritySettings
from .cluster_weight import ClusterWeight
from .inverted_index import InvertedIndex

FEWEST = 50
"""A shortlist is only roughly in order, so it is never made for fewer neighbours than this."""
LISTS_TRIED = 5
"""A changed item is offered to this many other items' lists for each neighbour that it keeps."""


def content_links(weight: ClusterWeight, rows: Indices, settings: SimilaritySettings) -> Links:
    """The strongest links from each of `rows`. Every weight is exact."""
    index = InvertedIndex(weight.targets, settings.search_budget)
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
    lists = InvertedIndex(eager, settings.search_budget)(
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
    weight: ClusterWeight, index: InvertedIndex, rows: Indices, k: int, start: int, stop: int
) -> Links:
    rows = rows[start:stop]
    candidates = index(weight.sources.take(rows), rows, weight.shortlisted * max(k, FEWEST))
    return top_k(weight.between(rows, candidates), k)
