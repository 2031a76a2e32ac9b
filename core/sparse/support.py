"""Minimum support: keep a link only if enough separate paths vouch for it."""

from typing import NamedTuple

from ..arrays import Mask
from .kernels import supported_links
from .links import Arrays, Links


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
        return supported_links(links.arrays, links.n_columns, *self)


NO_SUPPORT = Support.of(Links.empty(0, 0), Links.empty(0, 0), 0)
