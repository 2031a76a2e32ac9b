"""`Links`: a weighted sparse matrix in compressed sparse row (CSR) form."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from operator import itemgetter
from typing import Any

import numpy as np
import scipy  # Loads `scipy.sparse` on first use, which spares quick commands a quarter second.
from numpy.typing import ArrayLike, NDArray

from ..arrays import Indices, Weights, require, within
from ..errors import InputError
from ..storage.serialisation import stored

Arrays = tuple[Indices, Indices, Weights]
"""A CSR matrix as the tuple `(indptr, indices, weights)`, which Numba kernels can take."""
Sets = tuple[Indices, Indices]
"""A set of columns for each row, as `(indptr, indices)`: a CSR matrix without weights."""

MAX_LINKS = int(np.iinfo(np.int32).max)


@stored("indptr", "indices", "weights", "n_columns")
@dataclass(eq=False)  # Treat as immutable. A frozen dataclass would be slower to create.
class Links:
    """A sparse matrix in compressed sparse row (CSR) form. A stored cell is called a link.

    Each row's columns are distinct and ascending.

    >>> links = Links.from_pairs([0, 0, 1], [2, 1, 2], [0.5, 1.0, 0.25], shape=(2, 3))
    >>> links.dense_row(0).tolist()
    [0.0, 1.0, 0.5]
    """

    indptr: Indices
    indices: Indices
    weights: Weights
    n_columns: int

    def __post_init__(self) -> None:
        self.arrays: Arrays = self.indptr, self.indices, self.weights

    @staticmethod
    def from_arrays(
        indptr: ArrayLike, indices: ArrayLike, weights: ArrayLike, n_columns: int
    ) -> "Links":
        """Wrap sorted CSR arrays, converted to the int32 and float32 that the kernels take."""
        if np.size(indices) > MAX_LINKS:
            raise InputError(f"More than {MAX_LINKS:,} links. Keep fewer neighbours per item.")
        return Links(
            _writable_array(indptr, np.int32),
            _writable_array(indices, np.int32),
            _writable_array(weights, np.float32),
            int(n_columns),
        )

    @staticmethod
    def of(matrix: Any) -> "Links":
        """Create links from the non-zero cells of a dense or SciPy matrix."""
        csr: Any = scipy.sparse.csr_array(matrix, dtype=np.float32, copy=True)
        csr.sum_duplicates()
        csr.eliminate_zeros()
        return Links.from_arrays(csr.indptr, csr.indices, csr.data, csr.shape[1])

    @staticmethod
    def from_pairs(
        rows: ArrayLike, columns: ArrayLike, weights: ArrayLike, shape: tuple[int, int]
    ) -> "Links":
        """Create links from (row, column) pairs in any order, summing repeated pairs."""
        pairs = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
        values = np.broadcast_to(np.asarray(weights, np.float32), pairs[0].shape)
        return Links.of(scipy.sparse.coo_array((values, pairs), shape=shape))

    @staticmethod
    def empty(n_rows: int, n_columns: int) -> "Links":
        return Links.from_arrays(np.zeros(n_rows + 1), [], [], n_columns)

    @staticmethod
    def picking(columns: Indices, n_columns: int) -> "Links":
        """Create a one-hot matrix, in which row i has one link of weight 1 to `columns[i]`."""
        indptr = np.arange(len(columns) + 1, dtype=np.int32)
        return Links(indptr, columns, np.ones(len(columns), np.float32), n_columns)

    @staticmethod
    def stack(parts: Sequence["Links"]) -> "Links":
        """Stack matrices vertically: the rows of the first part, then the second, and so on."""
        if len(parts) == 1:
            return parts[0]
        return Links.from_arrays(
            np.cumsum(np.concatenate([[0], *(part.degrees for part in parts)])),
            np.concatenate([part.indices for part in parts]),
            np.concatenate([part.weights for part in parts]),
            parts[0].n_columns,
        )

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, self.n_columns

    @property
    def n_links(self) -> int:
        return len(self.indices)

    @property
    def degrees(self) -> Indices:
        """The number of stored entries in each row of this sparse matrix."""
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def rows(self) -> Indices:
        """The row index of each stored entry of this sparse matrix, in the order of `indices`."""
        return np.repeat(np.arange(self.n_rows, dtype=np.int32), self.degrees)

    @cached_property
    def csr(self) -> Any:
        """This matrix as a SciPy `csr_array` that shares its memory. Do not write to it."""
        return scipy.sparse.csr_array((self.weights, self.indices, self.indptr), shape=self.shape)

    @cached_property
    def T(self) -> "Links":
        """The transposed matrix, cached after its first use."""
        return self.transposed()

    def transposed(self) -> "Links":
        """Return the transposed matrix without caching it, unlike `T`."""
        reverse = self.csr.tocsc()
        return Links.from_arrays(reverse.indptr, reverse.indices, reverse.data, self.n_rows)

    def row(self, index: int | np.integer) -> tuple[Indices, Weights]:
        """Return one row's columns and weights."""
        start, stop = self.indptr.item(index), self.indptr.item(index + 1)
        return self.indices[start:stop], self.weights[start:stop]

    def has(self, row: int, column: int) -> bool:
        """Return whether the matrix has an entry in this row and column."""
        columns = self.row(row)[0]
        place = int(columns.searchsorted(column))
        return place < len(columns) and columns.item(place) == column

    def weight(self, row: int, column: int) -> float:
        """Return the entry in this row and column, or 0 if there is none."""
        columns, weights = self.row(row)
        place = int(columns.searchsorted(column))
        is_stored = place < len(columns) and columns.item(place) == column
        return weights.item(place) if is_stored else 0.0

    def one_row(self, index: int) -> "Links":
        """Return one row as a matrix of its own."""
        columns, weights = self.row(index)
        return Links(np.array([0, len(columns)], np.int32), columns, weights, self.n_columns)

    def dense_row(self, index: int) -> Weights:
        """Return one row as a dense array, with 0 where the row has no link."""
        cells, (columns, weights) = np.zeros(self.n_columns, np.float32), self.row(index)
        cells[columns] = weights
        return cells

    def overlap(self, one: int, other: int) -> bool:
        """Return whether two rows have an entry in the same column."""
        return not set(self.row(one)[0].tolist()).isdisjoint(self.row(other)[0].tolist())

    def shared(self, one: int, other: int) -> dict[int, float]:
        """Map each column that two rows share to the product of their weights, largest first."""
        columns, weights = self.row(one)
        other_columns, other_weights = self.row(other)
        own = dict(zip(columns.tolist(), weights.tolist(), strict=True))
        links = zip(other_columns.tolist(), other_weights.tolist(), strict=True)
        products = [(column, own[column] * weight) for column, weight in links if column in own]
        return dict(sorted(products, key=itemgetter(1), reverse=True))

    def row_sums(self, power: float = 1) -> Weights:
        """Return the sum of each row's weights, after raising each weight to `power`."""
        sums, has_links = np.zeros(self.n_rows, np.float32), self.degrees > 0
        # Skip the empty rows, because `reduceat` would give each one the next row's first weight.
        starts = self.indptr[:-1][has_links]
        sums[has_links] = np.add.reduceat(self.weights**power, starts, dtype=np.float64)
        return sums

    def column_sums(self) -> Weights:
        return np.bincount(self.indices, self.weights, self.n_columns).astype(np.float32)

    def take(self, rows: ArrayLike) -> "Links":
        """Return the given rows in the given order. An index of -1 gives an empty row."""
        rows = np.asarray(rows, np.intp)
        starts = self.indptr[rows]
        degrees = np.where(rows < 0, 0, self.indptr[rows + 1] - starts)
        indptr = np.concatenate([[0], np.cumsum(degrees)])
        if indptr[-1] == self.n_links and (np.diff(rows[rows >= 0]) > 0).all():
            # Every link is kept in its order, so the arrays need no copy.
            return Links.from_arrays(indptr, self.indices, self.weights, self.n_columns)
        cells = np.arange(indptr[-1]) + np.repeat(starts - indptr[:-1], degrees)
        return Links.from_arrays(indptr, self.indices[cells], self.weights[cells], self.n_columns)

    def with_rows(self, rows: Indices, replacement: "Links") -> "Links":
        """Return a copy in which row `rows[r]` is replaced by row r of `replacement`."""
        order = np.arange(self.n_rows)
        order[rows] = self.n_rows + np.arange(len(rows))
        chosen = Links.stack([self, replacement]).csr[order]
        return Links.from_arrays(chosen.indptr, chosen.indices, chosen.data, self.n_columns)

    def where(self, keep: NDArray[np.bool_]) -> "Links":
        """Return a matrix with only the stored entries for which the mask `keep` is true."""
        indptr = np.concatenate([[0], np.cumsum(keep)])[self.indptr]
        return Links.from_arrays(indptr, self.indices[keep], self.weights[keep], self.n_columns)

    def renumbered(self, new_column: Indices, n_columns: int) -> "Links":
        """Return a copy with column j moved to `new_column[j]`, or dropped if that is -1.

        `new_column` must keep the remaining columns in the same order.
        """
        kept = self if (new_column >= 0).all() else self.where(new_column[self.indices] >= 0)
        return Links.from_arrays(kept.indptr, new_column[kept.indices], kept.weights, n_columns)

    def with_weights(self, weights: ArrayLike) -> "Links":
        """Return a matrix with the same stored cells but new values.

        `weights` holds one value for each stored cell, or one number for all of them.
        """
        if np.shape(weights) != self.indices.shape:
            weights = np.broadcast_to(weights, self.indices.shape)
        return Links(
            self.indptr, self.indices, _writable_array(weights, np.float32), self.n_columns
        )

    def scaled(self, rows: NDArray | None = None, columns: NDArray | None = None) -> "Links":
        """Return a copy with each weight multiplied by its row's and its column's factor."""
        weights = self.weights
        if rows is not None:
            weights = weights * np.repeat(rows.astype(np.float32), self.degrees)
        if columns is not None:
            weights = weights * columns.astype(np.float32)[self.indices]
        return self.with_weights(weights)

    def unit_rows(self, power: float = 2) -> "Links":
        """Scale each row to unit Euclidean length, or to a sum of 1 if `power` is 1."""
        lengths = self.row_sums(power) ** (1 / power)
        return self.scaled(rows=1 / np.where(lengths > 0, lengths, 1))

    def __matmul__(self, other: "Links") -> "Links":
        """Return the full matrix product. For many rows, `top_k_product` needs less memory."""
        return Links.of(self.csr @ other.csr)

    def __add__(self, other: "Links") -> "Links":
        return Links.of(self.csr + other.csr)

    def __mul__(self, factor: float) -> "Links":
        return self.with_weights(self.weights * np.float32(factor))

    def check(self) -> None:
        require(
            [array.dtype for array in self.arrays] == [np.int32, np.int32, np.float32]
            and self.indptr[0] == 0
            and self.indptr[-1] == len(self.indices) == len(self.weights)
            and (self.degrees >= 0).all()
            and within(self.indices, 0, self.n_columns),
            "links are out of bounds",
        )


def sets_of(rows: Sequence[Indices]) -> Sets:
    """Pack one array of columns for each row into the CSR pair `(indptr, indices)`."""
    return np.array([0, *accumulate(map(len, rows))], np.int32), joined(rows, np.int32)


def joined(rows: Sequence[NDArray], dtype: type) -> NDArray:
    """Concatenate arrays into a new array, avoiding `np.concatenate`'s overhead for just one."""
    return rows[0].astype(dtype) if len(rows) == 1 else np.concatenate(rows, dtype=dtype)


def _writable_array(values: ArrayLike, dtype: type) -> NDArray:
    array = np.ascontiguousarray(values, dtype)
    return array if array.flags.writeable else array.copy()
