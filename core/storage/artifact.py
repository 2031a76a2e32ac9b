"""A versioned folder for a model, layer, lexicon or index, with a file naming the current one."""

import json
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from ..errors import ArtifactError, DamageError
from ..runtime.progress import step
from .atomic import DRAFT, sync_folder, when_released, write_json
from .manifest import format_of, read_version, write_version
from .migrations import FORMAT, can_read, migrated
from .serialisation import Tree, pack, unpack

Value = TypeVar("Value")
Folder = str | os.PathLike[str]

POINTER = "tuijian.json"
LOCK = "tuijian.lock"
POLICIES = "standing.json"
"""What holds for every version, and so is kept beside them."""
JOURNAL = "journal.sqlite"
ARCHIVE = "archive"
BRIEF_LOCK = "standing.lock"
"""For a change beside the versions, which must not wait until a build has ended."""
VERSIONS_KEPT = 3
_MALFORMED = (EOFError, ValueError, LookupError, TypeError, AttributeError)


def kind_of(folder: Folder) -> str | None:
    """The kind of artifact in a folder, or None if it holds none."""
    return _read_pointer(Path(folder))[0]


class Artifact:
    """A folder that holds one kind of thing. Versions never change once they are written."""

    def __init__(self, folder: Folder, kind: str, private: bool = False) -> None:
        """A `private` folder is closed to the machine's other users when it is first written."""
        self.folder = Path(folder)
        self.kind = kind
        self._private = private
        self._lock = FileLock(self.folder / LOCK)
        self.briefly_locked = FileLock(self.folder / BRIEF_LOCK)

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

    def load(
        self, kind: type[Value], version: int | None = None, subclasses: Sequence[type] = ()
    ) -> Value:
        """A version, by default the current one. `subclasses` are those of `unpack`."""
        if version is None:
            return self.load_current(kind, subclasses)[0]
        contents, format = self._read(version)
        try:
            return unpack(kind, migrated(contents, self.kind, format), subclasses)
        except _MALFORMED as fault:
            if format == FORMAT:
                raise self._damaged(version, fault) from fault
            raise ArtifactError(
                f"{self.folder}: version {version} is whole, but could not be brought from format "
                f"{format} to {FORMAT} ({fault!r}). Keep it, and open it with the Tuijian that "
                "saved it."
            ) from fault

    def load_current(self, kind: type[Value], subclasses: Sequence[type] = ()) -> tuple[Value, int]:
        """The version in use and its number, also if a writer replaces it in the meantime."""
        while True:
            version = self.current()
            try:
                return self.load(kind, version, subclasses), version
            except ArtifactError:
                if self.current() == version:
                    raise

    def _read(self, version: int) -> tuple[Tree, int]:
        """A version's checked contents, and their format."""
        try:
            format = format_of(self.path(version))
            if not can_read(format):
                cure = "Upgrade Tuijian." if format > FORMAT else "Build it into a new folder."
                raise ArtifactError(
                    f"{self.folder}: version {version} is in format {format}, which this Tuijian "
                    f"cannot read: it writes format {FORMAT}. {cure}"
                )
            return read_version(self.path(version)), format
        except (FileNotFoundError, *_MALFORMED) as fault:
            raise self._damaged(version, fault) from fault
        except OSError as fault:
            raise _unreadable(self.folder, fault) from fault

    def _damaged(self, version: int, fault: Exception) -> DamageError:
        can_go_back = self.kind == "model" and len(self.lineage()) > 1
        return DamageError(
            f"{self.folder}: version {version} of this {self.kind} is damaged ({fault}). "
            f"{'Run `tuijian rollback`' if can_go_back else 'Restore it from a copy'}, "
            "or build it again."
        )

    def policies(self) -> dict[str, Any] | None:
        """What `POLICIES` holds, or None if there is no such file."""
        try:
            return dict(json.loads((self.folder / POLICIES).read_bytes()))
        except FileNotFoundError:
            return None
        except OSError as fault:
            raise _unreadable(self.folder, fault) from fault
        except _MALFORMED as fault:
            raise self.lost_policies("is damaged") from fault

    def lost_policies(self, state: str) -> ArtifactError:
        return ArtifactError(
            f"{self.folder / POLICIES} {state}, and it says who was forgotten and what is blocked. "
            "Restore it from a copy. Or write {} into it, give the blocks and pins again, and "
            "repeat every `tuijian forget` before the next update or build."
        )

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
        elif any(
            name not in (LOCK, BRIEF_LOCK, POLICIES) and not _is_draft(name) for name in names
        ):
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
            self.folder.mkdir(0o700 if self._private else 0o777, parents=True, exist_ok=True)
            with self._turn():
                self.check_target()
                if drafts := [path for path in self.folder.iterdir() if _is_draft(path.name)]:
                    with self.briefly_locked:
                        for path in drafts:
                            path.unlink(missing_ok=True)
                if not kind_of(self.folder):
                    if self._private:
                        self._close_to_others()
                    self.switch([])
                    sync_folder(self.folder.parent)
                yield
        except OSError as fault:
            raise ArtifactError(
                f"{self.folder} could not be written: {fault.strerror or fault}. "
                "What it held before is still whole. Mend that and try again."
            ) from fault

    def is_locked(self) -> bool:
        """Tell whether a writer, in any process, holds the folder's lock now."""
        try:
            with FileLock(self.folder / LOCK).acquire(blocking=False):
                return False
        except OSError:  # `Timeout` is one. An account that may only read cannot tell.
            return True

    def _close_to_others(self) -> None:
        """A folder that was made ready keeps its group's rights. Only its owner can change them."""
        with suppress(PermissionError):
            self.folder.chmod(self.folder.stat().st_mode & ~stat.S_IRWXO)

    def _turn(self) -> AbstractContextManager[object]:
        try:
            return self._lock.acquire(blocking=False)
        except Timeout:
            with step(f"Waiting for another writer of {self.folder}"):
                return self._lock.acquire()

    def save(self, value: object, earlier: Sequence[int] | None = None) -> int:
        """Make `value` the current version, after `earlier` or the lineage. Returns its number."""
        with self.locked():
            version = self.add(value)
            self.switch([version, *(self.lineage() if earlier is None else earlier)])
            self.prune()
            return version

    def add(self, value: object) -> int:
        """Write a version and read it back, but do not use it yet. The caller holds the lock."""
        draft = self.folder / "versions" / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        version = max([0, *self.versions(), *self.lineage()]) + 1
        try:
            write_version(draft, self.kind, pack(value))
            unpack(type(value), read_version(draft))
            when_released(partial(draft.rename, self.path(version)))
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

    def prune(self, wait: bool = False) -> None:
        """Delete the versions outside the lineage. The caller holds the lock.

        Call this only once the highest number is in the lineage, so that no number is used twice.
        What cannot be deleted is left for the next writer, after a while if `wait` is set.
        """
        for version in set(self.versions()) - set(self.lineage()):
            if wait:
                with suppress(OSError):
                    when_released(partial(shutil.rmtree, self.path(version)))
            shutil.rmtree(self.path(version), ignore_errors=True)
        sync_folder(self.folder / "versions")


def _is_draft(name: str) -> bool:
    """Whether a file is what a killed writer left of the pointer, policies or journal."""
    return DRAFT in name and name.startswith(tuple(f".{n}" for n in (POINTER, POLICIES, JOURNAL)))


def _read_pointer(folder: Path) -> tuple[str | None, list[int]]:
    """The kind and the lineage."""
    path = folder / POINTER
    try:
        if not path.is_file():
            return None, []
        pointer = json.loads(path.read_text(encoding="utf-8"))
        lineage = [pointer["current"], *pointer.get("earlier", ())]
        return str(pointer["kind"]), [int(version) for version in lineage if version]
    except OSError as fault:
        raise _unreadable(folder, fault) from fault
    except _MALFORMED as fault:
        raise ArtifactError(
            f"{path} is damaged ({fault}). Restore it from a copy, or build into a new folder "
            f"that holds nothing but this one's {POLICIES}, if it has one."
        ) from fault


def _unreadable(folder: Path, fault: OSError) -> ArtifactError:
    """An error of the system, such as too many open files, says nothing about what is saved."""
    return ArtifactError(
        f"{folder} could not be read: {fault.strerror or fault}. Mend that and try again."
    )
