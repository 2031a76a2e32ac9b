"""Signals that follow item-to-item links: their base class, the next item and the next volume."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

from .....core.arrays import Indices
from .....core.sparse.links import Links
from .....core.sparse.retrieval import LazyScores, Product
from .....core.sparse.top_k import top_k
from .....core.storage.serialisation import stored
from ....graph.graph import Graph
from ....reasons.attribution import linked_sources, proved_sources
from ....scoring.query import Batch
from ....scoring.scorer import Evidence
from .base import SIGNAL_LINKS_KEPT, LinkType, SignalInputs


@stored("links", "recency_decay")
@dataclass(frozen=True, eq=False)
class ItemLinks:
    """The base of recommenders that use an item-to-item matrix of weights, link(j→k).

    score(k) = Σ_j favour(j) · link(j→k) / (1 + steps_j)^recency_decay

    j runs over the shopper's items, and steps_j is the number of them that came after j.
    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    link_type: ClassVar[LinkType] = "purchases"
    reason_priority = 1.0
    sentence = "together"

    links: Links
    recency_decay: float = 0.0

    def scores(self, graph: Graph, batch: Batch) -> LazyScores | None:
        return Product(self.sources(batch), self.links)

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        return proved_sources(graph, self.sources(batch), self.sentence, rows, items)

    def sources(self, batch: Batch) -> Links:
        """Return how much each shopper likes each of their items, reduced for the older items."""
        history = batch.history
        if not self.recency_decay:
            return history
        return history.with_weights(history.weights / (1 + batch.steps) ** self.recency_decay)


class NextItem(ItemLinks):
    """Scores the items that other shoppers chose soon after the shopper's latest items.

    link(j→k) = Σ 1/gap / (sales_j^0.6 · sales_k^0.3), over histories with k soon after j

    gap is the number of steps from j to k. A purchase's weight halves with age, once for each
    quarter of the shop's history.
    """

    sentence = "next"

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        graph = inputs.graph
        if not graph.span:
            return {}
        faded = graph.faded(graph.span / 4)
        first, then, gaps = graph.successions()
        items = faded.indices
        shape = graph.n_items, graph.n_items
        links = Links.from_pairs(items[first], items[then], faded.weights[then] / gaps, shape)
        links = links.where(inputs.support.holds_for(links))
        sales = faded.column_sums() + 1
        links = top_k(links.scaled(sales**-0.6, sales**-0.3), SIGNAL_LINKS_KEPT)
        return {"next item": cls(links, recency_decay=2.0)} if links.n_links else {}


class NextVolume(ItemLinks):
    """Scores the next volume of each series that the shopper has started.

    link(j→k) = 1 if k is an edition of the volume after j
    """

    link_type: ClassVar[LinkType] = "attributes"
    sentence = "next_volume"

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        following = inputs.graph.series.following
        return {"next volume": cls(following)} if following.n_links else {}

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        sources = linked_sources(graph, batch.history, self.links, rows, items)
        return [Evidence(self.sentence, 0.0, (source,)) for source in sources]
