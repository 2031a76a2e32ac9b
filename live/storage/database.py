"""Open the journal's SQLite file, and share it safely among threads and processes.

Every write and every checkpoint holds one file lock. SQLite before 3.51.3 can lose a commit if one
process writes while another checkpoints, and the lock rules that out.
"""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain, compress
from pathlib import Path
from sqlite3 import Connection
from threading import local
from typing import Any

from ...core.errors import ArtifactError, ReadOnlyError
from ...core.storage.artifact import ARCHIVE, JOURNAL, Artifact
from ...core.storage.atomic import replacing
from .locks import BUSY_SECONDS, GATE, POLL_SECONDS, HeldConnection, file_lock
from .migration import migrate
from .scrubbing import SCRUB_BYTES, zero_unused

SCHEMA = 2
ROWS_PER_INSERT = 50
WAL, SHARED_MEMORY, WRITE_LOCK = f"{JOURNAL}-wal", f"{JOURNAL}-shm", "journal.lock"
DAMAGE_NOTE = "journal.damaged"
"""A file that tells every worker that the journal or its archive was found damaged."""
FILES = (JOURNAL, WAL, SHARED_MEMORY, WRITE_LOCK, DAMAGE_NOTE)
_PRAGMAS = """
PRAGMA secure_delete = ON; PRAGMA cache_size = -32000;
PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 64000000;
"""


