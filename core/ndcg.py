"""Normalised discounted cumulative gain, by which both training and evaluation judge a list."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Mask


def ndcg(hits: Mask, n_relevant: NDArray[np.integer]) -> NDArray[np.float64]:
    """Each list's NDCG@k. `hits` has a row for each list, and says for k places which are relevant.

    NDCG = Σ hit(r) / log2(r + 1), over the same sum for min(k, n_relevant) hits at the top

    >>> ndcg(np.array([[True, False, False], [False, False, True]]), np.array([1, 1])).tolist()
    [1.0, 0.5]
    """
    k = hits.shape[1]
    discounts = 1 / np.log2(np.arange(k) + 2)
    return (hits * discounts).sum(axis=1) / discounts.cumsum()[np.minimum(n_relevant, k) - 1]
