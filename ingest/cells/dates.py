"""Dates and times in every usual spelling, with one reading for each column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from ...core.arrays import DAY
from ...core.data.shop_clock import ShopClock, TimeZone
from ...core.errors import InputError
from ..settings import DateOrder
from .categorical import Categorical, stripped, unless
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
_FILLER = re.compile(r"中[華华]|民[國国]|西元|(?<=\d)(st|nd|rd|th|t)\b|\bat\b|[-/.,年月日號号\s]")


@dataclass(frozen=True)
class Dates:
    seconds: pl.Series
    """Since 1970 on the shop's clock. Null for a blank or unreadable cell."""
    unreadable: pl.Series
    order: DateOrder | None = None
    """The order of day and month, if the column had to settle it."""
    utc_offset: TimeZone | None = None


def read_dates(
    cells: pl.Series, order: DateOrder | None = None, utc_offset: TimeZone | None = None
) -> Dates:
    """
    >>> read_dates(pl.Series(["70/01/01 上午 12:10:00", "民國59年1月2日"])).seconds.to_list()
    [347155800, 86400]
    """
    for spelling in ("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d"):
        if _strictly(cells.head(100), spelling) is not None:
            seconds = _strictly(cells, spelling)
            if seconds is not None:
                return Dates(seconds, pl.repeat(False, len(cells), eager=True))
    whole = Categorical.of(cells)
    if not whole.values.head(100).cast(pl.Float64, strict=False).has_nulls():
        numbers = whole.values.cast(pl.Float64, strict=False)
        if not (seconds := _read_digits(numbers, utc_offset)).has_nulls():
            return Dates(
                whole.spread(seconds), pl.repeat(False, len(cells), eager=True), None, utc_offset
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
    unreadable = whole.spread(seconds.is_null() & said).fill_null(False)
    return Dates(whole.spread(seconds), unreadable, order, utc_offset)


def _on_shop_clock(utc_seconds: pl.Series, zone: TimeZone | None) -> pl.Series:
    return utc_seconds + pl.Series(ShopClock(zone).offsets(utc_seconds.fill_null(0).to_numpy()))


def _split(cells: pl.Series) -> tuple[Categorical, Categorical]:
    """Days and times of day, each of which repeats far more than the two together."""
    if cells.head(100).str.contains(f"^[0-9/.-]+ {CLOCK}").all():
        days, clocks = map(Categorical.of, cells.str.splitn(" ", 2).struct.unnest())
        plain = days.values.str.contains("^[0-9]+[/.-][0-9]+[/.-][0-9]+$").all()
        if plain and clocks.values.str.contains(f"^{CLOCK}").all():
            return days, clocks.map(_tidy)
    cells = _tidy(cells)
    days = cells.str.replace(CLOCK, "").replace("", None)
    return Categorical.of(days), Categorical.of(cells.str.extract(CLOCK, 0))


def _strictly(cells: pl.Series, spelling: str) -> pl.Series | None:
    """The times, if every one is spelt this way and has a year of four digits."""
    seconds = cells.str.to_datetime(spelling, strict=False, cache=False).dt.epoch("s")
    whole = seconds.null_count() == cells.null_count()
    return seconds if whole and (seconds > (date(1000, 1, 1) - _EPOCH).days * DAY).all() else None


def _tidy(cells: pl.Series) -> pl.Series:
    cells = stripped(cells).str.normalize("NFKC").str.strip_prefix("'")
    cells = cells.str.replace(r"^([0-9]+[-/.][0-9]+[-/.][0-9]+[ T][0-9]{1,2})$", "$1:00")
    return cells.str.replace(r"(:[0-9]{2})[.,][0-9]+", "$1")


def _read_digits(numbers: pl.Series, utc_offset: TimeZone | None) -> pl.Series:
    """Bare numbers, under the one reading that fits most of them."""
    number = pl.first()

    def spelt(digits: pl.Expr, spelling: str = "%Y%m%d") -> pl.Expr:
        text = digits.cast(pl.Int64, strict=False).cast(pl.String)
        return text.str.to_datetime(spelling, strict=False).dt.epoch("s")

    readings = [
        (1000, 2100, spelt(number * 10_000 + 101)),
        (10_000, 80_000, ((number - _EXCEL_EPOCH) * DAY).round()),
        (1900_01, 2100_12, spelt(number * 100 + 1)),
        (60_01_01, 199_12_31, spelt(number + _ROC * 10_000)),
        (1900_01_01, 2100_12_31, spelt(number)),
        (1900e8, 2101e8, spelt(number * 100, "%Y%m%d%H%M%S")),
        (1900e10, 2101e10, spelt(number, "%Y%m%d%H%M%S")),
        *((3e8 * unit, 4.2e9 * unit, number // unit) for unit in _EPOCH_UNITS),
    ]
    low, high, reading = max(readings, key=lambda r: numbers.is_between(r[0], r[1]).sum())
    seconds = pl.when(number.is_between(low, high)).then(reading.cast(pl.Int64, strict=False))
    read = numbers.to_frame().select(seconds).to_series()
    is_epoch = (low, high) in [bounds[:2] for bounds in readings[-len(_EPOCH_UNITS) :]]
    return _on_shop_clock(read, utc_offset) if is_epoch and utc_offset else read


def _read_days(days: Sequence[str], given: DateOrder | None) -> tuple[pl.Series, DateOrder | None]:
    """Midnights, under the order of year, month and day that fits most of the column."""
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
    """`order` matters only where the text itself leaves it open."""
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
    order = "ymd" if year_first else "dmy" if names else order
    year, month, day = (parts[order.index(field)] for field in "ymd")
    if len(day) > 2 or (len(year) < 2 and not roc):
        return None
    try:
        return (date(_year(year, roc, order), int(month), int(day)) - _EPOCH).days * DAY
    except ValueError:
        return None


def _year(digits: str, roc: bool, order: DateOrder) -> int:
    """Year 113 is of the Republic of China, and so is a leading 99. Raises for no year at all."""
    year = int(digits)
    if year >= 1000:
        return year
    if not 0 < year < 200 and len(digits) > 2:
        raise ValueError(digits)
    if roc or len(digits) > 2 or (order == "ymd" and year >= 60):
        return year + _ROC
    return year + (1900 if year >= 60 else 2000)
