"""Erase customers from a model and from every version that is kept."""

import mmap
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from ...core.data.ids import normalised_id
from ...core.errors import ArtifactError, InputError
from ...core.messages import some
from ...core.storage.artifact import LOCK, POINTER, POLICIES, Folder
from ...core.storage.manifest import files_of
from ...recommend.request.options import Id
from ..config import ConfigSource
from ..runtime import running
from ..store.model_store import ModelStore
from ..store.policies import Policies


@dataclass(frozen=True)
class Forgetting:
    version: int
    """The new current version."""
    n_versions: int
    """How many are kept, and were checked."""
    unknown: list[str]
    """The ids that no version held as written. They are kept out of later ones all the same."""


def forget(
    model: Folder, customer: Id | Iterable[Id], *, config: ConfigSource = None
) -> Forgetting:
    """Erase customers from every kept version of a model, and keep them out of later ones.

    It is safe to repeat, and must be repeated if it fails or is killed.

    >>> forget("model", ["M0042", "nobody"]).unknown
    ['nobody']

    Args:
        model: The folder that `build` wrote.
        customer: One customer's id, or several.
        config: Settings, as for `build`. Only `[run]` applies.

    Returns:
        The new `version`, the `n_versions` that were checked, and the `unknown` ids.

    Raises:
        InputError: If an id is blank.
        ArtifactError: If the erasure is not complete. The message says why.
    """
    ids = sorted({*map(normalised_id, [customer] if isinstance(customer, Id) else customer)})
    if not ids or not all(ids):
        raise InputError("A customer id is missing. Give each one with --customer ID.")
    store = ModelStore.existing(model)
    try:
        with running(config), store.locked():
            unknown = _record(store, ids)
            store.switch(_rewritten(store))
            store.prune()
            _verify(store, ids)
            return Forgetting(store.current(), len(store.lineage()), unknown)
    except ArtifactError as error:
        raise ArtifactError(
            f"The erasure is NOT complete, so run `tuijian forget` again after this: {error}"
        ) from error


def _record(store: ModelStore, ids: list[str]) -> list[str]:
    """Write the erasure down first: whatever happens next, no new version will hold them."""
    datasets = [model.dataset for model, _ in store.undamaged(store.versions())]
    policies = Policies.read(store)
    policies.overridden(erasures=policies.erasures.adding(ids, datasets)).write(store)
    return [id_ for id_ in ids if all(one.customers.ids.index(id_) < 0 for one in datasets)]


def _rewritten(store: ModelStore) -> list[int]:
    """A new lineage to replace the old. A damaged earlier version is not carried over."""
    current, *earlier = store.lineage()
    models = [store.model(current), *(one for one, _ in store.undamaged(earlier))]
    policies, lineage = Policies.read(store), []
    for model in map(policies.applied_to, reversed(models)):
        lineage.insert(0, store.add(model))
    return lineage


def _verify(store: ModelStore, ids: Collection[str]) -> None:
    policies, lineage = Policies.read(store), store.lineage()
    copies = [store.path(version) for version in store.versions() if version not in lineage]
    copies += [store.path(v) for v in lineage if policies.erasures.held_by(store.model(v))]
    own = {store.folder / name for name in (POINTER, LOCK, POLICIES)}
    own.update(*(files_of(store.path(version)) for version in lineage))
    strays = (path for path in sorted(store.folder.rglob("*")) if path not in own)
    if copies := copies or [path for path in strays if path.is_file() and _mentions(path, ids)]:
        raise ArtifactError(f"a copy survives in {some(copies, width=None)}. Delete it.")


def _mentions(path: Path, ids: Collection[str]) -> bool:
    if not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(data.find(id_.encode()) >= 0 for id_ in ids)
