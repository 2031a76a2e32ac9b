"""User kNN: what the shoppers with the most similar histories bought."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from .....core.arrays import Indices
from .....core.sparse.links import Links
from .....core.sparse.retrieval import LazyScores, Product
from .....core.sparse.top_k import top_k, top_k_product
from .....core.storage.serialisation import stored
from ....graph.graph import Graph
from ....reasons.attribution import proved_sources
from ....scoring.query import Batch
from ....scoring.scorer import Evidence
from .base import LinkType, SignalInputs

N_NEAREST_SHOPPERS = 60
BUYERS_KEPT = 200
"""How many of an item's buyers can be found as neighbours. Short histories are preferred."""
MAX_NEIGHBOUR_ITEMS = 300
"""A shopper with more items than this is never used as a neighbour."""


@stored("buyers", "purchases", "min_shoppers")
@dataclass(frozen=True, eq=False)
class UserKnn:
    """Scores items by the purchases of the 60 shoppers with the most similar histories.

    score(k) = Σ_s sim(s)² · favour(s, k)
    sim(s) = Σ_j favour(j) · favour(s, j) · idf(j) / √size_s

    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    link_type: ClassVar[LinkType] = "purchases"
    sentence = "together"
    reason_priority = 0.5

    buyers: Links
    purchases: Links
    min_shoppers: int
    """How many of the neighbours must have an item before it is scored."""

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        if not inputs.walks.n_links:
            return {}
        sizes, lengths = inputs.purchases.degrees, inputs.shared.degrees
        purchases = inputs.shared.where(
            ((lengths > 1) & (lengths <= MAX_NEIGHBOUR_ITEMS))[inputs.shared.rows]
        )
        idf = np.log1p(np.count_nonzero(sizes) / np.maximum(inputs.purchases.T.degrees, 1))
        buyers = top_k(purchases.T.scaled(idf, np.maximum(sizes, 1) ** -0.5), BUYERS_KEPT)
        return {"nearest shoppers": cls(buyers, purchases, inputs.graph.min_shoppers)}

    def scores(self, graph: Graph, batch: Batch) -> LazyScores:
        nearest = top_k_product(
            batch.history, self.buyers, N_NEAREST_SHOPPERS, skip=batch.customers
        )
        votes = nearest.with_weights(nearest.weights**2)
        return Product(votes, self.purchases, self.min_shoppers)

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        return proved_sources(graph, batch.history, self.sentence, rows, items)
