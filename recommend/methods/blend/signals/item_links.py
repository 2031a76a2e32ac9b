"""Item-to-item scoring: the base of the signals that follow links from the shopper's items."""

from dataclasses import dataclass
from typing import ClassVar

from .....core.arrays import Indices
from .....core.sparse.links import Links
from .....core.sparse.retrieval import LazyScores, Product
from .....core.storage.serialisation import stored
from ....base.attribution import proved_sources
from ....base.graph import Graph
from ....base.query import Batch
from ....base.scorer import Evidence
from .base import LinkType


@stored("links", "recency_decay")
@dataclass(frozen=True, eq=False)
class ItemLinks:
    """score(k) = Σ_j favour(j) · link(j→k) / (1 + steps_j)^recency_decay

    steps_j counts the shopper's items that came after j.
    """

    link_type: ClassVar[LinkType] = "purchases"
    reason_priority = 1.0
    sentence = "together"

    links: Links
    recency_decay: float = 0.0

    def scores(self, graph: Graph, batch: Batch) -> LazyScores:
        return Product(self._amounts(batch), self.links)

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        return proved_sources(graph, self._amounts(batch), self.sentence, rows, items)

    def _amounts(self, batch: Batch) -> Links:
        history = batch.history
        if not self.recency_decay:
            return history
        return history.with_weights(history.weights / (1 + batch.steps) ** self.recency_decay)
