"""Parse columns of dates and times in all common formats, including Republic of China years."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import polars as pl

from ...core.arrays import DAY
from ...core.data.shop_clock import ShopClock, TimeZone
from ...core.errors import InputError
from ..settings import DateOrder
from .categorical import Categorical, stripped, unless, where
from .times import CLOCK, read_clocks

_ROC = 1911
_EPOCH = date(1970, 1, 1)
_EXCEL_EPOCH = 25_569
_EPOCH_UNITS = (1, 1e3, 1e6, 1e9)
_ORDERS: tuple[DateOrder, ...] = ("ymd", "dmy", "mdy")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_WEEKDAY = re.compile(
    r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\(?(星期|[週周]).\)?|\([一二三四五六日]\)"
)
_FILLER = re.compile(r"中[華华]|民[國国]?|西元|(?<=\d)(st|nd|rd|th|t)\b|\bat\b|[-/.,年月日號号\s]")


@dataclass(frozen=True)
class Dates:
    """The result of parsing a column of dates."""

    seconds: pl.Series
    """Seconds since 1970 in the shop's local time. Null for a blank or unreadable cell."""
    unreadable: pl.Series
    order: DateOrder | None = None
    """The order of day, month and year, if it had to be detected from the column's values."""
    utc_offset: TimeZone | None = None


def read_dates(
    cells: pl.Series, order: DateOrder | None = None, utc_offset: TimeZone | None = None
) -> Dates:
    """Parse a column of dates and times into seconds in the shop's local time.

    `order` resolves dates such as 05/03/2024. If it is needed and not given, raise `InputError`.
    Times that state an offset are converted to the time zone `utc_offset`.

    >>> read_dates(pl.Series(["70/01/01 上午 12:10:00", "民國59年1月2日"])).seconds.to_list()
    [347155800, 86400]
    """
    for spelling in ("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d"):
        if _strictly(cells.head(100), spelling) is not None:
            seconds = _strictly(cells, spelling)
            if seconds is not None:
                return Dates(seconds, pl.repeat(value=False, n=len(cells), eager=True))
    whole = Categorical.of(cells)
    if not whole.values.head(100).cast(pl.Float64, strict=False).has_nulls():
        numbers = whole.values.cast(pl.Float64, strict=False)
        if not (seconds := _read_digits(numbers, utc_offset)).has_nulls():
            return Dates(
                whole.spread(seconds),
                pl.repeat(value=False, n=len(cells), eager=True),
                None,
                utc_offset,
            )
    days, clocks = _split(whole.values)
    numbers = days.spread(days.values.cast(pl.Float64, strict=False))
    numbers = unless(numbers, clocks.codes.is_not_null()).fill_nan(None)
    days = Categorical.of(unless(days.cells, numbers.is_not_null())) if numbers.count() else days
    midnights, order = _read_days(days.values.to_list(), order)
    since_midnight, offsets = read_clocks(clocks)
    seconds = days.spread(midnights) + since_midnight
    if offsets.count():  # By default, the shop's own offset is the commonest one.
        commonest = offsets.drop_nulls().mode().sort()[-1] / 3600
        utc_offset = commonest if utc_offset is None else utc_offset
        seconds = _on_shop_clock(seconds - offsets, utc_offset).fill_null(seconds)
    if numbers.count():
        seconds = seconds.fill_null(_read_digits(numbers, utc_offset))
    said = days.codes.is_not_null() | clocks.codes.is_not_null() | (numbers != 0)
    unreadable = whole.spread(seconds.is_null() & said).fill_null(value=False)
    return Dates(whole.spread(seconds), unreadable, order, utc_offset)


def _on_shop_clock(utc_seconds: pl.Series, zone: TimeZone | None) -> pl.Series:
    return utc_seconds + pl.Series(ShopClock(zone).offsets(utc_seconds.fill_null(0).to_numpy()))


def _split(cells: pl.Series) -> tuple[Categorical, Categorical]:
    """Split cells into dates and times of day. Each part has few distinct values to parse."""
    if cells.head(100).str.contains(f"^[0-9/.-]+ {CLOCK}").all():
        days, clocks = map(Categorical.of, cells.str.splitn(" ", 2).struct.unnest())
        plain = days.values.str.contains("^[0-9]+[/.-][0-9]+[/.-][0-9]+$").all()
        if plain and clocks.values.str.contains(f"^{CLOCK}").all():
            is_odd = ~clocks.values.str.contains("^(?:[上下]午 )?[0-9:]+$")
            return days, clocks.map(lambda values: where(values, is_odd, _tidy))
    cells = _tidy(cells).str.replace(r"^[(\[]([0-9]{4})[)\]]$", "$1")
    days = cells.str.replace(CLOCK, "").replace("", None)
    return Categorical.of(days), Categorical.of(cells.str.extract(CLOCK, 0))


def _strictly(cells: pl.Series, spelling: str) -> pl.Series | None:
    """Parse the cells with one format, or return None unless all fit and have four-digit years."""
    seconds = cells.str.to_datetime(spelling, strict=False, cache=False).dt.epoch("s")
    whole = seconds.null_count() == cells.null_count()
    return seconds if whole and (seconds > (date(1000, 1, 1) - _EPOCH).days * DAY).all() else None


def _tidy(cells: pl.Series) -> pl.Series:
    cells = stripped(cells).str.normalize("NFKC").str.strip_prefix("'")
    cells = cells.str.replace(r"^([0-9]+[-/.][0-9]+[-/.][0-9]+[ T][0-9]{1,2})$", "$1:00")
    return cells.str.replace(r"(:[0-9]{2})[.,][0-9]+", "$1")


class _NumberFormat(NamedTuple):
    """A way to write a date as a number: the range of such numbers, and their conversion."""

    low: float
    high: float
    seconds: pl.Expr
    is_utc: bool = False


