"""Read the live history in bulk, from the journal and the archive as if they were one.

A fold writes a day to the archive first, and deletes it from the journal afterwards. So a reader
takes the journal first and then the archive, and drops the rows that are in both.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from sqlite3 import Connection
from typing import Any, NamedTuple

import polars as pl

from ...core.arrays import DAY
from ...core.data.events import Goal
from ...core.data.live_state import Mark
from ...core.data.shop_clock import ShopClock
from ...core.runtime.parallel import together
from .among import Among
from .archive import EVENT, EVENT_PARTS, INTERESTS, LASTING, LIST, Archive, EventPart
from .ids import first_list_at
from .journal import MARK, EventRow, Journal, mark_of
from .order_lines import without_repeats
from .visits import SALES

MOST_INTERESTS = 200_000
MOST_VIEWS: dict[Goal, int] = {"sale": 300_000, "view": 1_000_000}
"""A model reads all sales, but only this many of the latest other events. That bounds a fold."""
ROWS_AT_A_TIME, DAYS_AT_A_TIME = 5_000, 5
RECURRING_SHARE, FEWEST_RECURRING = 0.1, 10
"""A shop's order numbers recur if this share of them, and this many, stand for several orders."""

VIEWS = ("view", "search")
_SHOPPER_IDS = pl.col("customer"), pl.col("session")
_OF_SALES = [name for name in EVENT if name != "signed_in"]
_OF_OTHERS = [
    "seq", "received", "time", "event", "item", "customer", "owner", "session", "order_id",
    "rating", "seconds",
]  # fmt: skip


class _Wanted(NamedTuple):
    """Which live events to read: the latest `most` events of these `kinds`.

    If `most` is -1, all are read. `part` names the group of archive files that stores these kinds.
    """

    part: EventPart
    kinds: tuple[str, ...]
    columns: Sequence[str]
    most: int


class LiveData(NamedTuple):
    """A consistent snapshot of the events and item changes that a shop has sent live."""

    mark: Mark
    events: pl.DataFrame
    """With each guest's event given to its customer, and each repeated order line merged."""
    changes: list[Any]
    """Each change's item, variant, fact, value and time received, in the order of arrival."""


