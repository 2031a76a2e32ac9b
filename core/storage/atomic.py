"""Atomic writes: a reader sees the old file or the new, and never a part, even after a crash."""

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
"""The ending of a file that is being written, or whose writer was killed."""
PATIENCE_SECONDS = 15


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. If the block ends well, that file takes the place of `path`."""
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
    """Delete or replace files, trying again while another process has them open.

    Windows refuses until then. A service lets go of a version once it has taken up the next.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            change()
            return
        time.sleep(0.1)
    change()


def sync_file(path: Path) -> None:
    """Put a file's content on the disk."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Put a folder's list of names on the disk. Syncing a file does not save its name."""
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
