"""Hot reloading: follow a model's folder, and swap in each new version."""

import logging
import time
from collections.abc import Callable
from threading import Lock

from ..core.errors import ArtifactError
from ..core.storage.artifact import Artifact
from ..core.storage.manifest import MANIFEST
from ..recommend import Model, Recommender

RETRY_SECONDS = 5.0
"""A version that is refused may only be half copied, so it is tried again."""

log = logging.getLogger("tuijian")


class Snapshots:
    """Follows a folder's current version, forwards or back.

    A request takes `recommender` once and keeps it, so it is answered by one version throughout.
    """

    def __init__(self, artifact: Artifact, trial: Callable[[Recommender], object]) -> None:
        """A version is used only if `trial` raises nothing. It may also warm the version up."""
        self.fault: str | None = None
        """Why the folder's current version is not the one in use."""
        self._artifact, self._trial, self._lock = artifact, trial, Lock()
        self._stamp, self._retry_at = self._current_stamp(), 0.0
        self.recommender = self._open()

    def refresh(self) -> None:
        """Take up the current version if it is another one, opens, and answers."""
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
        """More than the number, which recurs when a folder is replaced or a version rewritten."""
        try:
            version = self._artifact.current()
            stat = (self._artifact.path(version) / MANIFEST).stat()
        except (ArtifactError, OSError):
            return None
        return version, stat.st_ino, stat.st_mtime_ns

    def _open(self) -> Recommender:
        recommender = Recommender(*self._artifact.load_current(Model))
        self._trial(recommender)
        return recommender