class History:
    """Reads live events and shown lists, recent or archived, as Polars frames.

    A day is counted from 1970, in UTC.
    """

    def __init__(self, journal: Journal) -> None:
        self.journal, self.archive = journal, Archive(journal)

    def live_data(self, clock: ShopClock, goal: Goal | None) -> LiveData:
        """Read all live sales and item changes.

        `goal` is the kind of event that the shop wants more of: sales or views. If `goal` is given,
        also read the latest views, and the latest signs of interest such as cart and wishlist
        events.
        """
        parts = [_Wanted("sales", LASTING, _OF_SALES, most=-1)]
        if goal:
            parts.append(_Wanted("interests", INTERESTS, _OF_OTHERS, MOST_INTERESTS))
            parts.append(_Wanted("views", VIEWS, _OF_OTHERS, MOST_VIEWS[goal]))
        with self.journal.reading() as connection:
            mark = mark_of(connection.execute(MARK).fetchall() if connection else [])
            query = "SELECT item, variant, fact, value, received FROM changes ORDER BY seq"
            changes = connection.execute(query).fetchall() if connection else []
            recent = [
                select_events(connection, part.columns, f"event IN {part.kinds}", part.most)
                for part in parts
            ]
        frames = [*map(self._with_archived, recent, parts)]
        frames[0] = _without_repeated_lines(frames[0], clock)
        events = pl.concat(frames, how="diagonal")
        events = events.with_columns(customer=pl.coalesce("customer", "owner"))
        # Only a request reads a guest's dismissals, and only those of the last days.
        events = events.filter((pl.col("event") != "dismiss") | pl.col("customer").is_not_null())
        return LiveData(mark, events.drop("owner"), changes)

    def _with_archived(self, recent: pl.DataFrame, wanted: _Wanted) -> pl.DataFrame:
        """Add the latest archived events to the `recent` ones, up to the `wanted` number."""
        part, kinds, columns, most = wanted
        frames, days = [recent], self.archive.days(part)
        is_new = pl.col("event").is_in(kinds) & ~pl.col("seq").is_in(recent["seq"].implode())
        if most < 0:
            return pl.concat([recent, *self.archive.read(part, days, columns, is_new)])
        while days and sum(map(len, frames)) < most:
            frames += self.archive.read(part, days[-DAYS_AT_A_TIME:], columns, is_new)
            del days[-DAYS_AT_A_TIME:]
        return pl.concat(frames).top_k(most, by="seq")

    def in_journal(self, where: str, columns: Sequence[str] = (*EVENT,)) -> pl.DataFrame:
        """Read the live events that meet an SQL condition and have not been archived yet."""
        with self.journal.reading() as connection:
            return select_events(connection, columns, where)

    def events(
        self, among: Among, columns: Sequence[str], parts: Sequence[EventPart] = EVENT_PARTS
    ) -> pl.DataFrame:
        """Read the events of some shoppers or orders. `columns` must include `seq`."""
        frames = [self.in_journal(among.sql, columns)]
        for part in parts if among.values else ():
            frames += self.archive.read(part, self.archive.days(part), columns, among.expression)
        return pl.concat(frames).unique("seq")

    def events_received(
        self, day: int, kinds: tuple[str, ...], columns: Sequence[str], after_seq: int
    ) -> pl.DataFrame:
        """Read the events of some kinds that were received on a day, after a sequence number."""
        where = f"+seq > {after_seq} AND {received_on(day)} AND event IN {kinds}"
        frames = [self.in_journal(where, columns)]
        wanted = (pl.col("seq") > after_seq) & pl.col("event").is_in(kinds)
        for part in EVENT_PARTS:
            frames += self.archive.read(part, [day], columns, wanted)
        return pl.concat(frames).unique("seq")

    def event_days(self, first: int = 0) -> set[int]:
        """Return the days on which live events were received, from the day number `first` on."""
        archived = (day for part in EVENT_PARTS for day in self.archive.days(part) if day >= first)
        return {*self.event_days_in_journal(first), *archived}

    def event_days_in_journal(self, first: int = 0) -> list[int]:
        return self._days_in_journal(
            "SELECT min(received) FROM events WHERE received >= ?", DAY, first
        )

    def _days_in_journal(self, least_from: str, day_length: int, first: int = 0) -> list[int]:
        """List the days on which a database table has rows, from the day `first` on.

        `least_from` is an SQL query for the table's earliest time at or after a given time. Running
        it once for each day avoids reading every row. `day_length` is one day in the unit of those
        times.
        """
        days = [first - 1]
        while rows := self.journal.rows(least_from, [(days[-1] + 1) * day_length]):
            if rows[0][0] is None:
                break
            days.append(int(rows[0][0] // day_length))
        return days[1:]

    def sales(self, clock: ShopClock, since: float, among: Among | None = None) -> pl.DataFrame:
        """Read the live sales and returns from a UTC time on, without repeats.

        With `among`, only those of some shoppers or orders are read.
        """
        if among is None:
            return self.live_data(clock, None).events.filter(pl.col("time") >= since)
        sales = self.events(among, _OF_SALES, ["sales"]).filter(pl.col("event").is_in(SALES))
        return _without_repeated_lines(sales, clock).filter(pl.col("time") >= since)

    def sales_after(self, seq: int, columns: Sequence[str]) -> pl.DataFrame:
        """Read the unarchived purchases, loans and returns whose sequence number is above `seq`."""
        return self.in_journal(f"seq > {seq} AND event IN ('purchase', 'loan', 'return')", columns)

    def last_sale_time(self, before: float) -> list[float]:
        """Return the time of the last live purchase or loan before a time, if there is one."""
        recent = self.in_journal(f"time < {before} AND event IN ('purchase', 'loan')", ["time"])
        wanted = (pl.col("time") < before) & pl.col("event").is_in(["purchase", "loan"])
        archived = self.archive.read("sales", self.archive.days("sales"), ["time"], wanted)
        return pl.concat([recent, *archived])["time"].top_k(1).to_list()

    def sign_ins(self, customers: pl.Series, days: range) -> pl.DataFrame:
        """Read who signed in, and when, to the sessions that these customers used on these days.

        Any event with both a customer and a session is a sign-in. The rows are sorted by time.
        """

        def read(among: Among) -> pl.DataFrame:
            columns = ["time", "session", "customer"]
            during = f"time >= {days.start * DAY} AND time < {days.stop * DAY}"
            frames = [self.in_journal(f"{among.sql} AND {during} AND +customer NOTNULL", columns)]
            for part in EVENT_PARTS if among.values else ():
                frames += self.archive.read(part, days, columns, among.expression)
            return pl.concat(frames).drop_nulls()

        return read(Among.of(read(Among(customer=customers)), "session")).sort("time")

    def lists(
        self, days: range, among: Among | None = None, columns: Sequence[str] = (*LIST,)
    ) -> pl.DataFrame:
        """Read the stored records of the recommendation lists that were shown on these days.

        `among` selects only the lists with certain ids or shoppers.
        """
        where = shown_on(days) if among is None else f"{shown_on(days)} AND {among.sql}"
        recent = self.lists_in_journal(where, columns)
        archived = self.archive.read("lists", days, columns, among and among.expression)
        return pl.concat([recent, *archived]).filter(pl.col("id").is_first_distinct())

    def lists_with_queries(self) -> pl.DataFrame:
        """Read the stored record of each search: its query, and whether anything was found.

        To save memory, `customer` and `session` are hashes of those ids.
        """
        columns = [pl.col("id", "query", "found")]
        columns += [pl.when(id_.is_not_null()).then(id_.hash()) for id_ in _SHOPPER_IDS]
        recent = self.lists_in_journal(
            "query NOTNULL", ["id", "query", "found", "customer", "session"]
        )
        days, is_search = self.archive.days("lists"), pl.col("query").is_not_null()
        frames = [recent.select(columns), *self.archive.read("lists", days, columns, is_search)]
        return pl.concat(frames).filter(pl.col("id").is_first_distinct())

    def lists_in_journal(self, where: str, columns: Sequence[str] = (*LIST,)) -> pl.DataFrame:
        """Read the unarchived records of shown recommendation lists that meet an SQL condition."""
        cells = ("seen OR id IN sightings" if name == "seen" else name for name in columns)
        schema = pl.Schema({name: LIST[name] for name in columns})
        with self.journal.reading() as connection:
            return select(connection, f"SELECT {', '.join(cells)} FROM lists WHERE {where}", schema)

    def visits(self, days: range) -> pl.DataFrame:
        """Return one row for each of these days and each shopper who was shown a list on that day.

        The columns are `day` and `shopper`, which is a hash of the shopper's id.
        """
        shopper = pl.coalesce(_SHOPPER_IDS).drop_nulls().hash().unique().alias("shopper")
        ids = pl.Schema({"customer": pl.String, "session": pl.String})

        def of_day(day: int) -> pl.DataFrame:
            where = shown_on(range(day, day + 1))
            with self.journal.reading() as connection:
                query = f"SELECT DISTINCT customer, session FROM lists WHERE {where}"
                recent = select(connection, query, ids)
            lists = pl.concat([recent, *self.archive.read("lists", [day], ids.names())])
            return lists.select(shopper).with_columns(day=pl.lit(day, pl.Int32))

        tasks = [partial(of_day, day) for day in {*days}.intersection(self.list_days())]
        none = pl.DataFrame(schema={"shopper": pl.UInt64, "day": pl.Int32})
        return pl.concat([none, *together(*tasks)])

    def list_days(self) -> list[int]:
        """List the days that have a stored record of the recommendations shown, oldest first."""
        return sorted({*self.list_days_in_journal(), *self.archive.days("lists")})

    def list_days_in_journal(self) -> list[int]:
        return self._days_in_journal("SELECT min(id) FROM lists WHERE id >= ?", first_list_at(DAY))

    def distinct(self, column: str) -> set[str]:
        """Collect a column's distinct values from all live events and shown recommendation lists.

        For example, `customer` gives every customer id, whether recent or archived.
        """
        query = f"SELECT {column} FROM events UNION SELECT {column} FROM lists"
        with self.journal.reading() as connection:
            values = select(connection, query, pl.Schema({column: pl.String}))
        for part in "sales", "interests", "views", "lists":
            for days in _in_batches(self.archive.days(part), 30):
                values = pl.concat([values, *self.archive.read(part, days, [column])]).unique()
        return {*values.to_series().drop_nulls()}


def shown_on(days: range) -> str:
    """Return the SQL condition for the recommendation lists that were shown on these days."""
    return f"id >= {first_list_at(days.start * DAY)} AND id < {first_list_at(days.stop * DAY)}"


def received_on(day: int) -> str:
    """Return the SQL condition for the events that were received on a day."""
    return f"received >= {day * DAY} AND received < {(day + 1) * DAY}"


def select_events(
    connection: Connection | None, columns: Sequence[str], where: str, most: int = -1
) -> pl.DataFrame:
    """Read the live events that meet the SQL condition `where` from the database.

    Only the newest `most` events are read. If `most` is negative, all are read.
    """
    query = f"""SELECT {", ".join(columns)} FROM events LEFT JOIN handovers USING (seq)
        WHERE {where} {f"ORDER BY seq DESC LIMIT {most}" if most >= 0 else ""}"""
    return select(connection, query, pl.Schema({name: EVENT[name] for name in columns}))


def select(
    connection: Connection | None, query: str, schema: pl.Schema, values: Sequence[Any] = ()
) -> pl.DataFrame:
    """Run a query into a frame, a batch at a time to save memory."""
    frames = [schema.to_frame()]
    cursor = connection.execute(query, values) if connection else None
    while cursor and (rows := cursor.fetchmany(ROWS_AT_A_TIME)):
        frames.append(pl.DataFrame(rows, schema, orient="row"))
    return pl.concat(frames, rechunk=True)


def _without_repeated_lines(sales: pl.DataFrame, clock: ShopClock) -> pl.DataFrame:
    """Merge the purchases and returns that were sent more than once, so that each counts once.

    For speed, only the lines that may be involved in a repeat are handled in Python.
    """
    is_purchase, is_return = pl.col("event") == "purchase", pl.col("event") == "return"
    shopper = pl.coalesce("customer", "session")
    line = pl.struct("event", pl.coalesce("order_id", shopper), "item").hash()
    repeated = (is_purchase | is_return) & line.is_duplicated()
    # A purchase between two returns shows that the second return is no repeat.
    holding = pl.struct(shopper, "item").hash()
    repeated |= is_purchase & holding.is_in(holding.filter(repeated & is_return).implode())
    is_involved = sales.select(repeated).to_series()
    if not is_involved.any():
        return sales
    merged = without_repeats(
        map(EventRow._make, sales.filter(is_involved).sort("seq").select(EventRow._fields).rows()),
        clock,
        numbers_recur=_numbers_recur(sales.filter(is_purchase)),
    )
    schema = {name: EVENT[name] for name in EventRow._fields}
    merged_rows = pl.DataFrame(merged, schema, orient="row").with_columns(seq=pl.lit(0, pl.Int64))
    return pl.concat([sales.filter(~is_involved), merged_rows], how="diagonal")


def _numbers_recur(purchases: pl.DataFrame) -> bool:
    """Tell whether the shop reuses order numbers, as a cash register that restarts daily does.

    The evidence is that many order numbers appear on several days, with different items.
    """
    orders = purchases.group_by("order_id", pl.col("time") // DAY)
    contents = orders.agg(items=(pl.col("item").unique().hash() // 2**16).sum())
    recur = contents.group_by("order_id").agg(pl.col("items").n_unique() > 1)["items"]
    return recur.sum() >= max(FEWEST_RECURRING, RECURRING_SHARE * len(recur))


def _in_batches(days: Sequence[int], size: int) -> Iterable[Sequence[int]]:
    return (days[start : start + size] for start in range(0, len(days), size))
