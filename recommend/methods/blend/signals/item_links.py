"""Item-to-item scoring: the base of the signals that follow links from the shopper's items."""

from dataclasses import dataclass
from typing import ClassVar

from .....core.arrays import Indices, Weights
from .....core.sparse.links import Links
from .....core.sparse.products import link_table, spread
from .....core.storage.serialisation import stored
from ....base.attribution import source_weights, strongest_sources
from ....base.graph import Graph
from ....base.query import Batch, Query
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
    sentence: ClassVar[str] = "together"

    links: Links
    recency_decay: float = 0.0

    def add_scores(self, graph: Graph, batch: Batch, scores: Weights) -> None:
        history = batch.history
        if self.recency_decay:
            history = history.with_weights(
                history.weights / (1 + batch.steps) ** self.recency_decay
            )
        spread(history, self.links, scores)

    def sources(self, graph: Graph, query: Query, items: Indices) -> list[int]:
        amounts = source_weights(graph, query) / (1 + query.steps) ** self.recency_decay
        return strongest_sources(link_table(self.links, query.items, items), query, amounts, items)

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        return [
            Evidence(self.sentence, 0.0, (source,)) if source >= 0 else Evidence("taste", 0.0)
            for source in self.sources(graph, query, items)
        ]
