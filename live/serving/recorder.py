"""Write the lists shown, sign-ins and arms to the journal, without making a request wait."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event, Lock, Thread

from ...core.errors import ArtifactError
from ..storage.journal import Journal, Showing

FLUSH_SECONDS = 0.1
MOST_WAITING = 20_000
"""The most requests that wait to be written. Beyond that, the oldest are lost."""

log = logging.getLogger("tuijian")


class Recorder:
    """Stores the lists that each request showed, in the database of live events.

    It writes at once, or ten times a second inside a `buffering` block.
    """

    def __init__(self, journal: Journal) -> None:
        self._journal, self._turn = journal, Lock()
        self._waiting: deque[Showing] = deque(maxlen=MOST_WAITING)
        self.is_buffering, self._fault = False, ""
        self.writable = journal.writable
        """Whether the journal could be written when last checked. If not, lists get no id."""

    def add(self, showing: Showing) -> None:
        self._waiting.append(showing)
        if not self.is_buffering:
            self.flush()
            if self._fault:
                self._waiting.clear()

    def waiting_arms(self, shoppers: Sequence[str]) -> dict[str, bool]:
        """Look up shoppers' A/B test groups in the requests that are not yet in the database.

        A shopper is written as `c:` plus a customer id, or `s:` plus a session id. The result maps
        each shopper that was found to True for the control group, or False for the usual group.
        """
        arms = {}
        for one in [*self._waiting]:
            if one.draw and (one.draw.shopper in shoppers or f"s:{one.session}" in shoppers):
                arms[one.draw.shopper] = arms[f"s:{one.session}"] = one.draw.control
        return arms

    def flush(self) -> None:
        """Write the queued records of served requests to the database.

        If the write fails, the records stay in the queue for the next call.
        """
        with self._turn:
            if not (showings := [*self._waiting]):
                return
            try:
                self._journal.add_showings(showings)
            except ArtifactError as fault:
                if str(fault) != self._fault:
                    log.error("Lists are not being recorded. %s", fault)
                self._fault = str(fault)
                return
            self._fault = ""
            for _ in showings:
                self._waiting.popleft()

    @contextmanager
    def buffering(self) -> Iterator[None]:
        done = Event()

        def write() -> None:
            while not done.wait(FLUSH_SECONDS):
                self.writable = self._journal.writable
                self.flush()

        self.is_buffering = True
        writer = Thread(target=write, name="recorder", daemon=True)
        writer.start()
        try:
            yield
        finally:
            self.is_buffering = False
            done.set()
            writer.join()  # A writer that is still working could open a closed journal again.
            self.flush()
