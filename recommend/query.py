"""A known customer, an anonymous visitor and a cart are all one `Query`, in positions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..core.arrays import Indices, Mask, Weights
from ..core.links import Links
from .options import Approach, LinkWeights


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
    k: int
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

    def traits(self, name: str, n_values: int) -> Links:
        """Query to the values of one customer attribute."""
        none = Links.empty(1, n_values)
        return Links.stack([query.traits.get(name, none) for query in self.queries])
