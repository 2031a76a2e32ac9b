"""Count how often lists and items were shown and clicked, and keep those totals for each day.

A day's totals are stored once the day has ended. So a report reads little, and outlasts the lists.
"""

from typing import Literal

import polars as pl

from ...core.arrays import DAY
from ..storage.history import History
from .credit import SHOWN_AT, Credit

Subject = Literal["shelf", "item"]
_KEYS: dict[Subject, list[str]] = {"shelf": ["day", "placement", "shelf"], "item": ["day", "item"]}
_TOTALS = pl.Schema(
    {
        "day": pl.Int64,
        **dict.fromkeys(("by", "placement", "shelf", "item"), pl.String),
        **dict.fromkeys(("shown", "clicks"), pl.Int32),
    }
)


def totals(credit: Credit, by: Subject, since: float) -> pl.LazyFrame:
    """Count how often recommendations were shown and clicked, from the UTC time `since` on.

    `by` is "item" to count for each item, or "shelf" to count for each shelf and day. An item or
    shelf may have several rows, which the caller must add up.

    The record of each shown list is kept for at most `keep_days` days; then only totals remain.
    If only totals remain for the day of `since`, that whole day is counted, even before `since`.
    """
    first_utc_day, first_day = int(since // DAY), credit.clock.local(since) // DAY
    closed = [day for day in credit.closed_days if day >= first_utc_day - 1]
    keys = _KEYS[by] if by == "shelf" else ["item"]

    def summed(rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.group_by(keys).agg(pl.col("shown", "clicks").sum())

    def wanted(rows: pl.LazyFrame) -> pl.LazyFrame:
        return summed(rows.filter(pl.col("by") == by, pl.col("day") >= first_day))

    recent = pl.concat(
        [_TOTALS.to_frame(), *(_of_day(credit, day, by) for day in credit.open_days)]
    )
    stored = credit.history.archive.query("totals", closed, wanted)
    rows = pl.concat([wanted(recent.lazy()), *(frame.lazy() for frame in stored)])
    if credit.clock.local(since) % DAY == 0 or not since:
        return rows
    # `since` lies within a day, so subtract the earlier lists of that day.
    is_earlier = (pl.col("day") == first_day) & (since > SHOWN_AT)
    lists = credit.lists(range(first_utc_day - 1, first_utc_day + 1)).filter(is_earlier)
    clicks = credit.clicks(range(first_utc_day - 1, 2**31), is_earlier).join(lists, "list", "semi")
    earlier = _counted(lists, clicks, by).with_columns(-pl.col("shown", "clicks"))
    return pl.concat([rows, summed(earlier.lazy())])


def store_totals(credit: Credit, day: int) -> None:
    """Save how often each shelf and item was shown and clicked on a UTC day that has ended."""
    # The first row marks the day as closed, even if the day has nothing to count.
    rows = [pl.DataFrame({"by": ["day"]}), _of_day(credit, day, "shelf")]
    rows.append(_of_day(credit, day, "item"))
    both = pl.concat([_TOTALS.to_frame(), *rows], how="diagonal")
    credit.history.archive.write("totals", day, both)


def reopen(history: History, days: set[int]) -> None:
    """Delete these UTC days' totals of recommendations shown and clicked, to force a recount.

    Call this after deleting some of a day's shown lists or clicks. A day before the oldest stored
    list keeps its totals, because the rows needed to count that day again are gone.
    """
    first_kept = min(history.list_days(), default=2**31)
    for day in days.intersection(history.archive.days("totals")):
        if day >= first_kept:
            history.archive.delete("totals", day)


def _of_day(credit: Credit, day: int, by: Subject) -> pl.DataFrame:
    """Count the lists shown and the clicks received on one UTC day, `by` shelf or item.

    Only the first click on an item in a list counts, even if that click was on an earlier day.
    """
    one_day = range(day, day + 1)
    clicks = credit.clicks(one_day)
    if len(on_older := clicks.filter(day * DAY > SHOWN_AT)):
        earlier_days = range(int(on_older.select(SHOWN_AT.min() // DAY).item()), day)
        same_lists = pl.col("list").is_in(on_older["list"].implode())
        clicks = clicks.join(credit.clicks(earlier_days, same_lists), ["list", "item"], "anti")
    columns = ["id", "seen", "items"] if by == "item" else ["id", "seen", "placement", "shelf"]
    return _counted(credit.placed(credit.history.lists(one_day, columns=columns)), clicks, by)


def _counted(lists: pl.DataFrame, clicks: pl.DataFrame, by: Subject) -> pl.DataFrame:
    """Count how often recommendations were seen and clicked, for each day and shelf or item.

    `by` is "shelf" or "item". Repeated clicks on the same item in the same list count as one click.
    """
    lists = lists.filter("seen")
    if by == "item":
        lists = lists.select("day", item=pl.col("items").str.split("\n")).explode("item")
    shown = lists.group_by(_KEYS[by]).len("shown")
    clicked = clicks.unique(["list", "item"]).group_by(_KEYS[by]).len("clicks")
    rows = pl.concat([_TOTALS.to_frame(), shown, clicked], how="diagonal_relaxed")
    return rows.with_columns(pl.col("shown", "clicks").fill_null(0), by=pl.lit(by)).cast(_TOTALS)
