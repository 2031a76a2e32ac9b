"""Decide what a shopper owns, has returned, and has in the cart or on the wish list.

A build and a request both call `settle`, so files, live events and a request's actions all follow
the same rules.
"""

from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import NO_TIME, Mask, Times, Weights
from ...core.data.events import Events, Goal, Kind

Groups = NDArray[np.integer]
"""For each event, a number from 0 that identifies its pair of shopper and item."""

_EMPTIED_BY = {
    Kind.CART: [Kind.REMOVE_FROM_CART, Kind.PURCHASE],
    Kind.WISHLIST: [Kind.REMOVE_FROM_WISHLIST],
}


class Stage(IntEnum):
    """How far a shopper went with an item. At `OWN` and above, the shopper has the item."""

    VIEWED = 0
    WISHED = 1
    CART = 2
    OWN = 3
    """Downloaded or rated."""
    BOUGHT = 4


class Holding(NamedTuple):
    """How much one shopper likes one item, and whether they viewed, carted, own or dislike it."""

    favour: float
    """How much the shopper likes the item. It is 0 for a dislike and for a returned purchase."""
    stage: Stage
    disliked: bool


class Settled(NamedTuple):
    """Shoppers' events, corrected for returned purchases and removals from carts and wish lists."""

    events: Events
    """The same rows. An addition to a cart or a wish list that was undone is now a view."""
    counts: Mask
    """False for a return, and for a purchase whose units were all returned. Also false for a
    shopper's events with an item that they only bought as a gift."""

    def stages(self, groups: Groups, n_groups: int) -> NDArray[np.int8]:
        """Return each shopper's furthest step with each item, such as viewed, carted or bought.

        `groups` numbers each event's pair of shopper and item. The result has one `Stage` per pair.
        """
        rows = self.counts | ~np.isnan(self.events.rating)
        furthest = np.zeros(n_groups, np.int8)
        np.maximum.at(furthest, groups[rows], stages_of(self.events)[rows])
        return furthest


def settle(events: Events, groups: Groups, n_groups: int) -> Settled:
    """Cancel returned purchases, and additions to a cart or wish list that were undone.

    `groups` numbers each event's pair of shopper and item. A purchase counts while any unit is
    kept. A loan always counts, even after its return. A removal takes the item out of the cart or
    the wish list, and a purchase takes it out of the cart.
    """
    bought = (events.kind == Kind.PURCHASE) & ~events.loan
    kept = _units_kept(groups[bought], events.quantity[bought], events.time[bought], n_groups)
    counts = (events.quantity > 0) & (~bought | (kept[groups] > 1e-6))
    if (is_gift := events.kind == Kind.GIFT).any():
        is_gift_only = np.bincount(groups[is_gift], minlength=n_groups) > 0
        is_gift_only[groups[counts & (stages_of(events) >= Stage.OWN)]] = False
        counts &= ~is_gift & ~is_gift_only[groups]
    kinds = events.kind.copy()
    for added, emptying in _EMPTIED_BY.items():
        additions = events.kind == added
        if not additions.any():
            continue
        rows = np.isin(events.kind, emptying) & (events.quantity > 0)
        last_emptied = np.full(n_groups, NO_TIME)
        np.maximum.at(last_emptied, groups[rows], _undated_last(events.time[rows]))
        emptied = last_emptied[groups]
        kinds[additions & (emptied != NO_TIME) & (events.time <= emptied)] = Kind.VIEW
    return Settled(replace(events, kind=kinds), counts)


def stages_of(events: Events) -> NDArray[np.int8]:
    """Classify each event by itself as a `Stage`: viewed, wished for, carted, owned or bought.

    A download or a rating counts as owned.
    """
    by_kind = np.zeros(len(Kind), np.int8)
    by_kind[Kind.WISHLIST] = Stage.WISHED
    by_kind[Kind.CART] = Stage.CART
    by_kind[[Kind.DOWNLOAD, Kind.RATING]] = Stage.OWN
    by_kind[Kind.PURCHASE] = Stage.BOUGHT
    rated = ~np.isnan(events.rating)
    return np.maximum(by_kind[events.kind], np.int8(Stage.OWN) * rated)


def reaches_goal(stages: NDArray[np.int8], goal: Goal) -> Mask:
    """Mark the `stages` (steps such as viewed, in the cart or bought) that the shop wants.

    If `goal` is "sale", only an owned or bought item is marked, and the earlier steps are called
    browsing. If `goal` is "view", every step is marked.
    """
    return stages >= (Stage.OWN if goal == "sale" else Stage.VIEWED)


def _units_kept(groups: Groups, quantity: Weights, time: Times, n_groups: int) -> np.ndarray:
    """Count the units bought and not returned, for each pair of shopper and item.

    If more units are returned than had been bought by then, the surplus belongs to a sale that the
    files lack, and cancels no later purchase. An undated sale counts as the first event of its
    pair, and an undated return as the last.
    """
    net = np.bincount(groups, quantity, n_groups)
    has_returns = np.bincount(groups[quantity < 0], minlength=n_groups) > 0
    rows = np.flatnonzero(has_returns[groups])
    returned = quantity[rows] < 0
    when = np.where(returned, _undated_last(time[rows]), time[rows])
    rows = rows[np.lexsort((returned, when, groups[rows]))]
    totals = np.cumsum(quantity[rows], dtype=float)
    first_of_group = groups[rows].searchsorted(groups[rows])
    balances = totals - (totals - quantity[rows])[first_of_group]
    lowest = np.zeros(n_groups)
    np.minimum.at(lowest, groups[rows], balances)
    return net - lowest


def _undated_last(times: Times) -> Times:
    return np.where(times == NO_TIME, np.iinfo(np.int64).max, times)
