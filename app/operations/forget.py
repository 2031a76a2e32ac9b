"""Erase customers from a model and from every version that is kept."""

import mmap
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ...core.data.ids import Ids, as_id, normalised_id
from ...core.data.shop_clock import ShopClock
from ...core.errors import ArtifactError, InputError
from ...core.messages import some
from ...core.storage.artifact import BRIEF_LOCK, LOCK, POINTER, POLICIES, Folder
from ...core.storage.manifest import files_of
from ...live.erasure import ORDER_LINE, erase, erase_sessions
from ...live.health import FEED_FAILED
from ...live.requested_erasures import RequestedErasures
from ...live.storage.archive import Archive
from ...live.storage.database import FILES
from ...live.storage.feed_address import FEED_ADDRESS
from ...live.storage.history import History
from ...live.storage.ids import session_id
from ...live.storage.journal import Journal
from ...recommend.request.options import Id
from ..config import ConfigSource
from ..runtime import running
from ..store.erasures import Erasures
from ..store.feed import Feed
from ..store.model_store import ModelStore
from ..store.policies import Policies
from ..store.saved_model import SavedModel
from .results import store_results


@dataclass(frozen=True)
class Forgetting:
    version: int
    """The current version."""
    n_versions: int
    """How many versions are kept. Each of them was checked."""
    unknown: list[str]
    """The ids that no version held. Later versions leave these ids out all the same."""


def forget(
    model: Folder,
    customer: Id | Iterable[Id] = (),
    *,
    session: Id | Iterable[Id] = (),
    config: ConfigSource = None,
) -> Forgetting:
    """Erase customers from a model's live events and saved versions, and from all later versions.

    It is safe to repeat. It also finishes the erasures that were requested over HTTP, or that an
    earlier run left unfinished.

    >>> forget("model", ["M0042", "nobody"]).unknown
    ['nobody']

    Args:
        model: The folder that `build` wrote.
        customer: One customer's id, or several.
        session: A session's id, or several, to erase what guests have done there so far.
        config: Settings, as for `build`. Only `[run]` applies.

    Returns:
        The current `version`, the `n_versions` that were checked, and the `unknown` ids.

    Raises:
        InputError: If an id is blank.
        ArtifactError: If the erasure is not complete. The message says why.
    """
    ids, sessions = (
        sorted({*map(as_id, [given] if isinstance(given, Id) else given)})
        for given in (customer, session)
    )
    store = ModelStore.existing(model)
    earlier = RequestedErasures.read(store)
    if not (ids or sessions or earlier) or not all(ids + sessions):
        raise InputError("A customer id is missing. Give each one with --customer ID.")
    ids, sessions = [*ids, *earlier.customers], [*sessions, *earlier.sessions]
    requested = RequestedErasures(customers=tuple(ids), sessions=tuple(sessions))
    try:
        with running(config), store.locked():
            requested.add_to(store)  # If this run is killed, a service finishes the erasure.
            _record_sessions(store, [*filter(None, map(session_id, sessions))])
            spelt, unknown = _record(store, ids)
            store.journal_mark()
            if (lineage := _rewritten(store)) != store.lineage():
                store.switch(lineage)
                store.prune(wait=True)
            store_results(store, after_erasure=True)
            _verify(store, spelt)
            requested.remove_from(store)
            return Forgetting(store.current(), len(store.lineage()), unknown)
    except ArtifactError as error:
        raise ArtifactError(
            f"The erasure is NOT complete, so run `tuijian forget` again after this: {error}"
        ) from error


def finish_requested_erasures(model: Folder) -> None:
    """Finish the erasures that were requested over HTTP, unless another process already has."""
    store = ModelStore.existing(model)
    if RequestedErasures.read(store):
        forget(model, config={"run": {"threads": 1}})


def _record_sessions(store: ModelStore, sessions: list[str]) -> None:
    """Mark the guests' activity so far in these browser sessions as erased.

    Also delete that activity from the data that was sent live to the service.
    """
    if not sessions:
        return
    policies, now = Policies.read(store), time.time()
    erasures = policies.erasures.of_sessions(sessions, store.model().live.clock.local(now))
    policies.overridden(erasures=erasures).write(store)
    with closing(Journal(store)) as journal:
        if journal.path.exists():
            erase_sessions(History(journal), dict.fromkeys(sessions, now))


