"""Keep the journal small: move old days to the archive, and let old lists and views expire.

Each step writes its file before it deletes any row, and can be repeated. So a kill at any moment
loses nothing and doubles nothing. The caller holds the model folder's lock.
"""

import json
import time
from collections.abc import Callable, Iterable, Sequence

import polars as pl

from ..core.arrays import DAY
from ..core.data.live_state import Mark
from ..core.data.shop_clock import ShopClock
from .reporting.credit import Credit
from .reporting.results import keep_totals
from .settings import INBOX_DAYS
from .storage.archive import EVENT_PARTS, Part, part_of_event
from .storage.history import History, received_on
from .storage.ids import COUNTER_BITS
from .storage.journal import Journal, count_deletion
from .storage.visits import settle_sessions

SUSPECT_GAP_DAYS = 300
ROWS_PER_DELETE = 8_000
"""Rows are deleted a few at a time, so that the service's writes get their turn."""


def tidy(
    history: History, folded: Mark, clock: ShopClock, sales_since: Callable[[float], pl.DataFrame]
) -> bool:
    """Move old live events and shown lists to daily archive files, and delete expired data.

    Returns False, and moves nothing, if an old day has events that the current model version lacks,
    because requests read only the database. `folded` is the position in the database up to which
    that version includes the events. `sales_since` reads the shop's sales from a UTC time on.
    """
    journal, archive = history.journal, history.archive
    archive.delete_drafts()
    query = f"SELECT CAST(received / {DAY} AS INTEGER), max(seq) FROM events GROUP BY 1 ORDER BY 1"
    with journal.reading() as connection:
        last_seq_by_day = dict(connection.execute(query)) if connection else {}
    settings, now = journal.settings(), _present(history, [*last_seq_by_day])

    def ended(days: Iterable[int], days_ago: float) -> list[int]:
        return [day for day in days if (day + 1 + days_ago) * DAY <= now]

    if any(last_seq_by_day[day] > folded.events for day in ended(last_seq_by_day, INBOX_DAYS)):
        return False
    credit = Credit(history, settings.credit_hours)
    for day in ended(last_seq_by_day, INBOX_DAYS):
        _archive_events(history, credit, day)
    # The clicks of a list are among the views, so a list cannot outlast them.
    views_days = (
        max(settings.delete_views_after_days, INBOX_DAYS)
        if settings.delete_views_after_days
        else None
    )
    keep_days = min(settings.keep_days, views_days or settings.keep_days)
    for day in ended(history.list_days_in_journal(), min(INBOX_DAYS, keep_days)):
        _archive_lists(history, day)
    if expired := ended(archive.days("lists"), keep_days):
        sales = sales_since((expired[0] - 1) * DAY)
        for day in expired:
            keep_totals(history, credit, day, sales, clock)
            archive.delete("lists", day)
            credit.lists.cache_clear()
    for day in ended(archive.days("views"), views_days) if views_days else ():
        note_deletion(journal)
        archive.delete("views", day)
    journal.shrink()
    return True


def _present(history: History, event_days: Sequence[int]) -> float:
    """Return the time to use as "now" when deciding which live data is old.

    It guards against a system clock that is far ahead, and is never later than the newest stored
    row. If that row follows a very long gap, its time is trusted only once a second day has rows.
    """
    days = sorted({*event_days, *history.list_days(), *history.archive.days("views")})
    if len(days) > 1 and days[-1] - days[-2] > SUSPECT_GAP_DAYS:
        return (days[-2] + 1) * DAY
    (latest,) = history.journal.rows(
        "SELECT max(coalesce((SELECT max(received) FROM events), 0), "
        f"coalesce((SELECT max(id) >> {COUNTER_BITS} FROM lists) / 1000.0, 0))"
    )[0]
    return min(time.time(), latest)


def _archive_events(history: History, credit: Credit, day: int) -> None:
    events = history.in_journal(received_on(day))
    events = credit.with_clicked_list(events)
    for part in EVENT_PARTS:
        if len(rows := events.filter(part_of_event() == part)):
            both = pl.concat([*history.archive.read(part, [day]), rows])
            history.archive.write(part, day, both.unique("seq", keep="first").sort("seq"))
    delete_events(history.journal, events["seq"].sort().to_list())


def _archive_lists(history: History, day: int) -> None:
    lists = history.lists_in_journal(range(day, day + 1))
    both = pl.concat([*history.archive.read("lists", [day]), lists])
    history.archive.write("lists", day, both.unique("id").sort("id"))
    delete_rows(history.journal, {"lists": "id"}, lists["id"].to_list())


def discard_events(history: History, since: float) -> int:
    """Delete and count the events received from a UTC time on, and undo the sign-ins among them."""
    journal, archive = history.journal, history.archive
    if not journal.path.exists():
        return 0
    found = [history.in_journal(f"received >= {since}", ["seq", "event"])]
    late, undone = (
        pl.col("received") >= since,
        (pl.col("signed_in") >= since).fill_null(value=False),
    )
    changed: list[tuple[Part, int]] = [
        (part, day)
        for part in EVENT_PARTS
        for day in archive.days(part)
        if len(archive.read(part, [day], ["seq"], late | undone)[0])
    ]
    if changed or len(found[0]):
        note_deletion(journal)
    for part, day in changed:
        (events,) = archive.read(part, [day])
        found.append(events.filter(late).select("seq", "event"))
        handover = (pl.when(~undone).then(name).alias(name) for name in ("owner", "signed_in"))
        archive.write(part, day, events.filter(~late).with_columns(handover))
    delete_events(journal, found[0]["seq"].to_list())
    with journal.writing() as connection:
        query = (
            "SELECT DISTINCT session FROM handovers JOIN events USING (seq) WHERE signed_in >= ?"
        )
        settle_sessions(
            connection, [one for (one,) in connection.execute(query, [since]).fetchall()]
        )
    return pl.concat(found).filter(pl.col("event") != "sign_in")["seq"].n_unique()


def delete_events(journal: Journal, numbers: Sequence[int]) -> None:
    delete_rows(journal, {"events": "seq", "handovers": "seq"}, numbers)


def delete_rows(journal: Journal, tables: dict[str, str], keys: Sequence[int | str]) -> None:
    """Delete the rows with these keys. `tables` maps each table to the column of its key."""
    for start in range(0, len(keys), ROWS_PER_DELETE):
        some = json.dumps(keys[start : start + ROWS_PER_DELETE])
        # The last commit puts the earlier ones on the disk too.
        with journal.writing(durable=start + ROWS_PER_DELETE >= len(keys)) as connection:
            for table, key in tables.items():
                among = f"{key} IN (SELECT value FROM json_each(?))"
                connection.execute(f"DELETE FROM {table} WHERE {among}", [some])
        journal.give_way()


def note_deletion(journal: Journal) -> None:
    with journal.writing() as connection:
        count_deletion(connection)
