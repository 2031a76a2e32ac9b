"""Boosts: move the items that meet a condition up or down in the lists that they are already on.

    new place = place / 16 ^ strength

So a strength of 0.5 takes the 40th item to the 10th place. Working on places, and not on scores,
gives a strength the same meaning under every method and on every shelf.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date

import numpy as np
from pydantic import Field

from ...core.arrays import Indices, Mask, Weights
from ...core.errors import RequestError
from ...core.runtime.jit import kernel
from .options import TextList
from .periods import Dated

MOST_BOOSTS = 100
FULL_FACTOR = 16
"""A strength of 1 divides an item's place by this number. No sum of boosts does more."""


class Boost(Dated):
    """A rule that favours, or holds back, the items that meet some conditions."""

    name: str = Field(min_length=1, max_length=100)
    """Identifies the boost. A boost with the same name replaces it."""
    where: TextList = Field(min_length=1)
    """The conditions that an item must meet, such as `publisher=遠流` or `stock>=50`."""
    strength: float = Field(ge=-1, le=1)
    """From -1 to 1. Above 0 the items move up, and below 0 they move down."""
    placements: TextList = ()
    """The placements on which it applies. By default, every list."""


class Boosts:
    """Combines the boosts that apply to a request into one factor for each item."""

    def __init__(self, boosts: Sequence[Boost], meeting: Callable[[tuple[str, ...]], Mask]) -> None:
        self.boosts, self._meeting = boosts, meeting
        self._factors: dict[tuple[date, str | None], Weights | None] = {}
        self._named = {name for boost in boosts for name in boost.placements}

    def factors(self, day: date, placement: str | None) -> Weights | None:
        """Return each item's boost factor for a day and a placement, or None if no boost applies.

        An item's place in a list is divided by its factor, so a factor above 1 moves the item up. A
        placement is a kind of page, such as `home`.
        """
        key = day, placement if placement in self._named else None
        if key not in self._factors:
            self._factors[key] = self._combined(*key)
        return self._factors[key]

    def _combined(self, day: date, placement: str | None) -> Weights | None:
        total = 0.0
        for boost in self.boosts:
            if boost.applies_on(day) and (not boost.placements or placement in boost.placements):
                # A later catalogue may lack the condition's column. Lists must still be served.
                with suppress(RequestError):
                    total = total + np.float32(boost.strength) * self._meeting(boost.where)
        if not np.any(total):
            return None
        return np.exp2(np.log2(FULL_FACTOR, dtype=np.float32) * np.clip(total, -1, 1))


@kernel
def boosted(items: Indices, scores: Weights, factors: Weights) -> tuple[Indices, Weights]:
    """Reorder one ranked list by the editors' boosts, which move items up or down.

    Each item's place is divided by `factors[item]`, so a factor of 4 takes the 40th item to about
    the 10th place. A boosted item's new score is interpolated from the old scores around its new
    place. The other items keep their scores.

    Returns the old positions in the new order, and the new scores.
    """
    n_items = len(items)
    places, moved = np.empty(n_items), scores.copy()
    for at in range(n_items):
        factor = factors[items[at]]
        places[at] = (at + 1) / factor
        if factor == 1:
            continue
        # A favoured item wins a tie for a place.
        places[at] += -1e-6 if factor > 1 else 1e-6
        above = min(int(places[at]), n_items) - 1
        if above < 0:
            moved[at] = scores[0] + (1 - places[at]) * 0.1 * abs(scores[0])
        else:
            gap = scores[above] - scores[min(above + 1, n_items - 1)]
            moved[at] = scores[above] - (places[at] - int(places[at])) * gap
    order = np.argsort(places).astype(np.int32)
    return order, moved[order]


@kernel
def boosted_rows(
    indptr: Indices, cells: Indices, items: Indices, scores: Weights, factors: Weights, depth: int
) -> tuple[Indices, Indices, Weights]:
    """Apply the editors' boosts to several ranked lists, keeping the top `depth` items of each.

    List i is `cells[indptr[i]:indptr[i + 1]]`, and a cell is a position in `items` and `scores`.
    Each item's place in its list is divided by `factors[item]`. Returns the new `indptr`, the cells
    that are kept, and their new scores.
    """
    bounds, kept, moved = np.zeros_like(indptr), np.empty_like(cells), np.empty_like(scores)
    for row in range(len(indptr) - 1):
        own = cells[indptr[row] : indptr[row + 1]]
        order, new_scores = boosted(items[own], scores[own], factors)
        bounds[row + 1] = bounds[row] + min(depth, len(own))
        for place in range(bounds[row + 1] - bounds[row]):
            kept[bounds[row] + place] = own[order[place]]
            moved[bounds[row] + place] = new_scores[place]
    return bounds, kept[: bounds[-1]], moved[: bounds[-1]]
