"""Represent a customer, a visitor or a cart as one `Query`, using item positions instead of ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import is_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Indices, Times, Weights
from ...core.runtime.jit import kernel
from ...core.sparse.links import Links, Sets, joined, sets_of
from ...core.sparse.retrieval import Allowed
from ..graph.graph import Graph
from ..graph.holdings import Holding, Stage
from ..graph.trend import Trend
from .link_weights import UNCHANGED, Approach, LinkWeights

SPARE_CANDIDATES = 200
MAX_BROWSED = 100
"""The blend scores from this many of a shopper's latest browsed items, which bounds its cost."""
_NOTHING = np.zeros(0, np.int32)


@dataclass(slots=True, eq=False)
class Query:
    """All that is known about one shopper for one request."""

    items: Indices
    """The positions of the items that the shopper likes, distinct and ascending."""
    favour: Weights
    """How much the shopper likes each of `items`, on a scale where a purchase is 1."""
    times: Times
    """When the shopper chose each of `items`. Only the order of the times matters."""
    customer: int = -1
    visit: Indices = field(default_factory=lambda: _NOTHING)
    """The items given with the request, oldest first: a visit or a cart that is going on now."""
    disliked: Indices = field(default_factory=lambda: _NOTHING)
    traits: dict[str, Links] = field(default_factory=dict)
    """The customer's attributes, each as one row of links to its values."""
    matched: Indices = field(default_factory=lambda: _NOTHING)
    """The members of `items` that were added only because they match a search. They may be
    offered.
    """
    open: Indices = field(default_factory=lambda: _NOTHING)
    """The members of `items` that the shopper viewed or carted earlier, and does not own."""
    search: "SearchMatches | None" = None
    skipped: Indices = field(default_factory=lambda: _NOTHING)
    """Items that must not be offered. They say nothing about the shopper's taste."""
    stages: Mapping[int, Stage] = field(default_factory=dict)
    """The stage, such as carted or bought, of each item with events newer than the model."""
    visit_stages: Mapping[int, Stage] = field(default_factory=dict)
    """The stage of each item of `visit` that the shopper acted on."""
    unnamed: frozenset[int] = frozenset()
    """The members of `items` that no reason or heading may name, for privacy."""
    shown: Sequence[int] = ()
    """The items of the list's earlier pages, as the shopper saw them, if they are known."""

    @property
    def blank(self) -> bool:
        """Return whether nothing is known about this shopper."""
        return not len(self.items) and not self.traits

    @property
    def taken(self) -> Indices:
        """Return the items that the shopper owns, or that the request names, as in a cart."""
        if not (len(self.open) or len(self.matched)):
            return self.items
        not_taken = {*self.open.tolist(), *self.matched.tolist()}
        return np.array([item for item in self.items.tolist() if item not in not_taken], np.int32)

    def skipping(self, items: list[int]) -> "Query":
        """Return the same query, with `items` added to the items that must not be offered."""
        if not items:
            return self
        return replace(self, skipped=np.array(self.skipped.tolist() + items, np.int32))

    def with_browsing_cut(self, most: int) -> "Query":
        """Return the query with its stored browsing cut to the latest `most` items.

        Stored browsing is the shopper's unbought views, carts and wishes that are saved in the
        model. Browsing that is newer than the model stays, since it shows what the shopper wants
        now.
        """
        stored = [item for item in self.open.tolist() if item not in self.stages]
        if len(stored) <= most:
            return self
        places = self.items.searchsorted(stored)
        kept = np.ones(len(self.items), bool)
        kept[places[np.argsort(self.times[places], kind="stable")[: len(places) - most]]] = False
        items, favour, times = self.items[kept], self.favour[kept], self.times[kept]
        still_open = self.open[kept[self.items.searchsorted(self.open)]]
        return replace(self, items=items, favour=favour, times=times, open=still_open)

    def with_looked_at_open(self) -> "Query":
        """Return a copy in which the shopper's viewed and carted items may be offered again.

        A search can then find them. Items that were given with this request are still left out.
        """
        looked = {item for item, stage in self.stages.items() if stage < Stage.OWN}
        looked = looked.union(self.open.tolist()).difference(self.visit.tolist())
        looked.intersection_update(self.items.tolist())  # A returned item is not among them.
        return replace(self, open=np.array(sorted(looked), np.int32))

    @property
    def steps(self) -> Weights:
        """Count, for each of the shopper's items, how many items they chose later.

        Items with the same time get the mean of their counts.
        """
        return _steps(self.times, np.sort(self.times))

    def steps_since_taking(self, items: list[int]) -> Weights:
        """Count, for each of the shopper's `items`, how many other items the shopper took later.

        An item is taken if the shopper owns it or the request names it. Unlike `steps`, this count
        leaves out the items that the shopper only browsed.
        """
        taken_times = self.times[self.items.searchsorted(self.taken)]
        return _steps(self.times[self.items.searchsorted(items)], np.sort(taken_times))


