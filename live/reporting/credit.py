"""Credit: find the list that a click or a sale came from.

An event goes to the list that it names, if that list showed its item. Otherwise a click goes to the
last list that showed the item to that shopper within `credit_hours`. A sale goes to the last list
in which the shopper clicked its item within that time, or else to the last list that showed it.

A shopper is recognised by session or by customer id. What a guest saw also counts for the next
customer who signs in to that session within that time, from the sign-in on.
"""

from functools import cached_property
from math import floor

import polars as pl

from ...core.arrays import DAY
from ...core.data.shop_clock import ShopClock
from ..storage.among import Among
from ..storage.history import History
from ..storage.ids import COUNTER_BITS

CLICKS = ("view", "search", "cart", "wishlist", "download")
PLACE = pl.Schema({"list": pl.Int64, "day": pl.Int64, "placement": pl.String, "shelf": pl.String})
"""A list's id, and where it was shown. The day is on the shop's clock."""
CLICK = pl.Schema(
    {
        "seq": pl.Int64,
        **dict.fromkeys(("received", "time"), pl.Float64),
        **dict.fromkeys(("item", "customer", "session"), pl.String),
        **PLACE,
        "query": pl.String,
    }
)
"""An event that is credited to a list as a click."""
SHOWN_AT = pl.col("list") // 2**COUNTER_BITS / 1000
"""The UTC time at which a list was shown, which is part of its id."""
_CREDIT = [*PLACE, "query"]
_NO_CREDIT = pl.DataFrame(schema={"row": pl.UInt32, **PLACE, "query": pl.String})


