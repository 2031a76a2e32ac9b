"""Item priors: each item's sales, overall and with time decay, and its newness."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from .....core.arrays import DAY, NO_TIME, Indices, Weights
from .....core.storage.serialisation import stored
from ....base.graph import Graph
from ....base.query import Batch, Query
from ....base.scorer import Evidence
from .base import LinkType, SignalInputs


@stored("values", "sentence")
@dataclass(frozen=True, eq=False)
class ItemPrior:
    """One number for each item."""

    reason_priority = 1.0

    values: Weights
    sentence: str

    def add_scores(self, graph: Graph, batch: Batch, scores: Weights) -> None:
        scores += self.values

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        return [Evidence(self.sentence, 0.0)] * len(items)


class Popularity(ItemPrior):
    """Sales: of all time, and faded with half-lives of 1/8, 1/64 and 1/256 of the history."""

    link_type: ClassVar[LinkType] = "sales"

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        graph = inputs.graph
        signals = {"sales": cls(graph.sales, "popular")} if graph.purchases.n_links else {}
        for pace, parts in {"slow": 8, "medium": 64, "fast": 256}.items():
            if graph.span:
                faded = graph.faded(graph.span / parts).column_sums()
                signals[f"sales, {pace} fade"] = cls(faded, "recent")
        return signals


class Newness(ItemPrior):
    """1 / (1 + days since the item was published)"""

    link_type: ClassVar[LinkType] = "catalogue"

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        graph, published = inputs.graph, inputs.graph.items.published
        dated = published != NO_TIME
        if not dated.any():
            return {}
        ages = graph.age_of(published) if graph.span else published.max() - published.astype(float)
        days = np.where(dated, ages, 0) / DAY
        return {"newness": cls((dated / (1 + days)).astype(np.float32), "new")}
