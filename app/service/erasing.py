"""Finish the requested erasures in another process, so that no request waits for them."""

import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from ...core.errors import ArtifactError
from ...live import LiveShop

RETRY_SECONDS = 60
_FINISH = """
import sys
from tuijian.app.operations.forget import finish_requested_erasures

finish_requested_erasures(sys.argv[1])
"""

log = logging.getLogger("tuijian")


@contextmanager
def erasing(live: LiveShop, seconds: float) -> Iterator[None]:
    """Erase customers' data in the background, as requested over HTTP, during a `with` block.

    A thread checks for requests at intervals of `seconds`. If the end of the block interrupts an
    erasure, that erasure is finished after the service next starts.
    """
    artifact, stopped = live.journal.artifact, Event()

    def finish() -> bool:
        command = [sys.executable, "-P", "-c", _FINISH, artifact.folder.absolute()]
        # An error's text could hold a customer's id, so the output is not logged.
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                if stopped.wait(0.1):
                    process.terminate()
        return process.returncode == 0

    def watch() -> None:
        while not stopped.wait(seconds):
            with suppress(ArtifactError, OSError):
                is_due = live.state().erasures.requested and not artifact.is_locked()
                if is_due and not finish() and not stopped.is_set():
                    log.error("An erasure failed. Run `tuijian forget MODEL` to see why.")
                    stopped.wait(RETRY_SECONDS)

    thread = Thread(target=watch, name="erasing", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
