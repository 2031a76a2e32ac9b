"""The `rp3beta` and `sparse-ease` methods, which each use one of the blend's signals alone."""

from dataclasses import dataclass
from typing import ClassVar, Self

from ...core.arrays import Indices
from ...core.sparse.links import Links
from ...core.sparse.pairs import cells_of
from ...core.sparse.retrieval import retrieve
from ...core.storage.serialisation import stored
from ..graph.graph import Graph
from ..scoring.method_settings import MethodSettings
from ..scoring.query import Batch
from ..scoring.scorer import Evidence, Scores
from .blend.signals import signal_inputs
from .blend.signals.item_links import ItemLinks
from .blend.signals.rp3beta import RP3beta
from .blend.signals.sparse_ease import SparseEase


@stored("links")
@dataclass(frozen=True, eq=False)
class SingleSignal:
    """Scores items by one matrix of item-to-item weights, link(j→k), computed from purchases.

    score(k) = Σ_j favour(j) · link(j→k)

    The content approach may not use purchases, so it gets no scores.
    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    signal: ClassVar[type[RP3beta | SparseEase]]

    links: Links

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        links = (one.links for one in cls.signal.derive(signal_inputs(graph)).values())
        return cls(next(links, Links.empty(graph.n_items, graph.n_items)))

    def score(self, graph: Graph, batch: Batch) -> Scores:
        signal = ItemLinks(self.links)
        weight = 0.0 if batch.approach == "content" else batch.weights.purchases
        table = signal.scores(graph, batch) if weight else None
        candidates, values = retrieve([table], batch.allowed, batch.barred, [batch.depth])
        scores = Links(*candidates, weight * values[0], graph.n_items)

        def explain(rows: Indices, items: Indices, whole: bool) -> list[list[Evidence]]:
            parts = scores.weights[cells_of(scores, rows, items)].tolist()
            causes = signal.why(graph, batch, rows, items)
            return [[one._replace(score=part)] for one, part in zip(causes, parts, strict=True)]

        return Scores(scores, explain)


class RP3betaAlone(SingleSignal):
    signal = RP3beta


class SparseEaseAlone(SingleSignal):
    signal = SparseEase
