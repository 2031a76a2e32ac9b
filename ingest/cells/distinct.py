"""Columns repeat themselves, so the careful work is done once for each distinct value."""

from collections.abc import Callable
from typing import Any

import polars as pl

from ..vocabulary import words


def coded(cells: pl.Series) -> pl.Series:
    """The same text as a categorical column with categories of its own."""
    if cells.dtype == pl.Categorical:
        return cells
    return cells.cast(pl.String).cast(pl.Categorical(pl.Categories.random()))


def factorize(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Values in no fixed order, and each cell's position among them. Some may be unused."""
    cells = coded(cells)
    assert isinstance(cells.dtype, pl.Categorical)
    return cells.dtype.categories.to_series(), cells.to_physical()


def by_distinct(cells: pl.Series, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
    values, codes = factorize(cells)
    return read(values).gather(codes)


def each_distinct(cells: pl.Series, read: Callable[[str], Any], kind: Any) -> pl.Series:
    return by_distinct(cells, lambda values: pl.Series([*map(read, values)], dtype=kind))


def where(cells: pl.Series, chosen: pl.Series, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Rewrite only the chosen cells."""
    rows = chosen.arg_true()
    return cells.clone().scatter(rows, read(cells.gather(rows))) if len(rows) else cells


def unless(cells: pl.Series, blank: pl.Series) -> pl.Series:
    return pl.select(pl.when(~blank).then(cells)).to_series()


def stripped(cells: pl.Series) -> pl.Series:
    """Without invisible edges and Excel's `="…"`, and null for each way of writing a blank."""
    cells = cells.str.replace_all(r"^[\s\p{C}]+|[\s\p{C}]+$", "").str.replace(r'^="(.*)"$', "$1")
    return unless(cells, cells.str.to_lowercase().is_in(["", *(w.lower() for w in words("blank"))]))
