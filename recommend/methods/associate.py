"""Item co-occurrence: recommend what was favoured together with the shopper's items.

Two items are "associates" if enough shoppers favoured both.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...core.arrays import Indices
from ...core.data.baskets import BULK_ITEMS
from ...core.runtime.parallel import map_ranges
from ...core.sparse.links import Links
from ...core.sparse.pairs import cells_of
from ...core.storage.serialisation import stored
from ..graph.graph import Graph
from ..reasons.attribution import linked_sources
from ..scoring.method_settings import MethodSettings
from ..scoring.query import Batch
from ..scoring.scorer import Evidence, Scores

ITEMS_AT_ONCE = 256


@stored("together")
@dataclass(frozen=True, eq=False)
class Associate:
    """Scores items by how many shoppers favoured them together with the shopper's items.

    score(k) = Σ_j favour(j) · together(j, k)

    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    together: Links
    """For each pair of items, how many shoppers favoured both, if at least `min_shoppers`."""

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        return cls.of(graph.shared, graph.min_shoppers)

    @classmethod
    def of(cls, histories: Links, min_shoppers: int) -> Self:
        """Count the pairs of items that occur together in the shopper-by-item `histories`.

        Bulk buyers are left out, because their pairs would outnumber all the others.
        """
        not_bulk = histories.degrees <= BULK_ITEMS
        favoured = histories.where(not_bulk[histories.rows]).with_weights(1)
        fans = favoured.T

        def count(start: int, stop: int) -> Links:
            pairs = fans.take(np.arange(start, stop)) @ favoured
            return pairs.where(pairs.weights >= min_shoppers)

        return cls(Links.stack(list(map_ranges(count, fans.n_rows, ITEMS_AT_ONCE))))

    def score(self, graph: Graph, batch: Batch) -> Scores:
        scores = batch.history * batch.weights.purchases @ self.together

        def explain(rows: Indices, items: Indices, whole: bool) -> list[list[Evidence]]:
            sources = linked_sources(graph, batch.history, self.together, rows, items)
            values = scores.weights[cells_of(scores, rows, items)].tolist()
            return [
                [Evidence("together", value, (source,)) if source >= 0 else Evidence("own", value)]
                for source, value in zip(sources, values, strict=True)
            ]

        return Scores(scores, explain)
