"""Items like one item: alike in content, bought together, or both."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..core.arrays import Indices
from ..core.links import Links
from .graph import Graph
from .likeness import alike, why_alike
from .query import Batch
from .scorer import Evidence, Scores
from .settings import RecommendSettings

SHRINKAGE = 5.0
"""Added to each item's sales, so that one or two shared buyers prove little."""


@dataclass(frozen=True)
class Similar:
    """score(k) = alike(j, k) + together(j, k)

    together(j, k) = Σ_s share(s) · favour(s, j) · favour(s, k) / √((sales_j + 5) · (sales_k + 5))
    A shopper's share falls with the length of their history: 2 / log2(2 + length).
    """

    @classmethod
    def prepare(cls, graph: Graph, settings: RecommendSettings) -> Self:
        return cls()

    def score(self, graph: Graph, batch: Batch) -> Scores:
        content = together = Links.empty(len(batch), graph.n_items)
        if batch.approach != "collaborative":
            content = alike(graph.products, batch.history, batch.weights)
        if batch.approach != "content":
            together = _together(graph, batch.history) * batch.weights.purchases

        def explain(row: int, items: Indices, whole: bool) -> list[list[Evidence]]:
            source = int(batch.queries[row].items[0])
            bought = together.spread([row], [1.0])
            evidence = []
            for item in items.tolist():
                parts = [Evidence("together", float(bought[item]), (source,))]
                if batch.approach != "collaborative":
                    parts += why_alike(graph.products, source, item, batch.weights)
                evidence.append(sorted((p for p in parts if p.score), key=lambda p: -p.score))
            return evidence

        return Scores(content + together, explain)


def _together(graph: Graph, sources: Links) -> Links:
    damping = 1 / np.sqrt(graph.sales + SHRINKAGE)
    buyers = sources.scaled(columns=damping) @ graph.purchases.T
    shares = 2 / np.log2(2 + graph.purchases.degrees[buyers.indices])
    return (buyers.with_weights(buyers.weights * shares) @ graph.purchases).scaled(columns=damping)
