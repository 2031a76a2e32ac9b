"""Erase forgotten customers from the journal and the archive.

A guest's row goes too if it is part of a visit or an order of the customer's. The rest of that
browser's history stays, since it may be other people's.
"""

import json
from collections.abc import Collection, Sequence

import polars as pl

from ..core.arrays import DAY
from .storage.archive import EVENT_PARTS, Part
from .storage.history import History, select
from .storage.ids import COUNTER_BITS
from .storage.visits import IDLE_SECONDS, VisitRow, visits
from .upkeep import delete_events, delete_rows, note_deletion

_COLUMNS = ["seq", "received", "time", "event", "customer", "owner", "session", "order_id", "item"]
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
    theirs = _events(history, "customer", customers)
    sent_live = theirs.filter(event="purchase").select("order_id", "time")
    orders = pl.concat([orders, sent_live], how="diagonal")
    by_order = _of_orders(history, orders)
    spans = _visit_spans(history, pl.concat([theirs, by_order]))
    in_visits = _within(_events(history, "session", spans["session"]), spans)
    guests = pl.concat([by_order, in_visits]).filter(
        pl.col("customer").is_null(), pl.col("owner").is_in(customers).fill_null(value=True)
    )
    guests = pl.concat([guests, _events(history, "owner", customers)])
    if len(theirs) or len(guests):
        note_deletion(journal)
    _erase_lists(history, customers, spans, orders)
    # The customers' own rows go last, because a repeat after a kill finds the others through them.
    for rows in guests, theirs:
        _erase_events(history, rows)
    with journal.reading() as connection:
        query = "SELECT shopper, customer FROM assignments"
        arms = select(connection, query, pl.Schema({"shopper": pl.String, "customer": pl.String}))
    own = pl.col("shopper").is_in([f"c:{id_}" for id_ in customers]) | pl.col("customer").is_in(
        customers
    )
    delete_rows(journal, {"assignments": "shopper"}, arms.filter(own)["shopper"].to_list())
    journal.scrub()


def _events(history: History, column: str, values: Collection[str] | pl.Series) -> pl.DataFrame:
    """Read the live events, recent or archived, that have one of these values in a column."""
    wanted, archive = [*values], history.archive
    quoted = json.dumps(wanted).replace("'", "''")
    frames = [
        history.in_journal(f"{column} IN (SELECT value FROM json_each('{quoted}'))", _COLUMNS)
    ]
    for part in ("sales",) if column == "order_id" else EVENT_PARTS:
        days = archive.days(part) if wanted else []
        frames += archive.read(part, days, _COLUMNS, pl.col(column).is_in(wanted))
    return pl.concat(frames).unique("seq")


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


def _erase_lists(
    history: History, customers: Collection[str], spans: pl.DataFrame, orders: pl.DataFrame
) -> None:
    """Delete the recommendation lists that were shown to these customers or during their visits.

    Also delete the records of which list led to each of their sales. `spans` holds the session,
    start and end of each visit, and `orders` holds their order lines.
    """
    archive, is_theirs = history.archive, pl.col("customer").is_in(customers)
    in_session = pl.col("customer").is_null() & pl.col("session").is_in(spans["session"].implode())
    schema = pl.Schema({"id": pl.Int64, "customer": pl.String, "session": pl.String})
    with history.journal.reading() as connection:
        recent = select(connection, "SELECT id, customer, session FROM lists", schema)
    archived = archive.read("lists", archive.days("lists"), schema.names(), is_theirs | in_session)
    lists = pl.concat([recent.filter(is_theirs | in_session), *archived])
    lists = lists.with_columns(time=pl.col("id") // 2**COUNTER_BITS / 1000)
    lists = pl.concat(
        [lists.filter(is_theirs), _within(lists.filter(in_session), spans, IDLE_SECONDS)]
    )
    days = (lists["time"] // DAY).cast(pl.Int64).unique().to_list()
    _erase_from_files(history, "lists", days, pl.col("id").is_in(lists["id"].implode()))
    delete_rows(history.journal, {"lists": "id"}, lists["id"].to_list())
    for day in archive.days("credits"):
        credits = archive.read("credits", [day])[0].with_row_index()
        of_guests = credits.filter(pl.col("customer").is_null())
        near = (pl.col("time") - pl.col("time_right")).abs() <= _ORDER_SECONDS
        by_order = of_guests.join(orders, "order_id").filter(near.fill_null(value=True))
        found = pl.concat([_within(of_guests, spans)["index"], by_order["index"]])
        gone = (is_theirs | pl.col("index").is_in(found.implode())).fill_null(value=False)
        if len(credits.filter(gone)):
            archive.write("credits", day, credits.filter(~gone).drop("index"))


def _erase_from_files(history: History, part: Part, days: Sequence[int], gone: pl.Expr) -> None:
    for day in days:
        for rows in history.archive.read(part, [day]):
            if len(kept := rows.filter(~gone)) < len(rows):
                history.archive.write(part, day, kept)