@kernel
def _steps(times: Times, ordered: Times) -> Weights:
    steps = np.empty(len(times), np.float32)
    for at, time in enumerate(times):
        twice_the_place = np.searchsorted(ordered, time) + np.searchsorted(ordered, time, "right")
        steps[at] = len(ordered) - (twice_the_place + 1) / 2
    return steps


class SearchMatches(NamedTuple):
    """The matches and near matches of a shopper's search text, best first."""

    items: Indices
    strengths: Weights
    """How well each item matches, as in `Ranked`. Items that match about equally get the same."""
    shopper: Query
    """The same shopper's query without the search."""


@dataclass(eq=False)
class Batch:
    """Queries that are scored together, with the same options. One request is a batch of one."""

    queries: Sequence[Query]
    allowed: Allowed
    """The items that may be offered to anyone in the batch."""
    barred: Sets
    """For each query, the items that must not be offered to that shopper."""
    length: int
    """The length of the lists that are wanted."""
    approach: Approach = "hybrid"
    weights: LinkWeights = UNCHANGED
    repeats: bool = False
    """Whether what a customer has may be offered again."""
    damping: bool = False
    """Whether the blend should hold back best sellers and repeated authors."""
    trend: Trend | None = None
    """The fading counts of what all shoppers have chosen, with the newest live events."""
    origin: "Batch | None" = None
    """The batch that `without_browsing` made this batch from."""
    history: Links = field(init=False)
    """Links from each query to its items, weighted by how much the shopper likes them."""

    def __post_init__(self) -> None:
        items = sets_of([query.items for query in self.queries])
        favour = joined([query.favour for query in self.queries], np.float32)
        self.history = Links(*items, favour, len(self.allowed.mask))

    def __len__(self) -> int:
        return len(self.queries)

    def without_browsing(self) -> "Batch":
        """Return the batch without the views and carts that are stored in the model.

        The recommenders that use purchases read the returned batch. The recommenders that use
        browsing read that batch's `whole` attribute, which keeps each shopper's latest browsed
        items.
        """
        if not self.has_browsing:
            return self
        queries = [query.with_browsing_cut(0) for query in self.queries]
        if all(map(is_, queries, self.queries)):
            return self
        latest = [query.with_browsing_cut(MAX_BROWSED) for query in self.queries]
        return replace(self, queries=queries, origin=replace(self, queries=latest))

    @cached_property
    def has_browsing(self) -> bool:
        return any(len(query.open) for query in self.queries)

    @cached_property
    def browsed(self) -> Links:
        """Return a shopper-by-item matrix of what each shopper browsed and has not bought.

        An item's weight is divided by 1 plus the number of later items, so the latest counts most.
        """
        amounts = [
            (query.favour / (1 + query.steps)).take(query.items.searchsorted(query.open))
            for query in self.queries
        ]
        items = sets_of([query.open for query in self.queries])
        return Links(*items, joined(amounts, np.float32), self.history.n_columns)

    @property
    def whole(self) -> "Batch":
        return self.origin or self

    @property
    def depth(self) -> int:
        """Return how many items to score per list, with spares for those that are removed later."""
        return min(2 * self.length + SPARE_CANDIDATES, len(self.allowed.mask))

    @cached_property
    def steps(self) -> Weights:
        """Count, for each shopper's item in `history`, how many items that shopper chose later."""
        return joined([query.steps for query in self.queries], np.float32)

    @cached_property
    def customers(self) -> Indices:
        return np.array([query.customer for query in self.queries], np.int32)


