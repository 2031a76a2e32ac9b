"""`Engine`: answers requests whose options have been checked, from one model."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, groupby
from threading import RLock
from typing import Any, Literal, cast

from ..core.data.ids import as_id, normalised_id
from ..core.errors import RequestError
from ..core.runtime.parallel import map_ranges
from .base.link_weights import Approach, LinkWeights
from .base.scorer import Scorer
from .methods import Method
from .methods.blend.scorer import Blend
from .methods.given import Given
from .methods.popular import Popular
from .methods.similar_items import Similar
from .model import Model
from .request.editors import Editors
from .request.filters import Filters
from .request.options import Id, Language, Options
from .request.pipeline import Pins, Pipeline
from .request.reasons import Wording, language_of
from .request.results import Result, hits_of
from .request.search import Search
from .request.shopper import Shopper, build_query

Likeness = Literal["content", "together", "both"]
_APPROACHES: dict[str, Approach] = {
    "content": "content",
    "together": "collaborative",
    "both": "hybrid",
}
BATCH = 32
"""Shoppers whose lists are made together. Their tables should stay in the processor's cache."""


class Engine:
    """Ids go in and come out. In between, `Pipeline` works on positions. Serves many threads."""

    def __init__(self, model: Model, editors: Editors) -> None:
        self.model = model
        self.search = Search(model.graph)
        self.filters = Filters(model.graph, editors)
        self._pins = editors.pinned(model.graph.items)
        self._similar = Similar(model.graph)
        self._scorers: dict[str, Scorer] = dict(model.prepared)
        self._preparing = RLock()

    def __getstate__(self) -> dict[str, Any]:
        """For a cluster's workers, which cannot be sent a lock."""
        return vars(self) | {"_preparing": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _preparing=RLock())

    def recommend(self, shoppers: Sequence[Shopper], options: Options) -> Iterator[Result]:
        """One list for each shopper, by the options' method."""
        return self._lists(self.scorer(options.method), shoppers, options, {})

    def similar(self, items: Sequence[Id], kind: Likeness, options: Options) -> Iterator[Result]:
        """One list for each item. Unless the options set `fill`, only `both` is filled."""
        if kind not in _APPROACHES:
            raise RequestError(f"kind is {kind!r}. Choose from: {', '.join(_APPROACHES)}.")
        graph = self.model.graph
        for item in items:
            if graph.items.index(item) < 0:
                raise RequestError(f"There is no item {item!r}. Give an id from the catalogue.")
        fill = kind == "both" and graph.purchases.n_links > 0
        fill = options.fill if "fill" in options.model_fields_set else fill
        if (options.approach, options.fill) != (_APPROACHES[kind], fill):
            options = options.model_copy(update={"approach": _APPROACHES[kind], "fill": fill})
        shoppers = [Shopper(items=[item]) for item in items]
        return self._lists(self._similar, shoppers, options, self._pins)

    def serve(self, item_ids: Iterable[Id], shopper: Shopper, options: Options) -> Result:
        """A list from elsewhere, after the filters, caps and fill that every method's gets."""
        items = self.model.graph.items.indices([as_id(item) for item in item_ids])
        return next(self._lists(Given(items[items >= 0]), [shopper], options, {}))

    def scorer(self, method: Method) -> Scorer:
        """A method's scorer: as it was stored, or derived now and kept."""
        if method not in self._scorers:
            with self._preparing:
                if method not in self._scorers:
                    self._scorers[method] = self.model.prepare(method)
        return self._scorers[method]

    def is_ready(self, method: Method) -> bool:
        """Whether a method can answer without being derived first."""
        return method in self._scorers

    @cached_property
    def language(self) -> Language:
        return self.model.settings.language or language_of(self.model.graph.products)

    def _lists(
        self, scorer: Scorer, shoppers: Sequence[Shopper], options: Options, pins: Pins
    ) -> Iterator[Result]:
        graph = self.model.graph
        if options.weights:
            options.weights.check_attributes(graph.attribute_names)
        allowed, unknown = self.filters.allowed(options)
        best_sellers = cast(Popular, self.scorer("recent"))
        curated = isinstance(scorer, Blend | Similar)
        pipeline = Pipeline(graph, scorer, best_sellers, self.filters, allowed, pins, curated)
        task = partial(self._batch, pipeline, shoppers, options, unknown)
        batches = map_ranges(task, len(shoppers), BATCH, "Making lists", distribute=True)
        return chain.from_iterable(batches if shoppers else ())

    def _batch(
        self,
        pipeline: Pipeline,
        shoppers: Sequence[Shopper],
        options: Options,
        unknown_in_filters: list[str],
        start: int,
        stop: int,
    ) -> list[Result]:
        graph, favour, results = self.model.graph, self.model.settings.favour, []
        wording = Wording(graph, options.language or self.language)
        for stored, group in groupby(shoppers[start:stop], self._stored_weights):
            own = options
            if stored:
                own = options.model_copy(update={"weights": stored.under(options.weights)})
            built = [build_query(graph, shopper, favour, self.search) for shopper in group]
            lists = pipeline.lists([query for query, _ in built], own)
            for entries, (_, unknown) in zip(lists, built, strict=True):
                hits = hits_of(entries, graph.items, options, wording)
                results.append(Result(hits, unknown + unknown_in_filters))
        return results

    def _stored_weights(self, shopper: Shopper) -> LinkWeights | None:
        stored = self.model.settings.customer_weights
        if shopper.customer is None or not stored:
            return None
        return stored.get(as_id(shopper.customer)) or stored.get(normalised_id(shopper.customer))
