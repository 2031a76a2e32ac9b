"""The one implementation of the public calls, shared by `Recommender`, `LiveShop` and HTTP."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from typing import Literal

import numpy as np

from ..core.arrays import Indices
from ..core.data.ids import as_id, normalised_id
from ..core.errors import RequestError
from ..core.runtime.parallel import map_ranges
from .audience import Audience, Prospect
from .graph.editions import with_equivalents
from .methods.popular import Given
from .model import Model
from .request.editors import Editors
from .request.list_maker import ListMaker
from .request.options import Id, Language, Options
from .request.pipeline import Pins, Pipeline
from .request.results import Result
from .request.shopper import Shopper
from .scoring.link_weights import Approach, LinkWeights
from .scoring.scorer import Scorer
from .shelves.page import Page, fill_page
from .shelves.placements import Placement, placement_named

Likeness = Literal["content", "together", "both"]
_APPROACHES: dict[str, Approach] = {
    "content": "content",
    "together": "collaborative",
    "both": "hybrid",
}
BATCH = 32
"""How many shoppers are scored together. A batch's tables should fit in the processor's cache."""


class Engine(ListMaker):
    """Makes recommendations from one model, for requests whose options are already validated.

    Threads may share one engine.
    """

    def __init__(self, model: Model, editors: Editors) -> None:
        super().__init__(model, editors)
        self._audience = Audience(model.graph)

    def recommend(
        self, shoppers: Sequence[Shopper], options: Options, placement: str | None = None
    ) -> Iterator[Result]:
        """Make one list of recommendations for each shopper, using `options.method`.

        `placement` names the kind of page, such as `home`. The staff's rules that promote or demote
        items can differ from page to page.
        """
        if not options.personal:
            shoppers = [shopper.anonymous() for shopper in shoppers]
        return self._lists(self.scorer(options.method), shoppers, options, {}, placement)

    def similar(
        self,
        items: Sequence[Id],
        kind: Likeness,
        options: Options,
        viewer: Shopper | None = None,
        placement: str | None = None,
    ) -> Iterator[Result]:
        """Make a list of similar items for each item, leaving out the items that `viewer` has.

        Unless the options set `fill`, a short list is filled with best sellers only for kind
        `both`.
        """
        if kind not in _APPROACHES:
            raise RequestError(f"kind is {kind!r}. Choose from: {', '.join(_APPROACHES)}.")
        graph = self.model.graph
        for item in items:
            self.position(item)
        if "fill" in options.model_fields_set:
            fill = options.fill
        else:
            fill = kind == "both" and graph.purchases.n_links > 0
        if (options.approach, options.fill) != (_APPROACHES[kind], fill):
            options = options.model_copy(update={"approach": _APPROACHES[kind], "fill": fill})
        shoppers = [Shopper(items=[item]) for item in items]
        if viewer is None or not options.personal:
            return self._lists(self.alike, shoppers, options, self.pins, placement)
        query, unknown = self.query(viewer)
        hidden = query.disliked if options.repeats else np.append(query.disliked, query.taken)
        return self._lists(self.alike, shoppers, options, self.pins, placement, hidden, unknown)

    def page(
        self, placement: str, shopper: Shopper, options: Options, shelves: Placement | None = None
    ) -> Page:
        """Make a page of recommendation lists, each with a heading, for one shopper.

        `placement` names the kind of page, such as `home`. `shelves` replaces its shelves.
        """
        if shelves is None:
            shelves = placement_named(placement, self.placements)
        if not options.personal:
            shopper = shopper.anonymous()
        options = _with_stored_weights(options, self._stored_weights(shopper))
        return fill_page(self, shelves, shopper, options, self.boosts(placement))

    def audience(
        self, item: Id, k: int, language: Language | None, without: Iterable[Id] = ()
    ) -> list[Prospect]:
        """List the customers most likely to want an item, except its owners and `without`."""
        graph, position = self.model.graph, self.position(item)
        editions = with_equivalents(np.array([position], np.int32), graph.editions)
        left_out = [row for row in map(graph.customers.customers.ids.index, without) if row >= 0]
        wording = self.wording(language)
        return self._audience.of(position, editions, k, wording, left_out)

    def editions(self, item: Id) -> list[str]:
        """Return the ids of an item, its other editions, and its boxed sets or volumes."""
        graph, own = self.model.graph, np.array([self.position(item)], np.int32)
        return list(graph.items.ids.take(with_equivalents(own, graph.editions)))

    def serve(self, item_ids: Iterable[Id], shopper: Shopper, options: Options) -> Result:
        """Turn a ranking that was made elsewhere, `item_ids`, into a list for a shopper.

        The usual steps apply: filters, limits per author or series, and best sellers to complete a
        short list.
        """
        items = self.model.graph.items.indices([as_id(item) for item in item_ids])
        return next(self._lists(Given(items[items >= 0]), [shopper], options, {}))

    def _lists(
        self,
        scorer: Scorer,
        shoppers: Sequence[Shopper],
        options: Options,
        pins: Pins,
        placement: str | None = None,
        hidden: Indices | None = None,
        unknown: Sequence[str] = (),
    ) -> Iterator[Result]:
        """Make one list for each shopper, in parallel batches.

        The `hidden` items are offered to nobody. The `unknown` ids are reported in every result.
        """
        allowed, unknown_in_filters = self.filters.allowed(options)
        pipeline = self.pipeline(scorer, options, allowed, pins=pins, boosts=self.boosts(placement))
        unknown = [*unknown, *unknown_in_filters]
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
        """Make the lists for `shoppers[start:stop]`."""
        results = []
        for stored, group in groupby(shoppers[start:stop], self._stored_weights):
            own = _with_stored_weights(options, stored)
            built = [self.query(shopper) for shopper in group]
            queries = [query for query, _ in built]
            if hidden is not None:
                queries = [replace(query, skipped=hidden) for query in queries]
            for entries, (_, unknown) in zip(pipeline.lists(queries, own), built, strict=True):
                results.append(Result(self.hits(entries, options), unknown + unknown_to_all))
        return results

    def _stored_weights(self, shopper: Shopper) -> LinkWeights | None:
        """Return the shopper's personal weights from the model's settings, or None.

        The weights say how much similar text, purchases and attributes count in a score.
        """
        stored = self.model.settings.customer_weights
        if shopper.customer is None or not stored:
            return None
        return stored.get(as_id(shopper.customer)) or stored.get(normalised_id(shopper.customer))


def _with_stored_weights(options: Options, stored: LinkWeights | None) -> Options:
    """Return the options with a customer's `stored` score weights added to `options.weights`.

    Where both set the same weight, the request's value is kept.
    """
    if stored is None:
        return options
    return options.model_copy(update={"weights": stored.under(options.weights)})
