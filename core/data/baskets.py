"""Outliers among baskets: bulk orders, and items that come with nearly everything."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Mask

BULK_ITEMS = 2000
"""A history or an order with more items than this says nothing about what goes with what."""
MIN_BASKETS = 20
"""With fewer than this, an item may be in most of them by chance."""


def in_most_baskets(n_holding: NDArray[np.integer], n_baskets: int, share: float = 0.5) -> Mask:
    """Which items may be gifts, from the number of baskets that hold each.

    Reading confirms a gift by its price of nothing, and the graph by its never selling alone.
    """
    return (n_holding > share * n_baskets) & (n_baskets >= MIN_BASKETS)
