"""User kNN: what the shoppers with the most similar histories bought."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from .....core.arrays import Indices, Weights
from .....core.sparse.links import Links
from .....core.sparse.products import spread
from .....core.sparse.top_k import top_k_product
from .....core.storage.serialisation import stored
from ....base.graph import Graph
from ....base.query import Batch, Query
from ....base.scorer import Evidence
from .base import LinkType, SignalInputs
from .item_links import ItemLinks

NEAREST = 200


@stored("buyers", "purchases", "walks")
@dataclass(frozen=True, eq=False)
class UserKnn:
    """score(k) = Σ_s sim(s)² · favour(s, k), over the 200 shoppers s with the highest

    sim(s) = Σ_j favour(j) · favour(s, j) · idf(j) / √size_s
    """

    link_type: ClassVar[LinkType] = "purchases"
    reason_priority = 0.5

    buyers: Links
    purchases: Links
    walks: Links
    """Finds the shopper's own item to name, since a reason never names another customer."""

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        if not inputs.walks.n_links:
            return {}
        sizes = inputs.purchases.degrees
        purchases = inputs.shared.where((inputs.shared.degrees > 1)[inputs.shared.rows])
        idf = np.log1p(np.count_nonzero(sizes) / np.maximum(inputs.purchases.T.degrees, 1))
        buyers = purchases.T.scaled(idf, np.maximum(sizes, 1) ** -0.5)
        return {"nearest shoppers": cls(buyers, purchases, inputs.walks)}

    def add_scores(self, graph: Graph, batch: Batch, scores: Weights) -> None:
        nearest = top_k_product(batch.history, self.buyers, NEAREST, skip=batch.customers)
        votes = nearest.with_weights(nearest.weights**2)
        spread(votes, self.purchases, scores, min_sources=graph.min_shoppers)

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        return ItemLinks(self.walks).why(graph, query, items)
