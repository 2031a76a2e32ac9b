"""Fill: best sellers, for a list that the scores leave short."""

from collections.abc import Iterator

from ...core.arrays import Indices
from ...core.sparse.links import sets_of
from ...core.sparse.retrieval import Allowed
from ..graph.graph import Graph
from ..methods.popular import Popular
from .entry import Entry
from .ranking import GROWTH


def fillers(
    graph: Graph, best_sellers: Popular, allowed: Allowed, barred: Indices, count: int, score: float
) -> Iterator[Entry]:
    """Every item that may be offered, by its sales. They are fetched `count` at first."""
    given = 0
    while True:
        count = min(count, len(allowed.mask) + 1)
        for item in best_sellers.best(allowed, sets_of([barred]), count)[0, given:].tolist():
            if item < 0:
                return
            yield Entry(item, score, True, [best_sellers.evidence(graph, item, score)])
        given, count = count, GROWTH * count
