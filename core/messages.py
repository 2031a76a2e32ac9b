"""Lists and counts, as a message words them."""

from collections.abc import Iterable
from itertools import islice


def some(values: Iterable[object], most: int = 5, width: int | None = 60) -> str:
    """The first few values, each cut to `width` characters.

    >>> some(range(9), 3)
    '0, 1, 2, …'
    """
    shown = [str(value)[:width] for value in islice(values, most + 1)]
    return ", ".join([*shown[:most], "…"] if len(shown) > most else shown)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
