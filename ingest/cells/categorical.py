"""Dictionary encoding of text columns, and small functions that rewrite cells.

Most columns repeat a few values many times, so parsing each distinct value once saves time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..schema.word_lists import words

Rewrite = Callable[[pl.Series], pl.Series]
"""A function that takes a column and returns a new value for each cell."""
HashHalves = NDArray[np.uint64]
"""One 64-bit half of each row's 128-bit hash."""

_MIXER = np.uint64(0x9E3779B97F4A7C15)
"""A multiplier that sends colliding hashes to new slots.

The number is odd, so different hashes are still different after the multiplication.
"""


@dataclass(frozen=True)
class Categorical:
    """A dictionary-encoded text column: the distinct values, and a code for each cell.

    >>> ids = Categorical.of(pl.Series(["b", None, "B", "a"])).map(lambda v: v.str.to_lowercase())
    >>> ids.sorted().values.to_list(), ids.sorted().codes.to_list()
    (['a', 'b'], [1, None, 1, 0])
    """

    values: pl.Series
    """The distinct values, without null."""
    codes: pl.Series
    """For each cell, the position of its value in `values`. Null for a null cell."""

    @classmethod
    def of(cls, cells: pl.Series) -> Self:
        """Encode a text column, numbering its values in order of first appearance."""
        if not cells.count():
            return cls.blank(len(cells))
        # A cast to pl.Categorical or pl.Enum would be shorter, but with Polars 2.2 either cast
        # makes reading a large file of customer and item ids about a third slower.
        is_first, numbers = _number_distinct(cells.hash(1).to_numpy(), cells.hash(2).to_numpy())
        values = cells.filter(is_first).rechunk()
        codes = pl.Series(numbers)
        if not values.has_nulls():
            return cls(values, codes)
        # Null was numbered like any other value. Remove null, and renumber the later values.
        new_codes = unless(values.is_not_null().cum_sum() - 1, values.is_null())
        return cls(values.drop_nulls(), new_codes.gather(codes))

    @classmethod
    def blank(cls, length: int) -> Self:
        """Return a column of `length` null cells."""
        return cls(pl.Series(dtype=pl.String), pl.Series(dtype=pl.UInt32).clear(length))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Concatenate encoded columns into one column with a shared set of values."""
        if len(parts) == 1:
            return parts[0]
        all_values = cls.of(pl.concat([part.values for part in parts]))
        codes = []
        start = 0
        for part in parts:
            codes.append(part.spread(all_values.codes.slice(start, len(part.values))))
            start += len(part.values)
        return cls(all_values.values, pl.concat(codes))

    @property
    def cells(self) -> pl.Series:
        """The decoded column, with one text value for each cell."""
        return self.spread(self.values)

    def spread(self, results: pl.Series) -> pl.Series:
        """Expand `results`, which has one entry per distinct value, to one entry per cell."""
        if not len(results):
            return results.clear(len(self.codes))
        return results.rechunk().gather(self.codes)

    def counts(self) -> NDArray[np.intp]:
        """Count the cells that hold each distinct value."""
        return np.bincount(self.codes.drop_nulls().to_numpy(), minlength=len(self.values))

    def map(self, rewrite: Rewrite) -> Self:
        """Apply `rewrite` to the distinct values, and merge the values that become equal."""
        values = rewrite(self.values)
        if values.equals(self.values):
            return self
        merged = self.of(values)
        return type(self)(merged.values, self.spread(merged.codes))

    def sorted(self) -> Self:
        """Return the same column with unused values dropped and the other values sorted."""
        used = np.zeros(len(self.values), bool)
        used[self.codes.drop_nulls().to_numpy()] = True
        if used.all() and self.values.is_sorted():
            return self
        order = np.flatnonzero(used)[text_order(self.values.filter(used)).to_numpy()]
        places = np.zeros(len(used), np.uint32)
        places[order] = np.arange(len(order))
        return type(self)(self.values.gather(order), self.spread(pl.Series(places)))


def text_order(values: pl.Series) -> pl.Series:
    """Return the indices that sort the text by code point, as `arg_sort` does.

    If the first 16 bytes are enough to tell the values apart, those bytes are sorted as integers,
    which is several times as fast as sorting text.
    """
    if values.is_sorted():
        return pl.int_range(len(values), dtype=pl.UInt32, eager=True)
    lengths = values.str.len_bytes()
    width, kind = (16, pl.UInt128) if (lengths > 8).any() else (8, pl.UInt64)
    padded = (values + "\0" * max(width - int(lengths.to_numpy().min()), 0)).cast(pl.Binary)
    starts = padded.bin.head(width).bin.reinterpret(dtype=kind, endianness="big")
    if (lengths > width).any() and starts.n_unique() < len(starts):
        return values.arg_sort()
    return starts.arg_sort()


def _number_distinct(
    high: HashHalves, low: HashHalves
) -> tuple[NDArray[np.bool_], NDArray[np.uint32]]:
    """Assign a number to each distinct 128-bit hash, in order of first appearance.

    Return a mask of the rows where a hash first appears, and the number of each row's hash.
    Comparing the text instead of its hash takes three times as long. Among a billion values,
    the chance that two share a hash is 1 in 10²⁰.
    """
    starts_run = np.concatenate([[True], (high[1:] != high[:-1]) | (low[1:] != low[:-1])])
    if np.count_nonzero(starts_run) < 0.7 * len(high):
        # Many rows repeat the row above, as order ids do. Number only the first row of each run.
        starts = np.flatnonzero(starts_run)
        is_first_run, numbers = _number_distinct(high[starts], low[starts])
        is_first = np.zeros(len(high), bool)
        is_first[starts] = is_first_run
        return is_first, numbers.repeat(np.diff(starts, append=len(high)))
    first = _first_rows(high, low)
    is_first = first == np.arange(len(first), dtype=np.uint32)
    return is_first, (np.cumsum(is_first, dtype=np.uint32) - 1).take(first)


def _first_rows(high: HashHalves, low: HashHalves) -> NDArray[np.uint32]:
    """For each row, find the first row that has the same 128-bit hash.

    The top bits of a hash choose a slot in a table, and each slot keeps its earliest row. Rows
    whose slot went to a different hash are looked up again in a new, smaller table.
    """
    bits = len(high).bit_length()
    slots = (high >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(1 << bits, np.uint32)
    # Write the rows in reverse, so that the earliest row is the last to be written to its slot.
    table[slots[::-1]] = np.arange(len(slots), dtype=np.uint32)[::-1]
    first = table.take(slots)
    places = first.astype(np.intp)
    rest = np.flatnonzero((high.take(places) != high) | (low.take(places) != low))
    if len(rest):
        first[rest] = rest[_first_rows(high[rest] * _MIXER, low[rest])]
    return first


def by_distinct(cells: pl.Series, read: Rewrite) -> pl.Series:
    """Apply the column parser `read` to the distinct values only, and return a result per cell."""
    coded = Categorical.of(cells)
    return coded.spread(read(coded.values))


def each_distinct(
    cells: pl.Series, read: Callable[[str], object], kind: type[pl.DataType] | pl.DataType
) -> pl.Series:
    """Call `read` once per distinct value, and return each cell's result with dtype `kind`."""
    return by_distinct(cells, lambda values: pl.Series([read(text) for text in values], dtype=kind))


def where(cells: pl.Series, chosen: pl.Series, rewrite: Rewrite) -> pl.Series:
    """Apply `rewrite` to the cells where the mask `chosen` is true, and keep the other cells."""
    rows = chosen.arg_true()
    if not len(rows):
        return cells
    return cells.clone().scatter(rows, rewrite(cells.gather(rows)))


def unless(cells: pl.Series, blank: pl.Series) -> pl.Series:
    """Return the cells, with null wherever the mask `blank` is true."""
    return cells.set(blank.fill_null(value=False), None) if blank.any() else cells


def stripped(cells: pl.Series) -> pl.Series:
    """Trim the cells, and turn words that mean blank, such as `NULL` or `n/a`, into null.

    Trimming removes spaces and control characters at both ends, and Excel's `="…"` wrapper.
    """
    if not cells.count():
        return cells
    cells = cells.str.replace_all(r"^[\s\p{C}]+|[\s\p{C}]+$", "").str.replace(r'^="(.*)"$', "$1")
    blank_words = ["", *(word.lower() for word in words("blank"))]
    return unless(cells, cells.str.to_lowercase().is_in(blank_words))
