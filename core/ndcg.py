"""Normalised discounted cumulative gain (NDCG), the list metric of training and evaluation."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Mask


def ndcg(hits: Mask, n_relevant: NDArray[np.integer]) -> NDArray[np.float64]:
    """Return the NDCG@k of each list.

    `hits` has one row for each list and k columns, and is true where the item is relevant.
    `n_relevant` is the number of relevant items that each list could have shown.

    NDCG = Σ hit(r) / log2(r + 1), divided by the same sum for min(k, n_relevant) hits at the top

    >>> ndcg(np.array([[True, False, False], [False, False, True]]), np.array([1, 1])).tolist()
    [1.0, 0.5]
    """
    k = hits.shape[1]
    discounts = 1 / np.log2(np.arange(k) + 2)
    return (hits * discounts).sum(axis=1) / discounts.cumsum()[np.minimum(n_relevant, k) - 1]
