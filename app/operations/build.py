"""Build a model from a shop's files, and save it as a new version."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace

import numpy as np

from ...core.data.dataset import Dataset
from ...core.data.events import Goal
from ...core.data.layers import CustomerLayer
from ...core.data.live_state import LiveState
from ...core.data.shop_clock import ShopClock
from ...core.errors import InputError
from ...core.runtime.progress import step
from ...core.storage.artifact import Artifact, Folder
from ...ingest import (
    IngestReport,
    IngestResult,
    IngestSettings,
    Records,
    Source,
    derive,
    read_records,
)
from ...ingest.dataset import FilesRead
from ...ingest.records import Memory
from ...live.storage.archive import Archive
from ...live.storage.journal import Journal
from ...recommend import Model, Recommender, RecommendSettings, fit
from ...similarity import FittedLayer, customer_layer, product_layer
from ...similarity.update import Changes
from ..config import Config, ConfigSource
from ..runtime import running
from ..store.feed import Feed
from ..store.model_store import ModelStore
from ..store.policies import Policies
from ..store.saved_model import SavedModel

Report = Callable[[IngestReport], None]


def build(
    items: Source | None = None,
    events: Source | Sequence[Source] = (),
    customers: Source | None = None,
    *,
    out: Folder | None = None,
    product_layer: Folder | None = None,
    force: bool = False,
    config: ConfigSource = None,
    report: Report = lambda read: None,
) -> Recommender:
    """Build a model from a catalogue, events, or both.

    >>> shop = build("books.csv", "orders.csv", out="model")
    >>> len(shop.recommend("M0042"))
    10

    Args:
        items: The catalogue: a path, or a pandas or Polars frame.
        events: Orders, loans, clicks or ratings: one such table, or a list of them, oldest first.
        customers: Customers and their attributes.
        out: The folder to save the model in, as a new version. Without it, nothing is saved.
            An earlier model in the folder passes on its options for reading files, its goal (more
            sales or more views) and its synonyms, unless `config` gives them.
        product_layer: A saved analysis of the catalogue's text, which avoids analysing it again.
        force: Replace the model in `out` even if it is over twice as large, is another shop's, or
            has lost its live events.
        config: The path of a settings file, or a mapping: `{"ingest": {"encoding": "cp950"}}`.
        report: Called once the files are read, with what became of their rows.

    Returns:
        The new model, ready to answer.

    Raises:
        InputError: If a file or a setting cannot be used.
        ArtifactError: If `out` holds something else, or cannot be written.
    """
    config = Config.of(config)
    store = None if out is None else ModelStore(out)
    if store:
        store.check_target()
    settings, ingest, editors = config.recommend, config.ingest, config.editors
    search = config.search
    make_layers, layer = layer_maker(config), open_layer(product_layer)

    def fitted(dataset: Dataset, settings: RecommendSettings) -> Model:
        model = fit(dataset, *make_layers(dataset, layer), settings)
        with step("Indexing for search"):
            return replace(model, search=search).indexed()

    with running(config):
        if store is None:
            read = derive(*read_tables(items, events, customers, layer, ingest))
            report(read.report)
            sold_out = np.sort(read.dataset.items.ids.positions(read.sold_out))
            live = LiveState(
                sold_out=sold_out,
                stock_counts=read.stock_counts,
                utc_offset=read.settings.utc_offset,
            )
            return Recommender(replace(fitted(read.dataset, settings), live=live), editors=editors)
        # Held throughout, or a customer who is forgotten meanwhile would come back.
        with store.locked() if store.lineage() else nullcontext():
            policies = Policies.read(store)
            previous, version = next(store.undamaged(store.lineage()), (None, 0))
            if previous and not force:
                store.journal_mark(previous)  # Raises if live data is lost.
            ingest, memory = _remembered(ingest, previous, policies)
            records, ingest, fates = read_tables(items, events, customers, layer, ingest, memory)
            _note_remembered(ingest, memory, fates)
            with store.locked():
                if previous is None:
                    policies = Policies.read(store).overridden(catalogue_times=memory.file_times)
                earlier = store.lineage()[store.lineage().index(version) :] if previous else []
                if memory.records.may_hold_woo_counters and len(records.user_ids):
                    now = ShopClock(ingest.utc_offset).local(time.time())
                    erasures = policies.erasures.with_user_ids(records.user_ids, now)
                    policies, earlier = policies.overridden(erasures=erasures), []
                goal = settings.goal or (previous.graph.goal if previous else None)
                if previous and not search.model_fields_set:
                    search = previous.search
                feed = _feed_as_it_is(store, ingest, goal)
                read, _ = policies.derive(feed, records, ingest, fates)
                report(read.report)
                if previous and not force:
                    _refuse_if_doubtful(store, read, previous.dataset, memory.records)
                all_events = read.dataset.events
                goal = goal or all_events.take(~all_events.live).likely_goal()
                settings = policies.erasures.settings_without(settings).overridden(goal=goal)
                saved = SavedModel.of(fitted(read.dataset, settings), read, feed.state_of(read))
                return store.publish(saved, policies, editors, earlier)


def _remembered(
    given: IngestSettings, previous: SavedModel | None, policies: Policies
) -> tuple[IngestSettings, Memory]:
    """Return the settings for reading files, reusing the options of the `previous` model.

    Options that are set in `given` take priority. Also return a `Memory`, which holds the rows and
    file times that are known from earlier input files.
    """
    if previous is None:
        return given, Memory(file_times=policies.catalogue_times)
    stored, records = previous.ingest, previous.records()
    forgotten = {"encoding", "inferred", "learned", *stored.learned, *given.model_fields_set}
    options = stored.model_dump(exclude_defaults=True, exclude=forgotten)
    memory = Memory(records, policies.catalogue_times, frozenset(options), stored.encoding)
    return given.overridden(**options).with_privacy_of(stored), memory


def _note_remembered(settings: IngestSettings, memory: Memory, report: IngestReport) -> None:
    if memory.options:
        values = settings.model_dump(mode="json", include={*memory.options})
        listing = "; ".join(f"{name} = {value}" for name, value in values.items())
        report.notes.append(f"Read with the options of the last build: {listing}.")


def _feed_as_it_is(store: ModelStore, settings: IngestSettings, goal: Goal | None) -> Feed:
    """Read the events and item changes that the shop sent to the service, skipping lost files.

    Older events are kept in daily archive files. If a file is lost, a normal build fails before
    this call. Skipping the file here lets a shop start afresh with `build --force`.
    """
    with closing(Journal(store)) as journal:
        if not (archive := Archive(journal)).is_listed():
            archive.list_anew()
    return Feed.read(store, settings, goal or "sale")


def _refuse_if_doubtful(
    store: ModelStore, read: IngestResult, old: Dataset, records: Records
) -> None:
    if doubt := _doubt(read, old, records):
        raise InputError(
            f"{doubt} in {store.folder}, so it was left as it is. Check that the exports are "
            "whole, and this shop's. To add to the model, use `tuijian update`. To replace it "
            "anyway, add --force."
        )


def _doubt(read: IngestResult, old: Dataset, old_records: Records) -> str | None:
    """Return a warning if the new files look incomplete, or like another shop's. Else return None.

    `read` is the data from the new files. `old` is the saved model's dataset, and `old_records` are
    the rows of that model's files. Events and items that were sent to the service are not counted
    in the sizes, because both the old and the new data include them.
    """
    new = read.dataset
    n_old_events = min(np.count_nonzero(~old.events.live), len(old_records.lines.frame))
    sizes = {
        "events": (np.count_nonzero(~new.events.live), n_old_events),
        "catalogue items": (read.records.items["listed"].sum(), old_records.items["listed"].sum()),
    }
    for noun, (now, before) in sizes.items():
        if 2 * now < before:
            return f"These files hold {now:,} {noun}, less than half of the {before:,}"
    # Two shops that both number their items from 1 share ids, so the titles are compared too.
    changes, titled = Changes(old.items, new.items), new.items.column("title").filled
    same, retitled = changes.old_rows >= 0, changes.rows(["title"])
    same[retitled] &= ~(
        titled[retitled] & old.items.column("title").filled[changes.old_rows[retitled]]
    )
    if 5 * same.sum() < min(len(new.items), len(old.items)):
        return f"Only {same.sum():,} of these files' {len(new.items):,} items are among those"
    return None


def layer_maker(
    config: Config,
) -> Callable[[Dataset, FittedLayer | None], tuple[FittedLayer, CustomerLayer]]:
    """Check the settings now, and return a function that prepares item and customer similarity.

    That function takes a dataset, and returns the similarity data (the "layers") of its products
    and of its customers. If it is also given a saved product layer, it reuses that layer.
    """
    similarity = config.similarity
    phrases = config.phrase

    def make(dataset: Dataset, saved: FittedLayer | None) -> tuple[FittedLayer, CustomerLayer]:
        items = dataset.items
        if saved and (saved.items.ids.positions(items.ids) < 0)[items.listed].any():
            raise InputError(
                "The product layer was made for another catalogue: it lacks some of these items. "
                "Make it again with `tuijian similarity`, or leave --product-layer out."
            )
        layer = saved or product_layer(items, similarity, phrase_settings=phrases)
        return layer, customer_layer(dataset.customers)

    return make


def open_layer(folder: Folder | None) -> FittedLayer | None:
    return Artifact(folder, "product layer").load(FittedLayer) if folder else None


def read_tables(
    items: Source | None,
    events: Source | Sequence[Source],
    customers: Source | None,
    layer: FittedLayer | None,
    ingest: IngestSettings,
    memory: Memory | None = None,
) -> FilesRead:
    """Read the shop's tables of items, events and customers.

    If `items` is None, the catalogue is taken from `layer`, a saved analysis of the products.
    `memory` holds what is known from the files of an earlier build.
    """
    with step("Reading the files"):
        return read_records(
            layer.items if layer and items is None else items, events, customers, ingest, memory
        )
