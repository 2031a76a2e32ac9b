"""Spreading activation by best-first search: always expand the node with the most activation."""

import heapq
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Indices, Weights
from ....core.runtime.jit import kernel
from ....core.sparse.links import Arrays, Links
from ....core.storage.serialisation import stored
from ...graph.graph import Graph
from ...scoring.method_settings import BranchAndBoundSettings, MethodSettings
from ...scoring.query import Batch
from ...scoring.scorer import Scores
from .network import Network, Start
from .search import PathTo, ancestors, search_scores


@stored("network", "settings")
@dataclass(frozen=True, eq=False)
class BranchAndBound:
    """Scores items by a best-first search of the graph of items and shoppers.

    score(k) = Σ_i t_ik · min(value(i), 1), over the expanded nodes i

    t_ik is the weight of the link from i to k. The start nodes are expanded first. Each later step
    expands the node that has received the most so far, and that amount is its value. No node is
    expanded twice.
    """

    network: Network
    settings: BranchAndBoundSettings

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        return cls(Network.of(graph), settings.branch_and_bound)

    def score(self, graph: Graph, batch: Batch) -> Scores:
        return search_scores(graph, batch, self.network, self.settings, self._search)

    def _search(self, links: Links, start: Start) -> tuple[NDArray[np.float64], PathTo]:
        received, parents = _best_first(links.arrays, *start, self.settings.budget)
        return received, partial(ancestors, parents)


@kernel
def _best_first(
    links: Arrays,
    firsts: Indices,
    amounts: Weights,
    own: int,
    n_items: int,
    min_shoppers: int,
    budget: int,
) -> tuple[NDArray[np.float64], Indices]:
    """Spread scores from the nodes `firsts`, always continuing from the highest-scoring node.

    At most `budget` further nodes pass their score on. Returns the score that each node received,
    and its parent: the node that sent it most before its own turn, or -1.
    """
    indptr, indices, weights = links
    n_nodes = len(indptr) - 1
    received, strongest = np.zeros(n_nodes), np.zeros(n_nodes)
    parents = np.full(n_nodes, -1, np.int32)
    closed = np.zeros(n_nodes + 1, np.bool_)  # An `own` of -1 marks the extra last cell.
    closed[firsts] = closed[own] = True
    queue = [(0.0, np.int32(-1))][:0]  # An empty list whose type Numba can infer.
    held, shoppers = np.zeros(n_items), np.zeros(n_items, np.int32)
    for turn in range(len(firsts) + budget):
        if turn < len(firsts):
            sender, value = firsts[turn], float(amounts[turn])
        else:
            while queue and closed[queue[0][1]]:
                heapq.heappop(queue)
            if not queue:
                break
            sender = queue[0][1]
            value, closed[sender] = min(received[sender], 1.0), True
        for cell in range(indptr[sender], indptr[sender + 1]):
            node, amount = indices[cell], value * weights[cell]
            if node < n_items <= sender:
                # What shoppers send to an item is held back until `min_shoppers` have sent some.
                held[node] += amount
                shoppers[node] += 1
                if shoppers[node] < min_shoppers:
                    continue
                received[node] += held[node]
                held[node] = 0
            else:
                received[node] += amount
            if not closed[node]:
                heapq.heappush(queue, (-float(received[node]), node))
                if amount > strongest[node]:
                    strongest[node], parents[node] = amount, sender
    return received, parents
