"""Content-based signals: items that share key phrases with the shopper's items."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

from .....core.arrays import Indices, Weights
from .....core.sparse.links import Links
from .....core.sparse.products import spread
from .....core.sparse.top_k import top_k, top_k_product
from .....core.storage.serialisation import stored
from ....base.attribution import nearest_sources
from ....base.graph import Graph
from ....base.query import Batch, Query
from ....base.scorer import Evidence
from ...item_similarity import shared_phrases
from .base import LinkType, SignalInputs
from .item_links import ItemLinks

PHRASES_KEPT = 150


class ContentLinks(ItemLinks):
    """The product layer's links."""

    link_type: ClassVar[LinkType] = "content"

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        links = inputs.graph.products.links
        latest = {"latest content": cls(links, recency_decay=1.0)} if inputs.graph.span else {}
        return {"content links": cls(links)} | latest if links.n_links else {}

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        return _phrases(graph, self.sources(graph, query, items), items)


@stored("phrases", "postings")
@dataclass(frozen=True, eq=False)
class Profile:
    """score(k) = Σ_i profile(i) · d_ik, over the heaviest phrases i of all the shopper's items"""

    link_type: ClassVar[LinkType] = "content"
    reason_priority = 0.3

    phrases: Links
    """Item to the phrases that it adds to a profile."""
    postings: Links

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        descriptors = inputs.graph.products.descriptors
        return {"phrases": cls(descriptors, descriptors.T)} if descriptors.n_links else {}

    def add_scores(self, graph: Graph, batch: Batch, scores: Weights) -> None:
        spread(top_k_product(batch.history, self.phrases, PHRASES_KEPT), self.postings, scores)

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        return _phrases(graph, nearest_sources(graph, query, self.phrases, items), items)


class BuyersPhrases(Profile):
    """The same, with the phrases of what the items' buyers also bought. Reaches unsold items."""

    link_type: ClassVar[LinkType] = "purchases"
    reason_priority = 0.05

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        descriptors = inputs.graph.products.descriptors
        phrases = top_k_product(top_k(inputs.walks, 50), descriptors, 50)
        return {"buyers' phrases": cls(phrases, descriptors.T)} if phrases.n_links else {}

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        return [Evidence("taste", 0.0)] * len(items)


def _phrases(graph: Graph, sources: list[int], items: Indices) -> list[Evidence]:
    return [
        shared_phrases(graph.products, source, item) if source >= 0 else Evidence("taste", 0.0)
        for source, item in zip(sources, items.tolist(), strict=True)
    ]
