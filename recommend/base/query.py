"""A known customer, an anonymous visitor and a cart are all one `Query`, in positions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Indices, Times, Weights
from ...core.runtime.jit import kernel
from ...core.sparse.links import Links, Sets, joined, sets_of
from ...core.sparse.retrieval import Allowed
from .graph import Graph
from .holdings import Holding, Stage
from .link_weights import UNCHANGED, Approach, LinkWeights

SPARE_CANDIDATES = 200
_NOTHING = np.zeros(0, np.int32)


@dataclass(slots=True, eq=False)
class Query:
    items: Indices
    """The favoured items, distinct and ascending."""
    favour: Weights
    times: Times
    """When each item was favoured. Only their order counts."""
    customer: int = -1
    visit: Indices = field(default_factory=lambda: _NOTHING)
    """The items given with the request, oldest first: a visit or a cart that is going on now."""
    disliked: Indices = field(default_factory=lambda: _NOTHING)
    traits: dict[str, Links] = field(default_factory=dict)
    """The customer's attributes, each as one row of links to its values."""
    matched: Indices = field(default_factory=lambda: _NOTHING)
    """Those of `items` that only a search brought in, and so may still be offered."""
    open: Indices = field(default_factory=lambda: _NOTHING)
    """Those of `items` that were viewed or put in the cart before, and never taken."""
    search: "Found | None" = None
    skipped: Indices = field(default_factory=lambda: _NOTHING)
    """Items that may not be offered, and that say nothing of the shopper's taste."""
    stages: Mapping[int, Stage] = field(default_factory=dict)
    """How far the shopper has gone with the items of their history that the graph lacks."""
    unnamed: frozenset[int] = frozenset()
    """Those of `items` that no reason or heading may name."""

    @property
    def blank(self) -> bool:
        """Nothing is known of this shopper."""
        return not len(self.items) and not self.traits

    @property
    def taken(self) -> Indices:
        """Those of `items` that the shopper has, or gave with the request."""
        if not (len(self.open) or len(self.matched)):
            return self.items
        return np.setdiff1d(self.items, np.append(self.open, self.matched))

    def with_looked_at_open(self) -> "Query":
        """A search finds what was only looked at a moment ago, even where lists hide it."""
        looked = {item for item, stage in self.stages.items() if stage < Stage.OWN}
        looked = looked.union(self.open.tolist()).difference(self.visit.tolist())
        return replace(self, open=np.array(sorted(looked), np.int32))

    @property
    def steps(self) -> Weights:
        """For each item, how many were favoured after it. Those of one time tie in the middle."""
        return _steps(self.times, np.sort(self.times))


@kernel
def _steps(times: Times, ordered: Times) -> Weights:
    steps = np.empty(len(times), np.float32)
    for at, time in enumerate(times):
        twice_the_place = np.searchsorted(ordered, time) + np.searchsorted(ordered, time, "right")
        steps[at] = len(times) - (twice_the_place + 1) / 2
    return steps


class Found(NamedTuple):
    """What a search found."""

    items: Indices
    strengths: Weights
    """How well each matches. Like matches have the same."""
    shopper: Query
    """The query without the search."""


@dataclass(eq=False)
class Batch:
    """Queries that share their options. One request is a batch of one."""

    queries: Sequence[Query]
    allowed: Allowed
    """The items that may be offered to anyone in the batch."""
    barred: Sets
    """For each query, the further items that may not be offered to it."""
    length: int
    """Of the lists that are wanted."""
    approach: Approach = "hybrid"
    weights: LinkWeights = UNCHANGED
    repeats: bool = False
    """Whether what a customer has may be offered again."""
    damping: bool = False
    """Whether the blend should hold back best sellers and repeated authors."""
    history: Links = field(init=False)
    """Query to item, weighted by favour."""

    def __post_init__(self) -> None:
        items = sets_of([query.items for query in self.queries])
        favour = joined([query.favour for query in self.queries], np.float32)
        self.history = Links(*items, favour, len(self.allowed.mask))

    def __len__(self) -> int:
        return len(self.queries)

    @property
    def depth(self) -> int:
        """How many candidates leave room for editions, caps and dials to skip some."""
        return min(2 * self.length + SPARE_CANDIDATES, len(self.allowed.mask))

    @cached_property
    def steps(self) -> Weights:
        """`Query.steps` for each link in `history`."""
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
    """A customer's stored history, then what they have done `since`, then a visit.

    `since` replaces the stored outcome of its items, and `visit` maps items to their favour. Both
    are ordered oldest first.
    """
    items, favour, times = _history(graph, customer)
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
    known = {name: row for name, row in known.items() if row.n_links} if known else known
    given = np.array([*visit], np.int32) if visit else _NOTHING
    return Query(
        items, favour, times, customer, given, disliked, known, open=open_items, stages=stages
    )


def stored_stages(graph: Graph, customer: int) -> NDArray[np.int8]:
    """The `Stage` of each item in a customer's stored history."""
    bounds = graph.purchases.indptr
    return graph.habits.stages[
        slice(*bounds[customer : customer + 2]) if customer >= 0 else slice(0)
    ]


def _open(
    graph: Graph,
    customer: int,
    stored: Indices,
    visit: Mapping[int, float],
    stages: Mapping[int, Stage],
) -> Indices:
    if graph.goal == "view" or not (stages or (customer >= 0 and graph.habits.any_open)):
        return _NOTHING
    items = stored[stored_stages(graph, customer) < Stage.OWN]
    if not (visit or stages):
        return items
    found = {*items.tolist(), *stages} - {*visit}
    return np.array(sorted(one for one in found if stages.get(one, 0) < Stage.OWN), np.int32)


def _history(graph: Graph, customer: int) -> tuple[Indices, Weights, Times]:
    purchases, bounds = graph.purchases, graph.purchases.indptr
    cells = slice(bounds.item(customer), bounds.item(customer + 1)) if customer >= 0 else slice(0)
    return purchases.indices[cells], purchases.weights[cells], graph.times[cells]


def _stored_traits(graph: Graph, customer: int) -> dict[str, Links]:
    columns = graph.customers.attributes if customer >= 0 else {}
    return {name: column.values.one_row(customer) for name, column in columns.items()}
