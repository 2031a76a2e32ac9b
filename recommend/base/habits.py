"""Habits: what each shopper has and has only looked at, and what customers buy again."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import DAY, NO_TIME, Indices, Mask, Times, ranks_within
from ...core.data.events import Kind
from ...core.sparse.links import Links
from ...core.sparse.pairs import cells_of
from ...core.storage.serialisation import stored
from .claims import SHOPPERS
from .holdings import Stage, settle

if TYPE_CHECKING:
    from .graph import Graph

REGULARS = 0.1
"""The share of its buyers who must have bought an item again, for it to be a staple."""


@stored("stages", "gaps", "staples")
@dataclass(frozen=True, eq=False)
class Habits:
    stages: NDArray[np.int8]
    """A `Stage` for each link in the graph's purchases."""
    gaps: Links
    """Customer to an item of theirs: the usual days between two purchases, where that is known."""
    staples: Mask
    """For each link in the graph's purchases, whether it is a thing to buy again."""

    @staticmethod
    def of(graph: "Graph") -> "Habits":
        """Derive the habits of a graph. Where the goal is a view, a viewed item counts as owned."""
        linked, n_links = graph.event_links >= 0, graph.purchases.n_links
        links = graph.event_links[linked]
        stages = settle(graph.events.take(linked), links, n_links).stages(links, n_links)
        if graph.goal == "view":
            stages[:] = Stage.OWN
        return Habits(stages, _gaps(graph), _staples(graph))

    @cached_property
    def any_open(self) -> bool:
        """Whether any shopper has looked at an item without taking it."""
        return bool((self.stages < Stage.OWN).any())


class Trips(NamedTuple):
    """A row for each item that a customer bought on each trip: a day, or an undated order."""

    links: Indices
    """The link in the graph's purchases. Rows ascend by it, and then by time."""
    times: Times
    later: Indices
    """How many trips the customer has made since."""
    counts: Indices
    """By shopper, the number of trips."""

    @staticmethod
    def of(graph: "Graph") -> "Trips | None":
        """None if nobody bought anything twice."""
        events, links = graph.events, graph.event_links
        rows = (events.kind == Kind.PURCHASE) & (events.quantity > 0) & (links >= 0)
        rows = np.flatnonzero(rows & (events.customer_index >= 0))
        if np.bincount(links[rows]).max(initial=0) < 2:
            return None
        dated, times = events.dated[rows], events.time[rows]
        occasions = np.where(dated, times // DAY + 2**30, events.order_index[rows] + 1)
        trips, trip = np.unique(
            events.customer_index[rows] * 2 ** np.int64(31) + occasions, return_inverse=True
        )
        customers = trips >> 31
        _, firsts = np.unique(links[rows] * np.int64(len(trips)) + trip, return_index=True)
        if np.bincount(links[rows][firsts]).max() < 2:
            return None
        counts = np.bincount(customers, minlength=graph.purchases.n_rows).astype(np.int32)
        later = ranks_within(customers, -trips)[trip[firsts]]
        return Trips(links[rows][firsts], times[firsts], later, counts)


def _staples(graph: "Graph") -> Mask:
    """What a customer bought on three trips, or what a fair share of its buyers bought again."""
    purchases, trips = graph.purchases, graph.trips
    if trips is None:
        return np.zeros(purchases.n_links, bool)
    counts = np.bincount(trips.links, minlength=purchases.n_links)
    buyers, regulars = (np.bincount(purchases.indices, counts > n, graph.n_items) for n in (0, 1))
    usual = regulars >= np.maximum(max(SHOPPERS, graph.min_shoppers), REGULARS * buyers)
    return (counts > 2) | ((counts > 0) & usual[purchases.indices])


def _gaps(graph: "Graph") -> Links:
    """A customer's own mean gap given three purchases, or else that of the item's other buyers."""
    purchases, trips = graph.purchases, graph.trips
    if trips is None:
        return Links.empty(*purchases.shape)
    again = np.flatnonzero((np.diff(trips.links) == 0) & (trips.times[:-1] != NO_TIME))
    days = trips.times[again + 1] // DAY - trips.times[again] // DAY
    counts = np.bincount(trips.links[again], minlength=purchases.n_links)
    own = np.bincount(trips.links[again], days, purchases.n_links) / np.maximum(counts, 1)
    regulars = np.bincount(purchases.indices, counts > 0, graph.n_items)
    usual = np.bincount(purchases.indices, own, graph.n_items) / np.maximum(regulars, 1)
    usual *= regulars >= max(SHOPPERS, graph.min_shoppers)
    gaps = np.where(counts > 1, own, usual[purchases.indices])
    return purchases.with_weights(gaps).where((gaps > 0) & (purchases.rows < graph.n_customers))


def usual_days(habits: Habits, customers: Indices, items: Indices) -> list[int]:
    """For each pair, the usual days between two purchases, or 0."""
    cells = cells_of(habits.gaps, customers, items).tolist()
    return [round(habits.gaps.weights.item(cell)) if cell >= 0 else 0 for cell in cells]
