"""Fold the journal in at intervals, in another process so that no request waits for the fold."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from threading import Event, Lock, Thread

from ...core.storage.artifact import Artifact, Folder
from ...live.health import FEED_FAILED, FOLD_RUNNING, note_failed_fold
from ...live.storage.feed_address import FEED_ADDRESS
from ...live.storage.journal import Journal
from .metrics import SHARED_FOLDER_VARIABLE

_UPDATE = """
import os
from tuijian.app.cli import main

if hasattr(os, "nice"):
    os.nice(10)
main()
"""

log = logging.getLogger("tuijian")


@contextmanager
def folding(folder: Folder, minutes: float, first_after: float | None = None) -> Iterator[None]:
    """Run `tuijian update` in the background at intervals of `minutes`, during a `with` block.

    Each update adds the newly received events to the model in `folder`. `first_after` is the number
    of seconds until the first update, by default one interval. If `minutes` is 0, no update runs.
    """
    folds = _Folds(Artifact(folder, "model"))
    waits = 60 * minutes if first_after is None else first_after, 60 * minutes
    thread = Thread(target=folds.repeat, args=waits, name="folding", daemon=True)
    if minutes:
        thread.start()
    try:
        yield
    finally:
        folds.stop()
        if minutes:
            thread.join()


class _Folds:
    def __init__(self, artifact: Artifact) -> None:
        self._artifact, self._stopped, self._starting = artifact, Event(), Lock()
        self._update: subprocess.Popen[bytes] | None = None

    def repeat(self, first_wait: float, later_waits: float) -> None:
        wait = first_wait
        while not self._stopped.wait(wait):
            wait = later_waits
            with closing(Journal(self._artifact)) as journal:
                has_feed = (self._artifact.folder / FEED_ADDRESS).exists()
                if not ((journal.path.exists() or has_feed) and journal.writable):
                    continue
            cause = self._fold()
            if cause and not self._stopped.is_set():
                note_failed_fold(self._artifact)
                log.error("The fold failed. %s", cause)
            with suppress(OSError):
                log.error("%s", (self._artifact.folder / FEED_FAILED).read_text("utf-8"))

    def stop(self) -> None:
        """Stop the periodic model updates, and terminate an update that is running.

        Terminating an update is safe, and does not count as a failure.
        """
        with self._starting:
            self._stopped.set()
        if self._update and self._update.poll() is None:
            self._update.terminate()
            self._update.wait()
            if not self._artifact.is_locked():
                (self._artifact.folder / FOLD_RUNNING).unlink(missing_ok=True)

    def _fold(self) -> str | None:
        """Run `tuijian update` once in a subprocess. Return an error message if it fails."""
        command = [sys.executable, "-P", "-c", _UPDATE, "update", "--threads=1", "--"]
        environment = {**os.environ}
        environment.pop(SHARED_FOLDER_VARIABLE, None)
        try:
            with self._starting:
                if self._stopped.is_set():
                    return None
                self._update = update = subprocess.Popen(
                    [*command, self._artifact.folder], stderr=subprocess.PIPE, env=environment
                )
        except OSError as fault:
            return str(fault)
        said = update.communicate()[1].decode(errors="replace").splitlines()
        return f"Status {update.returncode}. {''.join(said[-1:])}" if update.returncode else None
