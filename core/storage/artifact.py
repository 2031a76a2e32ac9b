"""Artifacts: folders that hold numbered versions of a model, layer, lexicon or phrase index.

A small pointer file in the folder names the current version.
"""

import json
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial, reduce
from operator import getitem
from pathlib import Path
from tokenize import TokenError
from typing import Any, TypeVar

from filelock import BaseFileLock, FileLock, Timeout

from ..errors import ArtifactError, DamageError
from ..runtime.progress import step
from .atomic import DRAFT, sync_folder, when_released, write_json
from .manifest import format_of, read_version, write_version
from .migrations import FORMAT, can_read, migrated
from .migrations.format_2_policies import policies as migrated_policies
from .serialisation import Tree, pack, unpack

Value = TypeVar("Value")
Folder = str | os.PathLike[str]

POINTER = "tuijian.json"
LOCK = "tuijian.lock"
POLICIES = "standing.json"
"""The file of erased customers and editors' rules. These apply to every version, so the file is
kept outside the versions."""
JOURNAL = "journal.sqlite"
ARCHIVE = "archive"
BRIEF_LOCK = "standing.lock"
"""The lock for quick changes outside the versions, which must not wait for a build to end."""
VERSIONS_KEPT = 3
# NumPy raises the last two for an array file whose header is damaged.
_MALFORMED = (EOFError, ValueError, LookupError, TypeError, AttributeError, SyntaxError, TokenError)


def kind_of(folder: Folder) -> str | None:
    """Return the kind of object that Tuijian saved in a folder, such as "model", or else None."""
    return _read_pointer(Path(folder))[0]


