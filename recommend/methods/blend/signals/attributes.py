"""Attribute signals: items that share an author, category or other value with the shopper's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from .....core.arrays import Indices
from .....core.sparse.retrieval import IndexSearch, InvertedIndex, LazyScores
from .....core.storage.serialisation import stored
from ....graph.graph import Graph
from ....reasons.attribution import nearest_sources
from ....scoring.query import Batch
from ....scoring.scorer import Evidence
from ...item_similarity import attribute_index
from ...overlap import Overlap
from .base import LinkType, SignalInputs

_REASON_PRIORITIES = {"series": 8.0, "author": 4.0, "category": 0.5}


@stored("name", "index")
@dataclass(frozen=True, eq=False)
class SharedValues:
    """Scores items that share values of one attribute, such as author, with the shopper's items.

    score(k) = Σ_j favour(j) · Σ_v value(j, v) · value(k, v) · idf(v)²

    j runs over the shopper's items, and v over the attribute's values.
    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    link_type: ClassVar[LinkType] = "attributes"

    name: str
    index: InvertedIndex

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        signals = {}
        for name, attribute in inputs.graph.products.attributes.items():
            counts = attribute.values.T.degrees
            if counts.max(initial=0) > 1:
                idf = np.log1p(np.count_nonzero(attribute.values.degrees) / np.maximum(counts, 1))
                values = attribute.values.scaled(columns=idf)
                signals[f"same {name}"] = cls(name, attribute_index(inputs.graph, values))
        return signals

    @property
    def sentence(self) -> str:
        return f"same {self.name}"

    @property
    def reason_priority(self) -> float:
        return _REASON_PRIORITIES.get(self.name, 0.1)

    def scores(self, graph: Graph, batch: Batch) -> LazyScores:
        return IndexSearch(batch.history, self.index.vectors, self.index)

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        sources = nearest_sources(graph, batch.history, self.index.vectors, rows, items)
        overlap = Overlap(graph, [max(source, 0) for source in sources], items)
        return [
            overlap.value(self.name, pair) if source >= 0 else Evidence("unsold", 0.0)
            for pair, source in enumerate(sources)
        ]
