"""Attribution: which of the shopper's own items led to a recommended one.

The functions take pairs of a row of the batch and an item. A pair without a source gets -1. An
item without a title makes a poor reason, so it is named only if there is hardly another.
"""

import numpy as np

from ...core.arrays import Indices
from ...core.sparse.links import Links
from ...core.sparse.pairs import cells_of, strongest_sources
from ..graph.graph import Graph
from ..graph.habits import usual_days
from ..graph.holdings import Stage
from ..scoring.query import Batch
from ..scoring.scorer import Evidence


def linked_sources(
    graph: Graph, history: Links, links: Links, rows: Indices, items: Indices
) -> list[int]:
    """By the links from the shopper's items."""
    return strongest_sources(history, graph.titled, links, rows, items, dot=False).tolist()


def nearest_sources(
    graph: Graph, history: Links, vectors: Links, rows: Indices, items: Indices
) -> list[int]:
    """By the dot products of the items' vectors."""
    return strongest_sources(history, graph.titled, vectors, rows, items, dot=True).tolist()


def proved_sources(
    graph: Graph, history: Links, kind: str, rows: Indices, items: Indices
) -> list[Evidence]:
    """By the links that a claim of this kind holds for. With none, a vague reason."""
    sources = linked_sources(graph, history, getattr(graph.claims, kind), rows, items)
    return [Evidence(kind, 0.0, (one,)) if one >= 0 else Evidence("taste", 0.0) for one in sources]


def own_history(graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
    """For items that are the shopper's own: what they did with each."""
    customers, found = batch.customers[rows], []
    cells, gaps = [-1] * len(items), [0] * len(items)
    if (customers >= 0).any():
        known = np.maximum(customers, 0)
        cells = np.where(customers < 0, -1, cells_of(graph.purchases, known, items)).tolist()
        gaps = usual_days(graph.habits, known, items)
    for row, item, cell, days in zip(rows.tolist(), items.tolist(), cells, gaps, strict=True):
        stage = Stage(graph.habits.stages[cell]) if cell >= 0 else Stage.OWN
        stage = batch.queries[row].stages.get(item, stage)
        due = stage == Stage.BOUGHT and cell >= 0 and days
        found.append(
            Evidence("due", 0.0, (), (str(days),)) if due else Evidence(stage.name.lower(), 0.0)
        )
    return found
