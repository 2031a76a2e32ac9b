"""Convert between UTC, which live events use, and the shop's local time, which files use."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

TimeZone = float | str
"""Hours ahead of UTC, or a name such as `Asia/Taipei`."""
_QUARTER_HOUR = 900
"""A time zone changes its offset only at a multiple of this many seconds."""
_LAST_SECOND = 2**33


@dataclass(frozen=True)
class ShopClock:
    """The shop's time zone. Without a `zone`, it is the time zone of this machine.

    >>> ShopClock("Asia/Taipei").local(1_000_000_000) - 1_000_000_000
    28800
    """

    zone: TimeZone | None = None

    def local(self, utc_seconds: float) -> int:
        """Convert a UTC time to whole seconds since 1970 on the shop's clock."""
        return int(utc_seconds) + self._offset(utc_seconds)

    def offsets(self, utc_seconds: np.ndarray) -> NDArray[np.int64]:
        """Return the seconds by which the shop's clock is ahead of UTC at each of these times."""
        quarters, place = np.unique(utc_seconds // _QUARTER_HOUR, return_inverse=True)
        offsets = [self._offset(quarter * _QUARTER_HOUR) for quarter in quarters.tolist()]
        return np.array(offsets, np.int64)[place]

    def utc(self, moment: datetime) -> float:
        """Convert a time to UTC seconds. A time without an offset is on the shop's clock."""
        if moment.tzinfo:
            return moment.timestamp()
        as_if_utc = moment.replace(tzinfo=UTC).timestamp()
        return as_if_utc - self._offset(as_if_utc - self._offset(as_if_utc))

    def _offset(self, utc_seconds: float) -> int:
        utc_seconds = min(max(utc_seconds, 0), _LAST_SECOND)
        if self._tzinfo is None:
            return time.localtime(utc_seconds).tm_gmtoff
        offset = datetime.fromtimestamp(utc_seconds, self._tzinfo).utcoffset() or timedelta()
        return round(offset.total_seconds())

    @cached_property
    def _tzinfo(self) -> tzinfo | None:
        if isinstance(self.zone, str):
            return ZoneInfo(self.zone)
        return None if self.zone is None else timezone(timedelta(hours=self.zone))
