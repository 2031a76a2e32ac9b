"""Best sellers: the same list for everyone."""

from typing import Self

import numpy as np

from ...core.arrays import DAY, Indices, Weights
from ...core.sparse.allowed import Allowed
from ...core.sparse.links import Links, Sets, sets_of
from ...core.sparse.retrieval import Presorted
from ..base.claims import vague_sales
from ..base.graph import Graph
from ..base.method_settings import MethodSettings
from ..base.query import Batch
from ..base.scorer import Evidence, Scores


class Popular(Presorted):
    """score(k) = Σ_shoppers favour(shopper, k)

    `order` holds every item. Those without sales follow, the newest first, and gifts come last.
    """

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        return cls.by(graph, graph.sales)

    @classmethod
    def by(cls, graph: Graph, sales: Weights) -> Self:
        newness = np.where(sales > 0, 0, graph.items.published.astype(float))
        return cls(sales, np.lexsort((-newness, -sales, graph.gifts)).astype(np.int32))

    def best(self, allowed: Allowed, barred: Sets, count: int) -> Indices:
        """For each query, the first `count` items that may be offered to it, and then -1."""
        best = np.full((len(barred[0]) - 1, count), -1, np.int32)
        self.propose(allowed, barred, count, best)
        return best

    @staticmethod
    def evidence(graph: Graph, item: int, score: float) -> Evidence:
        claims = graph.claims
        if claims.popular.item(item):
            return Evidence("popular", score)
        return Evidence("recent" if claims.recent.item(item) else vague_sales(graph, item), score)

    def score(self, graph: Graph, batch: Batch) -> Scores:
        best = np.sort(self.best(batch.allowed, batch.barred, batch.depth))
        indptr, items = sets_of([row[(row >= 0) & (self.values[row] > 0)] for row in best])
        return Scores(
            Links(indptr, items, self.values[items], graph.n_items),
            lambda rows, items, whole: [
                [self.evidence(graph, item, self.values.item(item))] for item in items.tolist()
            ],
        )


class Recent(Popular):
    """Best sellers of late: a sale counts half for each half-life of its age."""

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        days = settings.recent_half_life_days
        return cls.by(graph, graph.recent_sales(days and days * DAY))
