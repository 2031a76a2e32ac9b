"""Truncated SVD: the few broad tastes that explain most purchases of the most sold items."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from threadpoolctl import threadpool_limits

from .....core.arrays import Indices, Weights, require, within
from .....core.runtime.jit import kernel
from .....core.sparse.links import Links
from .....core.sparse.products import spread
from .....core.sparse.top_k import best_positive
from .....core.storage.serialisation import stored
from ....base.graph import Graph
from ....base.query import Batch, Query
from ....base.scorer import Evidence
from .base import LinkType, SignalInputs
from .item_links import ItemLinks

HEAD = 1500
"""A few factors cannot describe the long tail, so only this many items have any."""
N_FACTORS = 32
FEWEST = 200
"""With fewer items or shoppers than this, the factors would only repeat the purchases."""
_ITERATION: dict[str, Any] = {"n_oversamples": N_FACTORS, "n_iter": 5, "random_state": 0}


@stored("head", "inward", "outward", "walks")
@dataclass(frozen=True, eq=False)
class TruncatedSvd:
    """A truncated SVD, U·S·Vᵀ, of the purchases divided by (size · sales)^¼.

    score(k) = Σ_j favour(j) · (sales_k / sales_j)^¼ · Σ_f V_jf · V_kf · (1 − 0.8 · S_last² / S_f²)
    """

    link_type: ClassVar[LinkType] = "purchases"
    reason_priority = 0.3

    head: Indices
    inward: Links
    """Item to factor."""
    outward: Weights
    """Factor by item of the head."""
    walks: Links

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        sales, sizes = inputs.purchases.column_sums(), inputs.purchases.degrees
        head = np.sort(best_positive(sales, HEAD))
        if min(len(head), np.count_nonzero(sizes > 1)) < FEWEST:
            return {}
        popularity = np.maximum(sales, 1) ** 0.25
        purchases = inputs.purchases.scaled(np.maximum(sizes, 1) ** -0.25, 1 / popularity)
        powers, vectors = _leading(purchases.T.take(head))
        inward = np.zeros((len(sales), N_FACTORS), np.float32)
        inward[head] = vectors * (1 - 0.8 * powers[-1] / powers) / popularity[head, None]
        outward = np.ascontiguousarray(vectors.T * popularity[head], np.float32)
        return {"broad tastes": cls(head, Links.of(inward), outward, inputs.walks)}

    def add_scores(self, graph: Graph, batch: Batch, scores: Weights) -> None:
        tastes = np.zeros((len(batch), len(self.outward)), np.float32)
        spread(batch.history, self.inward, tastes)
        _add_products(tastes, self.outward, self.head, scores)
        if graph.min_shoppers > 1:
            # Factors also link items that only one shopper has together.
            scores *= spread(batch.history, self.walks) > 0

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        return ItemLinks(self.walks).why(graph, query, items)

    def check(self) -> None:
        require(
            self.outward.shape == (self.inward.n_columns, len(self.head))
            and within(self.head, 0, self.inward.n_rows),
            "the factors do not fit the items",
        )


def _leading(buyers: Links) -> tuple[np.ndarray, np.ndarray]:
    """The largest squared singular values, descending, and their vectors over the items."""
    from sklearn.utils.extmath import randomized_svd

    with threadpool_limits(1):
        vectors, values, _ = randomized_svd(buyers.csr, N_FACTORS, **_ITERATION)
    return np.maximum(values**2, 1e-6), vectors


@kernel
def _add_products(tastes: Weights, outward: Weights, head: Indices, scores: Weights) -> None:
    """A loop and no BLAS, whose rounding would depend on the size of the batch."""
    for row in range(len(tastes)):
        sums = np.zeros(len(head), np.float32)
        for factor in range(len(outward)):
            taste, loadings = tastes[row, factor], outward[factor]
            for i in range(len(head)):
                sums[i] += taste * loadings[i]
        for i in range(len(head)):
            scores[row, head[i]] += sums[i]
