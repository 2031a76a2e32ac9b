"""Attribution: which of the shopper's own items led to a recommended one.

Query item j gives item k `amount(j) · strength(j, k)`, and the one that gives the most is named. No
item is its own source. The functions take pairs of a row of `history` and an item.
"""

import numpy as np

from ...core.arrays import Indices, Mask, Weights
from ...core.runtime.jit import kernel
from ...core.sparse.links import Arrays, Links
from ...core.sparse.workspace import workspace
from .graph import Graph

UNTITLED = 1e-3
"""A source that has no title makes a poor reason, so it is named only if there is no other."""


def linked_sources(
    graph: Graph, history: Links, links: Links, rows: Indices, items: Indices
) -> list[int]:
    """Each pair's source, or -1. The strength is the link from j to k."""
    space = workspace(0)
    return _sources(history.arrays, graph.titled, links.arrays, False, rows, items, space).tolist()


def nearest_sources(
    graph: Graph, history: Links, vectors: Links, rows: Indices, items: Indices
) -> list[int]:
    """Each pair's source, or -1. The strength is the dot product of two items' vectors."""
    space = workspace(vectors.n_columns)
    return _sources(history.arrays, graph.titled, vectors.arrays, True, rows, items, space).tolist()


@kernel
def _sources(
    history: Arrays,
    titled: Mask,
    links: Arrays,
    as_vectors: bool,
    rows: Indices,
    items: Indices,
    space: Weights,
) -> Indices:
    (bounds, owned, amounts), (indptr, indices, weights) = history, links
    sources, vector = np.full(len(items), -1, np.int32), space[0]
    for pair, item in enumerate(items):
        own_cells = range(indptr[item], indptr[item + 1] if as_vectors else 0)
        for cell in own_cells:
            vector[indices[cell]] = weights[cell]
        most = 0.0
        for link in range(bounds[rows[pair]], bounds[rows[pair] + 1]):
            source = owned[link]
            start, stop, strength = indptr[source], indptr[source + 1], np.float32(0)
            if as_vectors:
                for cell in range(np.uint64(start), np.uint64(stop)):
                    strength += vector[np.uint32(indices[cell])] * weights[cell]
            elif start < stop:
                cell = _bisect(indices, start, stop, item)
                strength = weights[cell] * np.float32(indices[cell] == item)
            given = amounts[link] * strength * (1.0 if titled[source] else UNTITLED)
            if given > most and source != item:
                sources[pair], most = source, given
        for cell in own_cells:
            vector[indices[cell]] = 0
    return sources


@kernel
def _bisect(indices: Indices, start: int, stop: int, column: int) -> int:
    """The cell of a row that holds a column, if any does. No branch depends on the data."""
    cell, size = np.uint64(start), np.uint64(stop - start)
    while size > 1:
        half = size >> np.uint64(1)
        cell += half * np.uint64(indices[cell + half] <= column)
        size -= half
    return int(np.int64(cell))
