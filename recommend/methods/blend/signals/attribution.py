"""Send a query's weights along links, and trace a score back to its strongest source."""

import numpy as np

from .....core.arrays import Indices, Weights
from .....core.runtime.jit import kernel
from .....core.sparse.links import Arrays, Links
from ....base.query import Query

UNTITLED = 1e-3
"""A source that has no title makes a poor reason, so it is named only if there is no other."""


def strongest_sources(
    links: Links, sources: Indices, amounts: Weights, items: Indices
) -> list[int]:
    """For each item, the source that sends it the most along `links`, or -1."""
    return _strongest_sources(links.arrays, sources, amounts, items).tolist()


def nearest_sources(rows: Links, sources: Indices, amounts: Weights, items: Indices) -> list[int]:
    """For each item, the source whose row has the largest product with the item's, or -1."""
    return _nearest_sources(rows.arrays, rows.n_columns, sources, amounts, items).tolist()


def source_weights(query: Query, titled: np.ndarray) -> Weights:
    """The query's favour, with its untitled items all but ruled out."""
    return np.where(titled[query.items], query.favour, query.favour * np.float32(UNTITLED))


@kernel
def _strongest_sources(
    links: Arrays, sources: Indices, amounts: Weights, items: Indices
) -> Indices:
    indptr, indices, weights = links
    best, most = np.full(len(items), -1, np.int32), np.zeros(len(items), np.float32)
    for i in range(len(sources)):
        start, stop = indptr[sources[i]], indptr[sources[i] + 1]
        for j in range(len(items)):
            link = start + np.searchsorted(indices[start:stop], items[j])
            if link < stop and indices[link] == items[j] and amounts[i] * weights[link] > most[j]:
                best[j], most[j] = sources[i], amounts[i] * weights[link]
    return best


@kernel
def _nearest_sources(
    rows: Arrays, n_columns: int, sources: Indices, amounts: Weights, items: Indices
) -> Indices:
    indptr, indices, weights = rows
    best, dense = np.full(len(items), -1, np.int32), np.zeros(n_columns, np.float32)
    for j in range(len(items)):
        own = slice(indptr[items[j]], indptr[items[j] + 1])
        dense[indices[own]] = weights[own]
        most = 0.0
        for i in range(len(sources)):
            product = 0.0
            for link in range(indptr[sources[i]], indptr[sources[i] + 1]):
                product += amounts[i] * weights[link] * dense[indices[link]]
            if product > most and sources[i] != items[j]:
                best[j], most = sources[i], product
        dense[indices[own]] = 0
    return best
