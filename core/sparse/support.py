"""Minimum support: keep a link only if enough separate paths vouch for it."""

from typing import NamedTuple

import numpy as np

from ..arrays import Mask
from .kernels import product_at
from .links import Arrays, Links
from .workspace import workspace


class Support(NamedTuple):
    """A link j → k is supported if row j of `left @ right` reaches k by `least` middle nodes.

    >>> bought = Links.of([[1, 1, 0], [1, 1, 1]])
    >>> Support.of(bought.T, bought, 2).holds_for(Links.of([[0, 1, 1]])).tolist()
    [True, False]
    """

    left: Arrays
    right: Arrays
    least: int

    @staticmethod
    def of(left: Links, right: Links, least: int) -> "Support":
        return Support(left.arrays, right.arrays, least if least > 1 else 0)

    def holds_for(self, links: Links) -> Mask:
        """Which of these links are supported. With a `least` of 1, all are taken to be."""
        counts = np.zeros(links.n_links, np.float32)
        if self.least:
            left, right = ((*side[:2], np.ones_like(side[2])) for side in (self.left, self.right))
            product_at(left, right, 0, links.arrays[:2], counts, workspace(links.n_columns))
        return counts >= self.least


NO_SUPPORT = Support.of(Links.empty(0, 0), Links.empty(0, 0), 0)
