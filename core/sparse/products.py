"""Products of sparse matrices: whole into a dense table, or only at chosen pairs of rows."""

import numpy as np

from ..arrays import Indices, Weights
from ..runtime.jit import kernel
from .kernels import add_product, profile_dots
from .links import Links, Sets
from .workspace import workspace


def spread(sources: Links, links: Links, scores: Weights | None = None) -> Weights:
    """`sources @ links` as a dense table, added into `scores` if that is given.

    >>> spread(Links.of([[1, 2]]), Links.of([[0, 1, 0.5], [0, 0, 0.25]])).tolist()
    [[0.0, 1.0, 1.0]]
    """
    shape = sources.n_rows, links.n_columns
    scores = np.zeros(shape, np.float32) if scores is None else scores
    if sources.n_columns != links.n_rows or scores.shape != shape:
        raise ValueError(f"cannot spread {sources.shape} over {links.shape} into {scores.shape}")
    add_product(sources.arrays, links.arrays, scores)
    return scores


def dot_products(sources: Links, targets: Links, pairs: Links) -> Weights:
    """Σ_i sources[j, i] · targets[k, i] for each link j → k of `pairs`."""
    every_row = Links.picking(np.arange(pairs.n_rows, dtype=np.int32), sources.n_rows)
    return _dots(every_row, sources, targets, (pairs.indptr, pairs.indices))


def dot_table(vectors: Links, ones: Indices, others: Indices) -> Weights:
    """The dot product of each of some rows with each of some others: one row for each of `ones`."""
    chosen = Links.picking(others, vectors.n_rows)
    pairs = chosen.indptr * np.int32(len(ones)), np.tile(ones, len(others))
    return _dots(chosen, vectors, vectors, pairs).reshape(len(others), len(ones)).T


def rarest_common(links: Links, ones: Indices, others: Indices) -> Indices:
    """For each pair of rows, the column in both that the fewest rows have, or -1.

    Of two as rare, the later wins.
    """
    return _rarest_common(links.indptr, links.indices, links.T.indptr, ones, others)


def link_table(links: Links, rows: Indices, columns: Indices) -> Weights:
    """The links from some rows to some columns, as a dense table."""
    cells = cells_of(links, np.repeat(rows, len(columns)), np.tile(columns, len(rows)))
    table = np.zeros(len(cells), np.float32)
    table[cells >= 0] = links.weights[cells[cells >= 0]]
    return table.reshape(len(rows), len(columns))


def cells_of(links: Links, rows: Indices, columns: Indices) -> Indices:
    """For each pair of row and column, the position of its link in `links`, or -1."""
    return _cells_of(links.indptr, links.indices, rows, columns)


def _dots(chosen: Links, sources: Links, targets: Links, pairs: Sets) -> Weights:
    dots, space = np.empty(len(pairs[1]), np.float32), workspace(sources.n_columns)
    profile_dots(chosen.arrays, sources.arrays, targets.arrays, pairs, dots, space)
    return dots


@kernel
def _rarest_common(
    indptr: Indices, indices: Indices, holders: Indices, ones: Indices, others: Indices
) -> Indices:
    rarest = np.full(len(ones), -1, np.int32)
    for pair in range(len(ones)):
        fewest = len(indptr)
        for column in indices[indptr[ones[pair]] : indptr[ones[pair] + 1]]:
            count = holders[column + 1] - holders[column]
            for other in indices[indptr[others[pair]] : indptr[others[pair] + 1]]:
                if other == column and count <= fewest:
                    rarest[pair], fewest = column, count
    return rarest


@kernel
def _cells_of(indptr: Indices, indices: Indices, rows: Indices, columns: Indices) -> Indices:
    cells = np.full(len(rows), -1, np.int32)
    for pair, row in enumerate(rows):
        cell, size = np.uint64(indptr[row]), np.uint64(indptr[row + 1] - indptr[row])
        # A bisection in which no branch depends on the data.
        while size > 1:
            half = size >> np.uint64(1)
            cell += half * np.uint64(indices[cell + half] <= columns[pair])
            size -= half
        if size and indices[cell] == columns[pair]:
            cells[pair] = cell
    return cells
