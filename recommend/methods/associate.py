"""Item co-occurrence (the associate graph): what was favoured together with the visit's items."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...core.arrays import Indices
from ...core.data.baskets import BULK_ITEMS
from ...core.runtime.parallel import map_ranges
from ...core.sparse.links import Links
from ...core.sparse.products import link_table
from ...core.storage.serialisation import stored
from ..base.attribution import strongest_sources
from ..base.graph import Graph
from ..base.method_settings import MethodSettings
from ..base.query import Batch, Query
from ..base.scorer import Evidence, Scores

ITEMS_AT_ONCE = 256


@stored("together")
@dataclass(frozen=True, eq=False)
class Associate:
    """score(k) = Σ_j favour(j) · together(j, k)"""

    together: Links
    """The number of shoppers who favoured both items, if that is `min_shoppers` or more."""

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        return cls.of(graph.shared, graph.min_shoppers)

    @classmethod
    def of(cls, histories: Links, min_shoppers: int) -> Self:
        """Bulk histories are left out, as their pairs would outnumber all the others."""
        favoured = histories.where((histories.degrees <= BULK_ITEMS)[histories.rows]).with_weights(
            1
        )
        fans = favoured.T

        def count(start: int, stop: int) -> Links:
            pairs = fans.take(np.arange(start, stop)) @ favoured
            return pairs.where(pairs.weights >= min_shoppers)

        return cls(Links.stack(list(map_ranges(count, fans.n_rows, ITEMS_AT_ONCE))))

    def score(self, graph: Graph, batch: Batch) -> Scores:
        scores = batch.history * batch.weights.purchases @ self.together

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
        together = link_table(self.together, query.items, items)
        return strongest_sources(together, query, query.favour, items)
