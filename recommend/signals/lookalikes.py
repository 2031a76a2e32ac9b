"""What customers with the shopper's attributes bought."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.links import Links
from ...core.top_k import top_k_product
from ..graph import Graph
from ..query import Batch, Query
from ..scorer import Evidence
from .signal import Basis, LinkType
from .spreading import spread

NEAREST = 300


@dataclass(frozen=True, eq=False)
class Lookalikes:
    """score(k) = Σ_c sim(c)² · favour(c, k), over the 300 customers nearest by attributes"""

    link_type: ClassVar[LinkType] = "customers"
    clarity: ClassVar[float] = 1.0

    holders: Links
    purchases: Links

    @classmethod
    def derive(cls, basis: Basis) -> dict[str, Self]:
        graph = basis.graph
        if not graph.customers.attributes:
            return {}
        purchases = basis.purchases.take(np.arange(graph.n_customers))
        holders = Links.stack([column.values.T for column in graph.customers.attributes.values()])
        holders = holders.where(purchases.degrees[holders.indices] > 0)
        if not holders.n_links:
            return {}
        rarity = np.log1p(graph.n_customers / np.maximum(holders.degrees, 1))
        holders = (
            holders.with_weights(np.sqrt(holders.weights))
            .scaled(rows=rarity)
            .T.normalised()
            .T.scaled(rows=rarity)
        )
        return {"nearest customers": cls(holders, purchases)}

    def add_scores(self, graph: Graph, batch: Batch, scores: Weights) -> None:
        traits = _traits(graph, batch)
        nearest = top_k_product(
            traits.with_weights(np.sqrt(traits.weights)),
            self.holders,
            NEAREST,
            skip=batch.customers,
        )
        spread(nearest.with_weights(nearest.weights**2), self.purchases, scores)

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        return [Evidence("like_you", 0.0)] * len(items)


@dataclass(frozen=True, eq=False)
class Segments:
    """score(k) = Σ_v trait(v) · how much more than others the holders of value v buy k"""

    link_type: ClassVar[LinkType] = "customers"
    clarity: ClassVar[float] = 1.0

    lifts: Links

    @classmethod
    def derive(cls, basis: Basis) -> dict[str, Self]:
        graph = basis.graph
        if not graph.customers.attributes:
            return {}
        purchases = basis.purchases.take(np.arange(graph.n_customers))
        holders = Links.stack([column.values.T for column in graph.customers.attributes.values()])
        volume = np.bincount(
            holders.rows, holders.weights * purchases.row_sums()[holders.indices], holders.n_rows
        )
        known = holders.column_sums() > 0
        sales = purchases.scaled(rows=known).column_sums()
        lifts = top_k_product(
            holders.scaled(rows=1 / (volume + 20)), purchases.scaled(columns=1 / (sales + 5)), 1000
        )
        return {"segments": cls(lifts)} if lifts.n_links else {}

    def add_scores(self, graph: Graph, batch: Batch, scores: Weights) -> None:
        spread(_traits(graph, batch), self.lifts, scores)

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        return [Evidence("like_you", 0.0)] * len(items)


def _traits(graph: Graph, batch: Batch) -> Links:
    """Query to the values of every customer attribute, one attribute after another."""
    columns = [
        (batch.traits(name, len(column.keys)) * batch.weights.attribute(name)).T
        for name, column in graph.customers.attributes.items()
    ]
    return Links.stack(columns).T
