"""Graph propagation: grow a subgraph of co-purchased items around a visit, and rank its items."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Indices, Mask
from ...core.runtime.jit import kernel
from ...core.sparse.links import Arrays, Links
from ...core.storage.serialisation import stored
from ..graph.graph import Graph
from ..reasons.attribution import linked_sources
from ..scoring.method_settings import MethodSettings, PropagationSettings
from ..scoring.query import Batch, Query
from ..scoring.scorer import Evidence, Scores, row_by_row
from .associate import Associate
from .spreading.search import ancestors

ItemValues = NDArray[np.float64]


class _Subgraph(NamedTuple):
    scores: ItemValues
    parents: Indices
    """For each item, the item whose expansion added it, or -1 if no single item did."""


@stored("associate", "settings")
@dataclass(frozen=True, eq=False)
class Propagation:
    """Scores items within a subgraph of co-purchased items, grown around the shopper's items.

    score(k) = Σ_j value(j) · together(j, k), for j and k in the subgraph

    The subgraph starts with the shopper's items and their associates (the items favoured together
    with them). The best-scoring item then adds its own associates, repeatedly, until the subgraph
    reaches `settings.size`.

    If `settings.ranking` is "edges", every value is 1. If it is "carried", the shopper's items
    start with their favour, and an expanded item passes part of its value to the items that it
    adds, in proportion to their edges.
    """

    associate: Associate
    settings: PropagationSettings

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        return cls(Associate.prepare(graph, settings), settings.propagation)

    def score(self, graph: Graph, batch: Batch) -> Scores:
        subgraphs = [self._grow(query) for query in batch.queries]
        scores = np.array([subgraph.scores for subgraph in subgraphs]) * batch.weights.purchases

        def explain(row: int, items: Indices, whole: bool) -> list[list[Evidence]]:
            paths = [ancestors(subgraphs[row].parents, item) for item in items]
            starts = [path[0] if path else item for path, item in zip(paths, items, strict=True)]
            pairs = np.full_like(items, row), np.array(starts, np.int32)
            sources = linked_sources(graph, batch.history, self.associate.together, *pairs)
            return [
                [_evidence(source, path, float(score))]
                for source, path, score in zip(sources, paths, scores[row, items], strict=True)
            ]

        return Scores(Links.of(scores), row_by_row(explain))

    def _grow(self, query: Query) -> _Subgraph:
        n_items = self.associate.together.n_columns
        values, parents = np.zeros(n_items), np.full(n_items, -1, np.int32)
        values[query.items] = query.favour
        inside = values > 0
        # The first round expands all the shopper's items together, and later rounds one item each.
        expanded = values.copy()
        handed = values.sum()
        parent = -1
        while True:
            edges = self._received(expanded)
            new = (edges > 0) & ~inside
            values[new] = self.settings.carry * handed * edges[new] / edges.sum()
            inside[new], parents[new] = True, parent
            counted = values if self.settings.ranking == "carried" else inside.astype(float)
            scores = self._received(counted) * inside
            growing = self._growing(inside)
            if not len(growing):
                return _Subgraph(scores, parents)
            parent = growing[scores[growing].argmax()]
            expanded = np.zeros(n_items)
            expanded[parent] = 1
            handed = values[parent]

    def _growing(self, inside: Mask) -> NDArray[np.intp]:
        """Return the items marked in `inside` that were chosen together with an unmarked item.

        The subgraph `inside` can grow from these items. Returns none once it has `settings.size`
        items.
        """
        if inside.sum() >= self.settings.size:
            return np.zeros(0, np.intp)
        return np.flatnonzero(_bordering(self.associate.together.arrays, inside))

    def _received(self, values: ItemValues) -> ItemValues:
        return _received(self.associate.together.arrays, values)


@kernel
def _received(together: Arrays, values: ItemValues) -> ItemValues:
    """Pass each item's value to the items chosen together with it, and return each item's total.

    total(k) = Σ_j value(j) · together(j, k), where j is any item except k.
    """
    (indptr, indices, weights), sums = together, np.zeros(len(values))
    for item in range(len(values)):
        if values[item]:
            before = sums[item]
            for cell in range(np.uint64(indptr[item]), np.uint64(indptr[item + 1])):
                sums[np.uint32(indices[cell])] += values[item] * weights[cell]
            sums[item] = before
    return sums


@kernel
def _bordering(together: Arrays, inside: Mask) -> Mask:
    """Mark the items of the subgraph `inside` that have a link to an item outside it."""
    (indptr, indices, _), bordering = together, np.zeros(len(inside), np.bool_)
    for item in range(len(inside)):
        if not inside[item]:
            continue
        for cell in range(indptr[item], indptr[item + 1]):
            if not inside[indices[cell]]:
                bordering[item] = True
                break
    return bordering


def _evidence(source: int, path: list[int], score: float) -> Evidence:
    if source < 0:
        return Evidence("own", score)
    return Evidence("path" if path else "together", score, (source, *path))
