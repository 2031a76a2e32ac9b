"""Item co-occurrence (the associate graph): what was favoured together with the visit's items."""

from dataclasses import dataclass
from typing import Self

from ...core.arrays import Indices
from ...core.sparse.links import Links
from ...core.sparse.products import dot_table
from ...core.storage.serialisation import stored
from ..base.attribution import strongest_sources
from ..base.graph import Graph
from ..base.method_settings import MethodSettings
from ..base.query import Batch, Query
from ..base.scorer import Evidence, Scores


@stored("favoured")
@dataclass(frozen=True, eq=False)
class Associate:
    """score(k) = Σ_j favour(j) · together(j, k)

    together(j, k) is the number of shoppers who favoured both. It is counted through them when it
    is needed, as a table of every pair would be quadratic.
    """

    favoured: Links
    """Shopper to item, each with a weight of 1."""

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        return cls(graph.purchases.with_weights(1))

    def score(self, graph: Graph, batch: Batch) -> Scores:
        scores = batch.history * batch.weights.purchases @ self.favoured.T @ self.favoured

        def explain(row: int, items: Indices, whole: bool) -> list[list[Evidence]]:
            sources = self.sources(batch.queries[row], items)
            values = scores.dense_row(row)[items].tolist()
            return [
                [Evidence("together", value, (source,)) if source >= 0 else Evidence("own", value)]
                for source, value in zip(sources, values, strict=True)
            ]

        return Scores(scores, explain)

    def sources(self, query: Query, items: Indices) -> list[int]:
        """For each item, the one in the visit that adds most to its score, or -1."""
        together = dot_table(self.favoured.T, query.items, items)
        return strongest_sources(together, query, query.favour, items)
