"""Parse times of day, such as 13:10, 下午 01:10:00, 1:10 PM or 13時10分, and their UTC offsets."""

import polars as pl

from .categorical import Categorical

_HALF = r"[上下中]午|[早晚]上|凌晨|[ap]\.?m\.?"
CLOCK = rf"(?i)(?:(?:{_HALF})\s*)?[0-9]{{1,2}}[:時时點点].*"
"""A pattern that matches from the start of the time of day to the end of the cell."""

_PARTS = (
    rf"^(?<before>{_HALF})?\s*(?<hour>[0-9]{{1,2}})[:時时點点]"
    r"(?:(?<minute>[0-9]{1,2})(?:[:分](?:(?<second>[0-9]{1,2})秒?)?)?)?"
    rf"\s*(?<after>{_HALF})?\s*(?<utc>z|utc|gmt)?\s*"
    r"(?:(?<sign>[+-])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?)?(?:\s*\(.*\))?$"
)


def read_clocks(clocks: Categorical) -> tuple[pl.Series, pl.Series]:
    """Read times of day as seconds after midnight: 0 for a blank, and null if unreadable.

    Also returns the offset from UTC that each cell states, in seconds, or null.
    """
    parts = clocks.values.str.to_lowercase().str.extract_groups(_PARTS).struct.unnest()
    seconds, offsets = parts.select(seconds=_seconds(), offset=_offset())
    return clocks.spread(seconds).set(clocks.codes.is_null(), 0), clocks.spread(offsets)


def _seconds() -> pl.Expr:
    hour, minute, second = pl.col("hour").cast(pl.Int64), _number("minute"), _number("second")
    half = pl.coalesce("before", "after").str.head(1)
    late = half.is_in(["p", "下", "晚"]) | ((half == "中") & (hour % 12 < 6))
    of_24 = (
        pl.when((half == "晚") & (hour == 12))
        .then(24)
        .when(half.is_not_null() & (hour <= 12))
        .then(hour % 12 + 12 * late)
        .otherwise(hour)
    )
    valid = (hour <= 24) & (minute < 60) & (second <= 60)
    return pl.when(valid).then(of_24 * 3600 + minute * 60 + second)


def _offset() -> pl.Expr:
    ahead = _number("hours") * 3600 + _number("minutes") * 60
    stated = pl.coalesce("sign", "utc").is_not_null()
    return pl.when(pl.col("sign") == "-").then(-ahead).when(stated).then(ahead)


def _number(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64).fill_null(0)
