"""Attribution: which of the shopper's own items led to a recommended one.

Both functions take pairs of a row of `history` and an item, and give each pair's source, or -1. An
item without a title makes a poor reason, so it is named only if there is hardly another.
"""

from ...core.arrays import Indices
from ...core.sparse.links import Links
from ...core.sparse.pairs import strongest_sources
from .graph import Graph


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
