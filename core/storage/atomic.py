"""Atomic file writes: a reader sees the whole old or the whole new file, even after a crash."""

import errno
import json
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

DRAFT = ".draft"
"""The suffix of a temporary file that is still being written, or whose writer was killed."""
PATIENCE_SECONDS = 15
"""How long to retry a change to a file that another process has open."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to. If the block succeeds, that file replaces `path`."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}{DRAFT}")
    try:
        yield draft
        sync_file(draft)
        when_released(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, ensure_ascii=False, indent=1), encoding="utf-8")


def when_released(change: Callable[[], object]) -> None:
    """Call `change`, which deletes or replaces files, and retry while the files are in use.

    Windows refuses to change a file that another process has open. A running service closes the
    files of a model version once it has loaded the next version.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            change()
            return
        time.sleep(0.1)
    change()


def sync_file(path: Path) -> None:
    """Flush a file's contents to the disk."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Flush a folder's entries to the disk. Flushing a file alone does not save its name."""
    # Windows cannot open a folder, and some network file systems cannot sync one.
    with suppress(PermissionError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as fault:
            if fault.errno != errno.EINVAL:
                raise
        finally:
            os.close(descriptor)
