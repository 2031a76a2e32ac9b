"""Ridge links: recommend an unsold item through the sold items with the most similar content."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import scipy

from .....core.arrays import Indices, Weights
from .....core.runtime.jit import kernel
from .....core.sparse.kernels import workspace
from .....core.sparse.links import Arrays, Links, Sets
from .....core.sparse.top_k import best_first, top_k, top_k_product
from ....graph.graph import Graph
from ....scoring.query import Batch
from ....scoring.scorer import Evidence
from .base import SignalInputs
from .item_links import ItemLinks

N_PREDICTING_ITEMS = 50
RIDGE = 1.0
ATTRIBUTE_WEIGHT = 0.5
"""The weight of each attribute in an item's vector. The key phrases together weigh 1."""
MAX_UNSOLD_ITEMS = 3000
"""If there are more unsold items than this, only the newest get links."""
RIDGE_LINKS_KEPT = 100


class RidgeLinks(ItemLinks):
    """Scores an item that has never sold, using the purchase data of similar items that have sold.

    link(j→k) = Σ_n walk(j→n) · w_kn, where w_k minimises ‖x_k − Σ_n w_kn · x_n‖² + ‖w_k‖²

    x is an item's unit vector of phrases and attributes, and n runs over k's 50 nearest sold items.
    walk(j→n) says how strongly shared buyers connect the shopper's item j with the sold item n.
    """

    sentence = "near_taste"
    reason_priority = 0.05

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        graph, content = inputs.graph, inputs.graph.products.links
        # The signal exists even if every item has sold, because an update may add unsold items.
        if not (content.n_links and inputs.walks.n_links):
            return {}
        unsold = np.flatnonzero((graph.sales == 0) & (content.degrees > 0) & graph.items.available)
        newest = best_first(graph.items.published[unsold].astype(float), MAX_UNSOLD_ITEMS)
        unsold = np.sort(unsold[newest])
        near = content.take(unsold)
        near = top_k(near.where(inputs.walks.degrees[near.indices] > 0), N_PREDICTING_ITEMS)
        vectors = _vectors(graph)
        space = workspace(vectors.n_columns)
        weights = _regress(vectors.arrays, unsold.astype(np.int32), near.arrays[:2], space)
        back = Links.from_pairs(near.indices, unsold[near.rows], weights, content.shape)
        return {"ridge links": cls(top_k_product(inputs.walks, back, RIDGE_LINKS_KEPT))}

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        return [Evidence(self.sentence, 0.0)] * len(items)


def _vectors(graph: Graph) -> Links:
    """Return each item's key phrases and attribute values as one vector of unit length."""
    products = graph.products
    parts = [
        products.descriptors.unit_rows(),
        *(one.values * ATTRIBUTE_WEIGHT for one in products.attributes.values()),
    ]
    return Links.of(scipy.sparse.hstack([part.csr for part in parts])).unit_rows()


@kernel
def _regress(vectors: Arrays, items: Indices, near: Sets, space: Weights) -> Weights:
    """Fit each item's vector as a weighted sum of its `near` items' vectors; return the weights.

    Solves each ridge regression by coordinate descent.
    """
    (indptr, terms, values), (bounds, neighbours), dense = vectors, near, space[0]
    weights = np.zeros(len(neighbours), np.float32)
    for row, item in enumerate(items):
        own = neighbours[bounds[row] : bounds[row + 1]]
        found = weights[bounds[row] : bounds[row + 1]]
        # `dense` holds the residual: the item's vector minus the fit so far.
        for cell in range(indptr[item], indptr[item + 1]):
            dense[terms[cell]] = values[cell]
        for _sweep in range(8):
            for place, other in enumerate(own):
                cells = range(np.uint64(indptr[other]), np.uint64(indptr[other + 1]))
                slope = np.float32(0)
                for cell in cells:
                    slope += values[cell] * dense[np.uint32(terms[cell])]
                change = np.float32((slope - RIDGE * found[place]) / (1 + RIDGE))
                found[place] += change
                for cell in cells:
                    dense[np.uint32(terms[cell])] -= change * values[cell]
        # Zero the workspace again, at the terms of every neighbour and of the item itself.
        for place in range(len(own) + 1):
            other = own[place] if place < len(own) else item
            for cell in range(indptr[other], indptr[other + 1]):
                dense[terms[cell]] = 0
    return weights
