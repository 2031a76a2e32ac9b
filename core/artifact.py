"""A saved lexicon, index, layer or model: numbered versions, and a file naming the current one."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from .errors import ArtifactError
from .ids import Ids
from .manifest import read_version, write_json, write_version
from .packing import pack, unpack

Value = TypeVar("Value")
Folder = str | os.PathLike[str]

POINTER = "tuijian.json"
LOCK = "tuijian.lock"
VERSIONS_KEPT = 3
_DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError)


def kind_of(folder: Folder) -> str | None:
    """The kind of artifact in a folder, or None if it holds none."""
    return _read_pointer(Path(folder)).get("kind")


class Artifact:
    """A folder that holds one kind of thing. Versions never change once they are written."""

    def __init__(self, folder: Folder, kind: str) -> None:
        self.folder = Path(folder)
        self.kind = kind
        self._lock = FileLock(self.folder / LOCK)

    def current(self) -> int:
        """The number of the version in use."""
        pointer = _read_pointer(self.folder)
        if pointer and pointer["kind"] != self.kind:
            raise ArtifactError(f"{self.folder} holds a {pointer['kind']}, not a {self.kind}.")
        if not pointer.get("current"):
            cause = f"holds no {self.kind}" if self.folder.exists() else "does not exist"
            raise ArtifactError(f"{self.folder} {cause}. Name the folder that --out wrote.")
        return pointer["current"]

    def versions(self) -> list[int]:
        """The numbers of the versions on disk, oldest first."""
        names = (path.name for path in self.folder.glob("versions/*"))
        return sorted(int(name) for name in names if name.isdecimal())

    def path(self, version: int) -> Path:
        return self.folder / "versions" / f"{version:06}"

    def load(self, kind: type[Value], version: int | None = None) -> Value:
        version = version or self.current()
        try:
            return unpack(kind, read_version(self.path(version)))
        except _DAMAGE as fault:
            raise ArtifactError(
                f"{self.folder}: version {version} of this {self.kind} is damaged ({fault}). "
                "Restore it from a copy, or build it again."
            ) from fault

    def check_target(self) -> None:
        """Refuse a folder that holds anything else. Call this before the slow work, too."""
        found = kind_of(self.folder)
        if found == self.kind or not self.folder.exists():
            return
        if found:
            cause = f"holds a {found}"
        elif not self.folder.is_dir():
            cause = "is a file"
        elif {path.name for path in self.folder.iterdir()} - {LOCK, f"{POINTER}.draft"}:
            cause = "holds other files"
        else:
            return
        raise ArtifactError(
            f"{self.folder} {cause} and is not a {self.kind}, so nothing was written. "
            "Name a new or empty folder."
        )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer. Hold this from loading a version until saving its successor."""
        self.check_target()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._lock:
                self.check_target()
                if not kind_of(self.folder):
                    self.switch(None)
                yield
        except OSError as fault:
            raise ArtifactError(
                f"{self.folder} could not be written: {fault.strerror or fault}. "
                "What it held before is unchanged."
            ) from fault

    def save(self, value: object, ids: Ids | None = None) -> int:
        """Write a new version, read it back, and only then make it current. Returns its number."""
        with self.locked():
            draft = self.folder / "versions" / "draft"
            shutil.rmtree(draft, ignore_errors=True)
            version = max(self.versions(), default=0) + 1
            try:
                write_version(draft, self.kind, None if ids is None else ids.checksum, pack(value))
                unpack(type(value), read_version(draft))
                draft.rename(self.path(version))
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            self.switch(version)
            for old in self.versions()[:-VERSIONS_KEPT]:
                shutil.rmtree(self.path(old), ignore_errors=True)
            return version

    def switch(self, version: int | None) -> None:
        """Make a version current. The caller holds the lock."""
        write_json(self.folder / POINTER, {"kind": self.kind, "current": version})


def _read_pointer(folder: Path) -> dict:
    path = folder / POINTER
    if not path.is_file():
        return {}
    try:
        pointer = json.loads(path.read_text(encoding="utf-8"))
        return {"kind": str(pointer["kind"]), "current": int(pointer["current"] or 0)}
    except _DAMAGE as fault:
        raise ArtifactError(
            f"{path} is damaged ({fault}). Restore it from a copy, or build into a new folder."
        ) from fault
