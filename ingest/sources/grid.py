"""What every format is read into: a header, and below it columns of text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from . import limits

Known = Callable[[str], bool]
"""Whether a header is one that the caller is looking for."""

HEAD_ROWS = 30
"""How far down a header may stand."""


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    body: pl.LazyFrame
    """Columns `0`, `1` and so on. Text files get one more than the header has, to show overflow."""
    first_row: int


def find_header(rows: Sequence[Sequence[str]], known: Known) -> tuple[tuple[int, int], int]:
    """How good the likeliest header is, as (known cells, filled cells), and its position."""
    filled = [[cell for cell in row[: limits.COLUMNS + 1] if cell.strip()] for row in rows]
    scores = [(sum(map(known, set(row))), len(row)) for row in filled] or [(0, 0)]
    best = max(scores)
    if best[0]:
        return best, scores.index(best)
    return next((score, n) for n, score in enumerate(scores) if score[1] * 2 >= best[1])


def scientific(digits: pl.Expr) -> pl.Expr:
    """Spell a number whose last digits are lost, so that it cannot pass for an id."""
    return pl.format(
        "{}.{}E+{}", digits.str.head(1), digits.str.slice(1, 5), digits.str.len_bytes() - 1
    )
