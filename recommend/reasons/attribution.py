"""Find which of the shopper's own items led to a recommended item.

The functions take pairs `(rows[i], items[i])` of a query's row in the batch and a recommended
item. A pair with no source gets -1. An item without a title makes a poor reason, so items with
titles are strongly preferred.
"""

from ...core.arrays import Indices
from ...core.sparse.links import Links
from ...core.sparse.pairs import cells_of, strongest_sources
from ..graph.graph import Graph
from ..graph.habits import usual_days
from ..graph.holdings import Stage
from ..scoring.query import Batch
from ..scoring.scorer import Evidence

_REASON_OF_STAGE = {stage.value: stage.name.lower() for stage in Stage}


def linked_sources(
    graph: Graph, history: Links, links: Links, rows: Indices, items: Indices
) -> list[int]:
    """Find which of the shopper's own items best explains each recommended item, or -1 if none.

    `items[i]` is recommended to the shopper in row `rows[i]` of `history`. `links` is an
    item-to-item matrix that says how strongly one item leads to another.
    """
    return strongest_sources(history, graph.titled, links, rows, items, dot=False).tolist()


def nearest_sources(
    graph: Graph, history: Links, vectors: Links, rows: Indices, items: Indices
) -> list[int]:
    """Return, for each recommended item, the shopper's item with the most similar vector, or -1."""
    return strongest_sources(history, graph.titled, vectors, rows, items, dot=True).tolist()


def proved_sources(
    graph: Graph, history: Links, kind: str, rows: Indices, items: Indices
) -> list[Evidence]:
    """Return a reason such as "often chosen together with X" for each recommended item.

    `items[i]` is recommended to the shopper in row `rows[i]` of `history`. X is that shopper's item
    with the strongest link to `items[i]` in the shop's sales. `kind` selects the link: "together"
    (chosen by the same shoppers), "next" (chosen soon after X) or "same_order" (bought in one
    order). If the shopper has no linked item, the reason only says that people with similar tastes
    chose the item.
    """
    sources = linked_sources(graph, history, getattr(graph.claims, kind), rows, items)
    return [Evidence(kind, 0.0, (one,)) if one >= 0 else Evidence("taste", 0.0) for one in sources]


def own_history(graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
    """Return a reason for each item from the shopper's own history, such as "you bought this"."""
    customers, found = batch.customers.take(rows), []
    cells = cells_of(graph.purchases, customers, items).tolist()
    gaps = usual_days(graph.habits, customers, items)
    for row, item, cell, days in zip(rows.tolist(), items.tolist(), cells, gaps, strict=True):
        stored_stage = graph.stages.item(cell) if cell >= 0 else Stage.OWN
        stage = batch.queries[row].stages.get(item, stored_stage)
        if days and cell >= 0 and stage == Stage.BOUGHT:
            found.append(Evidence("due", 0.0, words=(str(days),)))
        else:
            found.append(Evidence(_REASON_OF_STAGE[stage], 0.0))
    return found
