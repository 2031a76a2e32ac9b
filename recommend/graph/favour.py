"""Favour: the implicit-feedback weight of an event, on a scale where a purchase is 1."""

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, PositiveFloat

from ...core.arrays import Mask, Weights
from ...core.data.events import Events, Goal, Kind
from ...core.settings import Settings
from .holdings import Stage, stages_of


class FavourSettings(Settings):
    """How much liking each kind of event shows, on a scale where a purchase is 1."""

    purchase: NonNegativeFloat = 1.0
    view: NonNegativeFloat = 0.2
    cart: NonNegativeFloat = 0.6
    wishlist: NonNegativeFloat = 0.6
    download: NonNegativeFloat = 0.8
    remark: NonNegativeFloat = 0.5
    rating: NonNegativeFloat = 1.0
    search: NonNegativeFloat = 0.3
    lingering: NonNegativeFloat = 0.4
    """The largest amount that time spent on the page can add to a view."""
    lingering_seconds: PositiveFloat = 60.0
    """The time on the page, in seconds, that adds half of `lingering`."""
    dislike: NonNegativeFloat = 0.5
    """A rating at or below this share of the rating scale counts as a dislike."""

    def for_goal(self, goal: Goal | None) -> "FavourSettings":
        """Adapt the weights of events, such as views and purchases, to what the shop wants more of.

        If `goal` is "view", as on a news site, then views, searches, carts, wish lists and remarks
        get the weight of a purchase. A weight of 0 stays 0. For any other `goal`, the weights are
        returned unchanged.
        """
        if goal != "view":
            return self
        kinds = ("view", "search", "cart", "wishlist", "remark")
        return self.overridden(**{kind: self.purchase for kind in kinds if getattr(self, kind)})


def favour_of(events: Events, settings: FavourSettings) -> Weights:
    """Return how much liking each event shows, on a scale where a purchase is 1.

    A view of s seconds is worth view + lingering · s / (s + lingering_seconds), by `settings`. An
    event with a rating is worth the rating as a share of the top rating, or 0 if the rating is low.
    The events' `weight` column multiplies the result.
    """
    # A removal from the cart or the wish list shows that the shopper has seen the item.
    by_kind = [getattr(settings, kind.name.lower(), settings.view) for kind in Kind]
    favour = np.array(by_kind)[events.kind]
    seconds = np.where(events.kind == Kind.VIEW, np.fmax(events.seconds, 0), 0)
    favour += settings.lingering * seconds / (seconds + settings.lingering_seconds)
    rated = np.where(events.rating > settings.dislike, settings.rating * events.rating, 0)
    favour = np.where(np.isnan(events.rating), favour, rated)
    return (favour * np.fmax(events.weight, 0)).astype(np.float32)


def combined_favour(
    events: Events, group: NDArray[np.integer], counts: Mask, settings: FavourSettings
) -> tuple[Weights, Mask]:
    """Return the favour (strength of liking) of each group of events, and whether it is a dislike.

    A group is usually one shopper's events with one item, and `group` numbers the groups from 0.
    The latest rating decides if the group has one. Otherwise the strongest event decides. Events
    that are False in `counts` have no favour. A dismissal makes a dislike.
    """
    favour = np.where(counts, favour_of(events, settings), np.float32(0))
    combined = np.zeros(group.max(initial=-1) + 1, np.float32)
    np.maximum.at(combined, group, favour)
    rated = np.flatnonzero(~np.isnan(events.rating))
    oldest_first = np.lexsort((events.weight[rated], events.rating[rated], events.time[rated]))
    rated = rated[oldest_first[::-1]]
    latest = rated[np.unique(group[rated], return_index=True)[1]]
    combined[group[latest]] = favour[latest]
    disliked = np.zeros(len(combined), bool)
    disliked[group[latest]] = events.rating[latest] <= settings.dislike
    if (events.kind == Kind.DISMISS).any():
        dismissed = _dismissed(events, group, counts)
        combined[dismissed], disliked[dismissed] = 0, True
    return combined, disliked


def _dismissed(events: Events, group: NDArray[np.integer], counts: Mask) -> NDArray[np.integer]:
    """Return the groups of events in which the shopper dismissed the item as unwanted.

    A group is usually one shopper's events with one item, and `group` gives each event's group. A
    later wish, cart, purchase or rating undoes a dismissal, if that event is True in `counts`.
    """
    is_dismissal = events.kind == Kind.DISMISS
    rows = np.flatnonzero(is_dismissal | (counts & (stages_of(events) > Stage.VIEWED)))
    rows = rows[np.lexsort((is_dismissal[rows], events.time[rows]))[::-1]]
    latest = rows[np.unique(group[rows], return_index=True)[1]]
    return group[latest[is_dismissal[latest]]]