def _record(store: ModelStore, ids: list[str]) -> tuple[list[str], list[str]]:
    """Add `ids` to the list of erased customers, and delete their data sent to the service.

    The list keeps these customers out of every new model version. Return two lists: all the ids as
    the model spells them, and the given ids that the model does not know.
    """
    models = [model for model, _ in store.undamaged(sorted(store.versions(), reverse=True))]
    with closing(Journal(store)) as journal:
        live_ids = History(journal).distinct("customer")
    stored_ids = (
        id_
        for records in (model.records() for model in models)
        for column in (records.lines["customer"].values, records.customers["customer_id"])
        for id_ in column.to_list()
    )
    known = Ids.sorted([*stored_ids, *live_ids])
    found = {id_: known.index(id_) for id_ in ids}
    spelt = [known[place] if place >= 0 else normalised_id(id_) for id_, place in found.items()]
    policies = Policies.read(store)
    erase_live_data(
        store, policies, policies.erasures.of_customers(spelt), models, [*live_ids, *spelt]
    )
    return spelt, [id_ for id_, place in found.items() if place < 0]


def erase_live_data(
    store: ModelStore,
    policies: Policies,
    erasures: Erasures,
    models: Sequence[SavedModel],
    live_ids: Collection[str],
) -> Policies:
    """Save which customers are erased, delete their live data, and return the updated `policies`.

    The customers' sessions and orders are saved as erased too. These are looked up in `models`, the
    saved versions, newest first. `live_ids` are the ids of all customers in the live data.
    """
    clock = models[0].live.clock if models else ShopClock()
    orders = [ORDER_LINE.to_frame()]
    # The newest version comes first, because it knows best whether order numbers recur.
    for model in models:
        records = model.records()
        orders.append(erasures.orders_in(records, model.ingest))
        if model is models[0]:
            records = store.feed(model).beside(records, model.ingest)
        erasures = erasures.traced(records, model.ingest)
    policies = policies.overridden(
        erasures=erasures.dated(policies.erasures, clock.local(time.time()))
    )
    policies.write(store)
    with closing(Journal(store)) as journal:
        if journal.path.exists():
            erase(
                History(journal),
                [id_ for id_ in live_ids if erasures.has_customer(id_)],
                pl.concat(orders),
            )
    return policies


def _rewritten(store: ModelStore) -> list[int]:
    """Refit and save each model version that holds data of an erased customer.

    Returns the numbers of the versions to keep, newest first. A damaged earlier version is left
    out.
    """
    current, *earlier = store.lineage()
    # A leftover version is deleted only once a higher number is in use, so that no version number
    # is used twice.
    leftovers = len(list(store.folder.glob("versions/*"))) > len(store.lineage())
    feed = store.feed(store.model(current))  # Damage to the current version is an error.
    stored, lineage = [*store.undamaged([*earlier[::-1], current])], []
    clean = without_forgotten([model for model, _ in stored], Policies.read(store), feed)
    for (model, version), again in zip(stored, clean, strict=True):
        renumbered = again is not model or (leftovers and version == current)
        lineage.insert(0, store.add(again) if renumbered else version)
    return lineage


def without_forgotten(
    models: Sequence[SavedModel], policies: Policies, feed: Feed
) -> Iterator[SavedModel]:
    """Yield each model version, first refitting it if it may hold data of an erased customer.

    `models` must be oldest first. `policies` names the erased customers, and `feed` holds the live
    events and item changes.
    """
    before = clean = None
    for model in models:
        # An update keeps the ranker's weights from its build, so one training serves all the
        # versions of that build.
        teacher = clean if before is not None and model.shares_training_with(before) else None
        is_broken = policies.broken_by(model, feed.mark)
        before, clean = model, policies.applied_to(model, feed, teacher) if is_broken else model
        yield clean


def _verify(store: ModelStore, ids: Collection[str]) -> None:
    policies, lineage, mark = Policies.read(store), store.lineage(), store.journal_mark()
    copies = [store.path(version) for version in store.versions() if version not in lineage]
    copies += [
        store.path(version) for version in lineage if policies.broken_by(store.model(version), mark)
    ]
    names = POINTER, LOCK, BRIEF_LOCK, POLICIES, FEED_ADDRESS, FEED_FAILED, *FILES
    own = {store.folder / name for name in names}
    own.update(Archive(Journal(store)).files().values())
    own.update(*(files_of(store.path(version)) for version in lineage))
    strays = (path for path in sorted(store.folder.rglob("*")) if path not in own)
    if copies := copies or [path for path in strays if path.is_file() and _mentions(path, ids)]:
        raise ArtifactError(f"a copy survives in {some(copies, width=None)}. Delete it.")


def _mentions(path: Path, ids: Collection[str]) -> bool:
    if not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(data.find(id_.encode()) >= 0 for id_ in ids)
