"""Robust time: stray dates, and a clock on which a stretch with no events ages nothing."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import DAY, NO_TIME, Times

YEAR = 365 * DAY
FEW = 3
"""This many moments, alone at either end of a history, may be slips of the hand."""
MIN_GAPS = 8
"""With fewer gaps between events than this, there is no telling which are unusual."""


def trusted_range(times: Times) -> tuple[int, int]:
    """The first and the last second of a history without its strays. `NO_TIME` is passed over.

    The times on one side of a gap are strays if they are the smaller side of a gap of 20 years,
    at most a twentieth of all beyond a gap of 5 years, or `FEW` among hundreds beyond 300 days.

    >>> trusted_range(np.array([0, 50 * YEAR, 50 * YEAR + 9, 129 * YEAR, 50 * YEAR]))[1] // YEAR
    50
    """
    days = times[times != NO_TIME] // DAY
    if not len(days):
        return 0, 0
    counts = np.bincount(days - days.min())
    occupied = np.flatnonzero(counts)
    gaps, before = np.diff(occupied) * DAY, np.cumsum(counts[occupied])[:-1]

    def stray(count: NDArray[np.integer]) -> NDArray[np.bool_]:
        share = count / len(days)
        return (
            ((gaps > 20 * YEAR) & (share < 0.5))
            | ((gaps > 5 * YEAR) & (share <= 0.05))
            | ((gaps > 300 * DAY) & (share <= 0.01) & (count <= FEW))
        )

    first = occupied[1:][stray(before)].max(initial=occupied[0])
    last = occupied[:-1][stray(len(days) - before)].min(initial=occupied[-1])
    return int(days.min() + first) * DAY, int(days.min() + last + 1) * DAY - 1


@dataclass(frozen=True, eq=False)
class Clock:
    """Counts seconds while a shop is active, and all but stops in an unusually long gap.

    A usual gap is the tenth longest between two events, such as a weekend. The clock stops in one
    over three times as long, and in any longer than usual that cuts off the `FEW` at either end.
    """

    pauses: Times
    """The start and the end of each such gap, in turn."""
    paused: Times
    """The seconds not counted by each of those moments."""
    longest_wait: float
    """The most that the clock runs on after the last event."""

    @classmethod
    def of(cls, times: Times) -> Self:
        moments = np.sort(times[times != NO_TIME])  # `np.unique` hashes, which is far slower.
        moments = np.append(moments[:1], moments[1:][moments[1:] > moments[:-1]])
        gaps = np.diff(moments)
        if len(gaps) < MIN_GAPS:
            return cls(moments[:0], moments[:0], np.inf)
        ordered = np.sort(gaps)
        usual, typical = ordered[-min(10, len(gaps) // 4 + 1)], ordered[len(gaps) // 2]
        limits = np.full(len(gaps), 3 * usual)
        limits[:FEW] = limits[-FEW:] = usual
        idle = np.flatnonzero(gaps > limits)
        paused = np.cumsum(np.append(0, gaps[idle] - typical)).repeat(2)[1:-1]
        return cls(np.column_stack([moments[idle], moments[idle + 1]]).ravel(), paused, usual)

    def read(self, times: ArrayLike) -> NDArray[np.float64]:
        """What the clock shows at these times."""
        times = np.asarray(times, np.float64)
        return times - np.interp(times, self.pauses, self.paused) if len(self.pauses) else times

    def time_of(self, reading: float) -> int:
        """When the clock shows this."""
        if not len(self.pauses):
            return int(reading)
        return int(reading + np.interp(reading, self.pauses - self.paused, self.paused))
