"""Content-based signals: items that share key phrases with the shopper's items."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

from .....core.arrays import Indices
from .....core.sparse.links import Links
from .....core.sparse.retrieval import IndexSearch, InvertedIndex, LazyScores
from .....core.sparse.top_k import top_k, top_k_product
from .....core.storage.serialisation import stored
from ....graph.graph import Graph
from ....reasons.attribution import linked_sources, nearest_sources
from ....scoring.query import Batch
from ....scoring.scorer import Evidence
from ...overlap import Overlap
from .base import LinkType, SignalInputs
from .item_links import ItemLinks


class ContentLinks(ItemLinks):
    """Scores items whose text is similar to the shopper's items, using precomputed similarities."""

    link_type: ClassVar[LinkType] = "content"
    sentence = "phrases"

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        links = inputs.graph.products.links
        return {"content links": cls(links)} if links.n_links else {}

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        sources = linked_sources(graph, self.sources(batch), self.links, rows, items)
        return _phrases(graph, sources, items)


@stored("phrases", "index")
@dataclass(frozen=True, eq=False)
class Profile:
    """Scores items by how well their key phrases match the phrases of all the shopper's items.

    score(k) = Σ_j favour(j) · Σ_i d_ji · d_ki, where d_ji is the weight of phrase i in item j

    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    link_type: ClassVar[LinkType] = "content"
    sentence = "phrases"
    reason_priority = 0.3

    phrases: Links
    """Item-by-phrase weights: the phrases that each item adds to a shopper's profile."""
    index: InvertedIndex

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        descriptors = inputs.graph.products.descriptors
        return {"phrases": cls(descriptors, inputs.phrases)} if descriptors.n_links else {}

    def scores(self, graph: Graph, batch: Batch) -> LazyScores:
        return IndexSearch(batch.history, self.phrases, self.index)

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        sources = nearest_sources(graph, batch.history, self.phrases, rows, items)
        return _phrases(graph, sources, items)


class BuyersPhrases(Profile):
    """Scores items by the key phrases of what the buyers of the shopper's items also bought.

    Matching phrases lets purchase data recommend items that have never sold.
    """

    link_type: ClassVar[LinkType] = "purchases"
    sentence = "near_taste"
    reason_priority = 0.05

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        descriptors = inputs.graph.products.descriptors
        phrases = top_k_product(top_k(inputs.walks, 50), descriptors, 50)
        return {"buyers' phrases": cls(phrases, inputs.phrases)} if phrases.n_links else {}

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        return [Evidence(self.sentence, 0.0)] * len(items)


def _phrases(graph: Graph, sources: list[int], items: Indices) -> list[Evidence]:
    """Return a reason for each `items[i]` that names the key phrases it shares with `sources[i]`.

    `sources[i]` is the shopper's own item that led to the recommendation. If it is -1, there is no
    such item. The reason names no item if there is none, or if the two items' texts have little in
    common.
    """
    overlap = Overlap(graph, [max(source, 0) for source in sources], items)
    reasons = []
    for pair, source in enumerate(sources):
        reason = overlap.phrases(pair) if source >= 0 else Evidence("unsold", 0.0)
        if reason.kind == "alike" and not graph.topics.are_close(source, items.item(pair)):
            reason = Evidence("by_text", 0.0)
        reasons.append(reason)
    return reasons
