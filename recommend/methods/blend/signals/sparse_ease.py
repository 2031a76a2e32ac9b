"""Sparse EASE: ridge regressions that predict who buys an item from their other items."""

from collections.abc import Mapping
from functools import partial
from typing import Self

import numpy as np

from .....core.arrays import Weights
from .....core.runtime.jit import kernel
from .....core.runtime.parallel import map_ranges
from .....core.sparse.links import Arrays, Links
from .....core.sparse.top_k import ROWS_PER_TASK, top_k, top_k_product
from .base import SignalInputs
from .item_links import ItemLinks

PREDICTORS = 120
"""The largest number of other items that one item's regression uses."""
MIN_SHARED = 0.002
"""Item j may predict item k only if at least this share of j's buyers also bought k."""
SWEEPS = 3
PREDICTED = 400
"""The largest number of items that one item keeps links to."""


class SparseEase(ItemLinks):
    """A sparse form of EASE: a ridge regression of each item on the items nearest to it.

    Minimises ‖x_k − Σ_j link(j→k) · x_j‖² + Σ_j (30 + 3‖x_j‖²) · link(j→k)², where x_j is item j's
    column of purchases, with long histories damped. Unlike a walk, it does not count the same
    evidence twice when the shopper has several items that always go together.
    """

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        if not inputs.walks.n_links:
            return {}
        sizes = np.maximum(inputs.purchases.degrees, 1)
        mean_size = inputs.purchases.n_links / np.count_nonzero(inputs.purchases.degrees)
        purchases = inputs.purchases.scaled(rows=(sizes / mean_size) ** -0.15)
        squares = purchases.T.row_sums(2)
        predictors = top_k_product(
            purchases.T,
            purchases.scaled(columns=np.maximum(squares, 1) ** -0.6),
            PREDICTORS,
            skip=np.arange(purchases.n_columns, dtype=np.int32),
            support=inputs.support,
            name="Choosing predictors",
            distribute=True,
        )
        # Drop weak predictors. A best seller would weakly predict nearly every item, and each
        # of those regressions would have to loop over all its buyers.
        least = MIN_SHARED * np.maximum(squares, 1) ** 0.4
        predictors = predictors.where(predictors.weights >= least[predictors.indices])
        task = partial(_solve_rows, purchases.T, predictors, squares)
        parts = map_ranges(
            task, predictors.n_rows, ROWS_PER_TASK, "Weighing predictors", distribute=True
        )
        weights = np.concatenate(list(parts))
        return {"regression": cls(top_k(predictors.with_weights(weights).T, PREDICTED))}


def _solve_rows(
    buyers: Links, predictors: Links, squares: Weights, start: int, stop: int
) -> Weights:
    return _descend(buyers.arrays, buyers.n_columns, predictors.arrays, squares, start, stop)


@kernel
def _descend(
    buyers: Arrays, n_shoppers: int, predictors: Arrays, squares: Weights, start: int, stop: int
) -> Weights:
    """Fit a ridge regression for each item from `start` to `stop`, and return the coefficients.

    Each regression predicts who bought the item from who bought the items in its row of
    `predictors`.

    Uses coordinate descent, with one residual for each shopper.
    """
    indptr, shoppers, favour = buyers
    bounds, sources, _ = predictors
    weights = np.zeros(bounds[stop] - bounds[start], np.float32)
    residual = np.zeros(n_shoppers, np.float32)
    for item in range(start, stop):
        own = range(indptr[item], indptr[item + 1])
        for link in own:
            residual[shoppers[link]] = favour[link]
        for _sweep in range(SWEEPS):
            for link in range(bounds[item], bounds[item + 1]):
                source, at = sources[link], link - bounds[start]
                cells = range(np.uint64(indptr[source]), np.uint64(indptr[source + 1]))
                slope = np.float32(0)
                for cell in cells:
                    slope += favour[cell] * residual[np.uint32(shoppers[cell])]
                ridge = 30 + 3 * squares[source]
                change = np.float32((slope - ridge * weights[at]) / (squares[source] + ridge))
                weights[at] += change
                for cell in cells:
                    residual[np.uint32(shoppers[cell])] -= change * favour[cell]
        for link in own:
            residual[shoppers[link]] = 0
        for source in sources[bounds[item] : bounds[item + 1]]:
            for cell in range(np.uint64(indptr[source]), np.uint64(indptr[source + 1])):
                residual[np.uint32(shoppers[cell])] = 0
    return weights
