"""Parse one date or time, as a program sends it or a user types it."""

import re
import unicodedata
from datetime import date, datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, TypeAdapter

from ..errors import RequestError
from .ids import as_id
from .shop_clock import ShopClock

_COMPACT_TIME = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[T ]?(\d\d)(\d\d)(\d\d)?)?", re.ASCII)
_SPELT_DATE = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?[Tt_ ]*", re.ASCII)


def _in_iso_form(given: Any) -> Any:
    """Rewrite a date such as 2025/1/31, 2025年1月31日 or 20250131 as 2025-01-31.

    Without this, pydantic would read 20250131 as seconds since 1970.
    """
    if isinstance(given, bool) or not isinstance(given, str | int | float):
        return given
    text = unicodedata.normalize("NFKC", as_id(given))
    if found := _COMPACT_TIME.fullmatch(text):
        return "{}-{}-{} {}:{}:{}".format(*found.groups("00"))
    if re.fullmatch(r"-?[0-9]{1,8}(\.[0-9]*)?", text):
        raise ValueError("give a time such as 2025-01-31T09:30, or seconds since 1970")
    if found := _SPELT_DATE.match(text):
        return "{}-{:0>2}-{:0>2} ".format(*found.groups()) + (text[found.end() :] or "00:00")
    return (text or None) if isinstance(given, str) else given


Moment = Annotated[datetime | None, BeforeValidator(_in_iso_form)]


def parse_time(option: str, given: date | str, clock: ShopClock) -> float:
    """Parse a date or time into UTC seconds. Without an offset, it is the shop's local time."""
    try:
        moment: datetime | None = TypeAdapter(Moment).validate_python(given)
    except ValueError:
        moment = None
    if moment is None or not 1970 <= moment.year < 2200:
        raise RequestError(
            f"{option}: give a date or a time, such as 2025-01-31 or 2025-01-31T09:30."
        )
    return clock.utc(moment)
