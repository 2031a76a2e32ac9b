"""`ListMaker` connects one model to the request pipeline, for both single lists and shelves."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property, partial
from pathlib import Path
from threading import RLock
from typing import Any, Self, cast

from ...core.arrays import Indices, Mask, Weights
from ...core.errors import RequestError
from ...core.sparse.retrieval import Allowed
from ...core.sparse.top_k import best_positive
from ..filtering.filters import Filters
from ..graph.trend import Trend
from ..methods import Method
from ..methods.popular import Popular
from ..methods.similar_items import Similar
from ..model import Model
from ..reasons.wording import REASONS_FILE, Language, Wording, language_of
from ..scoring.query import Query
from ..scoring.scorer import Scorer
from ..search.searcher import Searcher
from .boosts import Boosts
from .editors import Editors
from .entries import Entry, Shortlist
from .options import Id, Options
from .periods import today
from .pipeline import Pipeline
from .results import Hit, hits_of
from .shopper import Shopper, build_query


class ListMaker:
    """Holds a model's scorers, filters and search, and converts between ids and item positions.

    A list is made in three calls: `query`, `pipeline(...).lists` and `hits`. Threads may share one
    `ListMaker`.
    """

    def __init__(self, model: Model, editors: Editors) -> None:
        self.model = model
        self.searcher = Searcher(model.graph, model.search, model.search_tables)
        self.filters = Filters(model.graph, editors, model.live.stock_counts)
        self.in_stock = model.graph.items.available
        self._on_sale = self.in_stock | self.filters.mask(model.live.sold_out)
        self._apply(editors)
        self.alike = Similar(model.graph)
        self.trend = model.graph.trend
        self._favour = model.settings.favour.for_goal(model.graph.goal)
        self._scorers: dict[str, Scorer] = dict(model.prepared)
        self._by_category: dict[int, tuple[Indices, Weights]] = {}
        self._wordings: dict[tuple[Language | None, Path], Wording] = {}
        self._preparing = RLock()

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the lock, which cannot be sent to a cluster's workers."""
        return vars(self) | {"_preparing": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _preparing=RLock())

    def under(
        self, editors: Editors, available: Mask, on_sale: Mask | None, counts: Weights | None
    ) -> Self:
        """Return a copy of the list maker with new editors' rules and new stock.

        `editors` holds the staff's rules, such as blocked and pinned items. `available` marks the
        items in stock. `on_sale` marks the items that the shop sells, whether in stock or sold out.
        `counts` holds the units in stock. An argument that is None keeps its present value. The
        copy shares the scorers that are already built.
        """
        other = copy(self)
        other.filters, other._preparing = (
            self.filters.under(editors, available, counts),
            self._preparing,
        )
        other.in_stock, other._on_sale = available, self._on_sale if on_sale is None else on_sale
        other._apply(editors)
        return other

    def _apply(self, editors: Editors) -> None:
        self.pins = editors.pinned(self.model.graph.items)
        self.placements = editors.all_placements()
        self.findable = Allowed(self._on_sale & ~self.filters.blocked)
        """The items that a search may list: on sale, even if sold out, and not blocked."""
        self._boosts = Boosts(editors.boosts, partial(self.filters.meeting, ()))

    def boosts(self, placement: str | None) -> Weights | None:
        """Return each item's boost factor for a kind of page today, or None if no boost applies.

        A boost is an editor's rule that moves items up or down. An item's place in a list is
        divided by its factor.
        """
        if not self._boosts.boosts:
            return None
        return self._boosts.factors(today(self.model.live.clock), placement)

    def with_trend(self, trend: Trend) -> Self:
        """Return a copy that uses newer counts of recent sales, and shares everything else."""
        other = copy(self)
        other.trend, other._preparing = trend, self._preparing
        return other

    def position(self, item: Id) -> int:
        """Return an item's position in the catalogue, or raise `RequestError` if it is unknown."""
        if (position := self.model.graph.items.index(item)) < 0:
            cause = f"There is no item {item!r}. Give an id from the catalogue."
            raise RequestError(cause, "no_item", str(item))
        return position

    def scorer(self, method: Method) -> Scorer:
        """Return the object that scores items by `method`, building and caching it if necessary."""
        if method not in self._scorers:
            with self._preparing:
                if method not in self._scorers:
                    self._scorers[method] = self.model.prepare(method)
        return self._scorers[method]

    def is_ready(self, method: Method) -> bool:
        """Return whether a method's scorer is already prepared, so a request need not wait."""
        return method in self._scorers

    @cached_property
    def language(self) -> Language:
        return self.model.settings.language or language_of(self.model.graph.products)

    @property
    def best_sellers(self) -> Popular:
        return cast(Popular, self.scorer("recent"))

    def best_sellers_of(self, category: int) -> tuple[Indices, Weights]:
        """Return a category's typical items that have sold, best first, and their recent sales."""
        if category not in self._by_category:
            items = self.model.graph.typical_categories.T.row(category)[0]
            items = items[best_positive(self.best_sellers.values[items], len(items))]
            self._by_category[category] = items, self.best_sellers.values[items]
        return self._by_category[category]

    def query(self, shopper: Shopper) -> tuple[Query, list[str]]:
        """Convert a shopper to a `Query`, and also return the ids that the model does not know."""
        return build_query(self.model.graph, shopper, self._favour, self.searcher)

    def pipeline(
        self, scorer: Scorer | Shortlist, options: Options, allowed: Allowed, **rules: Any
    ) -> Pipeline:
        """Create the `Pipeline` that filters, ranks and explains recommendations with `scorer`.

        `rules` are the pipeline's optional fields, such as `pins`. Raises `RequestError` if
        `options.weights` names an attribute that the model lacks.
        """
        graph = self.model.graph
        if options.weights:
            options.weights.check_attributes(graph.attribute_names)
        return Pipeline(
            graph, scorer, self.best_sellers, self.filters, allowed, self.trend, **rules
        )

    def wording(self, language: Language | None, sentences: Path = REASONS_FILE) -> Wording:
        """Return the cached writer of reasons or headings for the template file `sentences`.

        If `language` is None, the model's language is used.
        """
        key = language, sentences
        if key not in self._wordings:
            self._wordings[key] = Wording(self.model.graph, language or self.language, sentences)
        return self._wordings[key]

    def hits(self, entries: Sequence[Entry], options: Options) -> list[Hit]:
        """Convert a list's internal entries to results with ids, titles and written reasons."""
        graph, wording = self.model.graph, self.wording(options.language)
        fields = {name: self.filters.columns.field(name) for name in options.fields}
        return hits_of(entries, graph.items, options, wording, fields)
