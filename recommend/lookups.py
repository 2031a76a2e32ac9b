"""Look-ups of what a model holds, so that callers need not know how its graph is laid out."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Indices
from ..core.data.dataset import Catalogue
from ..core.data.ids import Ids
from ..core.data.layers import ProductLayer
from .graph.graph import Graph


@dataclass(frozen=True, eq=False)
class Lookups:
    """Items and customers are given by their positions in `items` and `customer_ids`."""

    _graph: Graph

    @property
    def items(self) -> Catalogue:
        return self._graph.items

    @property
    def products(self) -> ProductLayer:
        return self._graph.products

    @property
    def customer_ids(self) -> Ids:
        return self._graph.customers.customers.ids

    @property
    def n_events(self) -> int:
        return len(self._graph.events)

    @property
    def n_shoppers(self) -> int:
        """The customers and guests who have liked anything."""
        return int(np.count_nonzero(self._graph.purchases.degrees))

    def buyer_counts(self) -> Indices:
        """How many shoppers have liked each item."""
        return self._graph.purchases.T.degrees

    def best_sellers(self, k: int) -> Indices:
        """The items with the most sales. Those that have a title and are available come first."""
        graph = self._graph
        return np.lexsort((-graph.sales, ~graph.titled, ~graph.items.available))[:k].astype(
            np.int32
        )

    def liked(self, customer: int) -> Indices:
        """What a customer bought, borrowed or liked, latest first."""
        purchases = self._graph.purchases
        cells = slice(*purchases.indptr[customer : customer + 2])
        return purchases.indices[cells][np.argsort(self._graph.times[cells], kind="stable")[::-1]]

    def disliked(self, customer: int) -> Indices:
        return self._graph.disliked.row(customer)[0]
