"""Scorers whose list is the same for every shopper: best sellers, or a ready-made list."""

from typing import NamedTuple, Self

import numpy as np

from ...core.arrays import DAY, Indices, Weights
from ...core.sparse.links import Links, Sets, sets_of
from ...core.sparse.retrieval import Allowed, Presorted
from ..graph.graph import Graph
from ..reasons.choice import sales_reason
from ..scoring.method_settings import MethodSettings
from ..scoring.query import Batch
from ..scoring.scorer import Scores


class Popular(Presorted):
    """Scores items by their total sales, whoever the shopper is.

    score(k) = Σ_shoppers favour(shopper, k)

    `order` holds the items: sold items first, then unsold items from the newest, then free gifts.
    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        return cls.by(graph, graph.sales)

    @classmethod
    def by(cls, graph: Graph, sales: Weights) -> Self:
        """Rank the items by the given sales figures."""
        newness = np.where(sales > 0, 0, graph.items.published.astype(float))
        order = np.lexsort((-newness, -sales, graph.gifts)).astype(np.int32)
        # An id that only a view has named may be no product at all.
        return cls(sales, order[(graph.items.listed | (graph.sales > 0))[order]])

    def best(self, allowed: Allowed, barred: Sets, count: int) -> Indices:
        """Return the `count` best-selling `allowed` items for each shopper, padded with -1.

        `barred` holds, for each shopper, the items to leave out.
        """
        best = np.full((len(barred[0]) - 1, count), -1, np.int32)
        self.propose(allowed, barred, count, best)
        return best

    def score(self, graph: Graph, batch: Batch) -> Scores:
        best = np.sort(self.best(batch.allowed, batch.barred, batch.depth))
        indptr, items = sets_of([row[(row >= 0) & (self.values[row] > 0)] for row in best])
        return Scores(
            Links(indptr, items, self.values[items], graph.n_items),
            lambda rows, items, whole: [
                [sales_reason(graph, item, self.values.item(item))] for item in items.tolist()
            ],
        )


class Recent(Popular):
    """Scores items by recent sales. A sale's weight halves with each half-life of its age."""

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        days = settings.recent_half_life_days
        return cls.by(graph, graph.of_goal.recent_sales(days * DAY if days else None))


class Given(NamedTuple):
    """A scorer for one ready-made list, so that it can be served like any method's list.

    An item's score is minus its first position in `items`. The batch must hold one query.
    """

    items: Indices

    def score(self, graph: Graph, batch: Batch) -> Scores:
        items, places = np.unique(self.items, return_index=True)
        links = Links.from_arrays([0, len(items)], items, -places, graph.n_items)
        return Scores(links, lambda rows, items, whole: [()] * len(items))
