"""Credit: find the list that a click or a sale came from.

An event goes to the list that it names, if that list showed its item. Otherwise a click goes to the
last list that showed the item to that shopper within the window of `credit_hours`. A sale goes to
the last list in which its item was clicked within the window, or else the last that showed it.
"""

from collections.abc import Iterable
from functools import lru_cache
from math import ceil, floor

import polars as pl

from ..core.arrays import DAY
from .archive import EVENT_PARTS, LIST
from .history import History, received_on
from .ids import COUNTER_BITS, first_list_at

CLICKS = ("view", "search", "cart", "wishlist", "download")
_CLICK = ["seq", "time", "item", "customer", "session", "list_id"]
_SHOWN_AT = pl.col("id") // 2**COUNTER_BITS / 1000
_LISTS_PER_DAY = first_list_at(DAY)
_DAY = (pl.col("time") // DAY).cast(pl.Int64)


class Credit:
    """Credits events to lists, one day at a time so that memory stays bounded.

    A shopper is recognised by the customer or by the session. A guest also counts as the next
    customer who signs in to the session within the window.
    """

    def __init__(self, history: History, hours: float) -> None:
        self._history, self._window = history, hours * 3600
        self._list_days = set(history.list_days())
        self.lists = lru_cache(4)(history.lists)
        """Gives a day's lists. The last few days are cached."""
        self._sign_ins = lru_cache(8)(self._sign_ins_of)

    def with_clicked_list(self, events: pl.DataFrame) -> pl.DataFrame:
        """Add the column `clicked_list`: for each click, the number of its list, or null."""
        clicks = events.filter(pl.col("event").is_in(CLICKS)).select(_CLICK)
        # A time in whole seconds may lie anywhere in its second.
        clicks = clicks.rename({"seq": "row"}).with_columns(within=pl.col("time") % 1 == 0)
        found = [self._named(clicks)]
        for day, rows in self._by_day(clicks.join(found[0], "row", "anti")):
            found.append(self._last_shown(self._with_customers(rows, day), day))
        credited = pl.concat(found).rename({"row": "seq", "list": "clicked_list"})
        return events.join(credited, "seq", "left", maintain_order="left")

    def clicks(self, first_day: int, last_day: int) -> pl.DataFrame:
        """Read the clicks on the lists of these days, each with its `clicked_list`."""
        low, high = first_day * _LISTS_PER_DAY, (last_day + 1) * _LISTS_PER_DAY - 1
        end = (last_day + 1) * DAY + self._window
        recent = self._history.in_journal(
            f"event IN {CLICKS} AND (time BETWEEN {first_day * DAY - 1} AND {end} "
            f"OR list_id BETWEEN {low} AND {high})",
            [*_CLICK, "event"],
        )
        columns, wanted = (
            [*_CLICK[:-1], "clicked_list"],
            pl.col("clicked_list").is_between(low, high),
        )
        frames = [self.with_clicked_list(recent).filter(wanted).select(columns)]
        archive = self._history.archive
        for part in EVENT_PARTS:
            days = (day for day in archive.days(part) if day >= first_day)
            frames += archive.read(part, days, columns, wanted)
        return pl.concat(frames).filter(pl.col("seq").is_first_distinct())

    def with_list(self, sales: pl.DataFrame, clicks: pl.DataFrame) -> pl.DataFrame:
        """Add the column `list`: for each sale, the number of the list to credit, or null.

        A sale has a `row` number, and may have happened up to `within` seconds after its `time`.
        """
        found = [self._named(sales)]
        for day, rows in self._by_day(sales.join(found[0], "row", "anti")):
            rows = self._with_customers(rows, day)
            recent = clicks.filter(
                pl.col("time").is_between(day * DAY - self._window, (day + 2) * DAY)
            )
            recent = self._with_customers(recent, day).rename({"clicked_list": "list"})
            found.append(self._latest(rows, recent))
            found.append(self._last_shown(rows.join(found[-1], "row", "anti"), day))
        return sales.join(pl.concat(found), "row", "left", maintain_order="left")

    def _by_day(self, events: pl.DataFrame) -> Iterable[tuple[int, pl.DataFrame]]:
        """Group by day the events that have a shopper, and lists within their window."""
        events = events.filter(pl.coalesce("customer", "session").is_not_null())
        for (day,), rows in sorted(events.group_by(_DAY.alias("day")), key=lambda group: group[0]):
            if self._days_near(day):
                yield day, rows

    def _days_near(self, day: int) -> list[int]:
        return sorted(self._list_days.intersection(range(floor(day - self._window / DAY), day + 2)))

    def _named(self, events: pl.DataFrame) -> pl.DataFrame:
        """Return the `row` and `list` of each event that names a list which showed its item."""
        found = [pl.DataFrame(schema={"row": events["row"].dtype, "list": pl.Int64})]
        naming = events.select("row", "item", id="list_id").drop_nulls()
        for (day,), rows in naming.group_by((pl.col("id") // _LISTS_PER_DAY).alias("day")):
            if day in self._list_days:
                rows = rows.join(self.lists(day).select("id", "items"), "id")
                showed = pl.col("items").str.split("\n").list.contains(pl.col("item"))
                found.append(rows.filter(showed).select("row", list="id"))
        return pl.concat(found)

    def _last_shown(self, events: pl.DataFrame, day: int) -> pl.DataFrame:
        lists = pl.concat([LIST.to_frame(), *map(self.lists, self._days_near(day))])
        latest = (events["time"] + events["within"]).max() or 0
        lists = lists.with_columns(time=_SHOWN_AT).filter(pl.col("time") <= latest)
        theirs = pl.any_horizontal(
            pl.col(name).is_in(events[name].drop_nulls().implode())
            for name in ("customer", "session")
        )
        lists = self._with_customers(lists, day).filter(theirs)
        shown = lists.select(
            "time", "customer", "session", list="id", item=pl.col("items").str.split("\n")
        )
        return self._latest(events, shown.explode("item"))

    def _latest(self, events: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
        """Match each event with the latest `earlier` row of its shopper and item in the window."""
        events = events.with_columns(until=pl.col("time") + pl.col("within")).sort("until")
        earlier = earlier.rename({"time": "then"}).sort("then", "list")
        matches = [
            events.select("row", "time", "until", "item", shopper)
            .drop_nulls()
            .join_asof(
                earlier.select("then", "list", "item", shopper).drop_nulls(),
                left_on="until",
                right_on="then",
                by=["item", shopper],
                check_sortedness=False,
            )
            .filter(pl.col("then") >= pl.col("time") - self._window)
            .select("row", "then", "list")
            for shopper in ("customer", "session")
        ]
        return pl.concat(matches).sort("then", "list").unique("row", keep="last").drop("then")

    def _with_customers(self, rows: pl.DataFrame, day: int) -> pl.DataFrame:
        """Give each guest's row the next customer who signs in to its session within the window."""
        reach = ceil(self._window / DAY)
        days = [near for near in range(day - reach, day + reach + 1) if near >= 0]
        sign_ins = pl.concat(map(self._sign_ins, days)).sort("time")
        rows = rows.sort("time").join_asof(
            sign_ins,
            on="time",
            by="session",
            strategy="forward",
            tolerance=self._window,
            suffix="_signed_in",
            check_sortedness=False,
        )
        return rows.with_columns(pl.coalesce("customer", "customer_signed_in")).drop(
            "customer_signed_in"
        )

    def _sign_ins_of(self, day: int) -> pl.DataFrame:
        """Read the events with a customer and a session that were received on a day."""
        columns = ["time", "session", "customer"]
        where = f"{received_on(day)} AND +customer IS NOT NULL AND +session IS NOT NULL"
        frames = [self._history.in_journal(where, columns)]
        for part in EVENT_PARTS:
            frames += self._history.archive.read(part, [day], columns)
        return pl.concat(frames).drop_nulls()
