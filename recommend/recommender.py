"""Ask a model for lists."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from threading import RLock
from typing import Any, Literal, Self, cast

from ..core.arrays import Mask
from ..core.data.ids import normalised_id
from ..core.data.layers import ProductLayer
from ..core.errors import RequestError
from ..core.runtime.parallel import map_ranges
from ..core.storage.artifact import Artifact, Folder, kind_of
from .base.link_weights import Approach, LinkWeights
from .base.method_settings import RuleSettings
from .base.scorer import Scorer
from .lookups import Lookups
from .methods import METHODS, Method
from .methods.popular import Popular
from .methods.rules.mining import RuleKind, RuleSet, baskets_of, mine
from .methods.similar_items import Similar
from .model import Model, model_of_layer
from .request.actions import Actions
from .request.filters import Filters
from .request.options import Language, Options
from .request.pipeline import Pins, rank
from .request.reasons import language_of
from .request.results import Result, hits_of
from .request.search import Search
from .request.shopper import Id, Shopper, Visit, build_query

Likeness = Literal["content", "together", "both"]
_APPROACHES: dict[str, Approach] = {
    "content": "content",
    "together": "collaborative",
    "both": "hybrid",
}
CELLS_PER_BATCH = 400_000
"""Queries times items. Small batches keep a scorer's rows in the processor's cache."""


class Recommender:
    """A model, ready to answer. One object can serve many threads.

    Every call takes the fields of `Options` as keywords.
    """

    def __init__(self, model: Model, version: int | None = None) -> None:
        self.model = model
        self.version = version
        self.data = Lookups(model.graph)
        self.search = Search(model.graph.products)
        self._filters = Filters(model.graph.products, model.editors)
        self._pins = model.editors.pinned(model.graph.items.ids)
        self._scorers: dict[str, Scorer] = dict(model.prepared)
        self._preparing = RLock()

    @classmethod
    def open(cls, folder: Folder) -> Self:
        """Open the current version of a model, or of a product layer, which knows no sales."""
        if kind_of(folder) == "product layer":
            return cls(model_of_layer(Artifact(folder, "product layer").load(ProductLayer)))
        return cls(*Artifact(folder, "model").load_current(Model))

    def __getstate__(self) -> dict[str, Any]:
        """For a cluster's workers, which cannot be sent a lock."""
        return vars(self) | {"_preparing": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _preparing=RLock())

    def recommend(
        self,
        customer: Id | None = None,
        items: Visit | None = None,
        k: int = 10,
        *,
        attributes: Mapping[str, Any] | None = None,
        actions: Actions | None = None,
        search: str | None = None,
        **options: Any,
    ) -> Result:
        """A list for a customer, for a visit or cart (oldest first), or for both at once."""
        shopper = Shopper(
            customer, () if items is None else items, attributes, actions or (), search or ""
        )
        return next(self.recommend_many([shopper], k, **options))

    def recommend_many(
        self, shoppers: Iterable[Shopper | Id], k: int = 10, **options: Any
    ) -> Iterator[Result]:
        """The list that `recommend` gives for each shopper or customer id, made on all threads."""
        asked = self._options(k=k, **options)
        everyone = [one if isinstance(one, Shopper) else Shopper(one) for one in shoppers]
        return self._answer(self.scorer(asked.method), everyone, asked)

    def similar(self, item: Id, k: int = 10, kind: Likeness = "both", **options: Any) -> Result:
        """Items that are alike in content, that are bought together, or both."""
        return next(self.similar_many([item], k, kind, **options))

    def similar_many(
        self, items: Iterable[Id], k: int = 10, kind: Likeness = "both", **options: Any
    ) -> Iterator[Result]:
        if kind not in _APPROACHES:
            raise RequestError(f"kind is {kind!r}. Choose from: {', '.join(_APPROACHES)}.")
        graph, items = self.model.graph, list(items)
        for item in items:
            if graph.items.ids.index(item) < 0:
                raise RequestError(f"There is no item {item!r}. Give an id from the catalogue.")
        usual = {"fill": kind == "both" and graph.purchases.n_links > 0}
        asked = self._options(**usual | options | {"k": k, "approach": _APPROACHES[kind]})
        shoppers = [Shopper(items=[item]) for item in items]
        return self._answer(Similar(), shoppers, asked, self._pins)

    def offered(self, options: Options) -> Mask:
        """Which items pass a request's filters, and are neither unavailable nor blocked."""
        return self._filters.allowed(options)[0]

    def mine_rules(self, kind: RuleKind, settings: RuleSettings) -> RuleSet:
        """The association rules of one kind under these settings."""
        return mine(baskets_of(self.model.graph, kind, settings), settings, kind)

    def scorer(self, method: Method) -> Scorer:
        """A method's scorer: as it was stored, or derived now and kept."""
        if method not in self._scorers:
            with self._preparing:
                if method not in self._scorers:
                    model = self.model
                    self._scorers[method] = METHODS[method].prepare(model.graph, model.settings)
        return self._scorers[method]

    @cached_property
    def language(self) -> Language:
        return self.model.settings.language or language_of(self.model.graph.products)

    def _options(self, **given: Any) -> Options:
        given = {name: value for name, value in given.items() if value is not None}
        options = Options.checked(given, error=RequestError)
        if options.weights:
            options.weights.check_attributes(self.model.graph.attribute_names)
        return options

    def _stored_weights(self, shopper: Shopper) -> LinkWeights | None:
        stored = self.model.settings.customer_weights
        return None if shopper.customer is None else stored.get(normalised_id(shopper.customer))

    def _answer(
        self, scorer: Scorer, shoppers: Sequence[Shopper], options: Options, pins: Pins = None
    ) -> Iterator[Result]:
        graph, language = self.model.graph, options.language or self.language
        best_sellers = cast(Popular, self.scorer("recent"))
        allowed, unknown_items = self._filters.allowed(options)

        def answer(start: int, stop: int) -> list[Result]:
            results = []
            for stored, group in groupby(shoppers[start:stop], self._stored_weights):
                own = stored and options.overridden(weights=stored.under(options.weights))
                results += answer_alike(group, own or options)
            return results

        def answer_alike(group: Iterable[Shopper], options: Options) -> list[Result]:
            built = [
                build_query(graph, one, self.model.settings.favour, self.search) for one in group
            ]
            queries = [query for query, _ in built]
            barred = [self._filters.barred(query, options) for query in queries]
            rankings = rank(graph, scorer, best_sellers, queries, allowed, barred, options, pins)
            return [
                Result(hits_of(ranking, graph.items, options, language), unknown + unknown_items)
                for ranking, (_, unknown) in zip(rankings, built, strict=True)
            ]

        size = min(max(CELLS_PER_BATCH // (graph.n_items + 1), 8), 128)
        batches = (
            map_ranges(answer, len(shoppers), size, "Making lists", distribute=True)
            if shoppers
            else ()
        )
        return (result for batch in batches for result in batch)