def _read_digits(numbers: pl.Series, utc_offset: TimeZone | None) -> pl.Series:
    """Parse numbers as dates, in the format whose range fits the most numbers.

    The formats are years, Excel serial numbers, digits such as 20240131 or 1130131, and Unix times.
    """
    number = pl.first()

    def spelt(digits: pl.Expr, spelling: str = "%Y%m%d") -> pl.Expr:
        text = digits.cast(pl.Int64, strict=False).cast(pl.String)
        return text.str.to_datetime(spelling, strict=False).dt.epoch("s")

    formats = [
        _NumberFormat(1000, 2100, spelt(number * 10_000 + 101)),
        _NumberFormat(10_000, 80_000, ((number - _EXCEL_EPOCH) * DAY).round()),
        _NumberFormat(1900_01, 2100_12, spelt(number * 100 + 1)),
        _NumberFormat(60_01_01, 199_12_31, spelt(number + _ROC * 10_000)),
        _NumberFormat(1900_01_01, 2100_12_31, spelt(number)),
        _NumberFormat(1900e8, 2101e8, spelt(number * 100, "%Y%m%d%H%M%S")),
        _NumberFormat(1900e10, 2101e10, spelt(number, "%Y%m%d%H%M%S")),
    ]
    for unit in _EPOCH_UNITS:
        formats.append(_NumberFormat(3e8 * unit, 4.2e9 * unit, number // unit, is_utc=True))
    best = max(formats, key=lambda format: numbers.is_between(format.low, format.high).sum())
    in_range = number.is_between(best.low, best.high)
    seconds = pl.when(in_range).then(best.seconds.cast(pl.Int64, strict=False))
    read = numbers.to_frame().select(seconds).to_series()
    return _on_shop_clock(read, utc_offset) if best.is_utc and utc_offset else read


def _read_days(days: Sequence[str], given: DateOrder | None) -> tuple[pl.Series, DateOrder | None]:
    """Parse dates with the order of day, month and year that fits the most of them.

    Return each date's midnight in seconds, and the order if it was detected. `given` is the order
    that the user set, which settles a tie. Raise `InputError` if the order is still ambiguous.
    """
    if all(re.match("[0-9]{3,4}[-/.年]", day) for day in days):
        return pl.Series([_midnight(day, "ymd") for day in days], dtype=pl.Int64), None
    readings = {order: [_midnight(day, order) for day in days] for order in _ORDERS}
    misses = {order: midnights.count(None) for order, midnights in readings.items()}
    best: list[DateOrder] = [order for order in _ORDERS if misses[order] == min(misses.values())]
    order = given if given in best else best[0]
    for other in _ORDERS:
        pairs = zip(days, readings[order], readings[other], strict=True)
        rivals = [day for day, a, b in pairs if a != b and (other in best or a is None)]
        if rivals and order != given:
            raise InputError(
                f"in dates such as {min(rivals).strip()}, day and month cannot be told apart. "
                f"Say which comes first with --date-order {order} or --date-order {other}."
            )
    return pl.Series(readings[order], dtype=pl.Int64), order if len(best) == 1 else None


def _midnight(text: str, order: DateOrder) -> int | None:
    """Parse a date, and return its midnight in seconds since 1970, or None if it is unreadable.

    `order` is the order of day, month and year. It applies only to ambiguous text such as 05/03/24.
    """
    text = _WEEKDAY.sub(" ", text.lower())
    parts = _FILLER.sub(" ", text).split()
    names = [part[:3] for part in parts if part[:3] in _MONTHS]
    parts = [part for part in parts if part[:3] not in _MONTHS]
    if not all(part.isdecimal() and len(part) < 9 for part in parts) or len(names) > 1:
        return None
    if len(parts) == 1 and len(parts[0]) > 6:
        parts = [parts[0][:-4], parts[0][-4:-2], parts[0][-2:]]
    roc = "民" in text
    year_first = roc or "年" in text or (bool(parts) and len(parts[0]) > 2)
    if names:
        parts.insert(1 if year_first or len(parts) > 1 else 0, str(_MONTHS.index(names[0]) + 1))
    if year_first and len(parts) < 3:
        parts += ["1"] * (3 - len(parts))
    elif len(parts) == 2 and len(parts[1]) == 4:
        parts, year_first = [parts[1], parts[0], "1"], True
    if len(parts) != 3:
        return None
    if year_first:
        order = "ymd"
    elif names:
        order = "dmy"
    return _midnight_of_parts(parts, order, roc)


def _midnight_of_parts(parts: Sequence[str], order: DateOrder, roc: bool) -> int | None:
    """Convert a date's three numbers to seconds at midnight, or None if they are no valid date.

    `order` is the order of year, month and day. `roc` says that the year is in Taiwan's Republic of
    China calendar, where 113 is 2024.
    """
    year, month, day = (parts[order.index(field)] for field in "ymd")
    if len(day) > 2 or (len(year) < 2 and not roc):
        return None
    try:
        return (date(_year(year, roc, order), int(month), int(day)) - _EPOCH).days * DAY
    except ValueError:
        return None


def _year(digits: str, roc: bool, order: DateOrder) -> int:
    """Expand a year to four digits, or raise `ValueError` if the digits cannot be a year.

    A three-digit year such as 113 is a Republic of China year. So is a year from 60 to 99 that
    comes first in its date.
    """
    year = int(digits)
    if year >= 1000:
        return year
    if not 0 < year < 200 and len(digits) > 2:
        raise ValueError(digits)
    if roc or len(digits) > 2 or (order == "ymd" and year >= 60):
        return year + _ROC
    return year + (1900 if year >= 60 else 2000)
