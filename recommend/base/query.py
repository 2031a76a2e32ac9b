"""A known customer, an anonymous visitor and a cart are all one `Query`, in positions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...core.arrays import Indices, Mask, Times, Weights
from ...core.sparse.links import Links
from .graph import Graph
from .link_weights import Approach, LinkWeights


def _nothing() -> Indices:
    return np.zeros(0, np.int32)


@dataclass(frozen=True, eq=False)
class Query:
    items: Indices
    """The favoured items, distinct and ascending."""
    favour: Weights
    steps: Weights
    """For each item, how many were favoured after it. Items without an order tie in the middle."""
    customer: int = -1
    visiting: bool = False
    """Whether items were given with the request: a visit or a cart that is going on now."""
    disliked: Indices = field(default_factory=_nothing)
    traits: dict[str, Links] = field(default_factory=dict)
    """The customer's attributes, each as one row of links to its values."""
    matched: Indices = field(default_factory=_nothing)
    """Those of `items` that only a search brought in, and so may still be offered."""

    @property
    def blank(self) -> bool:
        """Nothing is known of this shopper."""
        return not len(self.items) and not self.traits


@dataclass(frozen=True, eq=False)
class Batch:
    """Queries that share their options. One request is a batch of one."""

    queries: Sequence[Query]
    allowed: Mask
    """The items that may be offered to anyone in the batch."""
    barred: Sequence[Indices]
    """For each query, the further items that may not be offered to it."""
    depth: int
    """How many candidates a method that cuts its own should give for each query."""
    approach: Approach = "hybrid"
    weights: LinkWeights = field(default_factory=LinkWeights)

    def __len__(self) -> int:
        return len(self.queries)

    @cached_property
    def history(self) -> Links:
        """Query to item, weighted by favour."""
        return Links.from_arrays(
            np.cumsum([0, *(len(query.items) for query in self.queries)]),
            np.concatenate([query.items for query in self.queries]),
            np.concatenate([query.favour for query in self.queries]),
            len(self.allowed),
        )

    @cached_property
    def steps(self) -> Weights:
        """`Query.steps` for each link in `history`."""
        return np.concatenate([query.steps for query in self.queries])

    @cached_property
    def customers(self) -> Indices:
        return np.array([query.customer for query in self.queries], np.int32)

    def clear_barred(self, scores: Weights) -> None:
        """Zero each query's barred items in a table whose last two axes are query and item."""
        for row, items in enumerate(self.barred):
            scores[..., row, items] = 0

    def traits(self, name: str, n_values: int) -> Links:
        """Query to the values of one customer attribute."""
        none = Links.empty(1, n_values)
        return Links.stack([query.traits.get(name, none) for query in self.queries])


def query_of(
    graph: Graph,
    customer: int = -1,
    visit: Mapping[int, float] | None = None,
    traits: Mapping[str, Links] | None = None,
) -> Query:
    """A customer's stored history followed by a visit, which maps items to favour, oldest first."""
    visit = visit or {}
    cells = slice(*graph.purchases.indptr[customer : customer + 2]) if customer >= 0 else slice(0)
    items, favour = graph.purchases.indices[cells], graph.purchases.weights[cells]
    times = graph.times[cells]
    disliked = graph.disliked.row(customer)[0] if customer >= 0 else items
    if visit:
        earlier = ~np.isin(items, list(visit)) if len(items) else slice(None)
        items = np.append(items[earlier], np.fromiter(visit, np.int32))
        favour = np.append(favour[earlier], np.fromiter(visit.values(), np.float32))
        times = np.append(times[earlier], times.max(initial=0) + 1 + np.arange(len(visit)))
        disliked = np.append(disliked, items[favour == 0])
        order = np.argsort(items)
        order = order[favour[order] > 0]
        items, favour, times = items[order], favour[order], times[order]
    known = _stored_traits(graph, customer) | dict(traits or {})
    known = {name: row for name, row in known.items() if row.n_links}
    return Query(items, favour, _steps(times), customer, bool(visit), disliked, known)


def _steps(times: Times) -> Weights:
    ordered = np.sort(times)
    middle = (ordered.searchsorted(times, "left") + ordered.searchsorted(times, "right") - 1) / 2
    return (len(times) - 1 - middle).astype(np.float32)


def _stored_traits(graph: Graph, customer: int) -> dict[str, Links]:
    columns = graph.customers.attributes if customer >= 0 else {}
    return {name: column.values.take([customer]) for name, column in columns.items()}
