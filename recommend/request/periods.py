"""The first and last day on which a boost or a shelf applies."""

import time
from datetime import date, timedelta
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field

from ...core.arrays import DAY
from ...core.data.shop_clock import ShopClock
from ...core.errors import RequestError
from ...core.settings import Settings
from ..filtering.columns import period_of

_EPOCH = date(1970, 1, 1)


def _as_date(given: Any) -> Any:
    """Read a day in any spelling that a condition accepts, such as 2027/3/31 or 2027年3月31日."""
    if isinstance(given, str) and given.strip():
        start, end = period_of(given.strip())
        if end - start == DAY and abs(start) < 2**34:
            return _EPOCH + timedelta(seconds=start)
    elif isinstance(given, date) or given in (None, ""):
        return given or None
    raise ValueError("give a day such as 2027-03-31")


Day = Annotated[date | None, BeforeValidator(_as_date)]


def today(clock: ShopClock) -> date:
    return _EPOCH + timedelta(clock.local(time.time()) // DAY)


class Dated(Settings):
    """Settings that may apply only for some days, on the shop's clock."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    since: Day = Field(default=None, validation_alias=AliasChoices("since", "from"))
    """The first day on which it applies. It may also be given as `from`."""
    until: Day = None
    """The last day on which it applies."""

    @property
    def has_dates(self) -> bool:
        return self.since is not None or self.until is not None

    def applies_on(self, day: date) -> bool:
        return (self.since or day) <= day <= (self.until or day)

    def check_dates(self) -> None:
        """Raise `RequestError` if the last day is before the first."""
        if self.since and self.until and self.until < self.since:
            raise RequestError(
                f"until ({self.until}) is before since ({self.since}).", code="dates_reversed"
            )
