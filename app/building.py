"""From a shop's files to a saved model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..core.artifact import Artifact, Folder
from ..core.dataset import Dataset
from ..core.errors import InputError
from ..core.layers import CustomerLayer, ProductLayer
from ..core.packing import pack
from ..core.progress import step
from ..ingest import IngestSettings, Reading, Source, read_dataset
from ..phrase import PhraseSettings
from ..recommend import Recommender, RecommendSettings, fit
from ..similarity import SimilaritySettings, customer_layer, product_layer
from .settings import Config, section


@dataclass(frozen=True)
class Shop:
    """A shop's files as they were read, and the two layers made from them."""

    reading: Reading
    products: ProductLayer
    customers: CustomerLayer


def build(
    items: Source | None = None,
    events: Source | Sequence[Source] = (),
    customers: Source | None = None,
    *,
    out: Folder | None = None,
    product_layer: Folder | None = None,
    config: Config = None,
) -> Recommender:
    """Build a model from paths or data frames, save it in `out` if that is given, and open it.

    `product_layer` names a saved layer to use in place of reading the text again. `config` is a
    settings file, or a mapping such as `{"ingest": {"encoding": "cp950"}}`.
    """
    if out is not None:
        Artifact(out, "model").check_target()
    settings = section(config, "recommend", RecommendSettings)
    ingest = section(config, "ingest", IngestSettings)
    shop = read_shop(items, events, customers, product_layer, ingest, config)
    return fit_shop(shop, settings, out)


def read_shop(
    items: Source | None,
    events: Source | Sequence[Source],
    customers: Source | None,
    layer_folder: Folder | None,
    ingest: IngestSettings,
    config: Config,
) -> Shop:
    make_layers = layer_maker(config)
    reading, saved = read_tables(items, events, customers, layer_folder, ingest)
    return Shop(reading, *make_layers(reading.dataset, saved))


def layer_maker(
    config: Config,
) -> Callable[[Dataset, ProductLayer | None], tuple[ProductLayer, CustomerLayer]]:
    """Check the settings now, and make the layers later: both, or only what is not saved."""
    similarity = section(config, "similarity", SimilaritySettings)
    phrases = section(config, "phrase", PhraseSettings)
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
) -> tuple[Reading, ProductLayer | None]:
    """The files, and the saved layer if one is named. Its catalogue stands in for `items`."""
    saved = Artifact(layer_folder, "product layer").load(ProductLayer) if layer_folder else None
    with step("Reading the files"):
        catalogue = saved.items if saved and items is None else items
        reading = read_dataset(catalogue, events, customers, ingest)
    dataset = reading.dataset
    if saved and not (saved.items.ids.indices(dataset.items.ids) >= 0)[dataset.items.listed].all():
        raise InputError(
            f"{layer_folder} was made for another catalogue: it lacks some of these items. "
            "Make it again with `tuijian similarity`, or leave --product-layer out."
        )
    return reading, saved


def fit_shop(shop: Shop, settings: RecommendSettings, out: Folder | None) -> Recommender:
    model = fit(shop.reading.dataset, shop.products, shop.customers, settings)
    model = replace(model, recipe=pack(shop.reading.settings))
    if out is None:
        return Recommender(model)
    with step("Saving the model"):
        return Recommender(model, model.save(out))
