"""Find a shopper's rows in the journal and the archive, to hand them out or to erase them.

A guest's row goes too if it is part of a visit or an order of the customer's. The rest of that
browser's history stays, since it may be other people's.
"""

from collections.abc import Collection, Mapping, Sequence

import polars as pl

from ..core.arrays import DAY
from .reporting.totals import reopen
from .storage.among import Among
from .storage.archive import EVENT, EVENT_PARTS, Part
from .storage.history import History, select
from .storage.ids import COUNTER_BITS
from .storage.visits import IDLE_SECONDS, VisitRow, visits
from .upkeep import (
    delete_clicks,
    delete_events,
    delete_lists,
    delete_pages,
    delete_rows,
    note_deletion,
)

_COLUMNS = ["seq", "received", "time", "event", "customer", "owner", "session", "order_id", "item"]
_SHOWN_AT = pl.col("id") // 2**COUNTER_BITS / 1000
_ORDER_SECONDS = DAY
"""A guest's sale is part of a customer's order only this near in time, as tills reuse numbers."""
ORDER_LINE = pl.Schema(
    {"order_id": pl.String, "time": pl.Float64, "item": pl.String, "erased_at": pl.Float64}
)
"""A forgotten customer's order line, with its times in UTC.

`item` is given if order numbers do not recur, since a live sale with that order and item is then
the same line at any time. `erased_at` is given if the customer was erased before.
"""


def erase(history: History, customers: Collection[str], orders: pl.DataFrame) -> None:
    """Delete these customers' live events and shown lists, recent or archived. Safe to repeat.

    `orders` holds their order lines from the shop's files, with the columns of `ORDER_LINE`. The
    customers must already be saved as erased, so that no new row of theirs is written.
    """
    journal = history.journal
    history.archive.delete_drafts()
    # Wait for any write in progress. Every later write will see the new tombstones.
    with journal.writing():
        journal.tombstones()
    theirs, guests, spans = _traced(history, customers, orders)
    _erase(history, customers, spans, [guests, theirs])


def erase_sessions(history: History, until: Mapping[str, float]) -> None:
    """Delete what guests did and saw in these sessions, up to a UTC time for each session."""
    spans = pl.DataFrame({"session": [*until], "start": 0.0, "end": [*map(float, until.values())]})
    events = _within(_events(history, "session", until), spans)
    guests = events.filter(pl.col("customer").is_null(), pl.col("owner").is_null())
    _erase(history, (), spans, [guests], sessions=until)


def live_data_of(history: History, customer: str) -> tuple[pl.DataFrame, ...]:
    """Return a customer's live events, the lists shown to the customer, and A/B test groups.

    The events include what the customer did as a guest before signing in. Other guest rows from the
    same browser are left out, because they may belong to another person.
    """
    own = Among(customer=[customer], owner=[customer])
    events = history.events(own, [*EVENT]).sort("time", "seq")
    days = history.list_days() or [0]
    lists = history.lists(range(days[0], days[-1] + 1), Among(customer=[customer])).sort("id")
    lists = lists.select(
        "placement",
        "shelf",
        "session",
        "query",
        time=_SHOWN_AT,
        items=pl.col("items").str.split("\n"),
    )
    query = """SELECT experiment, iif(control, 'control', 'usual'), time FROM assignments
        WHERE shopper = 'c:' || ?1 OR customer = ?1"""
    schema = pl.Schema({"experiment": pl.String, "arm": pl.String, "time": pl.Float64})
    with history.journal.reading() as connection:
        arms = select(connection, query, schema, [customer]).sort("time")
    events = events.drop("seq", "customer", "owner", "signed_in", "list_id")
    return events, lists, arms.unique(["experiment", "arm"], keep="first", maintain_order=True)


