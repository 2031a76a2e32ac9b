"""Group commit: write the event batches of many requests to the journal in one transaction."""

from asyncio import Future, get_running_loop
from concurrent import futures
from typing import NamedTuple

from ...live import Receipt
from ...live.storage.journal import EventRow, Journal

LONGEST_SHORT_BATCH = 500
"""A batch of more events than this is long, and never shares a transaction with shorter ones."""


class _Batch(NamedTuple):
    rows: list[EventRow]
    n_repeated: Future[int]
    """Set after the commit, to the number of rows that the journal already had."""


class GroupCommit:
    """Writes events to the journal on a thread. Use it from one event loop only.

    A batch is written at once if no write is running. The batches that arrive during a write share
    a later transaction, so the time that the disk needs for a commit does not limit their rate.
    Short and long batches take turns, so a short batch waits for at most one long transaction.
    """

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._thread = futures.ThreadPoolExecutor(1)
        self._short: list[_Batch] = []
        self._long: list[_Batch] = []
        self._writing: list[_Batch] = []
        self._is_turn_of_long = False

    async def record(self, rows: list[EventRow]) -> Receipt:
        """Write events, and return the counts of new and repeated ones once they are on disk."""
        if not rows:
            return Receipt(0, 0)
        batch = _Batch(rows, get_running_loop().create_future())
        waiting = self._long if len(rows) > LONGEST_SHORT_BATCH else self._short
        waiting.append(batch)
        if not self._writing:
            self._start_next_write()
        n_repeated = await batch.n_repeated
        return Receipt(len(rows) - n_repeated, n_repeated)

    def _start_next_write(self) -> None:
        if self._long and (self._is_turn_of_long or not self._short):
            self._writing, self._long = self._long, []
            self._is_turn_of_long = False
        else:
            self._writing, self._short = self._short, []
            self._is_turn_of_long = True
        if self._writing:
            loop = get_running_loop()
            batches = [batch.rows for batch in self._writing]
            write = self._thread.submit(self._journal.add_events, batches)
            write.add_done_callback(lambda _: loop.call_soon_threadsafe(self._finish_write, write))

    def _finish_write(self, write: futures.Future[list[int]]) -> None:
        """Handle a finished database write of events, and start writing the next group of events.

        One `write` stores the events of several HTTP requests. Each request that is still waiting
        gets its result, or the write's error.
        """
        written = self._writing
        self._start_next_write()
        for index, batch in enumerate(written):
            if batch.n_repeated.cancelled():
                continue
            if fault := write.exception():
                batch.n_repeated.set_exception(fault)
            else:
                batch.n_repeated.set_result(write.result()[index])
