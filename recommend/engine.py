"""`Engine`: answers requests whose options have been checked, from one model."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, groupby
from threading import RLock
from typing import Any, Literal, Self, cast

import numpy as np

from ..core.arrays import Indices, Mask, Weights
from ..core.data.ids import as_id, normalised_id
from ..core.errors import RequestError
from ..core.runtime.parallel import map_ranges
from ..core.sparse.retrieval import Allowed
from ..core.sparse.top_k import best_positive
from .audience import Audience, Prospect
from .filtering.filters import Filters
from .graph.editions import with_equivalents
from .methods import Method
from .methods.blend.scorer import Blend
from .methods.popular import Given, Popular
from .methods.similar_items import Similar
from .model import Model
from .reasons.wording import Wording, language_of
from .request.editors import Editors
from .request.entry import Entry
from .request.options import Id, Language, Options
from .request.pipeline import Pins, Pipeline
from .request.results import Hit, Result, hits_of
from .request.search import Search
from .request.shopper import Shopper, build_query
from .scoring.link_weights import Approach, LinkWeights
from .scoring.query import Query
from .scoring.scorer import Scorer
from .shelves.page import Page, fill_page
from .shelves.placements import Placement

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
        self.pins = editors.pinned(model.graph.items)
        self.alike = Similar(model.graph)
        self._audience = Audience(model.graph)
        self._scorers: dict[str, Scorer] = dict(model.prepared)
        self._by_category: dict[int, tuple[Indices, Weights]] = {}
        self._preparing = RLock()

    def __getstate__(self) -> dict[str, Any]:
        """For a cluster's workers, which cannot be sent a lock."""
        return vars(self) | {"_preparing": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _preparing=RLock())

    def under(self, editors: Editors, available: Mask) -> Self:
        """The same engine, with all that it has prepared, for other blocks, pins and stock."""
        other = copy(self)
        other.filters = self.filters.under(editors, available)
        other.pins, other._preparing = editors.pinned(self.model.graph.items), self._preparing
        return other

    def recommend(self, shoppers: Sequence[Shopper], options: Options) -> Iterator[Result]:
        """One list for each shopper, by the options' method."""
        return self._lists(self.scorer(options.method), shoppers, options, {})

    def similar(
        self, items: Sequence[Id], kind: Likeness, options: Options, viewer: Shopper | None = None
    ) -> Iterator[Result]:
        """One list for each item, without what a `viewer` has.

        Unless the options set `fill`, only `both` is filled.
        """
        if kind not in _APPROACHES:
            raise RequestError(f"kind is {kind!r}. Choose from: {', '.join(_APPROACHES)}.")
        graph = self.model.graph
        for item in items:
            self.position(item)
        fill = kind == "both" and graph.purchases.n_links > 0
        fill = options.fill if "fill" in options.model_fields_set else fill
        if (options.approach, options.fill) != (_APPROACHES[kind], fill):
            options = options.model_copy(update={"approach": _APPROACHES[kind], "fill": fill})
        shoppers = [Shopper(items=[item]) for item in items]
        if viewer is None:
            return self._lists(self.alike, shoppers, options, self.pins)
        query, unknown = self.query(viewer)
        hidden = np.append(query.disliked, query.items[:0] if options.repeats else query.taken)
        return self._lists(self.alike, shoppers, options, self.pins, hidden, unknown)

    def page(self, placement: Placement, shopper: Shopper, options: Options) -> Page:
        """The shelves of a placement."""
        if stored := self._stored_weights(shopper):
            options = options.model_copy(update={"weights": stored.under(options.weights)})
        return fill_page(self, placement, shopper, options)

    def audience(
        self, item: Id, k: int, language: Language | None, without: Iterable[Id] = ()
    ) -> list[Prospect]:
        """The customers for an item, but for those who have it and those named."""
        graph, position = self.model.graph, self.position(item)
        editions = with_equivalents(np.array([position], np.int32), graph.editions)
        left_out = [row for row in map(graph.customers.customers.ids.index, without) if row >= 0]
        wording = Wording(graph, language or self.language)
        return self._audience.of(position, editions, k, wording, left_out)

    def editions(self, item: Id) -> list[str]:
        """The ids of an item, of its other editions, and of its sets or volumes."""
        graph, own = self.model.graph, np.array([self.position(item)], np.int32)
        return list(graph.items.ids.take(with_equivalents(own, graph.editions)))

    def position(self, item: Id) -> int:
        """Of the item that a request is about."""
        if (position := self.model.graph.items.index(item)) < 0:
            raise RequestError(f"There is no item {item!r}. Give an id from the catalogue.")
        return position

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

    @property
    def best_sellers(self) -> Popular:
        return cast(Popular, self.scorer("recent"))

    def best_sellers_of(self, category: int) -> tuple[Indices, Weights]:
        """A category's items that have sold, by their recent sales, and those sales."""
        if category not in self._by_category:
            items = self.model.graph.products.attributes["category"].values.T.row(category)[0]
            items = items[best_positive(self.best_sellers.values[items], len(items))]
            self._by_category[category] = items, self.best_sellers.values[items]
        return self._by_category[category]

    def query(self, shopper: Shopper) -> tuple[Query, list[str]]:
        """A shopper in positions, and the ids of theirs that the model does not know."""
        return build_query(self.model.graph, shopper, self.model.settings.favour, self.search)

    def pipeline(self, scorer: Scorer, options: Options, allowed: Allowed, pins: Pins) -> Pipeline:
        graph, curated = self.model.graph, isinstance(scorer, Blend | Similar)
        if options.weights:
            options.weights.check_attributes(graph.attribute_names)
        best, filters = self.best_sellers, self.filters
        return Pipeline(graph, scorer, best, filters, allowed, graph.editions, pins, curated)

    def hits(self, entries: Sequence[Entry], options: Options) -> list[Hit]:
        graph = self.model.graph
        wording = Wording(graph, options.language or self.language)
        fields = {name: self.filters.columns.field(name) for name in options.fields}
        return hits_of(entries, graph.items, options, wording, fields)

    def _lists(
        self,
        scorer: Scorer,
        shoppers: Sequence[Shopper],
        options: Options,
        pins: Pins,
        hidden: Indices | None = None,
        unknown: Sequence[str] = (),
    ) -> Iterator[Result]:
        allowed, unknown_in_filters = self.filters.allowed(options)
        pipeline, unknown = (
            self.pipeline(scorer, options, allowed, pins),
            [*unknown, *unknown_in_filters],
        )
        task = partial(self._batch, pipeline, shoppers, options, hidden, unknown)
        batches = map_ranges(task, len(shoppers), BATCH, "Making lists", distribute=True)
        return chain.from_iterable(batches if shoppers else ())

    def _batch(
        self,
        pipeline: Pipeline,
        shoppers: Sequence[Shopper],
        options: Options,
        hidden: Indices | None,
        unknown_to_all: list[str],
        start: int,
        stop: int,
    ) -> list[Result]:
        results = []
        for stored, group in groupby(shoppers[start:stop], self._stored_weights):
            own = options
            if stored:
                own = options.model_copy(update={"weights": stored.under(options.weights)})
            built = [self.query(shopper) for shopper in group]
            queries = [one if hidden is None else replace(one, skipped=hidden) for one, _ in built]
            for entries, (_, unknown) in zip(pipeline.lists(queries, own), built, strict=True):
                results.append(Result(self.hits(entries, options), unknown + unknown_to_all))
        return results

    def _stored_weights(self, shopper: Shopper) -> LinkWeights | None:
        stored = self.model.settings.customer_weights
        if shopper.customer is None or not stored:
            return None
        return stored.get(as_id(shopper.customer)) or stored.get(normalised_id(shopper.customer))
