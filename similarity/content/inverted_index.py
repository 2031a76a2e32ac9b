"""An inverted index that shortlists each item's likely neighbours with bounded work.

A descriptor that a tenth of the catalogue holds would make the whole product quadratic. So an
item looks up only the descriptors that tell most for what they cost, within a budget.
"""

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.runtime.jit import kernel
from ...core.sparse.links import Arrays, Links
from ...core.sparse.top_k import top_k, top_k_product

LONGEST_SHARE = 0.25
"""One descriptor takes at most this share of a budget, by its heaviest holders."""


class InvertedIndex:
    """The rows of `targets` with the largest dot products with a row, by an inverted index."""

    def __init__(self, targets: Links, budget: int) -> None:
        self._budget = budget
        self._postings, most = targets.T, int(budget * LONGEST_SHARE)
        common = np.flatnonzero(self._postings.degrees > most).astype(np.int32)
        if len(common):
            self._postings = self._postings.with_rows(
                common, top_k(self._postings.take(common), most)
            )

    def __call__(self, sources: Links, own_index: Indices, k: int) -> Links:
        """Up to k targets for each source, other than itself. Weights are only lower bounds."""
        affordable = sources.where(_afford(sources.arrays, self._postings.degrees, self._budget))
        return top_k_product(affordable, self._postings, k, skip=own_index)


@kernel
def _afford(sources: Arrays, costs: Indices, budget: int) -> Mask:
    indptr, indices, weights = sources
    keep = np.ones(len(indices), np.bool_)
    for row in range(len(indptr) - 1):
        start, stop = indptr[row], indptr[row + 1]
        prices = costs[indices[start:stop]]
        if prices.sum() > budget:
            spent = 0
            for cell in np.argsort(prices / weights[start:stop] ** 2, kind="mergesort"):
                spent += prices[cell]
                keep[start + cell] = spent <= budget
    return keep
