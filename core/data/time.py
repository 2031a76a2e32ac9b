"""Detect outlying dates, and measure time without the long gaps in which a shop had no events."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import DAY, NO_TIME, Times

YEAR = 365 * DAY
MAX_STRAY_TIMES = 3
"""Up to this many isolated times at either end of a history may be typing mistakes."""
MIN_GAPS = 8
"""With fewer gaps between events than this, no gap can be judged unusually long."""


def trusted_range(times: Times) -> tuple[int, int]:
    """Return the start and end, in seconds, of the days that `times` covers, without outliers.

    An outlier, such as a mistyped year, is separated from the other times by a long gap. The times
    on one side of a gap are outliers in any of these cases:

    - The gap is over 20 years, and that side has less than half of all times.
    - The gap is over 5 years, and that side has at most 5% of all times.
    - The gap is over 300 days, and that side has at most 1% and at most `MAX_STRAY_TIMES` times.

    Missing times (`NO_TIME`) are ignored.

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
            | ((gaps > 300 * DAY) & (share <= 0.01) & (count <= MAX_STRAY_TIMES))
        )

    first = occupied[1:][stray(before)].max(initial=occupied[0])
    last = occupied[:-1][stray(len(days) - before)].min(initial=occupied[-1])
    return int(days.min() + first) * DAY, int(days.min() + last + 1) * DAY - 1


@dataclass(frozen=True, eq=False)
class Clock:
    """A clock for measuring the age of events, which skips long periods without any event.

    Events therefore do not grow old while a shop is closed. The usual gap between events, such as a
    weekend, is taken to be the tenth longest gap. The clock pauses in a gap over three times that
    long. Among the first and last `MAX_STRAY_TIMES` gaps, it pauses in any gap that is longer than
    usual. A pause still counts as one gap of median length.
    """

    pauses: Times
    """The start and the end of the first pause, then of the second pause, and so on."""
    paused: Times
    """The total number of seconds skipped up to each time in `pauses`."""
    longest_wait: float
    """The most seconds that the clock advances after the last event."""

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
        limits[:MAX_STRAY_TIMES] = usual
        limits[-MAX_STRAY_TIMES:] = usual
        idle = np.flatnonzero(gaps > limits)
        pauses = np.column_stack([moments[idle], moments[idle + 1]]).ravel()
        # A pause still counts as one typical gap.
        skipped = np.cumsum(np.append(0, gaps[idle] - typical))
        paused = np.column_stack([skipped[:-1], skipped[1:]]).ravel()
        return cls(pauses, paused, usual)

    def read(self, times: ArrayLike) -> NDArray[np.float64]:
        """Convert real times to times on a clock that stops during long periods without events.

        For example, a month in which the shop was closed adds almost no time. Times are in seconds.
        """
        times = np.asarray(times, np.float64)
        return times - np.interp(times, self.pauses, self.paused) if len(self.pauses) else times

    def time_of(self, reading: float) -> int:
        """Convert a time on the shop's activity clock back to a real time, both in seconds.

        The activity clock stops during long periods without events, such as a month in which the
        shop was closed. This is the inverse of `read`.
        """
        if not len(self.pauses):
            return int(reading)
        return int(reading + np.interp(reading, self.pauses - self.paused, self.paused))
