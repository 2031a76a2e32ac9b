"""`Allowed`: the columns that a retrieval may return."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Indices, Mask

FEW = 500
"""A filter that leaves no more than this needs no search: all that it leaves can be scored."""


@dataclass(frozen=True, eq=False)
class Allowed:
    """Made once for a model, and shared by all the requests that have no filter.

    >>> Allowed(np.array([True, True, False])).narrowed(np.array([False, True, True])).few.tolist()
    [1]
    """

    mask: Mask
    unfiltered: "Allowed | None" = None
    """What a filter narrowed this from."""
    share: float = 1.0
    """The part of all columns that the filter leaves."""
    few: Indices | None = None
    """The columns themselves, if the filter leaves few."""

    def narrowed(self, passing: Mask) -> "Allowed":
        mask = self.mask & passing
        count = np.count_nonzero(mask)
        few = np.flatnonzero(mask).astype(np.int32) if count <= FEW else None
        return Allowed(mask, self.unfiltered or self, max(count, 1) / max(len(mask), 1), few)
