"""Watch a model's folder, and switch to each new version without a restart."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from threading import Lock

from ...core.errors import ArtifactError
from ...core.storage.artifact import POINTER, Artifact
from ...core.storage.manifest import MANIFEST
from ...recommend import Model, Recommender

RETRY_SECONDS = 5.0
"""A version that fails to open is tried again after this long, as it may be only half copied."""

log = logging.getLogger("tuijian")


class Snapshots:
    """Keeps the current version of a saved model open, following both updates and rollbacks.

    A request reads `recommender` once, so one version answers the whole request.
    """

    def __init__(self, artifact: Artifact, trial: Callable[[Recommender], object]) -> None:
        """Open the current version. `trial` tests each version, and raises to reject one."""
        self.fault: str | None = None
        """Why the folder's current version is not the one in use."""
        self._artifact, self._trial, self._lock = artifact, trial, Lock()
        self._pointer = artifact.folder / POINTER
        self._current: tuple[bytes | None, int, Path] = None, 0, self._pointer
        self._stamp, self._retry_at = self._current_stamp(), 0.0
        self.recommender = self._open()

    def refresh(self) -> None:
        """Switch to the model's current version if it has changed, opens and passes `trial`.

        `trial` is the test function that was given to the constructor.
        """
        with self._lock:
            stamp = self._current_stamp()
            if stamp == self._stamp and not (self.fault and time.monotonic() > self._retry_at):
                return
            self._stamp = stamp
            try:
                self.recommender = self._open()
                self.fault = None
            # Whatever is wrong with the new version, the old one must go on serving.
            except Exception as fault:
                if repr(fault) != self.fault:
                    log.error("Still serving version %s. %s", self.recommender.version, fault)
                self.fault, self._retry_at = repr(fault), time.monotonic() + RETRY_SECONDS
            else:
                log.info("Serving version %s.", self.recommender.version)

    def _current_stamp(self) -> tuple[int, ...] | None:
        """Return the current model version's number, with the inode and time of its manifest file.

        The number alone is not enough, since a new folder reuses numbers. Returns None on a read
        error.
        """
        try:
            # Every call of a `LiveShop` comes here, so the pointer is parsed only when it changes.
            pointer = self._pointer.read_bytes()
            if pointer != self._current[0]:
                version = self._artifact.current()
                self._current = pointer, version, self._artifact.path(version) / MANIFEST
            _, version, manifest = self._current
            stat = manifest.stat()
        except (ArtifactError, OSError):
            return None
        return version, stat.st_ino, stat.st_mtime_ns

    def _open(self) -> Recommender:
        recommender = Recommender(*self._artifact.load_current(Model))
        self._trial(recommender)
        return recommender
