"""Format lists and counts for use in messages."""

from collections.abc import Iterable
from itertools import islice


def some(values: Iterable[object], most: int = 5, width: int | None = 60) -> str:
    """Join the first `most` values with commas, cutting each value to `width` characters.

    >>> some(range(9), 3)
    '0, 1, 2, …'
    """
    shown = [str(value)[:width] for value in islice(values, most + 1)]
    return ", ".join([*shown[:most], "…"] if len(shown) > most else shown)


def counted(count: int, noun: str) -> str:
    """Format a count with its noun in the singular or plural, such as "1,200 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