class Database:
    """The SQLite file of live events. The first write creates it. Reads never wait for writes."""

    def __init__(self, artifact: Artifact) -> None:
        self.artifact, self.path = artifact, artifact.folder.absolute() / JOURNAL
        self.write_fault: str | None = None
        """Why this process's last write failed, if it did."""
        self._name, self._lock_name = str(self.path), str(self.path.with_name(WRITE_LOCK))
        self._thread = local()
        self._reader, self._writer = HeldConnection(), HeldConnection()
        with GATE:
            GATE.connections.update([self._reader, self._writer])

    def rows(self, query: str, values: Any = ()) -> list[Any]:
        """Run a quick query and return its rows, or no rows if the database does not exist yet."""
        try:
            with GATE, self._reader.lock:
                connection = self._current(self._reader)
                return connection.execute(query, values).fetchall() if connection else []
        except (sqlite3.Error, OSError) as fault:
            raise self._failure(fault, "read") from fault

    @contextmanager
    def reading(self) -> Iterator[Connection | None]:
        """Yield a connection that reads a consistent snapshot, or None if no database exists."""
        try:
            with GATE, closing(HeldConnection()) as held:
                if connection := self._current(held):
                    connection.execute("BEGIN")
                yield connection
        except (sqlite3.Error, OSError) as fault:
            raise self._failure(fault, "read") from fault

    @contextmanager
    def writing(self, *, durable: bool = True) -> Iterator[Connection]:
        """Run one transaction. If it is `durable`, it is on the disk when the block has ended."""
        with self._only_writer() as connection:
            if self._writer.durable != durable:
                connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._writer.durable = durable
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection

    def check(self, *, with_indexes: bool = True) -> None:
        """Read every page of the SQLite file, and raise an `ArtifactError` if any is damaged.

        Comparing the indexes with their tables makes this about seven times as slow.
        """
        pragma = "PRAGMA integrity_check(1)" if with_indexes else "PRAGMA quick_check(1)"
        with self.reading() as connection:
            verdict = connection and connection.execute(pragma).fetchone()[0]
            if verdict not in (None, "ok"):
                raise sqlite3.DatabaseError(" ".join(verdict.split()))

    def scrub(self) -> None:
        """Erase every trace of deleted rows from the SQLite file, while others go on writing.

        SQLite overwrites a deleted row, but may leave an old copy in the unused middle of a page.
        Such copies are zeroed here. `VACUUM` would remove them too, but it stops all writes for
        seconds.
        """
        start = 0
        while start < self.path.stat().st_size:
            GATE.shut()
            try:
                with self.path.open("rb+", buffering=0) as file, closing(self._writer):
                    with self._with_empty_log() as connection:
                        page_size = connection.execute("PRAGMA page_size").fetchone()[0]
                        zero_unused(file, start, page_size)
                    os.fsync(file.fileno())
            finally:
                GATE.open()
            start += SCRUB_BYTES
            self.give_way()

    def shrink(self) -> None:
        """Compact the SQLite file with `VACUUM`, if the file is large and more than half unused."""
        with self._only_writer() as connection:
            free, used = (
                connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("freelist_count", "page_count")
            )
            if free > max(used / 2, 25_000):
                connection.execute("VACUUM")

    def give_way(self) -> None:
        """Pause between two writes of a long job, so that a waiting writer gets the lock."""
        time.sleep(10 * POLL_SECONDS)

    def copy_to(self, folder: Path) -> None:
        """Copy the whole file into a folder, while others go on writing."""
        with self.reading() as connection:
            if connection:
                with closing(sqlite3.connect(folder / JOURNAL)) as copy:
                    connection.backup(copy)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Make all other database writers wait until the `with` block ends.

        This uses a separate lock file, so it works even if the database cannot be opened.
        """
        if getattr(self._thread, "is_writer", False):
            yield
            return
        with file_lock(self._lock_name):
            self._thread.is_writer = True
            try:
                yield
            finally:
                self._thread.is_writer = False

    def replace_with(self, other: Path) -> None:
        """Replace the database file by the closed database at `other`. Call inside `paused`."""
        self.close()
        for name in JOURNAL, WAL, SHARED_MEMORY:
            self.path.with_name(name).unlink(missing_ok=True)
        other.replace(self.path)

    def create_at(self, path: Path) -> None:
        """Create a new database file for live events, with empty tables."""
        path.touch(0o660)
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.executescript(_schema_script())
            if self.path.with_name(ARCHIVE).exists():  # A lost journal's events are still there.
                statement = "UPDATE sqlite_sequence SET seq = ? WHERE name = 'events'"
                connection.execute(statement, [time.time_ns() // 1000])
            connection.execute("PRAGMA journal_mode = WAL")

    def check_writable(self) -> None:
        if not self.writable:
            self.artifact.current()
            raise ReadOnlyError(
                f"{self.artifact.folder} is read-only for this account, so nothing is recorded. "
                "Lists are still served. Give the account write access to the folder."
            )

    @property
    def writable(self) -> bool:
        path = self.path
        return os.access(path.parent, os.W_OK) and (os.access(path, os.W_OK) or not path.exists())

    def damaged(self, cause: str) -> ArtifactError:
        """Record for `/healthz` that the database is damaged, and return an error."""
        with suppress(OSError):
            self.path.with_name(DAMAGE_NOTE).touch()
        return ArtifactError(f"{cause}. Restore it from a backup, with `tuijian restore`.")

    def close(self) -> None:
        with GATE:
            self._reader.close()
            self._writer.close()

    @contextmanager
    def _only_writer(self) -> Iterator[Connection]:
        try:
            with GATE, self._writer.lock:
                if not self._writer.connection or self._identity(frozen=False) is None:
                    self.check_writable()
                with self.paused():
                    if not (connection := self._current(self._writer)):
                        self._create()
                        connection = self._current(self._writer)
                    assert connection
                    yield connection
            self.write_fault = None
        except (sqlite3.Error, OSError) as fault:
            self.check_writable()
            self.write_fault = str(fault)
            raise self._failure(fault, "written") from fault

    @contextmanager
    def _with_empty_log(self) -> Iterator[Connection]:
        """Yield the only writing connection, after emptying the write-ahead log into the main file.

        This waits for long reads to end.
        """
        deadline = time.monotonic() + 10 * BUSY_SECONDS
        while True:
            with self._only_writer() as connection:
                # A commit also makes other connections drop the pages that they have cached.
                connection.execute(f"PRAGMA user_version = {SCHEMA}")
                connection.execute("PRAGMA busy_timeout = 100")
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    yield connection
                    return
                if time.monotonic() > deadline:
                    raise sqlite3.OperationalError("a long read is using its log")
            time.sleep(0.5)

    def _current(self, held: HeldConnection) -> Connection | None:
        """Return a connection to the database, reconnecting if its file was replaced.

        Returns None if the file does not exist.
        """
        if (file := self._identity(frozen=held.frozen)) != held.file:
            held.close()
            # Only a writer can create the log. A reader without one must open the file as
            # immutable.
            held.frozen = not (self.writable or self.path.with_name(WAL).exists())
            if (file := self._identity(frozen=held.frozen)) is not None:
                held.connection, held.file = self._connect(frozen=held.frozen), file
        return held.connection

    def _identity(self, *, frozen: bool) -> object:
        try:
            stat = os.stat(self._name)  # noqa: PTH116
        except (FileNotFoundError, NotADirectoryError):
            return None
        changes = frozen and (stat.st_mtime_ns, self.path.with_name(WAL).exists())
        return stat.st_dev, stat.st_ino, changes

    def _connect(self, *, frozen: bool) -> Connection:
        connection = _opened(f"{self.path.as_uri()}?{'immutable=1' if frozen else 'mode=rw'}")
        try:
            connection.executescript(_PRAGMAS)
            if _schema_of(connection) == 1:
                connection = self._migrated(connection)
            if (schema := _schema_of(connection)) != SCHEMA:
                raise sqlite3.OperationalError(f"its schema is {schema}, and not {SCHEMA}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _migrated(self, connection: Connection) -> Connection:
        """Upgrade an old database's schema, in a temporary copy if its folder is read-only."""
        if not self.writable:
            copy = _opened("")
            with closing(connection):
                connection.backup(copy)
            migrate(copy, _schema_script())
            return copy
        with self.paused():
            if _schema_of(connection) == 1:  # Another process may have been first.
                migrate(connection, _schema_script())
        return connection

    def _create(self) -> None:
        self.artifact.current()
        with self.artifact.briefly_locked:
            # A deleted journal's log would be taken for this one's.
            for name in WAL, SHARED_MEMORY:
                self.path.with_name(name).unlink(missing_ok=True)
            with replacing(self.path) as draft:
                self.create_at(draft)

    def _failure(self, fault: Exception, verb: str) -> ArtifactError:
        cause = f"{self.path} could not be {verb}: {fault}"
        if type(fault) is sqlite3.DatabaseError:
            return self.damaged(cause)
        return ArtifactError(f"{cause}. Mend that and try again.")


def _opened(address: str) -> Connection:
    return sqlite3.connect(
        address, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )


def _schema_of(connection: Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]


def _schema_script() -> str:
    return Path(__file__).with_name("schema.sql").read_text("utf-8")


def insert(connection: Connection, table: str, rows: Sequence[Sequence[Any]]) -> int:
    """Insert rows into a table, skipping those whose key exists, and return how many were added.

    Many rows go in one SQL statement, because each statement releases Python's GIL and must then
    wait to get it back.
    """
    added = 0
    for start in range(0, len(rows), ROWS_PER_INSERT):
        some = rows[start : start + ROWS_PER_INSERT]
        columns = list(zip(*some, strict=True))
        # Python binds a None much more slowly than a value, so empty columns are not bound.
        is_filled = [column.count(None) < len(some) for column in columns]
        places = ", ".join(["?" if filled else "NULL" for filled in is_filled])
        values = ", ".join([f"({places})"] * len(some))
        cells = chain.from_iterable(zip(*compress(columns, is_filled), strict=True))
        statement = f"INSERT INTO {table} VALUES {values} ON CONFLICT DO NOTHING"
        added += connection.execute(statement, [*cells]).rowcount
    return added
