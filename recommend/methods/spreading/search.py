"""Graph search: score a batch by searching the network, with the strongest path as the reason."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Indices
from ....core.sparse.links import Links
from ...graph.graph import Graph
from ...scoring.link_weights import LinkWeights
from ...scoring.method_settings import NetworkSettings
from ...scoring.query import Batch
from ...scoring.scorer import Evidence, Scores, row_by_row
from ..item_similarity import why_alike
from .network import Network, Start

PathTo = Callable[[int], Sequence[int]]
"""Takes an item, and returns the nodes of the strongest path to it, without the item itself."""


class GraphSearch(Protocol):
    def __call__(self, links: Links, start: Start) -> tuple[NDArray[np.float64], PathTo]:
        """Return each node's score, and a function that gives the strongest path to an item."""
        ...


def search_scores(
    graph: Graph, batch: Batch, network: Network, settings: NetworkSettings, search: GraphSearch
) -> Scores:
    """Score items for each shopper by running the graph search `search` over `network`.

    Each search starts from the shopper's items and from similar customers.
    """
    links = network.links(graph, batch, settings)
    starts = list(network.starts(graph, batch, settings))
    scores = np.zeros((len(batch), graph.n_items), np.float32)
    for row, start in enumerate(starts):
        scores[row] = search(links, start)[0][: graph.n_items]

    def explain(row: int, items: Indices, whole: bool) -> list[list[Evidence]]:
        path_to = search(links, starts[row])[1]
        return [
            [_evidence(graph, path_to(item), item, batch.weights)._replace(score=float(score))]
            for item, score in zip(items.tolist(), scores[row, items], strict=True)
        ]

    return Scores(Links.of(scores), row_by_row(explain))


def ancestors(parents: Indices, node: int) -> list[int]:
    """Return the path from a start node to `node`, without `node` itself.

    `parents[n]` is the node that n was reached from, or -1 for a start node.
    """
    nodes = []
    while (node := int(parents[node])) >= 0:
        nodes.append(node)
    return nodes[::-1]


def _evidence(graph: Graph, path: Sequence[int], item: int, weights: LinkWeights) -> Evidence:
    """Turn the graph path that led to `item` into a reason for recommending it.

    The reason names only the items on the path, so that no other customer is revealed.
    """
    via = tuple(node for node in path if node < graph.n_items)
    if not path:
        return Evidence("own", 0)
    if _rests_on_few(graph, [*path, item]):
        return Evidence("taste", 0)
    if path[0] >= graph.n_items:
        return Evidence("like_you_path" if via else "like_you", 0, via)
    if len(via) > 1:
        return Evidence("path", 0, via)
    if len(path) > 1:
        return Evidence("together", 0, via)
    return why_alike(graph, path[0], item, weights)[0]


def _rests_on_few(graph: Graph, path: Sequence[int]) -> bool:
    """Return whether showing this graph path could reveal a shopper's history.

    It could if it goes item → shopper → item, and fewer than `min_shoppers` have both items.
    """
    buyers = graph.shared.T
    return any(
        len(buyers.shared(one, other)) < graph.min_shoppers
        for one, middle, other in zip(path, path[1:], path[2:], strict=False)
        if max(one, other) < graph.n_items <= middle
    )
