"""The normaliser, which makes spellings match across Chinese script, width and case."""

import sys
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..arrays import require
from ..storage.serialisation import stored


@stored("source", "target")
@dataclass(frozen=True, eq=False)
class Normaliser:
    """A table of character replacements that makes spellings match, such as 學習 and 学习.

    Each code point in `source` is replaced by the code point at the same place in `target`, so
    positions in a text do not move. `tuijian.phrase.normaliser` builds the table. A model stores
    its own copy, so that the model always matches text as it did when it was built.
    """

    source: NDArray[np.uint32]
    target: NDArray[np.uint32]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Normaliser)
            and np.array_equal(self.source, other.source)
            and np.array_equal(self.target, other.target)
        )

    def normalise(self, text: str) -> str:
        """Return the text in Simplified script, half width and lower case."""
        # For a description, this is five times as fast as `str.translate`.
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        return self.table.take(codes).tobytes().decode("utf-32-le", "surrogatepass")

    @cached_property
    def table(self) -> NDArray[np.uint32]:
        """An array that maps every code point to its Simplified, half-width, lower-case form."""
        table = np.arange(sys.maxunicode + 1, dtype=np.uint32)
        table[self.source] = self.target
        return table

    def check(self) -> None:
        require(len(self.source) == len(self.target), "the normaliser table is uneven")