def _traced(
    history: History, customers: Collection[str], orders: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Find the live data to delete when these customers are erased.

    Returns three frames: the events with the customers' ids, the guest events that belong to the
    customers, and the session, start and end of each of the customers' visits. A guest event is
    linked to a customer by one of the customer's `orders`, by a shared visit, or by a sign-in.
    """
    theirs = _events(history, "customer", customers)
    sent_live = theirs.filter(event="purchase").select("order_id", "time")
    orders = pl.concat([orders, sent_live], how="diagonal")
    by_order = _of_orders(history, orders)
    spans = _visit_spans(history, pl.concat([theirs, by_order]))
    in_visits = _within(_events(history, "session", spans["session"]), spans)
    guests = pl.concat([by_order, in_visits]).filter(
        pl.col("customer").is_null(), pl.col("owner").is_in(customers).fill_null(value=True)
    )
    return theirs, pl.concat([guests, _events(history, "owner", customers)]), spans


def _erase(
    history: History,
    customers: Collection[str],
    spans: pl.DataFrame,
    events: Sequence[pl.DataFrame],
    sessions: Collection[str] = (),
) -> None:
    """Delete shoppers' shown lists, clicks, events and A/B test groups, leaving no trace on disk.

    `spans` holds the session, start and end of each visit whose lists are deleted. Old copies of
    the deleted rows are also wiped from the SQLite file.

    The frames in `events` are deleted in order. Put the customers' own events last: if the process
    is killed, the next attempt needs those events to find the remaining rows.
    """
    journal, numbers = history.journal, pl.concat(events)["seq"]
    if len(numbers):
        note_deletion(journal)
    _erase_lists(history, customers, spans)
    delete_clicks(history, pl.col("seq").is_in(numbers.implode()))
    order_ids = pl.concat(events)["order_id"].drop_nulls().unique().to_list()
    delete_rows(journal, {"deliveries": "order_id"}, order_ids)
    for rows in events:
        _erase_events(history, rows)
    keys = [*(f"c:{id_}" for id_ in customers), *(f"s:{id_}" for id_ in sessions)]
    query = f"SELECT shopper FROM assignments WHERE {Among(shopper=keys, customer=customers).sql}"
    with journal.reading() as connection:
        shoppers = select(connection, query, pl.Schema({"shopper": pl.String}))["shopper"]
    delete_rows(journal, {"assignments": "shopper"}, shoppers.to_list())
    # A page holds only a hash of its shopper. Pages last for minutes, so all of them can go.
    delete_pages(journal)
    journal.scrub()


def _events(history: History, column: str, values: Collection[str] | pl.Series) -> pl.DataFrame:
    """Read the live events, recent or archived, that have one of these values in a column."""
    parts = ("sales",) if column == "order_id" else EVENT_PARTS
    return history.events(Among(**{column: values}), _COLUMNS, parts)


def _of_orders(history: History, orders: pl.DataFrame) -> pl.DataFrame:
    """Find the guests' events that belong to these orders."""
    events = _events(history, "order_id", orders["order_id"].drop_nulls().unique())
    pairs = events.filter(pl.col("customer").is_null()).join(orders, "order_id", suffix="_of_order")
    after = pl.col("time") - pl.col("time_of_order")
    is_later_return = (pl.col("event") == "return") & (after > 0)
    is_same_line = pl.col("item") == pl.col("item_of_order")
    is_theirs = (after.abs() <= _ORDER_SECONDS) | after.is_null() | is_same_line
    came_later = (pl.col("received") > pl.col("erased_at") + 1).fill_null(value=False)
    return pairs.filter((is_theirs & ~came_later) | is_later_return).select(_COLUMNS).unique("seq")


def _visit_spans(history: History, theirs: pl.DataFrame) -> pl.DataFrame:
    """Return the `session`, `start` and `end` of each visit that holds one of these events."""
    numbers, spans = {*theirs["seq"]}, []
    sessions = _events(history, "session", theirs["session"].drop_nulls().unique())
    for (session,), events in sessions.group_by("session"):
        rows = map(VisitRow._make, events.select(VisitRow._fields).iter_rows())
        for visit in visits(rows):
            if any(row.seq in numbers for row in visit):
                spans.append((session, visit[0].time, visit[-1].time))
    schema = {"session": pl.String, "start": pl.Float64, "end": pl.Float64}
    return pl.DataFrame(spans, schema, orient="row")


def _within(rows: pl.DataFrame, spans: pl.DataFrame, margin: float = 0) -> pl.DataFrame:
    inside = pl.col("time").is_between(pl.col("start") - margin, pl.col("end") + margin)
    return rows.join(spans, "session").filter(inside).select(rows.columns)


def _erase_events(history: History, events: pl.DataFrame) -> None:
    gone = pl.col("seq").is_in(events["seq"].implode())
    days = (events["received"] // DAY).cast(pl.Int64).unique().to_list()
    for part in EVENT_PARTS:
        _erase_from_files(history, part, days, gone)
    delete_events(history.journal, events["seq"].to_list())


def _erase_lists(history: History, customers: Collection[str], spans: pl.DataFrame) -> None:
    """Delete the lists that were shown to these customers or during their visits.

    `spans` holds the session, start and end of each visit.
    """
    kept_days = history.list_days() or [0]
    shoppers = Among(customer=customers, session=spans["session"].unique())
    lists = history.lists(
        range(kept_days[0], kept_days[-1] + 1), shoppers, ["id", "customer", "session"]
    )
    lists = lists.with_columns(time=_SHOWN_AT)
    of_guests = _within(lists.filter(pl.col("customer").is_null()), spans, IDLE_SECONDS)
    lists = pl.concat([lists.filter(pl.col("customer").is_in(customers)), of_guests]).unique("id")
    days = (lists["time"] // DAY).cast(pl.Int64).unique().to_list()
    delete_clicks(history, pl.col("list").is_in(lists["id"].implode()))
    reopen(history, {*days})
    _erase_from_files(history, "lists", days, pl.col("id").is_in(lists["id"].implode()))
    delete_lists(history.journal, lists["id"].to_list())


def _erase_from_files(history: History, part: Part, days: Sequence[int], gone: pl.Expr) -> None:
    for day in days:
        for rows in history.archive.read(part, [day]):
            if len(kept := rows.filter(~gone)) < len(rows):
                history.archive.write(part, day, kept)
