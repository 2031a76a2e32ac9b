"""Fit a model from the layers and the events, and save it."""

from calendar import timegm
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.data.dataset import Dataset, Table
from ..core.data.events import Events
from ..core.data.ids import Ids
from ..core.data.layers import CustomerLayer, ProductLayer
from ..core.storage.artifact import Artifact, Folder
from ..core.storage.serialisation import Packed, pack, unpack
from .base.graph import Graph, build_graph
from .base.options import Method
from .base.settings import RecommendSettings
from .methods import METHODS
from .methods.blend.scorer import Blend
from .request.editors import Editors


@dataclass(frozen=True, eq=False)
class Model:
    graph: Graph
    settings: RecommendSettings
    prepared: Mapping[str, Packed]
    """Packed scorers, by method."""
    recipe: Packed = None
    """How the application read the shop's files, for reading later ones in the same way."""
    editors: Editors = field(default_factory=Editors)

    @property
    def dataset(self) -> Dataset:
        return Dataset(self.graph.items, self.graph.customers.customers, self.graph.events)

    def save(self, folder: Folder) -> int:
        """Make this the folder's current version, and return its number."""
        return Artifact(folder, "model").save(self, self.graph.items.ids)

    def check(self) -> None:
        self.dataset.check()


def fit(
    dataset: Dataset,
    products: ProductLayer,
    customers: CustomerLayer,
    settings: RecommendSettings | None = None,
    prepare: Collection[Method] = ("blend",),
    *,
    learned: Blend | None = None,
) -> Model:
    """Join the layers by the dataset's events, and prepare these methods and the settings' own.

    The blend takes its weights from `learned`, if that is given, rather than learn them again.
    """
    settings = settings or RecommendSettings()
    graph = build_graph(
        dataset.events.sorted(),
        products.aligned(dataset.items),
        customers.aligned(dataset.customers),
        settings.favour,
        timegm(settings.now.timetuple()) if settings.now else None,
    )
    for customer, weights in settings.customer_weights.items():
        weights.check_attributes(graph.attribute_names, f"[recommend.customer_weights.{customer}] ")
    methods: list[Method] = sorted({*prepare, *settings.prepare})
    makers = {name: METHODS[name].prepare for name in methods}
    if learned:
        makers["blend"] = learned.updated
    prepared = {name: pack(make(graph, settings)) for name, make in makers.items()}
    return Model(graph, settings, prepared)


def model_of_layer(products: ProductLayer) -> Model:
    """A model that knows a catalogue and no customers."""
    nobody = Table(Ids.of([]), {}, (), np.zeros(0, bool))
    dataset = Dataset(products.items, nobody, Events.of([]))
    return fit(dataset, products, CustomerLayer(nobody, products.folding, {}), prepare=())


def refit(
    model: Model, dataset: Dataset, products: ProductLayer, customers: CustomerLayer
) -> Model:
    """The model for changed data, keeping what it learned."""
    learned = unpack(Blend, model.prepared["blend"]) if "blend" in model.prepared else None
    fitted = fit(dataset, products, customers, model.settings, learned=learned)
    return replace(model, graph=fitted.graph, prepared=fitted.prepared)
