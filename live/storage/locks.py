"""Keep threads, processes and forks from using the journal's file in ways that would damage it."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from sqlite3 import Connection
from threading import RLock
from weakref import WeakSet

from filelock import FileLock

BUSY_SECONDS = 30
"""How long to wait for a lock."""
POLL_SECONDS = 0.001


class HeldConnection:
    """A connection, and the identity of the file that it was opened on."""

    def __init__(self) -> None:
        self.lock = RLock()
        self.connection: Connection | None = None
        self.file: object = None
        self.frozen = False
        self.durable: bool | None = None

    def close(self) -> None:
        with self.lock:
            if self.connection:
                self.connection.close()
            self.connection = self.file = self.durable = None


class _Gate:
    """Lets this process wait until no thread uses a live database, and then close them all.

    That is needed before a fork, or before a database's file is opened by other means. An SQLite
    connection would lose its file locks then. Another process could delete the write-ahead log,
    with its accepted events.
    """

    def __init__(self) -> None:
        self.connections = WeakSet[HeldConnection]()
        self._lock, self._users = RLock(), 0

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1

    def __exit__(self, *fault: object) -> None:
        with self._lock:
            self._users -= 1

    def shut(self) -> None:
        """Wait until no thread uses a `Database`, close all connections, and block new uses."""
        self._lock.acquire()
        while self._users:
            self._lock.release()
            time.sleep(POLL_SECONDS)
            self._lock.acquire()
        for held in [*self.connections]:
            held.close()

    def open(self) -> None:
        self._lock.release()


GATE = _Gate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=GATE.shut, after_in_parent=GATE.open, after_in_child=GATE.open)


@contextmanager
def file_lock(name: str) -> Iterator[None]:
    """Hold an exclusive lock on the file at the path `name`, inside a `with` block.

    On Unix this calls `flock` directly, because the `filelock` package would slow small writes by a
    third.
    """
    if sys.platform == "win32":
        with FileLock(name).acquire(BUSY_SECONDS, POLL_SECONDS):
            yield
        return
    import fcntl

    file, deadline = os.open(name, os.O_RDONLY | os.O_CREAT, 0o660), time.monotonic() + BUSY_SECONDS
    try:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise TimeoutError("another process has kept it locked")
            time.sleep(POLL_SECONDS)
        yield
    finally:
        fcntl.flock(file, fcntl.LOCK_UN)  # A child that is being started may still have the file.
        os.close(file)
