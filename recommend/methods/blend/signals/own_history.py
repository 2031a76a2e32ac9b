"""Signals that offer a customer's own purchases again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from .....core.arrays import DAY, Indices
from .....core.sparse.links import Links
from .....core.sparse.retrieval import LazyScores, Product
from .....core.storage.serialisation import stored
from ....graph.graph import Graph
from ....reasons.attribution import own_history
from ....scoring.query import Batch
from ....scoring.scorer import Evidence
from .base import LinkType, SignalInputs

PRIOR_TRIPS = 10
"""A repeat rate is smoothed by adding this many shopping trips at the shop's average rate."""


class OwnItems:
    """The base of the signals whose reason is what the shopper did with the item."""

    sentence = "own"
    reason_priority = 1.0

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        return own_history(graph, batch, rows, items)


@stored("values")
@dataclass(frozen=True, eq=False)
class OwnPurchases(OwnItems):
    """Scores a customer's past purchases by one statistic, such as the number of times bought.

    It is used only if a request sets `repeats`, which allows items that the customer already has.
    Some statistics count shopping trips: days with a purchase, or undated orders.
    """

    link_type: ClassVar[LinkType] = "history"

    values: Links
    """The statistic, as a customer-by-item matrix."""

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        graph, trips = inputs.graph, inputs.graph.trips
        if trips is None:
            return {}
        purchases = graph.purchases
        counts = np.bincount(trips.links, minlength=purchases.n_links)
        chances = np.zeros(purchases.n_links)
        np.maximum.at(chances, trips.links, trips.later)
        again = np.maximum(counts - 1, 0)
        usual = again.sum() / chances.sum()

        def rate(groups: Indices) -> np.ndarray:
            """Return each purchase's repeat rate, averaged over its item or its customer.

            `groups` gives that item or customer. The rate is the share of shopping trips after the
            first purchase on which the item was bought again.
            """
            smoothed = np.bincount(groups, again) + PRIOR_TRIPS * usual
            return (smoothed / (np.bincount(groups, chances) + PRIOR_TRIPS))[groups]

        values = {
            "times bought": counts,
            "share of trips": counts / (trips.counts[purchases.rows] + 1),
            "latest trips": np.bincount(trips.links, 0.7**trips.later, purchases.n_links),
            "item's repeat rate": rate(purchases.indices),
            "own repeat rate": rate(purchases.rows),
        }
        if graph.span:
            values["days since"] = 1 / (1 + graph.ages / DAY)
        return {
            name: cls(purchases.with_weights(one).where(counts > 0)) for name, one in values.items()
        }

    def scores(self, graph: Graph, batch: Batch) -> LazyScores:
        own = Links.picking(np.maximum(batch.customers, 0), self.values.n_rows)
        return Product(own.with_weights(batch.customers >= 0), self.values)
