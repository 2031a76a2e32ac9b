"""Decide which items may be offered. Filters run first, so a narrow one still gives a full list."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property, reduce
from operator import and_
from typing import Self

import numpy as np

from ...core.arrays import Indices, Mask, Weights
from ...core.data.ids import as_id
from ...core.sparse.links import Sets, sets_of
from ...core.sparse.retrieval import Allowed
from ..graph.editions import Equivalents, with_equivalents
from ..graph.graph import Graph
from ..request.editors import Editors
from ..request.options import ListOptions
from ..scoring.query import Query
from .columns import STOCK, Columns
from .conditions import Condition, meeting

_NO_ITEMS = np.zeros(0, np.int32)
FILTERS_KEPT = 128
"""How many results of conditions are cached. A shop's pages repeat the same few conditions."""


class Filters:
    """Decides which items may be recommended: in stock, not blocked, and passing the filters."""

    def __init__(self, graph: Graph, editors: Editors, stock_counts: Weights) -> None:
        self.graph, self._counts = graph, stock_counts
        self.columns = Columns(graph.products)
        self._passing: dict[object, Mask] = {}
        self._offer(graph.items.available, editors)

    def under(self, editors: Editors, available: Mask, stock_counts: Weights | None) -> Self:
        """Return a copy of these filters with new blocked items and new stock.

        `editors` holds the staff's rules, which name the blocked items. `available` marks the items
        in stock. `stock_counts` holds the units in stock, or is None to keep the present counts.
        The copy shares this object's cache of the conditions that do not depend on stock.
        """
        other = copy(self)
        other._counts = self._counts if stock_counts is None else stock_counts
        other._offer(available, editors)
        return other

    def _offer(self, available: Mask, editors: Editors) -> None:
        items, titled = self.graph.items, self.graph.titled
        self.columns = self.columns.with_stock(self._counts, available)
        self._passing_by_stock: dict[object, Mask] = {}
        self.blocked = self.mask(editors.blocked(self.graph))
        self.offered = Allowed(available & ~self.blocked)
        """The items that are available and not blocked."""
        has_titles = 2 * np.count_nonzero(titled & items.available) > np.count_nonzero(
            items.available
        )
        self.on_pages = Allowed(self.offered.mask & titled) if has_titles else self.offered
        """The items that a shelf may show. If most items have a title, a bare id looks broken."""

    def allowed(
        self, options: ListOptions, within: Allowed | None = None
    ) -> tuple[Allowed, list[str]]:
        """Return the items that pass the options' filters, and the unknown ids in those filters.

        Only the items in `within` are considered. By default those are all available, unblocked
        items.
        """
        passing: list[Mask] = []
        unknown: list[str] = []

        def marked(item_ids: tuple[str, ...]) -> Mask:
            positions = self.graph.items.indices(item_ids)
            unknown.extend(as_id(item_ids[i]) for i in np.flatnonzero(positions < 0))
            return self.mask(positions[positions >= 0])

        if options.allow is not None:
            passing.append(marked(options.allow))
        if options.deny:
            passing.append(~marked(options.deny))
        if options.category or options.where:
            passing.append(self.meeting(options.category, options.where))
        within = within or self.offered
        if passing:
            return within.narrowed(reduce(and_, passing)), unknown
        return within, unknown

    def is_ready(self, options: ListOptions) -> bool:
        """Return whether filtering will be quick, because `options.where` is empty or cached."""
        key = options.category, options.where
        return not options.where or key in self._passing or key in self._passing_by_stock

    def meeting(self, categories: tuple[str, ...], where: tuple[str, ...]) -> Mask:
        """Mark the items that are in one of the categories, if any, and meet the conditions."""
        key = categories, where
        if (mask := self._passing.get(key, self._passing_by_stock.get(key))) is None:
            mask = meeting(self.columns, categories, where)
            names = (self.columns.named(Condition.parse(text).column).name for text in where)
            cache = self._passing_by_stock if STOCK in names else self._passing
            if len(cache) >= FILTERS_KEPT:
                cache.clear()
            cache[key] = mask
        return mask

    def with_gifts(self, barred: Sequence[Indices]) -> Sets:
        """Add the shop's free gifts to each shopper's set of items that must not be recommended.

        A gift may appear only later, to complete a list that is too short.
        """
        gifts = self.gifts
        return sets_of([np.append(items, gifts) for items in barred] if len(gifts) else barred)

    @cached_property
    def gifts(self) -> Indices:
        return np.flatnonzero(self.graph.gifts).astype(np.int32)

    def mask(self, items: Indices) -> Mask:
        mask = np.zeros(self.graph.n_items, bool)
        mask[items] = True
        return mask


def barred_items(query: Query, repeats: bool, equivalents: Equivalents) -> Indices:
    """Return the items not to recommend to a shopper, including their other editions.

    These are the items that the shopper owns or dislikes, or that the request says to skip. With
    `repeats`, owned items may be recommended. `equivalents` maps items to their editions.
    """
    barred = _NO_ITEMS if repeats else query.taken
    if len(query.disliked) or len(query.skipped):
        barred = np.concatenate([barred, query.disliked, query.skipped])
    return with_equivalents(barred, equivalents)
