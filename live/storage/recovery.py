"""Mend a damaged or lost journal and archive from a backup, keeping every row that can be read."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection
from tempfile import TemporaryDirectory

from ...core.errors import ArtifactError
from ...core.storage.artifact import JOURNAL
from ...core.storage.atomic import replacing, sync_file, sync_folder
from .archive import EVENT_PARTS, Archive, is_whole
from .database import DAMAGE_NOTE, insert
from .history import received_on, shown_on
from .journal import EVENTS, EventRow, Journal, count_deletion
from .visits import settle_all_sessions

ROWS_PER_READ = 200
"""A damaged journal is read in ranges, so that a bad page costs only the rows near it."""


def recover(journal: Journal, backup: Journal) -> list[str]:
    """Repair the live event database and its archive from a backup, keeping what is intact.

    Returns a warning for each loss of data. The caller must hold the model folder's lock, and must
    have checked the backup.
    """
    archive, saved, losses = Archive(journal), Archive(backup), []
    is_whole_journal = _is_whole(journal) and _id(backup) in (None, _id(journal))
    if is_whole_journal:
        damaged = archive.damaged()
    else:
        damaged = [name for name, path in archive.files().items() if not is_whole(path, None)]
        damaged += sorted(saved.files().keys() - archive.files().keys())
        if journal.path.exists() or backup.path.exists():
            losses.append(
                "The folder had no whole journal. Events since the backup may be missing."
            )
        _rebuild(journal, backup)
    for name in damaged:
        path, copy = archive.folder / name, saved.folder / name
        if copy.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                shutil.copyfile(copy, draft)
        else:
            path.unlink(missing_ok=True)
            _return_to_journal(journal, backup, name)
            losses.append(f"{path} was damaged or lost. Only what the backup has of it is kept.")
    if damaged or (journal.path.exists() and not is_whole_journal):
        archive.list_anew()
        with journal.writing() as connection:
            count_deletion(connection)
    journal.path.with_name(DAMAGE_NOTE).unlink(missing_ok=True)
    return losses


def _is_whole(journal: Journal) -> bool:
    try:
        journal.check()
    except ArtifactError:
        return False
    return journal.path.exists()


def _id(journal: Journal) -> str | None:
    with suppress(ArtifactError):
        for (id_,) in journal.rows("SELECT value FROM meta WHERE name = 'id'"):
            return id_
    return None


def _rebuild(journal: Journal, backup: Journal) -> None:
    """Replace the database of live events by the backup's, adding all readable newer rows."""
    with TemporaryDirectory(prefix=".restoring.", dir=journal.path.parent) as scratch:
        draft = Path(scratch, JOURNAL)
        if not backup.path.exists() and not journal.path.exists():
            return
        if backup.path.exists():
            backup.copy_to(draft.parent)
        else:
            journal.create_at(draft)
        draft.chmod(0o660)
        # Another journal, which a service began after the loss, numbers its rows in its own way.
        same = _id(journal) in (None, _id(backup))
        with journal.paused(), closing(sqlite3.connect(draft)) as target:
            with target:
                _salvage(journal, target, keep_numbers=same)
                settle_all_sessions(target)
            target.execute("PRAGMA journal_mode = WAL")
            target.close()
            sync_file(draft)
            journal.replace_with(draft)
    sync_folder(journal.path.parent)


def _salvage(journal: Journal, target: Connection, *, keep_numbers: bool) -> None:
    """Copy the readable rows that `target` lacks from a damaged database of live events.

    This covers events, item changes, shown lists and A/B tests. With `keep_numbers`, the events
    keep their sequence numbers.
    """
    (last,) = target.execute("SELECT seq FROM sqlite_sequence WHERE name = 'events'").fetchone()
    _number_after_archive(journal, target)
    columns = ", ".join(EventRow._fields)
    events = _readable(journal, "events", "seq", columns, last if keep_numbers else 0)
    if keep_numbers:
        insert(target, f"events (seq, {columns})", events)
    else:
        insert(target, EVENTS, [row[1:] for row in events])
    changes = _readable(journal, "changes", "seq", "received, item, variant, fact, value", 0)
    target.executemany(
        "REPLACE INTO changes (received, item, variant, fact, value) SELECT ?1, ?2, ?3, ?4, ?5 "
        "WHERE NOT EXISTS (SELECT 1 FROM changes "
        "WHERE item = ?2 AND variant = ?3 AND fact = ?4 AND received >= ?1)",
        [row[1:] for row in changes],
    )
    insert(target, "lists", [row[1:] for row in _readable(journal, "lists", "id", "*", 0)])
    for table in "experiments", "assignments", "sightings":
        with suppress(ArtifactError):
            insert(target, table, journal.rows(f"SELECT * FROM {table}"))
    with suppress(ArtifactError):
        states = journal.rows("SELECT * FROM deliveries")
        target.executemany("REPLACE INTO deliveries VALUES (?, ?, ?, ?)", states)


def _readable(journal: Journal, table: str, key: str, columns: str, after: int) -> list[tuple]:
    """Read what can still be read from a damaged table, starting above the key `after`.

    Each row has its key first. After a read fails, ever longer ranges of keys are skipped until a
    read works again.
    """
    query = f"SELECT {key}, {columns} FROM {table} WHERE {key} > ? ORDER BY {key} LIMIT ?"
    rows, limit, skip = [], ROWS_PER_READ, 1
    while after < 2**63:
        try:
            batch = journal.rows(query, (after, limit))
        except ArtifactError:
            if limit == 1:
                after, skip = after + skip, 2 * skip
            limit = 1
            continue
        if not batch:
            break
        rows += batch
        after, limit, skip = batch[-1][0], min(2 * limit, ROWS_PER_READ), 1
    return rows


def _number_after_archive(journal: Journal, target: Connection) -> None:
    """Make the event sequence numbers in `target` continue after the highest archived number.

    `target` is a database restored from a backup, and the archived events may be newer than it.
    """
    archive = Archive(journal)
    statement = "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = 'events'"
    for part in EVENT_PARTS:
        for day in archive.days(part):
            with suppress(ArtifactError):
                target.execute(statement, [archive.read(part, [day], ["seq"])[0]["seq"].max()])


def _return_to_journal(journal: Journal, backup: Journal, name: str) -> None:
    """Copy the day of the lost archive file `name` from the backup's database into `journal`.

    This recovers the day's rows if they had not yet been archived when the backup was made.
    """
    part, day = Archive.part_and_day(name)
    if part not in (*EVENT_PARTS, "lists"):
        return
    table, where = (
        ("lists", shown_on(range(day, day + 1)))
        if part == "lists"
        else ("events", received_on(day))
    )
    rows = backup.rows(f"SELECT * FROM {table} WHERE {where}")
    with journal.writing() as connection:
        insert(connection, table, rows)
        settle_all_sessions(connection)
