"""Hot reloading: watch a model's folder, and swap in each new version."""

import logging
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from threading import Event, Thread, get_native_id
from typing import Any

from ...core.errors import ArtifactError
from ...core.storage.artifact import POLICIES, Artifact, Folder
from ...core.storage.manifest import MANIFEST
from ...recommend import Editors, Model, Recommender

RETRY_SECONDS = 5.0
"""A version that is refused may only be half copied, so it is tried again."""
NICENESS = 10

log = logging.getLogger("uvicorn.error")


class ModelWatcher:
    """Follows a folder's current version, forwards or back, and its blocks and pins.

    A request takes `recommender` once and keeps it, so it is answered by one version throughout.
    """

    def __init__(self, folder: Folder, defaults: Mapping[str, Any]) -> None:
        self.defaults = defaults
        """The options of a request that does not give its own."""
        self.fault: str | None = None
        """Why the folder's current version is not the one in use."""
        self._artifact = Artifact(folder, "model")
        self._stamp = self._current_stamp()
        self.recommender = self._open()
        self._retry_at = 0.0

    def refresh(self) -> None:
        """Take up the current version if it is another one, opens, and answers."""
        stamp = self._current_stamp()
        if stamp == self._stamp and not (self.fault and time.monotonic() > self._retry_at):
            return
        self._stamp = stamp
        try:
            self.fault, self.recommender = None, self._open()
        # Whatever is wrong with the new version, the old one must go on serving.
        except Exception as fault:
            if repr(fault) != self.fault:
                log.error("Still serving version %s. %s", self.recommender.version, fault)
            self.fault, self._retry_at = repr(fault), time.monotonic() + RETRY_SECONDS
        else:
            log.info("Serving version %s.", self.recommender.version)

    @contextmanager
    def watching(self, seconds: float) -> Iterator[None]:
        """Refresh in the background during this block."""
        done = Event()

        def watch() -> None:
            _give_way()
            while not done.wait(seconds):
                self.refresh()

        Thread(target=watch, name="model watcher", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _current_stamp(self) -> tuple[int, ...] | None:
        """More than the number, which recurs when a folder is replaced or a version rewritten."""
        try:
            version = self._artifact.current()
            files = self._artifact.path(version) / MANIFEST, self._artifact.folder / POLICIES
            stats = [file.stat() for file in files if file.exists()]
        except (ArtifactError, OSError):
            return None
        return version, *(number for stat in stats for number in (stat.st_ino, stat.st_mtime_ns))

    def _open(self) -> Recommender:
        """Open the current version and try it, so that no shopper waits for its first use."""
        model, version = self._artifact.load_current(Model)
        # Once serving, the service does not lift blocks only because their file has been lost.
        lost = hasattr(self, "recommender") and self._artifact.policies() is None
        editors = self.recommender.editors if lost else Editors.read(self._artifact)
        recommender = Recommender(model, version, editors)
        item = recommender.data.items.ids[recommender.data.best_sellers(1)[0]]
        customers = recommender.data.customer_ids
        customer = customers[0] if len(customers) else None
        recommender.recommend(customer, **self.defaults)
        for method in {*model.prepared, *model.settings.prepare}:
            recommender.recommend(customer, [item], method=method)
        # An id that is not found is what makes the catalogue index its ids' other spellings.
        recommender.similar(item, deny=[""])
        return recommender


def _give_way() -> None:
    """Let requests go first on a busy machine. Only Linux gives a thread a priority of its own."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, get_native_id(), NICENESS)
