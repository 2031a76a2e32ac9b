"""Dictionary encoding: columns repeat themselves, so each distinct value is parsed only once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..schema.word_lists import words

Rewrite = Callable[[pl.Series], pl.Series]
Hashes = NDArray[np.uint64]

_MIXER = np.uint64(0x9E3779B97F4A7C15)
"""Odd, so that multiplying by it moves a hash to another slot and keeps hashes apart."""


@dataclass(frozen=True)
class Categorical:
    """A column of text as its distinct values, and each cell's position among them or null.

    >>> ids = Categorical.of(pl.Series(["b", None, "B", "a"])).map(lambda v: v.str.to_lowercase())
    >>> ids.sorted().values.to_list(), ids.sorted().codes.to_list()
    (['a', 'b'], [1, None, 1, 0])
    """

    values: pl.Series
    codes: pl.Series

    @classmethod
    def of(cls, cells: pl.Series) -> Self:
        if not cells.count():
            return cls.blank(len(cells))
        hashes = (cells.hash(seed).to_numpy() for seed in (1, 2))
        is_first, numbers = _numbered(*hashes)
        values, codes = cells.filter(is_first).rechunk(), pl.Series(numbers)
        if not values.has_nulls():
            return cls(values, codes)
        places = unless(values.is_not_null().cum_sum() - 1, values.is_null())
        return cls(values.drop_nulls(), places.gather(codes))

    @classmethod
    def blank(cls, length: int) -> Self:
        return cls(pl.Series(dtype=pl.String), pl.Series(dtype=pl.UInt32).clear(length))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """These columns one below the other."""
        if len(parts) == 1:
            return parts[0]
        every, codes, start = cls.of(pl.concat([part.values for part in parts])), [], 0
        for part in parts:
            codes.append(part.spread(every.codes.slice(start, len(part.values))))
            start += len(part.values)
        return cls(every.values, pl.concat(codes))

    @property
    def cells(self) -> pl.Series:
        return self.spread(self.values)

    def spread(self, results: pl.Series) -> pl.Series:
        """For each cell, the result that belongs to its value."""
        if not len(results):
            return results.clear(len(self.codes))
        return results.rechunk().gather(self.codes)

    def counts(self) -> NDArray[np.intp]:
        """How many cells hold each value."""
        return np.bincount(self.codes.drop_nulls().to_numpy(), minlength=len(self.values))

    def map(self, rewrite: Rewrite) -> Self:
        values = rewrite(self.values)
        if values.equals(self.values):
            return self
        merged = self.of(values)
        return type(self)(merged.values, self.spread(merged.codes))

    def sorted(self) -> Self:
        """With only the values that are in use, in code-point order."""
        used = np.zeros(len(self.values), bool)
        used[self.codes.drop_nulls().to_numpy()] = True
        if used.all() and self.values.is_sorted():
            return self
        order = text_order(self.values).to_numpy()
        order = order[used[order]]
        places = np.zeros(len(used), np.uint32)
        places[order] = np.arange(len(order))
        return type(self)(self.values.gather(order), self.spread(pl.Series(places)))


def text_order(values: pl.Series) -> pl.Series:
    """`arg_sort`. Ids of up to 16 bytes are sorted as integers, which is several times as fast."""
    if values.is_sorted():
        return pl.int_range(len(values), dtype=pl.UInt32, eager=True)
    lengths = values.str.len_bytes()
    if (lengths > 16).any():
        return values.arg_sort()
    width, kind = (16, pl.UInt128) if (lengths > 8).any() else (8, pl.UInt64)
    padded = (values + "\0" * (width - int(lengths.to_numpy().min()))).cast(pl.Binary)
    return padded.bin.head(width).bin.reinterpret(dtype=kind, endianness="big").arg_sort()


def _numbered(high: Hashes, low: Hashes) -> tuple[NDArray[np.bool_], NDArray[np.uint32]]:
    """Which rows are the first with their 128-bit hash, and each row's number among those.

    Among a billion values, two share all 128 bits with a chance of 1 in 10²⁰. Comparing the text
    itself misses the cache at every row, and takes three times as long.
    """
    changes = np.append(True, (high[1:] != high[:-1]) | (low[1:] != low[:-1]))
    if np.count_nonzero(changes) < 0.7 * len(high):  # An order's id stands on each of its lines.
        starts = np.flatnonzero(changes)
        changes[starts], numbers = _numbered(high[starts], low[starts])
        return changes, numbers.repeat(np.diff(starts, append=len(high)))
    first = _first_rows(high, low)
    is_first = first == np.arange(len(first), dtype=np.uint32)
    return is_first, (np.cumsum(is_first, dtype=np.uint32) - 1).take(first)


def _first_rows(high: Hashes, low: Hashes) -> NDArray[np.uint32]:
    """For each row, the first with its hash: by a direct-mapped table, and another for the rest."""
    bits = len(high).bit_length()
    slots = (high >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(1 << bits, np.uint32)
    table[slots[::-1]] = np.arange(len(slots), dtype=np.uint32)[::-1]  # The last write stays.
    first = table.take(slots)
    places = first.astype(np.intp)
    rest = np.flatnonzero((high.take(places) != high) | (low.take(places) != low))
    if len(rest):
        first[rest] = rest[_first_rows(high[rest] * _MIXER, low[rest])]
    return first


def by_distinct(cells: pl.Series, read: Rewrite) -> pl.Series:
    coded = Categorical.of(cells)
    return coded.spread(read(coded.values))


def each_distinct(cells: pl.Series, read: Callable[[str], Any], kind: Any) -> pl.Series:
    return by_distinct(cells, lambda values: pl.Series([*map(read, values)], dtype=kind))


def where(cells: pl.Series, chosen: pl.Series, rewrite: Rewrite) -> pl.Series:
    """Rewrite only the chosen cells."""
    rows = chosen.arg_true()
    return cells.clone().scatter(rows, rewrite(cells.gather(rows))) if len(rows) else cells


def unless(cells: pl.Series, blank: pl.Series) -> pl.Series:
    """The cells, with null where `blank` is true."""
    return cells.set(blank.fill_null(False), None) if blank.any() else cells


def stripped(cells: pl.Series) -> pl.Series:
    """Without invisible edges and Excel's `="…"`, and null for each way of writing a blank."""
    cells = cells.str.replace_all(r"^[\s\p{C}]+|[\s\p{C}]+$", "").str.replace(r'^="(.*)"$', "$1")
    return unless(cells, cells.str.to_lowercase().is_in(["", *(w.lower() for w in words("blank"))]))
