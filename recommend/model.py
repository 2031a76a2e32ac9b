"""Fit a model: build the graph from the layers and the events, and prepare methods on it."""

from calendar import timegm
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Self, TypeVar

import numpy as np

from ..core.arrays import require, within
from ..core.data.dataset import Dataset, Table
from ..core.data.events import Events
from ..core.data.ids import Ids
from ..core.data.layers import CustomerLayer, ProductLayer
from ..core.data.live_state import LiveState
from ..core.storage.serialisation import OneOf, stored
from .filtering.columns import Columns
from .graph.graph import Graph, build_graph
from .methods import METHODS, Method
from .methods.blend.scorer import Blend, Training
from .scoring.scorer import MethodScorer
from .search.searcher import SearchSettings, SearchTables, has_same_tables
from .settings import RecommendSettings

ALWAYS_PREPARED: tuple[Method, ...] = ("blend", "recent")
"""`blend` is the default method, and `recent` supplies the best sellers that fill short lists."""


@stored("graph", "settings", "prepared", "inherited", "live", "search", "search_tables")
@dataclass(frozen=True, eq=False)
class Model:
    """Everything that is saved in one version of a model."""

    graph: Graph
    settings: RecommendSettings
    prepared: Mapping[str, Annotated[MethodScorer, OneOf(METHODS)]]
    """The scorers that were prepared in advance, by method name."""
    inherited: Training | None = None
    """The blend's learned weights from an older saved format, kept until the blend is prepared."""
    live: LiveState = field(default_factory=LiveState)
    search: SearchSettings = field(default_factory=SearchSettings)
    search_tables: SearchTables | None = None
    """The search index and the suggestions. Without them, the first search builds them."""

    @property
    def dataset(self) -> Dataset:
        return Dataset(self.graph.items, self.graph.customers.customers, self.graph.events)

    def prepare(self, method: Method) -> MethodScorer:
        """Build the scorer of a recommendation method from this model's data. It is not cached."""
        if method == "blend" and self.inherited:
            return Blend.updated(self.graph, self.settings, self.inherited)
        return METHODS[method].prepare(self.graph, self.settings)

    @property
    def training(self) -> Training | None:
        """Return the `blend` method's learned weights and report, or None if it is untrained."""
        blend = self.prepared.get("blend")
        return blend.training if isinstance(blend, Blend) else self.inherited

    def graph_of(self, dataset: Dataset) -> Graph:
        """Build the graph of shoppers and items for other events, such as a test set.

        It reuses this model's settings and its analysis of the items and the customers.
        """
        return _graph(dataset, self.graph.products, self.graph.customers, self.settings)

    def columns(self) -> Columns:
        """Return the catalogue columns that a filter, such as `price<300`, may refer to."""
        items = self.graph.items
        return Columns(self.graph.products).with_stock(self.live.stock_counts, items.available)

    def indexed(self) -> Self:
        """Return a copy of the model with a search index, building the index if it is missing."""
        return replace(self, search_tables=self.search_tables or SearchTables.of(self.graph))

    def check(self) -> None:
        self.dataset.check()
        require(within(self.live.sold_out, 0, self.graph.n_items), "sold-out items do not exist")
        require(len(self.live.stock_counts) in (0, self.graph.n_items), "stock does not fit")
        if tables := self.search_tables:
            require(tables.index.n_items == self.graph.n_items, "the search index does not fit")


AnyModel = TypeVar("AnyModel", bound=Model)


def fit(
    dataset: Dataset,
    products: ProductLayer,
    customers: CustomerLayer,
    settings: RecommendSettings | None = None,
    prepare: Collection[Method] = ALWAYS_PREPARED,
) -> Model:
    """Build a recommendation model from a shop's events, items and customers.

    `products` and `customers` hold the analysed items and customers, such as their attributes.

    The methods in `prepare` and in `settings.prepare` are prepared now. Any other method is
    prepared on its first request.
    """
    settings = settings or RecommendSettings()
    settings = settings.overridden(goal=settings.goal or dataset.events.likely_goal())
    graph = _graph(_sorted(dataset), products, customers, settings).completed()
    for customer, weights in settings.customer_weights.items():
        weights.check_attributes(graph.attribute_names, f"[recommend.customer_weights.{customer}] ")
    methods: list[Method] = sorted({*prepare, *settings.prepare})
    return Model(
        graph, settings, {name: METHODS[name].prepare(graph, settings) for name in methods}
    )


def refit(
    model: AnyModel,
    dataset: Dataset,
    products: ProductLayer,
    customers: CustomerLayer,
    *,
    retrain: bool = False,
) -> AnyModel:
    """Rebuild a model for changed data.

    The default method, `blend`, keeps its learned weights unless `retrain` is set.
    """
    settings = model.settings
    graph = _graph(_sorted(dataset), products, customers, settings).completed()
    prepared: dict[str, MethodScorer] = {}
    for name in sorted({*ALWAYS_PREPARED, *settings.prepare}):
        if name == "blend":
            prepared[name] = Blend.updated(graph, settings, None if retrain else model.training)
        else:
            prepared[name] = METHODS[name].prepare(graph, settings)
    tables = model.search_tables if has_same_tables(model.graph, graph) else None
    return replace(model, graph=graph, prepared=prepared, inherited=None, search_tables=tables)


def model_of_layer(products: ProductLayer) -> Model:
    """Build a model from a catalogue alone, with no customers or events."""
    nobody = Table(Ids.of([]), {}, (), np.zeros(0, bool))
    dataset = Dataset(products.items, nobody, Events.of([]))
    return fit(dataset, products, CustomerLayer(nobody, products.normaliser, {}), prepare=())


def _sorted(dataset: Dataset) -> Dataset:
    """Sort the events, so that the model does not depend on the order of the rows."""
    return replace(dataset, events=dataset.events.sorted())


def _graph(
    dataset: Dataset, products: ProductLayer, customers: CustomerLayer, settings: RecommendSettings
) -> Graph:
    return build_graph(
        dataset.events,
        products.aligned(dataset.items),
        customers.aligned(dataset.customers),
        settings,
        timegm(settings.now.timetuple()) if settings.now else None,
    )
