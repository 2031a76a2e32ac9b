"""Test whether two items were chosen together more often than chance would have it.

Among thousands of pairs, some always reach any fixed count by luck. So each pair's count gets a
Poisson test, and the tests of one item's partners are corrected together, by the method of
Benjamini and Hochberg (1995).
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from ...core.arrays import Mask, ranks_within
from ...core.sparse.links import Links

FALSE_DISCOVERY_RATE = 0.1
"""Of an item's partners that pass the test, at most this share is expected to be chance."""


def beyond_chance(counts: Links, chances: NDArray, shares: NDArray) -> Mask:
    """Mark the links of an item-by-item matrix of `counts` that chance does not explain.

    By chance, the count for the items j and k is expected to be `chances[j] * shares[k]`. That is
    how often any item was chosen beside j, times item k's share of all choices.
    """
    rows = counts.rows
    expected = chances[rows] * shares[counts.indices]
    p_values = scipy.special.gammainc(counts.weights.astype(float), expected)
    ranks = ranks_within(rows, p_values) + 1
    passes = p_values <= FALSE_DISCOVERY_RATE * ranks / max(np.count_nonzero(shares) - 1, 1)
    # Every partner passes whose p-value is at most that of a partner that passes.
    limits = np.full(counts.n_rows, -1.0)
    np.maximum.at(limits, rows[passes], p_values[passes])
    return p_values <= limits[rows]
