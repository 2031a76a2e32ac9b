"""Keep the journal small: move old days to the archive, and delete rows in short transactions.

Each step writes its file before it deletes any row, and can be repeated. So a kill at any moment
loses nothing and doubles nothing. The caller holds the model folder's lock.
"""

import json
import time
from collections.abc import Iterable, Sequence

import polars as pl

from ..core.arrays import DAY
from ..core.data.live_state import Mark
from .reporting.totals import reopen
from .settings import INBOX_DAYS
from .storage.archive import EVENT_PARTS, Part, part_of_event
from .storage.history import History, received_on, shown_on
from .storage.ids import COUNTER_BITS, first_list_at
from .storage.journal import Journal, count_deletion
from .storage.visits import IDLE_SECONDS, settle_sessions

SUSPECT_GAP_DAYS = 300
ROWS_PER_DELETE = 8_000
"""Rows are deleted a few at a time, so that the service's writes get their turn."""


def tidy(history: History, folded: Mark) -> bool:
    """Move old days' live events and shown recommendations from SQLite to daily archive files.

    Returns False, and moves nothing, if an old day has events that the current model version lacks.
    Requests never read the archive, so they would miss those events. `folded` is the position in
    the event log up to which that version includes the events.
    """
    journal, now = history.journal, present(history)
    history.archive.delete_drafts()
    event_days = ended(history.event_days_in_journal(), INBOX_DAYS, now)
    if event_days and journal.rows(
        "SELECT 1 FROM events WHERE seq > ? AND received < ? LIMIT 1",
        (folded.events, (event_days[-1] + 1) * DAY),
    ):
        return False
    for day in event_days:
        _archive_events(history, day)
    for day in ended(history.list_days_in_journal(), INBOX_DAYS, now):
        archive_lists(history, day)
    delete_pages(journal, below_id=first_list_at(time.time() - IDLE_SECONDS))
    journal.shrink()
    return True


def delete_pages(journal: Journal, below_id: int = 2**63 - 1) -> None:
    """Delete the remembered pages of long lists: all of them, or those older than `below_id`."""
    rows = journal.rows("SELECT id FROM pages WHERE id < ?", [below_id])
    delete_rows(journal, {"pages": "id"}, [id_ for (id_,) in rows])


def delete_old_views(history: History) -> None:
    """Delete the archived views that are older than `delete_views_after_days`, if that is set."""
    journal, archive = history.journal, history.archive
    if journal.settings().delete_views_after_days:
        for day in ended(archive.days("views"), journal.settings().views_days, present(history)):
            note_deletion(journal)
            archive.delete("views", day)


def ended(days: Iterable[int], days_ago: float, now: float) -> list[int]:
    """Return those of the UTC `days` that ended at least `days_ago` days before `now`."""
    return [day for day in days if (day + 1 + days_ago) * DAY <= now]


def present(history: History) -> float:
    """Return the time to use as "now" when deciding which live data is old.

    It guards against a system clock that is far ahead, and is never later than the newest stored
    row. If that row follows a very long gap, its time is trusted only once a second day has rows.
    """
    days = sorted({*history.event_days(), *history.list_days()})
    if len(days) > 1 and days[-1] - days[-2] > SUSPECT_GAP_DAYS:
        return (days[-2] + 1) * DAY
    (latest,) = history.journal.rows(
        "SELECT max(coalesce((SELECT max(received) FROM events), 0), "
        f"coalesce((SELECT max(id) >> {COUNTER_BITS} FROM lists) / 1000.0, 0))"
    )[0]
    return min(time.time(), latest)


def _archive_events(history: History, day: int) -> None:
    events = history.in_journal(received_on(day))
    for part in EVENT_PARTS:
        if len(rows := events.filter(part_of_event() == part)):
            both = pl.concat([*history.archive.read(part, [day]), rows])
            history.archive.write(part, day, both.unique("seq", keep="first").sort("seq"))
    delete_events(history.journal, events["seq"].sort().to_list())


def archive_lists(history: History, day: int) -> None:
    """Move the record of the recommendations shown on a day from SQLite to an archive file."""
    if len(lists := history.lists_in_journal(shown_on(range(day, day + 1)))):
        both = pl.concat([*history.archive.read("lists", [day]), lists])
        history.archive.write("lists", day, both.unique("id").sort("id"))
        delete_lists(history.journal, lists["id"].to_list())


def discard_events(history: History, since: float) -> int:
    """Delete the live events received from the UTC time `since` on, and return how many.

    Sign-ins are deleted too, but are not counted. Guest events that such a sign-in had assigned to
    a customer become guest events again.
    """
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
    delete_clicks(history, late)
    for part, day in changed:
        (events,) = archive.read(part, [day])
        found.append(events.filter(late).select("seq", "event"))
        handover = (pl.when(~undone).then(name).alias(name) for name in ("owner", "signed_in"))
        archive.write(part, day, events.filter(~late).with_columns(handover))
    delete_events(journal, found[0]["seq"].to_list())
    with journal.writing() as connection:
        # A webhook that is delivered again must bring its discarded events back.
        connection.execute(
            "DELETE FROM deliveries WHERE order_id IS NOT NULL AND received >= ?", [since]
        )
        query = (
            "SELECT DISTINCT session FROM handovers JOIN events USING (seq) WHERE signed_in >= ?"
        )
        settle_sessions(
            connection, [one for (one,) in connection.execute(query, [since]).fetchall()]
        )
    return pl.concat(found).filter(pl.col("event") != "sign_in")["seq"].n_unique()


def delete_clicks(history: History, gone: pl.Expr) -> None:
    """Delete the archived clicks that match `gone`, and have their days' totals recounted."""
    archive = history.archive
    for day in archive.days("clicks"):
        (clicks,) = archive.read("clicks", [day])
        if len(kept := clicks.filter(~gone)) < len(clicks):
            reopen(history, {day})
            archive.write("clicks", day, kept)


def delete_lists(journal: Journal, ids: Sequence[int]) -> None:
    delete_rows(journal, {"lists": "id", "sightings": "id"}, ids)


def delete_assignments(journal: Journal, experiment: str) -> None:
    """Delete the record of which shopper was in which group of an A/B test."""
    statement = """DELETE FROM assignments WHERE experiment = ?1 AND shopper IN (
        SELECT shopper FROM assignments WHERE experiment = ?1 LIMIT ?2
    )"""
    while journal.rows("SELECT 1 FROM assignments WHERE experiment = ? LIMIT 1", [experiment]):
        with journal.writing() as connection:
            connection.execute(statement, (experiment, ROWS_PER_DELETE))
        journal.give_way()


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