class Artifact:
    """A folder of numbered versions of one saved object. A written version never changes."""

    def __init__(self, folder: Folder, kind: str, private: bool = False) -> None:
        """Refer to a folder for the saved versions of one object, of a `kind` such as "model".

        Nothing is written yet. If `private`, the first write denies other users access to the
        folder.
        """
        self.folder = Path(folder)
        self.kind = kind
        self._private = private
        self._locks: dict[tuple[str, int], BaseFileLock] = {}

    def file_lock(self, name: str) -> BaseFileLock:
        """Return the lock that uses the file `name` in this folder, to make processes take turns.

        Each process gets its own lock object, so a forked child never reuses its parent's.
        """
        key = name, os.getpid()
        if key not in self._locks:
            self._locks.setdefault(key, FileLock(self.folder.absolute() / name))
        return self._locks[key]

    @property
    def briefly_locked(self) -> BaseFileLock:
        """Return the file lock to hold during a quick edit, such as a rule to never offer an item.

        Saving a new version of the model takes a different lock, so an edit never waits for a
        build.
        """
        return self.file_lock(BRIEF_LOCK)

    def lineage(self) -> list[int]:
        """Return the current version's number, then the earlier versions' numbers, newest first."""
        kind, lineage = _read_pointer(self.folder)
        if kind and kind != self.kind:
            raise ArtifactError(f"{self.folder} holds a {kind}, not a {self.kind}.")
        return lineage

    def current(self) -> int:
        """Return the number of the current version, or raise `ArtifactError` if there is none."""
        if lineage := self.lineage():
            return lineage[0]
        cause = f"holds no {self.kind}" if self.folder.exists() else "does not exist"
        raise ArtifactError(f"{self.folder} {cause}. Name the folder that --out wrote.")

    def versions(self) -> list[int]:
        """Return the numbers of the versions on disk, oldest first."""
        names = (path.name for path in self.folder.glob("versions/*"))
        return sorted(int(name) for name in names if name.isdecimal())

    def path(self, version: int) -> Path:
        return self.folder / "versions" / f"{version:06}"

    def load(
        self, kind: type[Value], version: int | None = None, subclasses: Sequence[type] = ()
    ) -> Value:
        """Load a saved version, by default the current version, as an instance of `kind`.

        Wherever the saved data has a base class of a class in `subclasses`, the subclass is created
        instead, so that its extra fields are loaded too.
        """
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
        """Load the current version, and return it with its number.

        If a writer replaces the version while it is being loaded, load the new version instead.
        """
        while True:
            version = self.current()
            try:
                return self.load(kind, version, subclasses), version
            except ArtifactError:
                if self.current() == version:
                    raise

    def load_part(self, kind: Any, *keys: str, version: int | None = None) -> Any:
        """Load one part of a saved version, by default the current one, as an instance of `kind`.

        `keys` is the path to the part in the nested saved data: the keys "a", "b" select
        `data["a"]["b"]`. Loading a part is much quicker than loading a large model. A version in an
        older file format is still read in full, because it must be converted first.
        """
        while version is None:
            current = self.current()
            try:
                return self.load_part(kind, *keys, version=current)
            except ArtifactError:
                if self.current() == current:
                    raise
        contents, format = self._read(version, keys)
        if format != FORMAT:
            contents = reduce(getitem, keys, migrated(contents, self.kind, format))
        return unpack(kind, contents)

    def _read(self, version: int, keys: Sequence[str] = ()) -> tuple[Tree, int]:
        """Read a saved version and verify its checksums. Return its data and its format number.

        If the version is in the current file format, only the part at the path `keys` is returned:
        `("a", "b")` selects `data["a"]["b"]`. A version in an older format is returned in full.
        """
        try:
            format = format_of(self.path(version))
            if not can_read(format):
                cure = "Upgrade Tuijian." if format > FORMAT else "Build it into a new folder."
                raise ArtifactError(
                    f"{self.folder}: version {version} is in format {format}, which this Tuijian "
                    f"cannot read: it writes format {FORMAT}. {cure}"
                )
            return read_version(self.path(version), keys if format == FORMAT else ()), format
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
        """Read the JSON file of erased customers and item rules. Return None if it is absent.

        An item rule either blocks an item (never offers it) or pins an item (lists it first). The
        file applies to every saved version in the folder.
        """
        try:
            return migrated_policies(dict(json.loads((self.folder / POLICIES).read_bytes())))
        except FileNotFoundError:
            return None
        except OSError as fault:
            raise _unreadable(self.folder, fault) from fault
        except _MALFORMED as fault:
            raise self.lost_policies("is damaged") from fault

    def lost_policies(self, state: str) -> ArtifactError:
        """Build the error that says the policies file is unusable, and how to restore the file.

        That file lists the customers whose data was erased, and the shop's rules, such as items to
        never offer. `state` says what is wrong, such as "is damaged", and follows the file's path
        in the message.
        """
        return ArtifactError(
            f"{self.folder / POLICIES} {state}, and it says who was forgotten and what is blocked. "
            "Restore it from a copy. Or write {} into it, give the blocks and pins again, and "
            "repeat every `tuijian forget` before the next update or build."
        )

    def check_target(self) -> None:
        """Raise `ArtifactError` unless the folder is new, empty or holds the expected saved object.

        The expected kind of object, such as "model", is `self.kind`. Call this before slow work
        too, so that a wrong folder is reported early.
        """
        if not self.folder.exists():
            return
        # List the files before reading the pointer, since another writer may be filling a new
        # folder.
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
        """Hold the folder's write lock inside a `with` block, creating the folder if needed.

        Hold the lock from loading a version until saving the next, so that no other writer's change
        is lost.
        """
        try:
            self.check_target()
            self.folder.mkdir(0o700 if self._private else 0o777, parents=True, exist_ok=True)
            with self._acquire_lock():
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
        """Return whether a writer, in any process, holds the folder's lock now."""
        try:
            with FileLock(self.folder / LOCK).acquire(blocking=False):
                return False
        except OSError:  # Includes `Timeout`. A read-only account cannot test the lock.
            return True

    def _close_to_others(self) -> None:
        """Deny other users access to the folder, keeping the rights of its owner and group.

        Do nothing if the folder belongs to another account.
        """
        with suppress(PermissionError):
            self.folder.chmod(self.folder.stat().st_mode & ~stat.S_IRWXO)

    def _acquire_lock(self) -> AbstractContextManager[object]:
        try:
            return self.file_lock(LOCK).acquire(blocking=False)
        except Timeout:
            with step(f"Waiting for another writer of {self.folder}"):
                return self.file_lock(LOCK).acquire()

    def save(self, value: object, earlier: Sequence[int] | None = None) -> int:
        """Save `value` as the new current version, and return its number.

        `earlier` lists the versions to keep for rollback, newest first. By default the latest
        versions are kept.
        """
        with self.locked():
            version = self.add(value)
            self.switch([version, *(self.lineage() if earlier is None else earlier)])
            self.prune()
            return version

    def add(self, value: object) -> int:
        """Save and verify `value` as a new numbered version in the folder, and return the number.

        Readers keep getting the old version until `switch` makes the new version current. The
        caller must hold the folder's write lock.
        """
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
        """Make the saved version `lineage[0]` the current version, in one atomic write.

        The next version numbers in `lineage` are kept for rollback, up to `VERSIONS_KEPT` versions
        in all. The caller must hold the folder's write lock.
        """
        current, *earlier = lineage[:VERSIONS_KEPT] or [None]
        pointer = {"kind": self.kind, "current": current, "earlier": earlier}
        write_json(self.folder / POINTER, pointer)

    def prune(self, wait: bool = False) -> None:
        """Delete old saved versions, keeping the current version and those needed for a rollback.

        The caller must hold the folder's write lock. The caller must also keep the highest-numbered
        version, or the next save would reuse its number. A version that cannot be deleted is left
        for the next writer. With `wait`, the deletion is first retried for a few seconds.
        """
        for version in set(self.versions()) - set(self.lineage()):
            if wait:
                with suppress(OSError):
                    when_released(partial(shutil.rmtree, self.path(version)))
            shutil.rmtree(self.path(version), ignore_errors=True)
        sync_folder(self.folder / "versions")


def _is_draft(name: str) -> bool:
    """Return whether a file name is that of a temporary copy that a killed writer can leave.

    Only copies of three files count: `POINTER` (which names the current version), `POLICIES`
    (erased customers and item rules) and `JOURNAL` (the log of live events).
    """
    return DRAFT in name and name.startswith(tuple(f".{n}" for n in (POINTER, POLICIES, JOURNAL)))


def _read_pointer(folder: Path) -> tuple[str | None, list[int]]:
    """Read which kind of object a folder holds, such as "model", and its version numbers.

    The current version comes first. Returns `(None, [])` if the folder has no `tuijian.json`.
    """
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
    """Return the error for an operating-system failure, such as too many open files.

    This is not a `DamageError`, because the saved files may be intact.
    """
    return ArtifactError(
        f"{folder} could not be read: {fault.strerror or fault}. Mend that and try again."
    )
