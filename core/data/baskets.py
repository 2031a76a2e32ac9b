"""Detect outliers among shopping baskets: bulk orders, and items that are in most orders."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Mask

BULK_ITEMS = 2000
"""A history or an order with more items than this is too large to show which items go together."""
MIN_BASKETS = 20
"""With fewer baskets than this, an item may be in most of the baskets by chance."""


def in_most_baskets(n_holding: NDArray[np.integer], n_baskets: int, share: float = 0.5) -> Mask:
    """Return a mask of the items that are in more than `share` of all shopping baskets.

    `n_holding` is the number of baskets that contain each item. With fewer than `MIN_BASKETS`
    baskets, no item is marked. A marked item may be a free gift. To confirm that, callers check
    that its price is 0, or that it hardly ever sells alone.
    """
    return (n_holding > share * n_baskets) & (n_baskets >= MIN_BASKETS)
