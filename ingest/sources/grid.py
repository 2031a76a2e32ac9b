"""The grid that every file format is read into, and the search for a file's header row."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

import polars as pl

from ...core.errors import InputError
from . import limits

Known = Callable[[str], bool]
"""A function that returns whether a header names a column that the caller wants."""
Row = dict[str, str | None]
"""One row of a table, as its cells by header."""

_ROWS_AT_A_TIME = 5_000
HEAD_ROWS = 30
"""The number of rows at the top of a file that are searched for the header."""
_LOOKS_LIKE_DATA = re.compile(r"[0-9]|.@.")


@dataclass(frozen=True)
class Heading:
    """The caller's rules for recognising a header row, or for naming columns without a header."""

    known: Known
    names: Callable[[int], Sequence[str]] = lambda width: ()
    """Given a file's number of columns, returns the names that `--columns` gives to them."""


class HeaderScore(NamedTuple):
    """How much a row looks like a header. The row with the greater score is the likelier header."""

    n_known: int
    """The number of distinct cells that are known column names."""
    n_filled: int
    """The number of cells that are not blank."""


@dataclass(frozen=True)
class Header:
    """A table's column names, and the position where its data starts."""

    names: Sequence[str]
    end: int = 0
    """The number of rows above the first row of data."""
    is_data: bool = False
    """True if the file has no header, so that `names` is really its first row of data."""

    @classmethod
    def among(cls, rows: Sequence[Sequence[str]], heading: Heading) -> Self:
        """Find the header among a file's first rows.

        If the file has no header, use the column names that the user gave.
        """
        if not rows:
            return cls([])
        score, position = find_header(rows, heading.known)
        other_rows = rows[position + 1 :] or rows[:position]
        is_data = _is_data(rows[position], other_rows, heading.known)
        if is_data or not score.n_known:
            width = max(map(len, rows))
            if names := heading.names(width):
                padding = [""] * (width - len(names))
                return cls([*names, *padding])
        return cls(rows[position], position + 1, is_data)


@dataclass(frozen=True)
class Grid:
    """A table in any file format, as a header and the columns of text below the header."""

    header: Header
    body: pl.LazyFrame
    """The data rows, in columns named `0`, `1` and so on.

    A CSV file gets one extra column, which reveals rows that have more cells than the header.
    """
    layout: str | None = None
    """The entry of layouts.toml that applies, if the file's format has already shown that."""

    @classmethod
    def of_rows(cls, rows: Iterable[Row], name: str, layout: str | None = None) -> Self:
        """Collect the rows of the file `name`, with a column for each header that any row has.

        Rows are converted in batches, because Python's strings take far more memory than Polars'.
        """
        places: dict[str, str] = {}
        frames = [pl.DataFrame()]
        n_rows, rows = 0, iter(rows)
        while batch := list(islice(rows, _ROWS_AT_A_TIME)):
            n_rows += len(batch)
            for header in dict.fromkeys(header for row in batch for header in row):
                places.setdefault(header, str(len(places)))
            limits.check_extent(name, n_rows, len(places))
            columns = {
                place: [row.get(header) for row in batch] for header, place in places.items()
            }
            try:
                "".join(places).encode()
                frames.append(pl.DataFrame(columns, dict.fromkeys(columns, pl.String)))
            except UnicodeError:
                raise InputError(f"{name} holds half of a character. Export it again.") from None
        return cls(Header([*places]), pl.concat(frames, how="diagonal").lazy(), layout)

    @classmethod
    def of_cells(cls, cells: pl.DataFrame, heading: Heading) -> Self:
        """Split a frame of raw cells into its header and the rows below the header."""
        header = Header.among(cells.head(HEAD_ROWS).fill_null("").rows(), heading)
        return cls(header, cells.lazy().slice(header.end))

    @property
    def first_row(self) -> int:
        """The row number of the first data row, counting from 1 as a spreadsheet does."""
        return self.header.end + 1


def find_header(rows: Sequence[Sequence[str]], known: Known) -> tuple[HeaderScore, int]:
    """Find the row that is most likely the header, and return its score and its position.

    Choose the row with the most known column names. If no name is known, choose the first row
    that is at least half as full as the fullest row, which skips a caption above the table.
    """
    if not rows:
        return HeaderScore(0, 0), 0
    scores = []
    for row in rows:
        filled = [cell for cell in row[: limits.COLUMNS + 1] if cell.strip()]
        scores.append(HeaderScore(sum(map(known, set(filled))), len(filled)))
    best = max(scores)
    if not best.n_known:
        best = next(score for score in scores if score.n_filled * 2 >= best.n_filled)
    return best, scores.index(best)


def _is_data(row: Sequence[str], others: Sequence[Sequence[str]], known: Known) -> bool:
    """Return whether a row holds data rather than column names.

    A cell looks like data if it has a digit or an `@`, and has the same pattern as a cell in the
    same column of `others`.
    """
    if list(row) == [str(n) for n in range(len(row))]:  # pandas' names for unnamed columns
        return False
    alike = [
        bool(_LOOKS_LIKE_DATA.search(cell))
        and (not others or any(_shape(cell) == _shape(o[n]) for o in others if n < len(o)))
        for n, cell in enumerate(row[: limits.COLUMNS])
    ]
    n_names = sum(known(cell) for cell, value in zip(row, alike, strict=False) if not value)
    # One known name does not prove a header, because a word such as `order` may be data too.
    if n_names:
        return n_names == 1 and alike[0] and sum(alike) > 1
    return any(alike) and (alike[0] or sum(alike) * 2 >= len(alike))


def _shape(cell: str) -> str:
    """Reduce a cell to a pattern, so that cells of the same sort compare as equal.

    An e-mail address gives `@`, and a long id gives `code`. In other text, each number becomes 0,
    so `2024-01-31` gives `0-0-0`.
    """
    if "@" in cell:
        return "@"
    cell = cell.strip()[:100]
    if re.fullmatch("(?=.*[0-9].*[0-9])[0-9A-Za-z-]{8,}", cell):
        return "code"
    return re.sub("[0-9][0-9.]*", "0", cell)


def scientific(digits: pl.Expr) -> pl.Expr:
    """Rewrite a string of digits in scientific notation, such as 9.78030E+17.

    Use this for a number that has lost its last digits, so that it is not mistaken for a valid id.
    """
    return pl.format(
        "{}.{}E+{}", digits.str.head(1), digits.str.slice(1, 5), digits.str.len_bytes() - 1
    )
