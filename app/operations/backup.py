"""Back a model's folder up while it is served and written to, and restore it."""

import os
import shutil
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ...core.errors import ArtifactError
from ...core.storage.artifact import ARCHIVE, JOURNAL, POINTER, POLICIES, Folder, kind_of
from ...core.storage.atomic import DRAFT, sync_file, sync_folder, write_json
from ...core.storage.serialisation import pack
from ...live.erasure import erase_sessions
from ...live.health import note_good_fold
from ...live.storage.archive import Archive
from ...live.storage.history import History
from ...live.storage.journal import Journal
from ...live.storage.recovery import recover
from ..store.model_store import ModelStore
from ..store.policies import Policies
from ..store.saved_model import SavedModel
from .forget import erase_live_data, without_forgotten
from .results import store_results


def backup(model: Folder, out: Folder) -> None:
    """Copy a model to a new folder, which appears only once every file in it has been checked.

    >>> backup("model", "copy")

    Args:
        model: The folder that `build` wrote.
        out: A folder that does not exist yet.

    Raises:
        ArtifactError: If `out` exists or is inside the model, or cannot be written. Also if
            the model is damaged. Nothing is written then.
    """
    store, target = ModelStore.existing(model), Path(out)
    if target.exists() or target.resolve().is_relative_to(store.folder.resolve()):
        raise ArtifactError(f"{out} exists or is inside {model}. Name a new folder elsewhere.")
    # The lock keeps versions and the archive from changing. Live events go on arriving.
    with store.locked(), closing(Journal(store)) as journal:
        try:
            _copy_checked(store, journal, target)
        except ArtifactError:
            with suppress(ArtifactError):  # If the original is at fault, the service should know.
                _check_live_data(journal)
            raise


def _copy_checked(store: ModelStore, journal: Journal, target: Path) -> None:
    """Copy a model's folder under a temporary name, check the copy, and then give it its name."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
            draft = Path(scratch, "model")
            draft.mkdir(0o700)
            # An earlier version that is damaged is left out, as a rollback would pass over it.
            current, *earlier = store.lineage()
            lineage = [current, *(version for _, version in store.undamaged(earlier))]
            for path in map(store.path, lineage):
                shutil.copytree(path, draft / path.relative_to(store.folder))
            ModelStore(draft).switch(lineage)
            shutil.copyfile(store.folder / POLICIES, draft / POLICIES)
            journal.copy_to(draft)
            if (store.folder / ARCHIVE).exists():
                drafts = shutil.ignore_patterns(f"*{DRAFT}")
                shutil.copytree(store.folder / ARCHIVE, draft / ARCHIVE, ignore=drafts)
            try:
                _check(ModelStore(draft))
            except ArtifactError as fault:
                cause = str(fault).replace(str(draft.absolute()), str(store.folder))
                raise ArtifactError(f"{target} was not written. {cause}") from fault
            for path in [*draft.rglob("*"), draft]:
                (sync_folder if path.is_dir() else sync_file)(path)
            draft.rename(target)
        sync_folder(target.parent)
    except OSError as fault:
        raise ArtifactError(
            f"{target} was not written: {fault}. Mend that and try again."
        ) from fault


def _check(store: ModelStore) -> None:
    """Read every file of a model's folder, and raise an `ArtifactError` if any is damaged."""
    Policies.read(store)
    for version in store.lineage():
        store.model(version)
    with closing(Journal(store)) as journal:
        _check_live_data(journal)
    store.journal_mark()


def _check_live_data(journal: Journal) -> None:
    journal.check()
    archive = Archive(journal)
    for name in archive.damaged():
        raise journal.damaged(f"{archive.folder / name} is missing or damaged")


@dataclass(frozen=True)
class Restoration:
    """What `restore` did."""

    version: int
    """The version that is now current."""
    warnings: list[str]
    """A sentence for each thing that could not be kept, such as the erasures since the backup."""


def restore(backup: Folder, model: Folder) -> Restoration:
    """Restore a model's versions from a backup, and any live data that is damaged or lost.

    Customers who were erased since the backup stay erased. The folder also keeps its current rules
    on items never to recommend (blocks) or to list first (pins), and its newer events if they can
    be read. Restoring is safe while the service runs, and is safe to repeat.

    >>> from tuijian.app import backup
    >>> backup("model", "monday")
    >>> restore("monday", "model").warnings
    []

    Args:
        backup: A folder that `backup` wrote. It is checked first, and is not changed.
        model: The model's folder. It need not exist any more.

    Returns:
        The `version` that is now current, and `warnings` about anything that was lost.

    Raises:
        ArtifactError: If the backup is damaged or is another model's, or `model` cannot be written.
    """
    source, store = ModelStore.existing(backup), ModelStore(model)
    if source.folder.resolve() == store.folder.resolve():
        raise ArtifactError(f"{backup} is the model's own folder. Name a backup first.")
    beside = store.folder.parent if os.access(store.folder.parent, os.W_OK) else None
    # Opening a journal can convert it, so the work is done on a copy of the backup.
    with TemporaryDirectory(prefix=f".{store.folder.name}.", dir=beside) as scratch:
        copy = ModelStore(Path(scratch, "backup"))
        try:
            shutil.copytree(source.folder, copy.folder, copy_function=shutil.copyfile)
            for path in [copy.folder, *copy.folder.rglob("*/")]:
                path.chmod(0o700)
            _check(copy)
        except (ArtifactError, OSError) as fault:
            cause = str(fault).replace(str(copy.folder.absolute()), str(backup))
            raise ArtifactError(
                f"{backup} cannot be used, so nothing was changed. {cause}"
            ) from fault
        _mend_pointer(store)
        with store.locked():
            return _restored(store, copy)


