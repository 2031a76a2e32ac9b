"""The scorer behind `similar`: items alike in content, bought together, or both."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Weights
from ...core.sparse.products import spread
from ...core.sparse.top_k import dense_top_k
from ..base.graph import Graph
from ..base.query import Batch
from ..base.scorer import Evidence, Scores, strongest_first
from .item_similarity import alike, why_alike

SHRINKAGE = 5.0
"""Added to each item's sales, so that one or two shared buyers prove little."""


@dataclass(frozen=True)
class Similar:
    """score(k) = alike(j, k) + 2 · together(j, k)

    together(j, k) = Σ_s share(s) · favour(s, j) · favour(s, k) / √((sales_j + 5) · (sales_k + 5))
    A shopper's share falls with the length of their history: 2 / log2(2 + length).
    """

    def score(self, graph: Graph, batch: Batch) -> Scores:
        sources = [int(query.items[0]) for query in batch.queries]
        content, together = np.zeros((2, len(batch), graph.n_items), np.float32)
        if batch.approach != "collaborative":
            content = alike(graph.products, batch.history, batch.weights)
        if batch.approach != "content":
            _add_together(graph, sources, 2 * batch.weights.purchases, together)

        def why(row: int, item: int, whole: bool) -> list[Evidence]:
            parts = [Evidence("together", together.item(row, item), (sources[row],))]
            # No term of `alike` can be the reason if their sum is the smaller part.
            if content[row, item] > (0 if whole else together[row, item]):
                parts += why_alike(graph.products, sources[row], item, batch.weights)
            return strongest_first(parts)

        scores = content + together
        batch.clear_barred(scores)
        return Scores(
            dense_top_k(scores, batch.depth, batch.allowed)[0],
            lambda row, items, whole: [why(row, item, whole) for item in items.tolist()],
        )


def _add_together(graph: Graph, sources: list[int], weight: float, scores: Weights) -> None:
    damping = 1 / np.sqrt(graph.sales + SHRINKAGE)
    buyers = graph.shared.T.take(sources).scaled(rows=weight * damping[sources])
    shares = 2 / np.log2(2 + graph.purchases.degrees[buyers.indices])
    votes = buyers.with_weights(buyers.weights * shares)
    spread(votes, graph.shared, scores, min_sources=graph.min_shoppers)
    scores *= damping
