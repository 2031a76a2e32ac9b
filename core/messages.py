"""Lists and counts, as a message words them."""

from collections.abc import Iterable


def some(values: Iterable[object], most: int = 5) -> str:
    """The first few, for a message.

    >>> some(range(9), 3)
    '0, 1, 2, …'
    """
    shown = [str(value)[:60] for value, _ in zip(values, range(most + 1), strict=False)]
    return ", ".join(shown[:most]) + ", …" * (len(shown) > most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
