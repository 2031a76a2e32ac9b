"""Credit: find the list that a click or a sale came from.

An event goes to the list that it names, if that list showed its item. Otherwise a click goes to the
last list that showed the item to that shopper within the window of `credit_hours`. A sale goes to
the last list in which its item was clicked within the window, or else the last that showed it.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from math import floor

import numpy as np
import polars as pl

from ...core.arrays import DAY
from ..storage.archive import EVENT_PARTS, LIST
from ..storage.history import History
from ..storage.ids import COUNTER_BITS, first_list_at

CLICKS = ("view", "search", "cart", "wishlist", "download")
LISTS_AT_A_TIME = 150_000
_CLICK = ["seq", "time", "item", "customer", "session", "list_id"]
_SIGN_IN = ["time", "session", "customer"]
_LISTS_PER_DAY = first_list_at(DAY)


class Credit:
    """Finds the recommendation list that led to each click or sale.

    It works on a few days at a time, so that memory stays bounded. A shopper is recognised by
    customer id or by session. A guest also counts as the next customer who signs in to the same
    session within `hours` hours.
    """

    def __init__(self, history: History, hours: float) -> None:
        self._history, self.window = history, hours * 3600
        """How many seconds before an event its list may have been shown."""
        self.lists = lru_cache(3)(history.lists)
        """Gives the lists of one of the `periods`. The last few are cached."""

    @cached_property
    def periods(self) -> list[range]:
        """Split the days on which lists were shown into ranges small enough to load at once.

        A range has at most `LISTS_AT_A_TIME` lists, unless it is a single day.
        """
        periods, n_lists = [], 0
        for day, count in self._history.list_counts().items():
            if periods and n_lists + count <= LISTS_AT_A_TIME:
                periods[-1], n_lists = range(periods[-1].start, day + 1), n_lists + count
            else:
                periods.append(range(day, day + 1))
                n_lists = count
        return periods

    def with_clicked_list(self, events: pl.DataFrame) -> pl.DataFrame:
        """Add the column `clicked_list`: the id of the shown list behind each click, or null."""
        clicks = events.filter(pl.col("event").is_in(CLICKS)).select(_CLICK)
        # A time in whole seconds may lie anywhere in its second.
        clicks = clicks.rename({"seq": "row"}).with_columns(within=pl.col("time") % 1 == 0)
        credited = self._credited(clicks, None).rename({"row": "seq", "list": "clicked_list"})
        return events.join(credited, "seq", "left", maintain_order="left")

    def with_list(self, sales: pl.DataFrame, clicks: pl.DataFrame) -> pl.DataFrame:
        """Add the column `list`: the id of the recommendation list that led to each sale, or null.

        A sale has a `row` number, and may have happened up to `within` seconds after its `time`.
        """
        return sales.join(self._credited(sales, clicks), "row", "left", maintain_order="left")

    def clicks(self, first_day: int, last_day: int) -> pl.DataFrame:
        """Read the clicks on the lists of these days, each with its `clicked_list`."""
        low, high = first_day * _LISTS_PER_DAY, (last_day + 1) * _LISTS_PER_DAY - 1
        end = (last_day + 1) * DAY + self.window
        recent = self._history.in_journal(
            f"event IN {CLICKS} AND (time BETWEEN {first_day * DAY - 1} AND {end} "
            f"OR list_id BETWEEN {low} AND {high})",
            [*_CLICK, "event"],
        )
        columns = ["seq", "time", "item", "customer", "session", "clicked_list"]
        wanted, archive = pl.col("clicked_list").is_between(low, high), self._history.archive
        frames = [self.with_clicked_list(recent).filter(wanted).select(columns)]
        for part in EVENT_PARTS:
            days = (day for day in archive.days(part) if day >= first_day)
            frames += archive.read(part, days, columns, wanted)
        return pl.concat(frames).filter(pl.col("seq").is_first_distinct())

    def _credited(self, events: pl.DataFrame, clicks: pl.DataFrame | None) -> pl.DataFrame:
        """Find the recommendation list that led to each event, as the columns `row` and `list`.

        Events with no such list are left out. If the events are sales, pass the `clicks`, so that a
        list in which the item was clicked is preferred.
        """
        found = [self._named(events)]
        for rows in self._by_period(events.join(found[0], "row", "anti")):
            start = rows["time"].to_numpy().min() - self.window
            end = (rows["time"] + rows["within"]).to_numpy().max()
            sign_ins = self._sign_ins(start, end + self.window)
            rows = self._with_customers(rows, sign_ins)
            if clicks is not None:
                recent = clicks.filter(pl.col("time").is_between(start, end))
                recent = self._of_shoppers(recent.rename({"clicked_list": "list"}), rows, sign_ins)
                found.append(self._latest(rows, recent))
                rows = rows.join(found[-1], "row", "anti")
            lists = self._of_shoppers(self._lists_between(start, end), rows, sign_ins)
            shown = lists.with_columns(item=pl.col("items").str.split("\n")).drop("items")
            found.append(self._latest(rows, shown.explode("item")))
        return pl.concat(found)

    def _by_period(self, events: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Group the events by the range of days in `periods` whose recorded lists can explain them.

        Each event goes to the latest range that starts before the event. An event is left out if it
        has no customer and no session, or if it comes more than `window` after that range ends.
        """
        events = events.filter(pl.coalesce("customer", "session").is_not_null())
        starts = np.array([period.start * DAY for period in self.periods])
        places = starts.searchsorted((events["time"] + events["within"]).to_numpy(), "right") - 1
        for place in np.unique(places[places >= 0]).tolist():
            end = self.periods[place].stop * DAY + self.window
            if len(rows := events.filter(pl.Series(places == place), pl.col("time") <= end)):
                yield rows

    def _named(self, events: pl.DataFrame) -> pl.DataFrame:
        """Match the events that carry a `list_id` with that list, if the list showed their item.

        Returns each such event's `row` number and its `list`.
        """
        found = [pl.DataFrame(schema={"row": events["row"].dtype, "list": pl.Int64})]
        naming = events.select("row", "item", id="list_id").drop_nulls()
        for period in self.periods if len(naming) else ():
            day = pl.col("id") // _LISTS_PER_DAY
            if len(rows := naming.filter(day >= period.start, day < period.stop)):
                rows = rows.join(self.lists(period).select("id", "items"), "id")
                showed = pl.col("items").str.split("\n").list.contains(pl.col("item"))
                found.append(rows.filter(showed).select("row", list="id"))
        return pl.concat(found)

    def _lists_between(self, start: float, end: float) -> pl.DataFrame:
        periods = (one for one in self.periods if start < one.stop * DAY and one.start * DAY <= end)
        lists = pl.concat([LIST.to_frame(), *map(self.lists, periods)])
        shown_at = pl.col("id") // 2**COUNTER_BITS / 1000
        lists = lists.select("customer", "session", "items", list="id", time=shown_at)
        return lists.filter(pl.col("time").is_between(start, end))

    def _of_shoppers(
        self, rows: pl.DataFrame, events: pl.DataFrame, sign_ins: pl.DataFrame
    ) -> pl.DataFrame:
        """Keep those `rows` (shown lists or clicks) that may belong to the shoppers in `events`."""
        is_customer = pl.col("customer").is_in(events["customer"].drop_nulls().implode())
        sessions = pl.concat([events["session"], sign_ins.filter(is_customer)["session"]])
        in_session = pl.col("session").is_in(sessions.drop_nulls().implode())
        return self._with_customers(rows.filter(is_customer | in_session), sign_ins)

    def _latest(self, events: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
        """Return each event's `row`, with the `list` of its latest match in `earlier`.

        `earlier` holds clicks or shown items. A match has the same shopper and item, and is at most
        `window` seconds before the event.
        """
        matches = []
        for shopper in "customer", "session":
            own = events.select(
                "row", "time", "item", shopper, until=pl.col("time") + pl.col("within")
            )
            others = earlier.select("list", "item", shopper, then="time")
            # A rough first pass by hash spares the sort most rows.
            key = pl.struct("item", shopper).hash()
            others = others.filter(key.is_in(own.select(key).to_series().implode())).drop_nulls()
            pairs = (
                own.drop_nulls()
                .sort("until")
                .join_asof(
                    others.sort("then", "list"),
                    left_on="until",
                    right_on="then",
                    by=["item", shopper],
                    check_sortedness=False,
                )
            )
            in_window = pl.col("then") >= pl.col("time") - self.window
            matches.append(pairs.filter(in_window).select("row", "then", "list"))
        return pl.concat(matches).sort("then", "list").unique("row", keep="last").drop("then")

    def _with_customers(self, rows: pl.DataFrame, sign_ins: pl.DataFrame) -> pl.DataFrame:
        """Assign each guest's row to the next customer who signs in to the same session.

        The sign-in must follow within `window` seconds.
        """
        rows = rows.sort("time").join_asof(
            sign_ins.rename({"customer": "next_customer"}),
            on="time",
            by="session",
            strategy="forward",
            tolerance=self.window,
            check_sortedness=False,
        )
        return rows.with_columns(pl.coalesce("customer", "next_customer")).drop("next_customer")

    def _sign_ins(self, start: float, end: float) -> pl.DataFrame:
        """Read the events between two times that have both a customer and a session."""
        in_time, archive = pl.col("time").is_between(start, end), self._history.archive
        frames = [self._recent_sign_ins.filter(in_time)]
        for part in EVENT_PARTS:
            days = (day for day in archive.days(part) if floor(start / DAY) <= day <= end / DAY)
            frames += archive.read(part, days, _SIGN_IN, in_time & pl.col("customer").is_not_null())
        return pl.concat(frames).drop_nulls().sort("time")

    @cached_property
    def _recent_sign_ins(self) -> pl.DataFrame:
        return self._history.in_journal("+customer NOTNULL AND +session NOTNULL", _SIGN_IN)
