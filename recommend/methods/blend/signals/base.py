"""The one interface behind every signal, and what signals are derived from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Protocol, Self

import numpy as np

from .....core.arrays import Indices, Weights
from .....core.sparse.links import Links
from .....core.sparse.top_k import top_k_product
from ....base.graph import Graph
from ....base.query import Batch, Query
from ....base.scorer import Evidence

LinkType = Literal["content", "attributes", "purchases", "customers", "sales", "catalogue"]
"""What a signal draws on. The last two are the same for every shopper."""

LINKS_KEPT = 200
BULK = 2000
"""A history or an order with more items than this says nothing about what goes with what."""


@dataclass(frozen=True, eq=False)
class Basis:
    """The graph, with what several signals need from it worked out once."""

    graph: Graph
    links_kept: int = LINKS_KEPT

    @cached_property
    def purchases(self) -> Links:
        """The purchases without gifts and bulk accounts."""
        return self.telling(self.graph.purchases)

    def telling(self, baskets: Links) -> Links:
        return baskets.where(
            ~self.graph.gifts[baskets.indices] & (baskets.degrees <= BULK)[baskets.rows]
        )

    @cached_property
    def walks(self) -> Links:
        return self.walk(self.purchases)

    def walk(self, baskets: Links) -> Links:
        """Item to basket to item, damped by degree at each step (RP3beta, α = 0.6, β = 0.3).

        link(j→k) = Σ_b favour(b, j) · favour(b, k) / (sales_j^α · size_b^α · sales_k^β)
        """
        sales, sizes = np.maximum(baskets.column_sums(), 1), np.maximum(baskets.row_sums(), 1)
        return top_k_product(
            baskets.T.scaled(sales**-0.6, sizes**-0.6),
            baskets.scaled(columns=sales**-0.3),
            self.links_kept,
            skip=np.arange(baskets.n_columns, dtype=np.int32),
            name="Linking items by their buyers",
        )


class Signal(Protocol):
    """One kind of path from a shopper to an item. A frozen dataclass, so that it can be saved."""

    link_type: ClassVar[LinkType]

    @property
    def clarity(self) -> float:
        """How much a shopper learns from its reason. 1 is usual."""
        ...

    @classmethod
    def derive(cls, basis: Basis) -> Mapping[str, Self]:
        """The signals of this kind, by name, that the shop's columns allow. Often one, or none."""
        ...

    def add_scores(self, graph: Graph, batch: Batch, scores: Weights) -> None:
        """Add to a table with a row for each query and a column for each item."""
        ...

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        """The strongest path of this kind to each of these items."""
        ...
