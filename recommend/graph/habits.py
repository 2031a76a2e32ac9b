"""Derive shoppers' habits: what they own or have only looked at, and what they buy repeatedly."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import DAY, NO_TIME, Indices, Mask, Times, ranks_within
from ...core.data.events import Kind
from ...core.sparse.links import Links
from ...core.sparse.pairs import cells_of
from ...core.storage.serialisation import stored
from .claims import MIN_CLAIM_SHOPPERS
from .purchases import PurchaseGraph

MIN_REPEAT_SHARE = 0.1
"""An item is a staple if at least this share of its buyers bought it more than once."""


@stored("stages", "gaps", "staples")
@dataclass(frozen=True, eq=False)
class Habits:
    """Whether each shopper viewed, carted or owns each item, and what customers buy repeatedly."""

    stages: NDArray[np.int8]
    """A `Stage` for each link in the graph's purchases."""
    gaps: Links
    """Links from customers to their items, weighted by the usual days between two purchases."""
    staples: Mask
    """For each link in the graph's purchases, whether the customer is likely to buy it again."""

    @staticmethod
    def of(graph: PurchaseGraph, trips: "Trips | None") -> "Habits":
        return Habits(graph.stages, _gaps(graph, trips), _staples(graph, trips))

    def where(self, links: Mask) -> "Habits":
        """Return a copy with only the pairs of shopper and item that the mask `links` marks."""
        return Habits(self.stages[links], self.gaps, self.staples[links])


class Trips(NamedTuple):
    """A table with one row for each item that a customer bought on one shopping trip.

    A trip is one day's purchases, or one order if the order has no date.
    """

    links: Indices
    """The position of the row's link in the graph's purchases. Rows are sorted by link and time."""
    times: Times
    later: Indices
    """How many trips the customer has made after this one."""
    counts: Indices
    """The total number of trips of each shopper. This array is indexed by shopper, not by row."""

    @staticmethod
    def of(graph: PurchaseGraph) -> "Trips | None":
        """Group each customer's purchases into shopping trips: by day, or by order if undated.

        Returns None if nobody bought the same item on two trips.
        """
        events, links = graph.events, graph.event_links
        rows = (events.kind == Kind.PURCHASE) & (events.quantity > 0) & (links >= 0)
        rows = np.flatnonzero(rows & (events.customer_index >= 0))
        if np.bincount(links[rows]).max(initial=0) < 2:
            return None
        dated, times = events.dated[rows], events.time[rows]
        # A trip's key holds the customer in its high bits, and the day or order in its low 31 bits.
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


def _staples(graph: PurchaseGraph, trips: Trips | None) -> Mask:
    """Mark the entries of `graph.purchases` that the customer is likely to buy again.

    Either the customer bought the item on at least three shopping trips, or many of the item's
    buyers bought it more than once.
    """
    purchases = graph.purchases
    if trips is None:
        return np.zeros(purchases.n_links, bool)
    counts = np.bincount(trips.links, minlength=purchases.n_links)
    buyers = np.bincount(purchases.indices, counts > 0, graph.n_items)
    regulars = np.bincount(purchases.indices, counts > 1, graph.n_items)
    usual = regulars >= np.maximum(
        max(MIN_CLAIM_SHOPPERS, graph.min_shoppers), MIN_REPEAT_SHARE * buyers
    )
    return (counts > 2) | ((counts > 0) & usual[purchases.indices])


def _gaps(graph: PurchaseGraph, trips: Trips | None) -> Links:
    """Estimate the days between two purchases of an item, for each customer who has the item.

    The customer's own mean is used after three purchases. Otherwise the mean of the item's repeat
    buyers is used.
    """
    purchases = graph.purchases
    if trips is None:
        return Links.empty(*purchases.shape)
    again = np.flatnonzero((np.diff(trips.links) == 0) & (trips.times[:-1] != NO_TIME))
    days = trips.times[again + 1] // DAY - trips.times[again] // DAY
    counts = np.bincount(trips.links[again], minlength=purchases.n_links)
    own = np.bincount(trips.links[again], days, purchases.n_links) / np.maximum(counts, 1)
    regulars = np.bincount(purchases.indices, counts > 0, graph.n_items)
    usual = np.bincount(purchases.indices, own, graph.n_items) / np.maximum(regulars, 1)
    usual *= regulars >= max(MIN_CLAIM_SHOPPERS, graph.min_shoppers)
    gaps = np.where(counts > 1, own, usual[purchases.indices])
    return purchases.with_weights(gaps).where((gaps > 0) & (purchases.rows < graph.n_customers))


def usual_days(habits: Habits, customers: Indices, items: Indices) -> list[int]:
    """Return the usual days between purchases for each customer and item, or 0 if unknown."""
    cells = cells_of(habits.gaps, customers, items).tolist()
    return [round(habits.gaps.weights.item(cell)) if cell >= 0 else 0 for cell in cells]
