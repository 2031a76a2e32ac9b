"""Best sellers: the same list for everyone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...core.arrays import DAY, Indices, Weights, require, within
from ...core.sparse.links import Links
from ...core.storage.serialisation import stored
from ..base.graph import Graph
from ..base.method_settings import MethodSettings
from ..base.query import Batch
from ..base.scorer import Evidence, Scores

RECENT_SALES = 500


@stored("sales", "order")
@dataclass(frozen=True, eq=False)
class Popular:
    """score(k) = Σ_shoppers favour(shopper, k)"""

    sales: Weights
    order: Indices
    """Every item, best first. Those without sales follow, the newest first, and gifts come last."""

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        return cls.by(graph, graph.sales)

    @classmethod
    def by(cls, graph: Graph, sales: Weights) -> Self:
        newness = np.where(sales > 0, 0, graph.items.published.astype(float))
        return cls(sales, np.lexsort((-newness, -sales, graph.gifts)).astype(np.int32))

    def best(self, batch: Batch, row: int, count: int) -> Indices:
        """The first `count` items that may be offered to one query."""
        barred = batch.barred[row]
        head = self.order[batch.allowed[self.order]][: count + len(barred)]
        return head[~np.isin(head, barred)][:count]

    def evidence(self, item: int) -> Evidence:
        return Evidence("popular" if self.sales[item] > 0 else "unsold", float(self.sales[item]))

    def score(self, graph: Graph, batch: Batch) -> Scores:
        heads = [np.sort(self.best(batch, row, batch.depth)) for row in range(len(batch))]
        items = np.concatenate(heads)
        indptr = np.cumsum([0, *map(len, heads)])
        links = Links.from_arrays(indptr, items, self.sales[items], graph.n_items)
        return Scores(
            links.where(links.weights > 0),
            lambda row, items, whole: [[self.evidence(item)] for item in items],
        )

    def check(self) -> None:
        require(within(self.order, 0, len(self.sales)), "best sellers are out of bounds")


class Recent(Popular):
    """Best sellers of late: a sale counts half for each half-life of its age."""

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        days = settings.recent_half_life_days
        return cls.by(graph, graph.faded(days * DAY if days else _half_life(graph)).column_sums())


def _half_life(graph: Graph) -> float:
    """A 64th of the history, but long enough for a slow shop's last few sales not to decide."""
    if not graph.span:
        return np.inf
    many = len(graph.ages) > RECENT_SALES
    enough = np.partition(graph.ages, RECENT_SALES - 1)[RECENT_SALES - 1] if many else np.inf
    return max(graph.span / 64, enough)
