"""Batched look-ups in sparse matrices, for many (row, column) pairs or many pairs of rows."""

import numpy as np

from ..arrays import Indices, Mask, Weights
from ..runtime.jit import kernel
from .kernels import workspace
from .links import Arrays, Links

_NOT_PREFERRED_FACTOR = 1e-3


def rarest_common(links: Links, ones: Indices, others: Indices) -> Indices:
    """Return the rarest column that rows `ones[i]` and `others[i]` share, or -1, for each i.

    Two rows of the sparse matrix `links` share a column if both have an entry there. The rarest
    column is the one with the fewest entries. The higher column wins a tie.
    """
    return _rarest_common(links.indptr, links.indices, links.T.indptr, ones, others)


def link_table(links: Links, rows: Indices, columns: Indices) -> Weights:
    """Return the submatrix of the given rows and columns as a dense array."""
    cells = cells_of(links, np.repeat(rows, len(columns)), np.tile(columns, len(rows)))
    table = np.zeros(len(cells), np.float32)
    table[cells >= 0] = links.weights[cells[cells >= 0]]
    return table.reshape(len(rows), len(columns))


def cells_of(links: Links, rows: Indices, columns: Indices) -> Indices:
    """Return where each cell `(rows[i], columns[i])` is stored in `links.weights`, or else -1.

    A row of -1 stands for an empty row.
    """
    return _cells_of(links.indptr, links.indices, rows, columns)


def strongest_sources(
    history: Links, preferred: Mask, links: Links, rows: Indices, items: Indices, *, dot: bool
) -> Indices:
    """Find which item of a shopper's history contributes most to a recommended item.

    `history` is a shopper-by-item matrix. Returns one history item for each pair of shopper
    `rows[i]` and recommended item `items[i]`, or -1 if none contributes. History item j contributes
    `history[row, j] * links[j, item]`. With `dot`, the dot product of the two items' rows in
    `links` replaces `links[j, item]`. The contribution of an item that is not `preferred` is
    divided by 1,000. The recommended item itself is never returned.
    """
    space = workspace(links.n_columns)
    return _strongest_sources(history.arrays, preferred, links.arrays, dot, rows, items, space)


@kernel
def _strongest_sources(
    history: Arrays,
    preferred: Mask,
    links: Arrays,
    dot: bool,
    rows: Indices,
    items: Indices,
    space: Weights,
) -> Indices:
    (bounds, owned, amounts), (indptr, indices, weights) = history, links
    sources, vector = np.full(len(items), -1, np.int32), space[0]
    for pair, item in enumerate(items):
        # Only a dot product needs the item's own row as a dense vector.
        own_cells = range(indptr[item], indptr[item + 1] if dot else 0)
        for cell in own_cells:
            vector[indices[cell]] = weights[cell]
        most = 0.0
        for link in range(bounds[rows[pair]], bounds[rows[pair] + 1]):
            source = owned[link]
            strength = np.float32(0)
            if dot:
                for cell in range(np.uint64(indptr[source]), np.uint64(indptr[source + 1])):
                    strength += vector[np.uint32(indices[cell])] * weights[cell]
            else:
                found = _cell_of(indptr, indices, np.int32(source), item)
                strength = weights[found] if found >= 0 else strength
            given = amounts[link] * strength * (1.0 if preferred[source] else _NOT_PREFERRED_FACTOR)
            if given > most and source != item:
                sources[pair], most = source, given
        for cell in own_cells:
            vector[indices[cell]] = 0
    return sources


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
    for pair in range(len(rows)):
        if rows[pair] >= 0:
            cells[pair] = _cell_of(indptr, indices, rows[pair], columns[pair])
    return cells


@kernel
def _cell_of(indptr: Indices, indices: Indices, row: np.int32, column: np.int32) -> int:
    """Return the position of cell (row, column) in a CSR matrix, or -1 if it is not stored.

    The binary search has no branches.
    """
    cell, size = np.uint64(indptr[row]), np.uint64(indptr[row + 1] - indptr[row])
    while size > 1:
        half = size >> np.uint64(1)
        cell += half * np.uint64(indices[cell + half] <= column)
        size -= half
    return int(np.int64(cell)) if size and indices[cell] == column else -1
