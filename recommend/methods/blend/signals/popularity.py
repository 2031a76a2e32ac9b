"""Signals that are the same for every shopper: total and recent sales, the trend, newness."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from .....core.arrays import DAY, NO_TIME, Indices, Weights
from .....core.sparse.retrieval import LazyScores, Presorted
from .....core.sparse.top_k import best_positive
from .....core.storage.serialisation import stored
from ....graph.graph import Graph
from ....graph.trend import FAST, SLOW
from ....reasons.choice import sales_reason, vague_sales
from ....scoring.query import Batch
from ....scoring.scorer import Evidence
from .base import LinkType, SignalInputs


@stored("items", "sentence")
@dataclass(frozen=True, eq=False)
class ItemPrior:
    """The base of simple recommenders that give each item one score, whoever the shopper is."""

    reason_priority = 1.0

    items: Presorted
    sentence: str

    @classmethod
    def of(cls, values: Weights, sentence: str) -> Self:
        return cls(Presorted(values, best_positive(values, len(values))), sentence)

    @property
    def is_recent(self) -> bool:
        """Return whether this recommender prefers new or recently sold items."""
        return self.sentence in ("recent", "new")

    def scores(self, graph: Graph, batch: Batch) -> LazyScores:
        return self.items

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        proved = getattr(graph.claims, self.sentence)
        return [
            Evidence(self.sentence if proved.item(item) else vague_sales(graph, item), 0.0)
            for item in items.tolist()
        ]


class Popularity(ItemPrior):
    """Scores items by total sales, or by sales that count for less as they get older.

    There are two rates of decay, with half-lives of 1/64 and 1/256 of the shop's history.
    """

    link_type: ClassVar[LinkType] = "sales"

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        graph = inputs.graph
        signals = {"sales": cls.of(graph.sales, "popular")} if graph.purchases.n_links else {}
        if graph.span:
            for pace, parts in {"medium": 64, "fast": 256}.items():
                faded = graph.faded(graph.span / parts).column_sums()
                signals[f"sales, {pace} fade"] = cls.of(faded, "recent")
        return signals


@stored("pace")
@dataclass(frozen=True, eq=False)
class Trending:
    """Scores items by their fading count of shoppers, which includes the newest live events."""

    link_type: ClassVar[LinkType] = "trend"
    sentence = "recent"
    reason_priority = 1.0

    pace: int
    """Which of the trend's counts to use: `FAST` or `SLOW`."""

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        return {"trend": cls(FAST), "slow trend": cls(SLOW)}

    def scores(self, graph: Graph, batch: Batch) -> LazyScores:
        return (batch.trend or graph.trend).scores[self.pace]

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        return [sales_reason(graph, item, 0.0, batch.trend) for item in items.tolist()]


class Newness(ItemPrior):
    """Scores items by how new they are: 1 / (1 + days since publication)."""

    link_type: ClassVar[LinkType] = "catalogue"

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        graph, published = inputs.graph, inputs.graph.items.published
        dated = published != NO_TIME
        if not dated.any():
            return {}
        ages = graph.age_of(published) if graph.span else published.max() - published.astype(float)
        days = np.where(dated, ages, 0) / DAY
        return {"newness": cls.of((dated / (1 + days)).astype(np.float32), "new")}

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        reasons = []
        for item in items.tolist():
            published = graph.items.published.item(item)
            if graph.claims.new.item(item):
                reasons.append(Evidence("new", 0.0))
            elif NO_TIME < graph.now < published:  # A reprint that is yet to come.
                reasons.append(Evidence(vague_sales(graph, item), 0.0))
            else:
                year = np.datetime64(published, "s").astype("datetime64[Y]")
                reasons.append(Evidence("published", 0.0, words=(str(year),)))
        return reasons