class Credit:
    """Credits clicks and sales to lists, one day at a time so that memory stays bounded.

    A fold stores the credited clicks, and closes each day that has ended by storing its totals.
    With `reuse`, those are read instead of being worked out again. Without `reuse`, they are read
    only for the days whose lists have expired.
    """

    def __init__(self, history: History, hours: float, clock: ShopClock, *, reuse: bool) -> None:
        self.history, self.clock, self.reuse = history, clock, reuse
        self._window = hours * 3600
        self._clicks_by_day: dict[int, pl.DataFrame] = {}

    @cached_property
    def list_days(self) -> list[int]:
        """List the UTC days that still have a record of the recommendations shown, oldest first.

        These records are kept for at most `keep_days` days.
        """
        return self.history.list_days()

    @cached_property
    def closed_days(self) -> set[int]:
        """Return the UTC days for which reports read stored totals instead of counting again.

        The totals count the recommendation lists shown and their clicks. If `self.reuse` is false,
        only the days before the oldest stored list are returned, because later days can be
        recounted. If no list is stored any more, every day with totals is returned.
        """
        days = self.history.archive.days("totals")
        if self.reuse or not self.list_days:
            return {*days}
        return {day for day in days if day < self.list_days[0]}

    @cached_property
    def open_days(self) -> list[int]:
        """List the UTC days whose recommendations and clicks still have to be counted.

        These days may have shown lists or clicks, and have no stored daily totals yet.
        """
        if not self.list_days:
            return []
        first = max(self.list_days[0], max(self.closed_days, default=0) + 1)
        days = {*self.list_days, *self.history.archive.days("clicks")}
        return sorted(days.union(self.history.event_days(first)) - self.closed_days)

    def lists(self, days: range, among: Among | None = None) -> pl.DataFrame:
        """Read the recommendation lists that were shown on these UTC days.

        Each row includes the list's id (`list`), and the local `day`, `placement` and `shelf` where
        the list was shown. `among` selects only the lists with certain ids or shoppers.
        """
        return self.placed(self.history.lists(days, among))

    def placed(self, lists: pl.DataFrame) -> pl.DataFrame:
        """Add the local `day` on which each recommendation list was shown.

        The `id` column, which encodes the time of showing, is renamed to `list`.
        """
        shown_at = lists["id"].to_numpy() // 2**COUNTER_BITS // 1000
        days = (shown_at + self.clock.offsets(shown_at)) // DAY
        return lists.rename({"id": "list"}).with_columns(day=pl.Series(days, dtype=pl.Int64))

    def clicks(self, days: range, where: pl.Expr | None = None) -> pl.DataFrame:
        """Return the clicks received on these UTC days, each with the list that led to the click.

        Clicks that came from no recommendation list are left out. `where` is a further filter on
        the rows, which have the columns of `CLICK`.
        """
        closed = [day for day in self.closed_days if day in days]
        frames = [CLICK.to_frame(), *self.history.archive.read("clicks", closed, None, where)]
        for day in (day for day in self.open_days if day in days):
            if day not in self._clicks_by_day:
                self._clicks_by_day[day] = self._clicks_of_open_day(day)
            clicks = self._clicks_by_day[day]
            frames.append(clicks if where is None else clicks.filter(where))
        return pl.concat(frames)

    def close(self, day: int) -> None:
        """Mark a UTC day as counted, and drop that day's clicks from the in-memory cache.

        Call this after saving the day's clicks and its totals of recommendations shown and clicked.
        """
        self.open_days.remove(day)
        self.closed_days.add(day)
        self._clicks_by_day.pop(day, None)

    def with_lists(self, sales: pl.DataFrame) -> pl.DataFrame:
        """Add to each sale the recommendation list that led to the sale, or nulls if none did.

        The added columns are `list` (the id), `day`, `placement`, `shelf` and `query`. A sale's
        `time` may be imprecise: the sale happened up to `within` (a column) seconds later.
        """
        return self._credited(sales, prefer_clicked=True)

    def _clicks_of_open_day(self, day: int) -> pl.DataFrame:
        stored = self.history.archive.read("clicks", [day]) if self.reuse else []
        last_seq = max((frame["seq"].to_numpy().max() for frame in stored), default=0)
        columns = ["seq", "received", "time", "item", "customer", "session", "list_id"]
        events = self.history.events_received(day, CLICKS, columns, after_seq=last_seq)
        # A time in whole seconds may lie anywhere in its second.
        events = events.with_columns(within=(pl.col("time") % 1 == 0).cast(pl.Float64))
        fresh = self._credited(events, prefer_clicked=False).drop_nulls("list")
        return pl.concat([*stored, fresh.select(CLICK.names()).sort("seq")])

    def _credited(self, events: pl.DataFrame, *, prefer_clicked: bool) -> pl.DataFrame:
        events = events.with_row_index("row")
        found = [_NO_CREDIT, self._by_named_list(events)]
        rest = events.join(found[-1], "row", "anti").drop_nulls("time")
        rest = rest.filter(pl.coalesce("customer", "session").is_not_null())
        rest = rest.with_columns(until=pl.col("time") + pl.col("within"))
        for _, rows in rest.group_by(utc_day=pl.col("time") // DAY):
            start, end = rows["time"].to_numpy().min(), rows["until"].to_numpy().max()
            days = range(floor((start - self._window) / DAY), floor(end / DAY) + 1)
            if any(day in days for day in self.list_days):
                found += self._by_shopper(rows, days, prefer_clicked=prefer_clicked)
        return events.join(pl.concat(found), "row", "left", maintain_order="left").drop("row")

    def _by_named_list(self, events: pl.DataFrame) -> pl.DataFrame:
        """Match each click or sale to the recommendation list that its `list_id` names.

        An event is matched only if that list is still stored, and contained the event's item.
        """
        naming = events.select("row", "item", list="list_id").drop_nulls()
        found = [_NO_CREDIT]
        for (day,), rows in naming.group_by(utc_day=(SHOWN_AT // DAY).cast(pl.Int64)):
            if day in self.list_days:
                lists = self.lists(range(day, day + 1), Among(id=rows["list"].unique()))
                showed = pl.col("items").str.split("\n").list.contains(pl.col("item"))
                found.append(rows.join(lists, "list").filter(showed).select("row", *_CREDIT))
        return pl.concat(found)

    def _by_shopper(
        self, events: pl.DataFrame, days: range, *, prefer_clicked: bool
    ) -> list[pl.DataFrame]:
        """Find the list that led to each event, among the lists that the same shopper was shown.

        Only the lists of the UTC `days` are searched. An event is matched to the last list that
        showed its item. With `prefer_clicked`, the last list in which the shopper clicked the item
        takes priority.
        """
        sign_ins = self.history.sign_ins(events["customer"].drop_nulls().unique(), days)
        sessions = pl.concat([events["session"], sign_ins["session"]]).drop_nulls().unique()
        shoppers = Among(customer=events["customer"].drop_nulls().unique(), session=sessions)
        found = []
        if prefer_clicked:
            # A click may be received later than it happened.
            clicks = self.clicks(range(days.start, days.stop + 1), shoppers.expression)
            found.append(self._latest(events, clicks.rename({"time": "then"}), sign_ins))
            events = events.join(found[0], "row", "anti")
        lists = self.lists(days, shoppers).filter("seen")
        shown = lists.with_columns(then=SHOWN_AT, item=pl.col("items").str.split("\n"))
        return [*found, self._latest(events, shown, sign_ins)]

    def _latest(
        self, events: pl.DataFrame, earlier: pl.DataFrame, sign_ins: pl.DataFrame
    ) -> pl.DataFrame:
        """Match each event to the last list in which the same shopper saw or clicked its item.

        `earlier` holds the shown lists or the clicks, with their times in the column `then`. Only
        rows within `credit_hours` before the event count. `sign_ins` links what a guest saw to the
        customer who then signed in.
        """
        earlier = earlier.sort("then", "list").with_row_index("match")
        of_guests = earlier.filter(pl.col("customer").is_null()).select("match", "then", "session")
        signed_in = of_guests.join_asof(
            sign_ins.rename({"time": "known"}),
            left_on="then",
            right_on="known",
            by="session",
            strategy="forward",
            tolerance=self._window,
            check_sortedness=False,
        )
        own = earlier.with_columns(known="then")
        items = earlier.select("match", "then", "item")
        matches = []
        for shopper, owners in ("session", own), ("customer", own), ("customer", signed_in):
            candidates = owners.select("match", "known", shopper).drop_nulls().join(items, "match")
            if candidates.schema["item"] == pl.List:
                candidates = candidates.explode("item")
            wanted = events.select("row", "time", "until", "item", shopper).drop_nulls()
            candidates = candidates.join(wanted, ["item", shopper], "semi").sort("known", "match")
            if owners is signed_in:
                # A late sign-in can bring an old list, which must not displace a newer one.
                newest = pl.col("match", "then").cum_max().over("item", shopper)
                candidates = candidates.with_columns(newest)
            pairs = wanted.sort("until").join_asof(
                candidates,
                left_on="until",
                right_on="known",
                by=["item", shopper],
                check_sortedness=False,
            )
            in_window = pl.col("then") >= pl.col("time") - self._window
            matches.append(pairs.filter(in_window).select("row", "match"))
        latest = pl.concat(matches).group_by("row").agg(pl.col("match").max())
        return latest.join(earlier.select("match", *_CREDIT), "match").drop("match")
