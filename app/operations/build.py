"""From a shop's files to a saved model."""

from collections.abc import Callable, Sequence

from ...core.data.dataset import Dataset
from ...core.data.layers import CustomerLayer
from ...core.errors import InputError
from ...core.runtime.progress import step
from ...core.storage.artifact import Artifact, Folder
from ...ingest import IngestReport, IngestResult, IngestSettings, Source, read_dataset
from ...recommend import Recommender, RecommendSettings, fit
from ...similarity import FittedLayer, customer_layer, product_layer
from ..config import Config, ConfigSource
from ..runtime import running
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
        force: Replace the model in `out` even if it has over twice as many events.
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
    settings = config.recommend
    ingest, editors = config.ingest, config.editors
    make_layers = layer_maker(config)

    def fitted(reading: IngestResult, settings: RecommendSettings) -> SavedModel:
        model = fit(reading.dataset, *make_layers(reading.dataset, saved), settings)
        return SavedModel(model.graph, settings, model.prepared, editors, ingest=reading.settings)

    with running(config):
        reading, saved = read_tables(items, events, customers, product_layer, ingest)
        if store is None:
            report(reading.report)
            return Recommender(fitted(reading, settings))
        # Held while fitting too, or a customer forgotten meanwhile would come back.
        with store.locked():
            policies = Policies.read(store).edited(editors)
            reading = policies.without_forgotten(reading)
            report(reading.report)
            earlier = _versions_to_keep(store, reading.dataset, force)
            model = fitted(reading, policies.erasures.settings_without(settings))
            return store.publish(model, policies, earlier)


def _versions_to_keep(store: ModelStore, dataset: Dataset, force: bool) -> list[int]:
    """The lineage from its first undamaged version on. Refuses a dataset far smaller than that."""
    lineage = store.lineage()
    for model, version in store.undamaged(lineage):
        now, before = len(dataset.events), len(model.dataset.events)
        if 2 * now < before and not force:
            raise InputError(
                f"These files hold {now:,} events, less than half of the {before:,} in "
                f"{store.folder}, so it was left as it is. Check that the export is whole. To "
                "add to the model, use `tuijian update`. To replace it anyway, add --force."
            )
        return lineage[lineage.index(version) :]
    return []


def layer_maker(
    config: Config,
) -> Callable[[Dataset, FittedLayer | None], tuple[FittedLayer, CustomerLayer]]:
    """Check the settings now, and make the layers later: both, or only what is not saved."""
    similarity = config.similarity
    phrases = config.phrase
    return lambda dataset, saved: (
        saved or product_layer(dataset.items, similarity, phrase_settings=phrases),
        customer_layer(dataset.customers),
    )


def read_tables(
    items: Source | None,
    events: Source | Sequence[Source],
    customers: Source | None,
    layer_folder: Folder | None,
    ingest: IngestSettings,
) -> tuple[IngestResult, FittedLayer | None]:
    """The files, and the saved layer if one is named. Its catalogue stands in for `items`."""
    saved = Artifact(layer_folder, "product layer").load(FittedLayer) if layer_folder else None
    with step("Reading the files"):
        catalogue = saved.items if saved and items is None else items
        reading = read_dataset(catalogue, events, customers, ingest)
    dataset = reading.dataset
    if (
        saved
        and not (saved.items.ids.positions(dataset.items.ids) >= 0)[dataset.items.listed].all()
    ):
        raise InputError(
            f"{layer_folder} was made for another catalogue: it lacks some of these items. "
            "Make it again with `tuijian similarity`, or leave --product-layer out."
        )
    return reading, saved
