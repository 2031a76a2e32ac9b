"""From a shop's files to a saved model."""

from collections.abc import Callable, Sequence

from ...core.data.dataset import Dataset
from ...core.data.layers import CustomerLayer
from ...core.errors import InputError
from ...core.runtime.progress import step
from ...core.storage.artifact import Artifact, Folder
from ...ingest import (
    IngestReport,
    IngestSettings,
    Source,
    derive,
    read_records,
)
from ...ingest.dataset import Reading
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
        product_layer: A saved layer, to use in place of reading the catalogue's text again.
        force: Replace the model in `out` even if it is over twice as large, or another shop's.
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
    make_layers, layer = layer_maker(config), open_layer(product_layer)

    def fitted(dataset: Dataset, settings: RecommendSettings) -> Model:
        return fit(dataset, *make_layers(dataset, layer), settings)

    with running(config):
        if store is None:
            read = derive(*read_tables(items, events, customers, layer, ingest))
            report(read.report)
            return Recommender(fitted(read.dataset, settings), editors=editors)
        if store.lineage():
            ingest = _with_earlier_choice(store, ingest)
        reading = read_tables(items, events, customers, layer, ingest)
        # Held while fitting too, or a customer forgotten meanwhile would come back.
        with store.locked():
            policies, feed = Policies.read(store), Feed.read(store)
            read, _ = policies.derive(feed, *reading)
            report(read.report)
            earlier = _versions_to_keep(store, read.dataset, force)
            model = fitted(read.dataset, policies.erasures.settings_without(settings))
            saved = SavedModel.of(model, read, feed.state_of(read))
            return store.publish(saved, policies, editors, earlier)


def _with_earlier_choice(store: ModelStore, ingest: IngestSettings) -> IngestSettings:
    """A model that was built without customers' ids stays so, unless `--map` names their column."""
    earlier = next((model.ingest for model, _ in store.undamaged(store.lineage())), None)
    return ingest.with_privacy_of(earlier) if earlier else ingest


def _versions_to_keep(store: ModelStore, dataset: Dataset, force: bool) -> list[int]:
    """The lineage from its first undamaged version on, which `dataset` must be fit to replace."""
    lineage = store.lineage()
    for model, version in store.undamaged(lineage):
        if not force and (doubt := _doubt(dataset, model.dataset)):
            raise InputError(
                f"{doubt} in {store.folder}, so it was left as it is. Check that the exports are "
                "whole, and this shop's. To add to the model, use `tuijian update`. To replace it "
                "anyway, add --force."
            )
        return lineage[lineage.index(version) :]
    return []


def _doubt(new: Dataset, old: Dataset) -> str | None:
    """Why some files look like a part of the shop's, or like another shop's."""
    sizes = {
        "events": (len(new.events), len(old.events)),
        "catalogue items": (new.items.listed.sum(), old.items.listed.sum()),
    }
    for noun, (now, before) in sizes.items():
        if 2 * now < before:
            return f"These files hold {now:,} {noun}, less than half of the {before:,}"
    # Two shops that both count from 1 share ids, but not their titles.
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
    """Check the settings now, and make the layers later: both, or only what is not saved."""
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
) -> Reading:
    """The records of the files. A saved layer's catalogue stands in for `items`."""
    with step("Reading the files"):
        return read_records(
            layer.items if layer and items is None else items, events, customers, ingest
        )
