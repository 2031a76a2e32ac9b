"""Detect outliers among shopping baskets: bulk orders, and items that are in most orders."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Mask

BULK_ITEMS = 2000
"""A history or an order with more items than this is too large to show which items go together."""
MIN_BASKETS = 20
"""With fewer baskets than this, an item may be in most of the baskets by chance."""


def in_most_baskets(n_holding: NDArray[np.integer], n_baskets: int, share: float = 0.5) -> Mask:
    """Return which items are in more than `share` of all baskets, and so may be free gifts.

    `n_holding` is the number of baskets that contain each item. Callers confirm a gift with more
    evidence: a price of 0, or that the item hardly ever sells alone.
    """
    return (n_holding > share * n_baskets) & (n_baskets >= MIN_BASKETS)