def _mend_pointer(store: ModelStore) -> None:
    """Write an empty list of versions if a model's folder has lost the file that lists them.

    Without that file, the folder cannot be locked.
    """
    try:
        is_lost = kind_of(store.folder) is None
    except ArtifactError:
        is_lost = True
    if is_lost and any((store.folder / name).exists() for name in (POINTER, POLICIES, JOURNAL)):
        store.switch([])


def _restored(store: ModelStore, source: ModelStore) -> Restoration:
    models = [source.model(version) for version in source.lineage()]
    _refuse_another_shop(store, models[0])
    policies, warnings = _kept_policies(store, source)
    with closing(Journal(store)) as journal, closing(Journal(source)) as saved:
        warnings += recover(journal, saved)
        live_ids = History(journal).distinct("customer") if policies.erasures.customers else set()
    if not policies.erasures.is_empty:
        policies = erase_live_data(store, policies, policies.erasures, models, live_ids)
    if policies.erasures.guest_sessions:
        _erase_sessions_again(store, policies, models[0])
    feed = store.feed(models[0])
    clean = [*without_forgotten(models[::-1], policies, feed)]
    if clean[-1].live.mark != feed.mark:
        clean[-1] = policies.applied_to(clean[-1], feed)
    store.switch([store.add(model) for model in clean][::-1])
    store.prune(wait=True)
    store_results(store, after_erasure=not policies.erasures.is_empty)
    note_good_fold(store)
    return Restoration(store.current(), warnings)


def _erase_sessions_again(store: ModelStore, policies: Policies, model: SavedModel) -> None:
    """Delete erased guest events again, after restoring a backup has brought the events back.

    For each erased browser session, only the events up to the time of the erasure are deleted.
    """
    erasures, clock = policies.erasures, model.live.clock
    with closing(Journal(store)) as journal:
        erased_at = {
            session: local - clock.offsets(np.array([local])).item() + 1
            for session in History(journal).distinct("session")
            if (local := erasures.erased_at.get(erasures.hashed(session)))
            and erasures.hashed(session) in erasures.guest_sessions
        }
        if erased_at:
            erase_sessions(History(journal), erased_at)


def _refuse_another_shop(store: ModelStore, restored: SavedModel) -> None:
    """Raise `ArtifactError` if the backup `restored` seems to belong to a different shop.

    The backup is compared with each model version in the folder `store`. The backup is refused if,
    in every comparison, less than a fifth of the smaller catalogue's item ids are shared.
    """
    new = restored.graph.items.ids
    olds = [model.graph.items.ids for model, _ in store.undamaged(store.lineage())]
    if olds and all(5 * (old.positions(new) >= 0).sum() < min(len(old), len(new)) for old in olds):
        raise ArtifactError(
            f"The backup's items are not those of {store.folder}, so nothing was changed. Check "
            "that it is this shop's backup, or restore it into a new folder."
        )


def _kept_policies(store: ModelStore, source: ModelStore) -> tuple[Policies, list[str]]:
    """Decide which editors' rules and erased customers apply after a restore, and save them.

    The model's folder `store` keeps its current rules, such as items never to recommend, and its
    erased customers. The erased customers of the backup `source` are added. If the folder's own
    rules cannot be read, the backup's are used. Return the saved `Policies` and any warnings.
    """
    saved, own = Policies.read(source), None
    with suppress(ArtifactError):
        own = Policies.read(store) if store.policies() is not None else None
    if own is None:
        write_json(store.folder / POLICIES, pack(saved))
        return saved, [
            f"{store.folder} had no readable list of erasures. Repeat every `tuijian forget`, and "
            "every block and pin, since the backup was made."
        ]
    erasures = saved.erasures if own.erasures.is_empty else own.erasures
    if not saved.erasures.is_empty and saved.erasures.salt != erasures.salt:
        raise ArtifactError(
            f"{store.folder} and the backup are of two different models, and each has erasures. "
            "Restore into a new folder."
        )
    policies = own.overridden(erasures=erasures.joined(saved.erasures))
    policies.write(store)
    return policies, []
