"""Spreading activation computed exactly: sum every short path from the shopper to an item."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Indices, Weights
from ....core.runtime.jit import kernel
from ....core.sparse.links import Arrays, Links
from ....core.storage.serialisation import stored
from ...graph.graph import Graph
from ...scoring.method_settings import MethodSettings, PathSettings
from ...scoring.query import Batch
from ...scoring.scorer import Scores
from .network import Network, Start
from .search import PathTo, search_scores


@stored("network", "settings")
@dataclass(frozen=True, eq=False)
class Paths:
    """Scores an item by summing the weights of all short paths to it from the shopper.

    score(k) = Σ_paths Π_links weight, over the loop-free paths of up to `degree` links
    """

    network: Network
    settings: PathSettings

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        return cls(Network.of(graph), settings.paths)

    def score(self, graph: Graph, batch: Batch) -> Scores:
        return search_scores(graph, batch, self.network, self.settings, self._sum)

    def _sum(self, links: Links, start: Start) -> tuple[NDArray[np.float64], PathTo]:
        sums, best_paths = _walk(links.arrays, *start, self.settings.degree)
        return sums, lambda item: best_paths[item, best_paths[item] >= 0].tolist()


@kernel
def _walk(
    links: Arrays,
    firsts: Indices,
    amounts: Weights,
    own: int,
    n_items: int,
    min_shoppers: int,
    degree: int,
) -> tuple[NDArray[np.float64], Indices]:
    """Visit every loop-free path of up to `degree` links, depth first.

    Returns each node's sum of path weights, and the nodes before it on its strongest path.
    """
    indptr, indices, weights = links
    n_nodes = len(indptr) - 1
    sums, strongest = np.zeros(n_nodes), np.zeros(n_nodes)
    best_paths = np.full((n_nodes, degree - 1), -1, np.int32)
    barred = np.zeros(n_nodes + 1, np.bool_)  # An `own` of -1 marks the extra last cell.
    barred[own] = True
    path, cells = np.full(degree - 1, -1, np.int32), np.zeros(degree - 1, np.int32)
    products = np.zeros(degree - 1)
    shoppers = _shoppers_of(links, firsts, own, n_items, degree)
    for place, first in enumerate(firsts):
        sums[first] += amounts[place]
        depth, path[0], cells[0], products[0] = 0, first, indptr[first], amounts[place]
        barred[first] = True
        while depth >= 0:
            onward, product = -1, 0.0
            for cell in range(cells[depth], indptr[path[depth] + 1]):
                node, product = indices[cell], products[depth] * weights[cell]
                if barred[node] or (
                    node < n_items <= path[depth] and shoppers[node] < min_shoppers
                ):
                    continue
                sums[node] += product
                if product > strongest[node]:
                    strongest[node] = product
                    for step in range(len(path)):
                        best_paths[node, step] = path[step]
                if depth < degree - 2:
                    onward, cells[depth] = node, cell + 1
                    break
            if onward >= 0:
                depth += 1
                path[depth], cells[depth], products[depth] = onward, indptr[onward], product
                barred[onward] = True
            else:
                barred[path[depth]], path[depth] = False, -1
                depth -= 1
    return sums, best_paths


@kernel
def _shoppers_of(links: Arrays, firsts: Indices, own: int, n_items: int, degree: int) -> Indices:
    """Count, for each node, the shoppers through whom a search from the nodes `firsts` reaches it.

    Only paths of up to `degree` edges count, and none passes through the node `own`.
    """
    indptr, indices, _ = links
    depths = np.full(len(indptr) - 1, degree, np.int32)
    depths[firsts] = 1
    shoppers = np.zeros(len(depths), np.int32)
    for depth in range(1, degree):
        for sender in np.flatnonzero(depths == depth):
            for node in indices[indptr[sender] : indptr[sender + 1]]:
                shoppers[node] += sender >= n_items
                if node != own:
                    depths[node] = min(depths[node], depth + 1)
    return shoppers
