"""Top-k selection: in sparse rows, in one dense vector, and during a matrix product.

The lower position always wins a tie. `top_k` and `top_k_product` keep only positive links.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..arrays import Indices, Mask
from ..runtime.parallel import map_ranges
from .kernels import cut_rows, multiply_rows, rank_rows, workspace
from .links import Links, Sets
from .products import NO_SUPPORT, Support

ROWS_PER_TASK = 1024
_NO_COLUMNS = np.zeros(0, np.int32)


def top_k_product(
    left: Links,
    right: Links,
    k: int,
    *,
    skip: Indices | None = None,
    support: Support = NO_SUPPORT,
    name: str | None = None,
    distribute: bool = False,
) -> Links:
    """Return the k largest cells of each row of `left @ right`, without storing the full product.

    Row i never links to column `skip[i]`, which keeps an item from being its own neighbour. Cells
    that fail the minimum-support test `support` are dropped before the k are chosen. `name` (a
    progress label) and `distribute` (whether to use a cluster) are passed to `map_ranges`.

    >>> bought = Links.of([[1, 1, 0], [1, 1, 1]])
    >>> top_k_product(bought.T, bought, 1, skip=np.arange(3)).csr.toarray().tolist()
    [[0.0, 2.0, 0.0], [2.0, 0.0, 0.0], [1.0, 0.0, 0.0]]
    """
    if left.n_columns != right.n_rows:
        raise ValueError(f"cannot multiply links of shapes {left.shape} and {right.shape}")
    n_rows = left.n_rows
    skip = _NO_COLUMNS if skip is None else skip.astype(np.int32)
    task = partial(_product_rows, left, right, min(k, right.n_columns), skip, support)
    if n_rows <= ROWS_PER_TASK:
        return task(0, n_rows)
    return Links.stack(list(map_ranges(task, n_rows, ROWS_PER_TASK, name, distribute=distribute)))


def top_k(links: Links, k: int) -> Links:
    """Return a sparse matrix with only the k largest positive entries of each row of `links`."""
    return Links.from_arrays(*cut_rows(links.arrays, min(k, links.n_columns)), links.n_columns)


def ranked_cells(
    links: Links, k: int, allowed: Mask | None = None, barred: Sets | None = None
) -> Sets:
    """Find the k largest entries in each row of the sparse matrix `links`, largest first.

    Returns CSR row pointers, and the entries' indices in `links.weights`. Negative weights are
    ranked too. An entry is skipped if its column is not `allowed`, or if `barred` lists that column
    for that row.

    >>> ranked_cells(Links.of([[1, -2, 3]]), 5)[1].tolist()
    [2, 0, 1]
    """
    allowed = np.ones(links.n_columns, bool) if allowed is None else allowed
    barred = barred or (np.zeros(len(links.indptr), np.int32), _NO_COLUMNS)
    k = min(k, links.n_columns)
    return rank_rows(links.arrays, allowed, barred, k, workspace(links.n_columns))


def best_first(values: NDArray, k: int | None = None) -> Indices:
    """Return the positions of the k highest values, highest first. Without k, rank all values.

    >>> best_first(np.array([1, 3, 2, 3]), 3).tolist()
    [1, 3, 2]
    """
    positions = np.arange(len(values), dtype=np.int32)
    if k and k < len(values):
        positions = positions[values >= np.partition(values, -k)[-k]]
    return positions[np.argsort(-values[positions], kind="stable")[:k]]


def best_positive(values: NDArray, k: int) -> Indices:
    """Return the positions of the k highest positive values, highest first."""
    positive = np.flatnonzero(values > 0).astype(np.int32)
    return positive[best_first(values[positive], k)]


def _product_rows(
    left: Links, right: Links, k: int, skip: Indices, support: Support, start: int, stop: int
) -> Links:
    width = right.n_columns
    # `support[:]` is a plain tuple, which is faster to pass to Numba than a named tuple.
    arrays = multiply_rows(
        left.arrays, right.arrays, width, k, skip, support[:], start, stop, workspace(width)
    )
    return Links(*arrays, width)
