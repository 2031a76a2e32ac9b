"""Spreading activation in a Hopfield net: all nodes update until activation stops growing."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Indices
from ....core.runtime.jit import kernel
from ....core.sparse.links import Arrays, Links
from ....core.sparse.top_k import best_positive
from ....core.storage.serialisation import stored
from ...graph.graph import Graph
from ...scoring.method_settings import HopfieldSettings, MethodSettings
from ...scoring.query import Batch
from ...scoring.scorer import Scores
from .network import Network, Start
from .search import PathTo, ancestors, search_scores

Activations = NDArray[np.float64]


@stored("network", "settings")
@dataclass(frozen=True, eq=False)
class Hopfield:
    """Scores items by spreading activation through the graph of items and shoppers, in rounds.

    μ_j(t+1) = sigmoid(slope · (Σ_i t_ij · μ_i(t) − threshold))

    μ is a node's activation, and t_ij a link's weight. The start nodes keep their activation. Among
    the other nodes, only those with the strongest input are active. The rounds stop once Σμ(t+1) −
    Σμ(t) < ε · t, and an item's score is its last input.
    """

    network: Network
    settings: HopfieldSettings

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        return cls(Network.of(graph), settings.hopfield)

    def score(self, graph: Graph, batch: Batch) -> Scores:
        return search_scores(graph, batch, self.network, self.settings, self._relax)

    def _relax(self, links: Links, start: Start) -> tuple[Activations, PathTo]:
        settings = self.settings
        parents = np.full(links.n_rows, -1, np.int32)
        settled = np.zeros(links.n_rows, bool)
        settled[start.nodes] = True
        active, levels = start.nodes[:0], np.zeros(0)
        t = 1
        while True:
            senders = np.append(start.nodes, active)
            amounts = np.concatenate([start.weights, levels], dtype=np.float64)
            inputs = _send(
                links.arrays, senders, amounts, settled, parents, start.n_items, start.min_shoppers
            )
            rivals = inputs.copy()
            rivals[start.nodes if start.own < 0 else np.append(start.nodes, start.own)] = 0
            active, before = best_positive(rivals, settings.active), levels.sum()
            levels = _sigmoid(settings.slope * (inputs[active] - settings.threshold))
            if levels.sum() - before < settings.epsilon * t:
                return inputs, partial(ancestors, parents)
            settled[active] = True
            t += 1


def _sigmoid(inputs: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -inputs))


@kernel
def _send(
    links: Arrays,
    senders: Indices,
    levels: Activations,
    settled: NDArray[np.bool_],
    parents: Indices,
    n_items: int,
    min_shoppers: int,
) -> Activations:
    """Run one round of spreading activation, and return the total input that each node receives.

    Each node in `senders` passes its score in `levels` to its neighbours, multiplied by the link's
    weight. For each node that is not yet `settled`, `parents` is set to the sender that gave most.
    """
    indptr, indices, weights = links
    inputs, strongest = np.zeros(len(parents)), np.zeros(len(parents))
    shoppers = np.zeros(len(parents), np.int32)
    for sender in senders[senders >= n_items]:
        for node in indices[indptr[sender] : indptr[sender + 1]]:
            shoppers[node] += 1
    for place, sender in enumerate(senders):
        for cell in range(indptr[sender], indptr[sender + 1]):
            node, amount = indices[cell], levels[place] * weights[cell]
            if node < n_items <= sender and shoppers[node] < min_shoppers:
                continue
            inputs[node] += amount
            if amount > strongest[node] and not settled[node]:
                strongest[node], parents[node] = amount, sender
    return inputs
