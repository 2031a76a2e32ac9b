"""The head of a search's list: the matches, ordered by how well they match and then by taste."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...core.arrays import Indices
from ...core.sparse.links import sets_of
from ...core.sparse.retrieval import MAX_SCORED_WITHOUT_SEARCH
from ..graph.graph import Graph
from ..scoring.query import Batch, SearchMatches
from ..scoring.scorer import Evidence, Scorer
from .entry import Entry


def matches(
    graph: Graph, scorer: Scorer, batch: Batch, found: SearchMatches, barred: Indices
) -> Iterator[Entry]:
    """Taste chooses between works, among the best few hundred. Sales choose a work's edition."""
    offered = batch.allowed.mask[found.items] & ~np.isin(found.items, barred)
    items, strengths = found.items[offered], found.strengths[offered]
    taste = np.full(graph.n_items, -np.inf)
    if len(items) > 1 and not found.shopper.blank:
        best = np.zeros(graph.n_items, bool)
        best[items[:MAX_SCORED_WITHOUT_SEARCH]] = True
        own = {"queries": [found.shopper], "barred": sets_of([barred]), "damping": False}
        scores = scorer.score(
            graph, replace(batch, allowed=batch.allowed.narrowed(best), **own)
        ).links
        np.maximum.at(taste, graph.products.work_index[scores.indices], scores.weights)
    for item in items[np.lexsort((-taste[graph.products.work_index[items]], -strengths))]:
        yield Entry(int(item), 0.0, False, [Evidence("search", 0.0)])
