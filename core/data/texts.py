"""A column of strings stored in two plain arrays, so that it can be memory-mapped."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import require
from ..storage.serialisation import stored

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:e[+-]?[0-9]{1,2})?")


def number_of(text: str) -> float:
    """Parse a plain number. Return NaN for any other text, such as a code with leading zeros."""
    return float(text) if _NUMBER.fullmatch(text) else np.nan


@stored("utf8", "offsets")
@dataclass(frozen=True, eq=False)
class Texts:
    """An immutable column of strings, stored as UTF-8 bytes and offsets.

    String i is `utf8[offsets[i]:offsets[i + 1]]`. A blank cell is the empty string.

    >>> titles = Texts.of(["紅樓夢", "", "Emma"])
    >>> titles[0], list(titles.take([2, -1]))
    ('紅樓夢', ['Emma', ''])
    """

    utf8: NDArray[np.uint8]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        """Build a column from Python strings."""
        encoded = [string.encode(errors="replace") for string in strings]
        offsets = np.zeros(len(encoded) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=offsets[1:])
        return cls(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int | np.integer) -> str:
        return self.utf8[self.offsets.item(index) : self.offsets.item(index + 1)].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        utf8 = self.utf8.data
        return (str(utf8[start:stop], "utf-8") for start, stop in pairwise(self.offsets.tolist()))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Texts)
            and np.array_equal(self.offsets, other.offsets)
            and np.array_equal(self.utf8, other.utf8)
        )

    @property
    def filled(self) -> NDArray[np.bool_]:
        """A mask that is true for each string that is not empty."""
        return np.diff(self.offsets) > 0

    def take(self, indices: Iterable[int] | NDArray[np.integer]) -> Self:
        """Return the strings at the given positions. Position -1 gives an empty string."""
        rows = np.fromiter(indices, np.intp)
        starts = self.offsets[rows]
        sizes = np.where(rows < 0, 0, self.offsets[rows + 1] - starts)
        utf8 = self.utf8.data
        spans = zip(starts.tolist(), (starts + sizes).tolist(), strict=True)
        taken = b"".join([utf8[start:stop] for start, stop in spans])
        return type(self)(np.frombuffer(taken, np.uint8), np.insert(np.cumsum(sizes), 0, 0))

    def check(self) -> None:
        require(
            self.utf8.dtype == np.uint8
            and self.offsets[0] == 0
            and self.offsets[-1] == len(self.utf8)
            and (np.diff(self.offsets) >= 0).all(),
            "text offsets are out of bounds",
        )
