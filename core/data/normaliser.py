"""The normaliser: a table by which spellings match across script, width and case."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..arrays import require
from ..storage.serialisation import stored


@stored("source", "target")
@dataclass(frozen=True, eq=False)
class Normaliser:
    """Replace one character by one character, so that positions in the text stay as they were.

    `tuijian.phrase` makes the table. A layer carries it, so a model matches as it did when built.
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
        return text.translate(self._table)

    @cached_property
    def _table(self) -> dict[int, int]:
        return dict(zip(self.source.tolist(), self.target.tolist(), strict=True))

    def check(self) -> None:
        require(len(self.source) == len(self.target), "the normaliser table is uneven")
