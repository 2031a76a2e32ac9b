"""Limit how much a burst of guests' orders for one item can count.

Every guest's order looks like a new shopper. So one person who orders an item thirty times, or who
tests stolen cards on it, would otherwise make it a best seller.
"""

import numpy as np

from ...core.arrays import DAY, NO_TIME, Indices, Mask, Times
from ...core.runtime.jit import kernel

HOUR = 3_600
FREE_ORDERS, SHARE_OF_TRAFFIC = 2, 0.02
"""In one hour, guests' orders of an item count up to 2 orders plus 2% of all the shop's sales."""


class BurstGuard:
    """Decides which sales count, for a fold and for the sales that arrive between two folds.

    >>> times, by_guest = np.arange(1, 6), np.ones(5, bool)
    >>> BurstGuard(1).passes(np.zeros(5, np.int32), times, by_guest).tolist()
    [True, True, False, False, False]
    """

    def __init__(self, n_items: int) -> None:
        self._tallies = np.zeros((n_items + 1, 2), np.int64)
        """For each item, an hour and its guests' orders. The last row tallies all sales."""

    def passes(self, items: Indices, times: Times, by_guest: Mask) -> Mask:
        """Record new sales, given oldest first, and mark the sales that are not part of a burst.

        A burst is too many guests' orders for one item within an hour. The first few of those
        orders are still marked. A customer's sale is always marked. So is a sale without a time of
        day, because its hour is unknown.
        """
        is_timed = (times != NO_TIME) & (times % DAY != 0)
        return _passes(items, times // HOUR, by_guest & is_timed, self._tallies)


@kernel
def _passes(items: Indices, hours: Times, limited: Mask, tallies: Times) -> Mask:
    passes = np.ones(len(items), np.bool_)
    for row, item in enumerate(items):
        n_sales = _tallied(tallies[-1], hours[row])
        if limited[row]:
            n_orders = _tallied(tallies[item], hours[row])
            passes[row] = n_orders <= FREE_ORDERS + SHARE_OF_TRAFFIC * n_sales
    return passes


@kernel
def _tallied(tally: Times, hour: int) -> int:
    """Add one to a tally of `[hour, count]` and return the count. A new hour starts from zero."""
    if tally[0] != hour:
        tally[0], tally[1] = hour, 0
    tally[1] += 1
    return tally[1]
