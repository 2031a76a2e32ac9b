"""Products of sparse matrices: whole into a dense table, or only at chosen pairs of rows."""

import numpy as np

from ..arrays import Indices, Weights
from ..runtime.jit import kernel
from .kernels import add_product
from .links import Arrays, Links


def spread(
    sources: Links, links: Links, scores: Weights | None = None, *, min_sources: int = 1
) -> Weights:
    """`sources @ links` as a dense table, added into `scores` if that is given.

    A cell that fewer than `min_sources` of its row's sources link to gets nothing.

    >>> spread(Links.of([[1, 2]]), Links.of([[0, 1, 0.5], [0, 0, 0.25]])).tolist()
    [[0.0, 1.0, 1.0]]
    """
    shape = sources.n_rows, links.n_columns
    scores = np.zeros(shape, np.float32) if scores is None else scores
    if sources.n_columns != links.n_rows or scores.shape != shape:
        raise ValueError(f"cannot spread {sources.shape} over {links.shape} into {scores.shape}")
    add_product(sources.arrays, links.arrays, min_sources, scores)
    return scores


def dot_products(sources: Links, targets: Links, pairs: Links) -> Weights:
    """Σ_i sources[j, i] · targets[k, i] for each link j → k of `pairs`."""
    rows = np.arange(pairs.n_rows, dtype=np.int32)
    return _dot_products(
        sources.arrays, rows, targets.arrays, pairs.indptr, pairs.indices, sources.n_columns
    )


def dot_table(vectors: Links, ones: Indices, others: Indices) -> Weights:
    """The dot product of each of some rows with each of some others: one row for each of `ones`."""
    bounds = np.arange(len(others) + 1, dtype=np.int32) * np.int32(len(ones))
    paired = np.tile(ones, len(others))
    dots = _dot_products(vectors.arrays, others, vectors.arrays, bounds, paired, vectors.n_columns)
    return dots.reshape(len(others), len(ones)).T


def link_table(links: Links, rows: Indices, columns: Indices) -> Weights:
    """The links from some rows to some columns, as a dense table."""
    return _link_table(links.arrays, rows, columns)


@kernel
def _dot_products(
    sources: Arrays, rows: Indices, targets: Arrays, bounds: Indices, paired: Indices, width: int
) -> Weights:
    """Source `rows[r]` against each of the targets `paired[bounds[r]:bounds[r + 1]]`."""
    source_indptr, source_indices, source_weights = sources
    indptr, indices, weights = targets
    sums, source = np.zeros(len(paired), np.float32), np.zeros(width, np.float32)
    for place, row in enumerate(rows):
        cells = range(source_indptr[row], source_indptr[row + 1])
        for cell in cells:
            source[source_indices[cell]] = source_weights[cell]
        for pair in range(bounds[place], bounds[place + 1]):
            target, total = paired[pair], np.float32(0)
            # Unsigned positions spare Numba its test for negative indices.
            for link in range(np.uint64(indptr[target]), np.uint64(indptr[target + 1])):
                total += source[np.uint32(indices[link])] * weights[link]
            sums[pair] = total
        for cell in cells:
            source[source_indices[cell]] = 0
    return sums


@kernel
def _link_table(links: Arrays, rows: Indices, columns: Indices) -> Weights:
    indptr, indices, weights = links
    table = np.zeros((len(rows), len(columns)), np.float32)
    for i, row in enumerate(rows):
        start, stop = indptr[row], indptr[row + 1]
        for j, column in enumerate(columns):
            link = start + np.searchsorted(indices[start:stop], column)
            if link < stop and indices[link] == column:
                table[i, j] = weights[link]
    return table
