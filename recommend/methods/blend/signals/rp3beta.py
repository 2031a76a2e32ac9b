"""RP3beta: a random walk from the shopper's items to their buyers, and on to those buyers' items.

    link(j→k) = Σ_b favour(b, j) · favour(b, k) / (sales_j^α · size_b^α · sales_k^β)

b runs over baskets, α = 0.6 and β = 0.3 (Paudel, Christoffel, Newell and Bernstein, 2016).
"""

from collections.abc import Mapping
from typing import Self

import numpy as np

from .....core.sparse.links import Links
from .....core.sparse.products import Support
from .....core.sparse.top_k import top_k_product
from .base import SIGNAL_LINKS_KEPT, SignalInputs
from .item_links import ItemLinks

ALPHA, BETA = 0.6, 0.3


def walk_links(baskets: Links, support: Support) -> Links:
    """Compute item-to-item weights by the RP3beta random walk: item → basket → another item.

    Each item keeps only its highest weights, among the pairs that pass `support`, the test that
    enough shoppers have both items.
    """
    sales, sizes = np.maximum(baskets.column_sums(), 1), np.maximum(baskets.row_sums(), 1)
    return top_k_product(
        baskets.T.scaled(sales**-ALPHA, sizes**-ALPHA),
        baskets.scaled(columns=sales**-BETA),
        SIGNAL_LINKS_KEPT,
        skip=np.arange(baskets.n_columns, dtype=np.int32),
        support=support,
        name="Linking items by their buyers",
        distribute=True,
    )


class RP3beta(ItemLinks):
    """Scores items by a random walk from the shopper's items, through their buyers, to other items.

    It has two variants: one treats the whole history alike, and one gives more weight to the
    shopper's latest items.
    """

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        walks = inputs.walks
        if not walks.n_links:
            return {}
        signals = {"shared buyers": cls(walks)}
        if inputs.graph.span:
            signals["latest buyers"] = cls(walks, recency_decay=1.0)
        return signals


class SameOrder(ItemLinks):
    """Scores items that are bought in the same order as the shopper's items, by an RP3beta walk."""

    sentence = "same_order"

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        links = walk_links(inputs.graph.without_outliers(inputs.graph.baskets), inputs.support)
        return {"same order": cls(links)} if links.n_links else {}
