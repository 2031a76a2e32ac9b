"""Attribution: which of the shopper's own items led to a recommended one."""

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.sparse.links import Links
from ...core.sparse.products import dot_table
from .graph import Graph
from .query import Query

UNTITLED = 1e-3
"""A source that has no title makes a poor reason, so it is named only if there is no other."""


def strongest_sources(
    table: Weights, query: Query, amounts: np.ndarray, items: Indices
) -> list[int]:
    """For each item, the one of the query's items that gives it the most, or -1 if none does.

    Query item j gives item k `amounts[j] · table[j, k]`. No item is its own source.
    """
    if not len(query.items):
        return [-1] * len(items)
    given = amounts[:, None] * table * (query.items[:, None] != items)
    return np.where(given.max(axis=0) > 0, query.items[given.argmax(axis=0)], -1).tolist()


def nearest_sources(graph: Graph, query: Query, vectors: Links, items: Indices) -> list[int]:
    """`strongest_sources`, by the dot products of the items' rows in `vectors`."""
    table = dot_table(vectors, query.items, items)
    return strongest_sources(table, query, source_weights(graph, query), items)


def source_weights(graph: Graph, query: Query) -> Weights:
    """The query's favour, with its untitled items all but ruled out."""
    return np.where(graph.titled[query.items], query.favour, query.favour * np.float32(UNTITLED))
