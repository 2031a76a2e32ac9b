"""Top-k selection: of sparse rows, of dense rows, of one vector, and while multiplying.

Of two equal values the lower position wins, at the cut too. Links are kept only if positive.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Indices, Mask, Weights
from ..runtime.parallel import map_ranges
from .kernels import cut_dense_rows, cut_rows, multiply_rows
from .links import Links
from .support import NO_SUPPORT, Support

ROWS_PER_TASK = 1024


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
    """The k strongest cells in each row of `left @ right`, without forming the whole product.

    Row i never links to column `skip[i]`, which is how an item avoids being its own neighbour.
    Cells without `support` are dropped before the cut. `name` and `distribute` are those of
    `map_ranges`.

    >>> bought = Links.of([[1, 1, 0], [1, 1, 1]])
    >>> top_k_product(bought.T, bought, 1, skip=np.arange(3)).csr.toarray().tolist()
    [[0.0, 2.0, 0.0], [2.0, 0.0, 0.0], [1.0, 0.0, 0.0]]
    """
    if left.n_columns != right.n_rows:
        raise ValueError(f"cannot multiply links of shapes {left.shape} and {right.shape}")
    skip = np.full(left.n_rows, -1, np.int32) if skip is None else skip.astype(np.int32)
    task = partial(_product_rows, left, right, min(k, right.n_columns), skip, support)
    return Links.stack(
        list(map_ranges(task, left.n_rows, ROWS_PER_TASK, name, distribute=distribute))
    )


def top_k(links: Links, k: int) -> Links:
    """The k strongest links of each row."""
    return Links.from_arrays(*cut_rows(links.arrays, min(k, links.n_columns)), links.n_columns)


def dense_top_k(table: Weights, k: ArrayLike, allowed: Mask) -> tuple[Links, Weights]:
    """The k strongest cells of each row among the allowed columns. Each row may have its own k.

    Also gives the highest value of each row, allowed or not, unless its k is 0.
    """
    n_rows, n_columns = table.shape
    ks = np.full(n_rows, np.minimum(k, n_columns), np.int32)
    arrays, peaks = cut_dense_rows(table, allowed, ks)
    return Links(*arrays, n_columns), peaks


def best_first(values: NDArray, k: int | None = None) -> Indices:
    """The positions of the k highest values, or of all, in falling order.

    >>> best_first(np.array([1, 3, 2, 3]), 3).tolist()
    [1, 3, 2]
    """
    positions = np.arange(len(values), dtype=np.int32)
    if k and k < len(values):
        positions = positions[values >= np.partition(values, -k)[-k]]
    return positions[np.argsort(-values[positions], kind="stable")[:k]]


def best_positive(values: NDArray, k: int) -> Indices:
    """As `best_first`, among the values above zero."""
    positive = np.flatnonzero(values > 0).astype(np.int32)
    return positive[best_first(values[positive], k)]


def _product_rows(
    left: Links, right: Links, k: int, skip: Indices, support: Support, start: int, stop: int
) -> Links:
    arrays = multiply_rows(
        left.arrays, right.arrays, right.n_columns, k, skip, support, start, stop
    )
    return Links(*arrays, right.n_columns)
