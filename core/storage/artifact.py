"""A saved lexicon, index, layer or model: numbered versions, and a file naming the current one."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from ..data.ids import Ids
from ..errors import ArtifactError
from ..runtime.progress import step
from .manifest import read_version, sync_folder, write_json, write_version
from .serialisation import pack, unpack

Value = TypeVar("Value")
Folder = str | os.PathLike[str]

POINTER = "tuijian.json"
LOCK = "tuijian.lock"
STANDING = "standing.json"
"""What holds for every version, and so is kept beside them."""
VERSIONS_KEPT = 3
DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError)


def kind_of(folder: Folder) -> str | None:
    """The kind of artifact in a folder, or None if it holds none."""
    return _read_pointer(Path(folder))[0]


class Artifact:
    """A folder that holds one kind of thing. Versions never change once they are written."""

    def __init__(self, folder: Folder, kind: str) -> None:
        self.folder = Path(folder)
        self.kind = kind
        self._lock = FileLock(self.folder / LOCK)

    def lineage(self) -> list[int]:
        """The version in use, then those that were in use before it, latest first."""
        kind, lineage = _read_pointer(self.folder)
        if kind and kind != self.kind:
            raise ArtifactError(f"{self.folder} holds a {kind}, not a {self.kind}.")
        return lineage

    def current(self) -> int:
        """The number of the version in use."""
        if lineage := self.lineage():
            return lineage[0]
        cause = f"holds no {self.kind}" if self.folder.exists() else "does not exist"
        raise ArtifactError(f"{self.folder} {cause}. Name the folder that --out wrote.")

    def versions(self) -> list[int]:
        """The numbers of the versions on disk, oldest first."""
        names = (path.name for path in self.folder.glob("versions/*"))
        return sorted(int(name) for name in names if name.isdecimal())

    def path(self, version: int) -> Path:
        return self.folder / "versions" / f"{version:06}"

    def load(self, kind: type[Value], version: int | None = None) -> Value:
        if version is None:
            return self.load_current(kind)[0]
        try:
            return unpack(kind, read_version(self.path(version)))
        except DAMAGE as fault:
            can_go_back = self.kind == "model" and len(self.lineage()) > 1
            raise ArtifactError(
                f"{self.folder}: version {version} of this {self.kind} is damaged ({fault}). "
                f"{'Run `tuijian rollback`' if can_go_back else 'Restore it from a copy'}, "
                "or build it again."
            ) from fault

    def load_current(self, kind: type[Value]) -> tuple[Value, int]:
        """The version in use and its number, also if a writer replaces it in the meantime."""
        while True:
            version = self.current()
            try:
                return self.load(kind, version), version
            except ArtifactError:
                if self.current() == version:
                    raise

    def sound(self, kind: type[Value], versions: Sequence[int]) -> Iterator[tuple[Value, int]]:
        """Those of `versions` that are not damaged, with their numbers."""
        for version in versions:
            try:
                value = self.load(kind, version)
            except ArtifactError as error:
                if not isinstance(error.__cause__, DAMAGE):
                    raise
            else:
                yield value, version

    def check_target(self) -> None:
        """Refuse a folder that holds anything else. Call this before the slow work, too."""
        if not self.folder.exists():
            return
        # Listed before the pointer is read, as another writer may be filling a new folder.
        names = {path.name for path in self.folder.iterdir()} if self.folder.is_dir() else None
        found = kind_of(self.folder)
        if found == self.kind:
            return
        if found:
            cause = f"holds a {found}"
        elif names is None:
            cause = "is a file"
        elif names - {LOCK, STANDING, f"{POINTER}.draft"}:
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
        try:
            self.check_target()
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._turn():
                self.check_target()
                if not kind_of(self.folder):
                    self.switch([])
                    sync_folder(self.folder.parent)
                yield
        except OSError as fault:
            raise ArtifactError(
                f"{self.folder} could not be written: {fault.strerror or fault}. "
                "What it held before is still whole. Mend that and try again."
            ) from fault

    def _turn(self) -> AbstractContextManager[object]:
        try:
            return self._lock.acquire(blocking=False)
        except Timeout:
            with step(f"Waiting for another writer of {self.folder}"):
                return self._lock.acquire()

    def save(
        self, value: object, ids: Ids | None = None, earlier: Sequence[int] | None = None
    ) -> int:
        """Make `value` the current version, after `earlier` or the lineage. Returns its number."""
        with self.locked():
            version = self.add(value, ids)
            self.switch([version, *(self.lineage() if earlier is None else earlier)])
            self.prune()
            return version

    def add(self, value: object, ids: Ids | None = None) -> int:
        """Write a version and read it back, but do not use it yet. The caller holds the lock."""
        draft = self.folder / "versions" / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        version = max([0, *self.versions(), *self.lineage()]) + 1
        try:
            write_version(draft, self.kind, None if ids is None else ids.checksum, pack(value))
            unpack(type(value), read_version(draft))
            draft.rename(self.path(version))
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        sync_folder(draft.parent)
        sync_folder(self.folder)
        return version

    def switch(self, lineage: Sequence[int]) -> None:
        """Make the first of these versions current, in one step. The caller holds the lock."""
        current, *earlier = lineage[:VERSIONS_KEPT] or [None]
        pointer = {"kind": self.kind, "current": current, "earlier": earlier}
        write_json(self.folder / POINTER, pointer)

    def prune(self) -> None:
        """Delete the versions outside the lineage. The caller holds the lock.

        Call this only once the highest number is in the lineage, so that no number is used twice.
        """
        for version in set(self.versions()) - set(self.lineage()):
            shutil.rmtree(self.path(version), ignore_errors=True)
        sync_folder(self.folder / "versions")


def _read_pointer(folder: Path) -> tuple[str | None, list[int]]:
    """The kind and the lineage."""
    path = folder / POINTER
    if not path.is_file():
        return None, []
    try:
        pointer = json.loads(path.read_text(encoding="utf-8"))
        lineage = [pointer["current"], *pointer.get("earlier", ())]
        return str(pointer["kind"]), [int(version) for version in lineage if version]
    except DAMAGE as fault:
        raise ArtifactError(
            f"{path} is damaged ({fault}). Restore it from a copy, or build into a new folder "
            f"that holds nothing but this one's {STANDING}, if it has one."
        ) from fault
