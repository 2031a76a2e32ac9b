"""What every format is read into: a header, and below it columns of text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from . import limits

Known = Callable[[str], bool]
"""Whether a header is one that the caller is looking for."""

HEAD_ROWS = 30
"""How far down a header may stand."""
_VALUE = re.compile(r"[0-9]|.@.")


@dataclass(frozen=True)
class Heading:
    """How to tell a table's header."""

    known: Known
    names: Callable[[int], Sequence[str]] = lambda width: ()
    """The user's names for the columns of a file that is this wide and has no header."""


@dataclass(frozen=True)
class Header:
    names: Sequence[str]
    end: int = 0
    """How many rows stand above the data."""
    is_data: bool = False
    """Whether the names are only the first row of a file that has no header."""

    @classmethod
    def among(cls, rows: Sequence[Sequence[str]], heading: Heading) -> Self:
        """The header in a file's first rows, or else the user's names for its columns."""
        if not rows:
            return cls([])
        (n_known, _), position = find_header(rows, heading.known)
        is_data = _is_data(rows[position], rows[position + 1 :] or rows[:position], heading.known)
        width = max(map(len, rows))
        if (is_data or not n_known) and (names := heading.names(width)):
            return cls([*names, *[""] * (width - len(names))])
        return cls(rows[position], position + 1, is_data)


@dataclass(frozen=True)
class Grid:
    header: Header
    body: pl.LazyFrame
    """Columns `0`, `1` and so on. Text files get one more than the header has, to show overflow."""

    @classmethod
    def of_cells(cls, cells: pl.DataFrame, heading: Heading) -> Self:
        header = Header.among(cells.head(HEAD_ROWS).fill_null("").rows(), heading)
        return cls(header, cells.lazy().slice(header.end))

    @property
    def first_row(self) -> int:
        return self.header.end + 1


def find_header(rows: Sequence[Sequence[str]], known: Known) -> tuple[tuple[int, int], int]:
    """How good the likeliest header is, as (known cells, filled cells), and its position."""
    filled = [[cell for cell in row[: limits.COLUMNS + 1] if cell.strip()] for row in rows]
    scores = [(sum(map(known, set(row))), len(row)) for row in filled] or [(0, 0)]
    best = max(scores)
    if best[0]:
        return best, scores.index(best)
    return next((score, n) for n, score in enumerate(scores) if score[1] * 2 >= best[1])


def _is_data(row: Sequence[str], others: Sequence[Sequence[str]], known: Known) -> bool:
    """Whether a row holds values of the same shape as other rows do, rather than their names."""
    if list(row) == [str(n) for n in range(len(row))]:  # pandas' names for unnamed columns
        return False
    alike = [
        bool(_VALUE.search(cell))
        and (not others or any(_shape(cell) == _shape(o[n]) for o in others if n < len(o)))
        for n, cell in enumerate(row[: limits.COLUMNS])
    ]
    n_names = sum(known(cell) for cell, value in zip(row, alike, strict=False) if not value)
    if n_names:  # A cell such as `order` may be a value that happens to be a name too.
        return n_names == 1 and alike[0] and sum(alike) > 1
    return any(alike) and (alike[0] or sum(alike) * 2 >= len(alike))


def _shape(cell: str) -> str:
    if "@" in cell:
        return "@"
    is_code = re.fullmatch("(?=.*[0-9].*[0-9])[0-9A-Za-z-]{8,}", cell := cell.strip()[:100])
    return "code" if is_code else re.sub("[0-9][0-9.]*", "0", cell)


def scientific(digits: pl.Expr) -> pl.Expr:
    """Spell a number whose last digits are lost, so that it cannot pass for an id."""
    return pl.format(
        "{}.{}E+{}", digits.str.head(1), digits.str.slice(1, 5), digits.str.len_bytes() - 1
    )
