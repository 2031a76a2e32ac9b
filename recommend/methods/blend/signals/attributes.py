"""Attribute signals: items with the author, category, publisher or price of the shopper's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from .....core.arrays import Indices, Weights
from .....core.sparse.links import Links
from .....core.sparse.products import spread
from .....core.sparse.top_k import top_k_product
from .....core.storage.serialisation import stored
from ....base.attribution import nearest_sources
from ....base.graph import Graph
from ....base.query import Batch, Query
from ....base.scorer import Evidence
from ...item_similarity import shared_value
from .base import LinkType, SignalInputs

VALUES_KEPT = 40
_REASON_PRIORITIES = {"series": 8.0, "author": 4.0, "category": 0.5}


@stored("name", "values", "postings")
@dataclass(frozen=True, eq=False)
class SharedValues:
    """score(k) = Σ_j favour(j) · Σ_v value(j, v) · value(k, v) · idf(v)², for one attribute"""

    link_type: ClassVar[LinkType] = "attributes"

    name: str
    values: Links
    postings: Links

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        signals = {}
        for name, attribute in inputs.graph.products.attributes.items():
            counts = attribute.values.T.degrees
            if counts.max(initial=0) > 1:
                idf = np.log1p(np.count_nonzero(attribute.values.degrees) / np.maximum(counts, 1))
                values = attribute.values.scaled(columns=idf)
                signals[f"same {name}"] = cls(name, values, values.T)
        return signals

    @property
    def reason_priority(self) -> float:
        return _REASON_PRIORITIES.get(self.name, 0.1)

    def add_scores(self, graph: Graph, batch: Batch, scores: Weights) -> None:
        spread(top_k_product(batch.history, self.values, VALUES_KEPT), self.postings, scores)

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        sources = nearest_sources(graph, query, self.values, items)
        return [
            shared_value(graph.products, self.name, source, item)
            if source >= 0
            else Evidence("taste", 0.0)
            for source, item in zip(sources, items.tolist(), strict=True)
        ]
