"""Find out what is wrong with a live model's folder: its journal, its disk and its folds."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from ..core.errors import ArtifactError
from ..core.storage.artifact import Artifact
from .shop import LiveShop
from .storage.database import DAMAGE_NOTE

Problem = Literal[
    "version_unusable", "journal_unreadable", "journal_damaged", "journal_unwritable",
    "disk_full", "fold_failed", "fold_overdue", "feed_failed", "erasure_pending",
]  # fmt: skip
FOLD_RUNNING, FOLD_FAILED = "fold.running", "fold.failed"
"""Empty files in the model's folder, by which all workers learn how the last fold ended."""
FEED_FAILED = "feed.failed"
"""A file in the model's folder that says why the last fetch of `[live] feed` was left out."""
LEAST_FREE_BYTES = 100_000_000


def problems(shop: LiveShop) -> list[Problem]:
    """List the problems that keep a shop from serving or storing its newest state."""
    state, journal, artifact = shop.state(), shop.journal, shop.journal.artifact
    free_bytes, unfolded = LEAST_FREE_BYTES, None
    with suppress(OSError, ArtifactError):  # `snapshots` and `overlay` report these faults.
        free_bytes = shutil.disk_usage(artifact.folder).free if journal.writable else free_bytes
        unfolded = journal.oldest_unfolded(state.folded) if journal.writable else None
    interval = 60 * shop.settings.fold_minutes
    is_lost = state.snapshot.model.live.mark.journal not in ("", state.mark.journal)
    found: dict[Problem, object] = {
        "version_unusable": shop.snapshots.fault,
        "journal_unreadable": shop.overlay.fault,
        "journal_damaged": is_lost or (artifact.folder / DAMAGE_NOTE).exists(),
        "journal_unwritable": journal.write_fault,
        "disk_full": free_bytes < LEAST_FREE_BYTES,
        "fold_failed": last_fold_failed(artifact),
        "fold_overdue": interval and unfolded and time.time() - unfolded > 2 * interval,
        "feed_failed": (artifact.folder / FEED_FAILED).exists(),
        "erasure_pending": state.erasures.requested,
    }
    return [problem for problem, is_present in found.items() if is_present]


def seconds_until_fold(shop: LiveShop) -> float:
    """Return the seconds that a starting service may wait to merge live events into the model.

    The wait is counted from the oldest unmerged event, so that a service that restarts often still
    gets to merge.
    """
    state, interval = shop.state(), 60 * shop.settings.fold_minutes
    if shop.fault or last_fold_failed(shop.journal.artifact):
        return 0
    if state.folded.deletions != state.mark.deletions:
        return 0
    unfolded = shop.journal.oldest_unfolded(state.folded)
    return (
        interval if unfolded is None else min(max(unfolded + interval - time.time(), 0), interval)
    )


def last_fold_failed(artifact: Artifact) -> bool:
    """Tell whether the last merge of live events into the model failed or was killed."""
    if (artifact.folder / FOLD_FAILED).exists():
        return True
    running = artifact.folder / FOLD_RUNNING
    return running.exists() and not artifact.is_locked() and running.exists()


def note_failed_fold(artifact: Artifact) -> None:
    with suppress(OSError):  # A full disk is reported by itself.
        (artifact.folder / FOLD_FAILED).touch()


def note_feed(artifact: Artifact, failure: str | None) -> None:
    """Save the reason why the shop's product feed failed, in a file in the model folder.

    If `failure` is None, the feed worked, and the file is deleted.
    """
    path = artifact.folder / FEED_FAILED
    with suppress(OSError):
        if failure:
            path.write_text(failure, "utf-8", errors="replace")
        else:
            path.unlink(missing_ok=True)


@contextmanager
def watched_fold(artifact: Artifact) -> Iterator[None]:
    """Wrap a merge of live events into the model, leaving a marker file if it fails or is killed.

    The caller must hold the lock of the model folder `artifact`.
    """
    running = artifact.folder / FOLD_RUNNING
    if running.exists():
        note_failed_fold(artifact)
    running.touch()
    try:
        yield
    except Exception:
        note_failed_fold(artifact)
        raise
    note_good_fold(artifact)


def note_good_fold(artifact: Artifact) -> None:
    """Delete the marker files that say a merge of live events is running or has failed.

    Call this once the model's current version includes all the live events.
    """
    for name in FOLD_RUNNING, FOLD_FAILED:
        (artifact.folder / name).unlink(missing_ok=True)