def query_of(
    graph: Graph,
    customer: int = -1,
    visit: Mapping[int, float] | None = None,
    traits: Mapping[str, Links] | None = None,
    since: Mapping[int, Holding] | None = None,
) -> Query:
    """Build a `Query` from a customer's stored history, their newer events and the current visit.

    `since` says how much the customer likes, and whether they own, each item with events newer than
    the model. It replaces the stored values of those items. `visit` maps items to how much the
    shopper likes them. Both are ordered oldest first. `traits` holds attributes, such as a city.
    """
    links = _stored_links(graph, customer)
    items, favour = graph.purchases.indices[links], graph.purchases.weights[links]
    times = graph.times[links]
    disliked = graph.disliked.row(customer)[0] if customer >= 0 else _NOTHING
    visit, since = visit or {}, since or {}
    stages = {item: holding.stage for item, holding in since.items()}
    open_items = _open(graph, customer, items, visit, stages)
    if visit or since:
        later = max([0, *times.tolist()]) + 1
        pairs = zip(favour.tolist(), times.tolist(), strict=True)
        merged = dict(zip(items.tolist(), pairs, strict=True))
        steps = [*((item, holding.favour) for item, holding in since.items()), *visit.items()]
        merged |= {item: (amount, later + n) for n, (item, amount) in enumerate(steps)}
        liked = sorted(item for item in merged if merged[item][0] > 0)
        if len(liked) < len(merged) or len(disliked):
            dislikes = [item for item in disliked.tolist() if item not in since]
            dislikes += [item for item, holding in since.items() if holding.disliked]
            dislikes += [item for item, amount in visit.items() if not amount]
            disliked = np.array(dislikes, np.int32)
            open_items = np.intersect1d(open_items, liked).astype(np.int32)
        items = np.array(liked, np.int32)
        favour = np.array([merged[item][0] for item in liked], np.float32)
        times = np.array([merged[item][1] for item in liked], np.int64)
    known = _stored_traits(graph, customer) | dict(traits or {})
    if known:
        known = {name: row for name, row in known.items() if row.n_links}
    given = np.array([*visit], np.int32) if visit else _NOTHING
    return Query(
        items, favour, times, customer, given, disliked, known, open=open_items, stages=stages
    )


def query_of_row(graph: Graph, shopper: int) -> Query:
    """Build the `Query`, the input for scoring, of the shopper in row `shopper` of the graph.

    A guest has no customer id, so a guest's stored items are treated as the current visit.
    """
    if shopper < graph.n_customers:
        return query_of(graph, shopper)
    items, favour = graph.purchases.row(shopper)
    order = np.argsort(graph.times[_stored_links(graph, shopper)], kind="stable")
    return query_of(
        graph, visit=dict(zip(items[order].tolist(), favour[order].tolist(), strict=True))
    )


def open_stages(graph: Graph, query: Query) -> list[int]:
    """Return the `Stage`, such as viewed or in the cart, of each item in `query.open`.

    `query.open` holds the items that the shopper browsed earlier and does not own.
    """
    if not len(query.open):
        return []
    stages = query.stages
    if query.customer >= 0 and graph.has_browsing:
        items = graph.purchases.row(query.customer)[0].tolist()
        stages = dict(zip(items, stored_stages(graph, query.customer).tolist(), strict=True))
        stages.update(query.stages)
    return [stages[item] for item in query.open.tolist()]


def stored_stages(graph: Graph, customer: int) -> NDArray[np.int8]:
    """Return the `Stage`, such as viewed or bought, of each item in a customer's stored history."""
    return graph.stages[_stored_links(graph, customer)]


def _stored_links(graph: Graph, customer: int) -> slice:
    """Return the slice of the entries of `graph.purchases` that belong to a customer.

    It is empty for an anonymous visitor, whose `customer` is -1.
    """
    if customer < 0:
        return slice(0)
    bounds = graph.purchases.indptr
    return slice(bounds.item(customer), bounds.item(customer + 1))


def _open(
    graph: Graph,
    customer: int,
    stored: Indices,
    visit: Mapping[int, float],
    stages: Mapping[int, Stage],
) -> Indices:
    """Return the items that the shopper viewed or carted before this visit, and does not own."""
    if graph.goal == "view" or not (stages or (customer >= 0 and graph.has_browsing)):
        return _NOTHING
    found = {item for item, stage in stages.items() if stage < Stage.OWN}
    if graph.has_browsing:
        browsed = stored[stored_stages(graph, customer) < Stage.OWN.value]
        if not (visit or stages):
            return browsed
        found.update(item for item in browsed.tolist() if item not in stages)
    return np.array(sorted(found.difference(visit)), np.int32)


def _stored_traits(graph: Graph, customer: int) -> dict[str, Links]:
    columns = graph.customers.attributes if customer >= 0 else {}
    return {name: column.values.one_row(customer) for name, column in columns.items()}
