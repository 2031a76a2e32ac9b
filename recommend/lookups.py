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
    """Read-only access to a model's items, customers, best sellers and customers' histories.

    Items and customers are given as row numbers, not as ids.
    """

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
        """Count the customers and guests who bought, or who viewed if the shop wants only views."""
        return int(np.count_nonzero(self._graph.goal_links.degrees))

    def buyer_counts(self) -> Indices:
        """Count each item's buyers, or its viewers if the shop wants views and not sales."""
        return self._graph.goal_links.T.degrees

    def best_sellers(self, k: int) -> Indices:
        """Return the `k` best-selling items. Available items that have a title come first."""
        graph = self._graph
        order = np.lexsort((-graph.sales, ~graph.titled, ~graph.items.available))
        return order[:k].astype(np.int32)

    def liked(self, customer: int) -> Indices:
        """Return the items that a customer bought, borrowed or liked, latest first."""
        purchases = self._graph.purchases
        cells = slice(*purchases.indptr[customer : customer + 2])
        return purchases.indices[cells][np.argsort(self._graph.times[cells], kind="stable")[::-1]]

    def disliked(self, customer: int) -> Indices:
        return self._graph.disliked.row(customer)[0]
