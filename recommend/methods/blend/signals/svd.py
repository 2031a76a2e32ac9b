"""Truncated SVD: latent factors, or broad tastes, in the purchases of the best-selling items."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from .....core.arrays import Indices, Weights, require, within
from .....core.runtime.jit import kernel
from .....core.runtime.parallel import limit_loaded_pools
from .....core.sparse.kernels import workspace
from .....core.sparse.links import Arrays, Links
from .....core.sparse.retrieval import LazyScores, written_out
from .....core.sparse.top_k import best_positive
from .....core.storage.serialisation import stored
from ....graph.graph import Graph
from ....reasons.attribution import proved_sources
from ....scoring.query import Batch
from ....scoring.scorer import Evidence
from .base import LinkType, SignalInputs

N_FACTORISED_ITEMS = 1500
"""Only this many best sellers get factors, because a few factors cannot describe rare items."""
N_FACTORS = 32
MIN_MATRIX_SIZE = 200
"""Skip the SVD with fewer items or shoppers than this, as it would only memorise purchases."""
ITERATIONS = 6


@stored("head", "inward", "outward", "walks")
@dataclass(frozen=True, eq=False)
class TruncatedSvd:
    """Scores best sellers by latent factors: a truncated SVD, U·S·Vᵀ, of the purchases.

    Each purchase is first divided by (the length of the shopper's history · the item's sales)^¼.

    score(k) = Σ_j favour(j) · (sales_k / sales_j)^¼ · Σ_f V_jf · V_kf · (1 − 0.8 · S_last² / S_f²)

    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    link_type: ClassVar[LinkType] = "purchases"
    sentence = "together"
    reason_priority = 0.3

    head: Indices
    """The best-selling items that have factors, in ascending order."""
    inward: Links
    """Item-by-factor weights, which turn a history into factors."""
    outward: Weights
    """Factor-by-item weights, which turn factors into scores for the items in `head`."""
    walks: Links

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        sales, sizes = inputs.purchases.column_sums(), inputs.purchases.degrees
        head = np.sort(best_positive(sales, N_FACTORISED_ITEMS))
        if min(len(head), np.count_nonzero(sizes > 1)) < MIN_MATRIX_SIZE:
            return {}
        popularity = np.maximum(sales, 1) ** 0.25
        purchases = inputs.purchases.scaled(np.maximum(sizes, 1) ** -0.25, 1 / popularity)
        powers, vectors = _leading(purchases.T.take(head))
        inward = np.zeros((len(sales), N_FACTORS), np.float32)
        inward[head] = vectors * (1 - 0.8 * powers[-1] / powers) / popularity[head, None]
        outward = np.ascontiguousarray(vectors.T * popularity[head], np.float32)
        return {"broad tastes": cls(head, Links.of(inward), outward, inputs.walks)}

    def scores(self, graph: Graph, batch: Batch) -> LazyScores:
        # Factors can link two items through one shopper, which would reveal that shopper's history.
        # So an item is scored only if the walk links, which need `min_shoppers`, also reach it.
        walks, masked = self.walks.arrays, graph.min_shoppers > 1
        factors, space = (self.inward.arrays, self.outward), workspace(graph.n_items)
        rows = _head_scores(batch.history.arrays, *factors, self.head, walks, masked, space)
        return written_out(Links(*rows, graph.n_items))

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        return proved_sources(graph, batch.history, self.sentence, rows, items)

    def check(self) -> None:
        require(
            self.outward.shape == (self.inward.n_columns, len(self.head))
            and within(self.head, 0, self.inward.n_rows),
            "the factors do not fit the items",
        )


def _leading(buyers: Links) -> tuple[np.ndarray, np.ndarray]:
    """Return the largest squared singular values, descending, and their singular vectors (by item).

    Uses randomised subspace iteration. scikit-learn's version would take a second to import.
    """
    basis = np.random.default_rng(0).standard_normal((buyers.n_rows, 2 * N_FACTORS), np.float32)
    with limit_loaded_pools(1):
        for _ in range(ITERATIONS):
            basis = np.linalg.qr(buyers.csr @ (buyers.T.csr @ basis))[0]
        shoppers = buyers.T.csr @ basis
        rotation, powers, _ = np.linalg.svd(shoppers.T @ shoppers, hermitian=True)
        return np.maximum(powers[:N_FACTORS], 1e-6), basis @ rotation[:, :N_FACTORS]


@kernel
def _head_scores(
    history: Arrays,
    inward: Arrays,
    outward: Weights,
    head: Indices,
    walks: Arrays,
    masked: bool,
    space: Weights,
) -> Arrays:
    """Score the best sellers in `head` for each shopper by SVD factors, keeping positive scores.

    `inward` turns a history into factors, and `outward` turns factors into scores. If `masked`, an
    item is kept only if the item-to-item matrix `walks` connects it to the shopper's history. Uses
    loops, because BLAS rounds differently for each batch size.
    """
    bounds, owned, favour = history
    factor_indptr, factors, factor_weights = inward
    walk_indptr, walk_items, _ = walks
    reached = space[2]
    indptr, size = np.zeros_like(bounds), (len(bounds) - 1) * len(head) + 1
    items, scores = np.empty(size, np.int32), np.empty(size, np.float32)
    for row in range(len(bounds) - 1):
        tastes, sums = np.zeros(len(outward), np.float32), np.zeros(len(head), np.float32)
        for item in head:
            reached[np.uint32(item)] = not masked
        for link in range(bounds[row], bounds[row + 1]):
            item = owned[link]
            for cell in range(np.uint64(factor_indptr[item]), np.uint64(factor_indptr[item + 1])):
                tastes[np.uint32(factors[cell])] += favour[link] * factor_weights[cell]
            for cell in range(np.uint64(walk_indptr[item]), np.uint64(walk_indptr[item + 1])):
                reached[np.uint32(walk_items[cell])] = 1
        for factor in range(len(outward)):
            taste, loadings = tastes[factor], outward[factor]
            for i in range(len(head)):
                sums[i] += taste * loadings[i]
        last = np.uint64(indptr[row])
        for i in range(len(head)):
            items[last], scores[last] = head[i], sums[i]
            last += np.uint64((sums[i] > 0) & (reached[np.uint32(head[i])] > 0))
        indptr[row + 1] = last
    return indptr, items[: indptr[-1]], scores[: indptr[-1]]
