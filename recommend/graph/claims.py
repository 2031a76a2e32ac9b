"""Compute which statements the shop's history supports, such as "often bought together".

A reason may make such a statement, called a claim, only for the items that are listed here.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from ...core.arrays import DAY, NO_TIME, Indices, Mask, Weights
from ...core.sparse.links import Links
from ...core.sparse.pairs import cells_of
from ...core.sparse.products import Support
from ...core.sparse.top_k import top_k_product
from ...core.storage.serialisation import stored
from .purchases import PurchaseGraph

MIN_CLAIM_SHOPPERS = 3
"""A reason may say that people do something only if at least this many shoppers did it."""
MIN_LIFT = 2.0
"""Two items must be chosen together this many times more often than chance predicts."""
BEST_SELLER_SHARE = 1 / 20
"""The share of the sold items that count as best sellers."""
NEW_DAYS = 180
"""An item is new for this many days after its publication."""
LINKS_KEPT = 200


@stored("together", "next", "same_order", "popular", "recent", "new")
@dataclass(frozen=True, eq=False)
class Claims:
    """Records for which items a statement such as "often bought together" or "new" is true.

    A recommendation may give such a statement as its reason only for the items recorded here.
    """

    together: Links
    """Pairs of items that enough shoppers both chose, weighted by the cosine of their shoppers."""
    next: Links
    """The `together` pairs where enough shoppers chose the second item soon after the first."""
    same_order: Links
    """The `together` pairs that are also in the same order often enough."""
    popular: Mask
    recent: Mask
    """The best sellers by `Graph.recent_sales`."""
    new: Mask

    @staticmethod
    def of(graph: PurchaseGraph) -> "Claims":
        least, shape = max(MIN_CLAIM_SHOPPERS, graph.min_shoppers), (graph.n_items, graph.n_items)
        together = _associated(graph.purchases, graph.without_outliers(graph.shared), least)
        first, then, _ = graph.successions()
        shareable = graph.shareable[first] & graph.shareable[then]
        first, then = first[shareable], then[shareable]
        items = graph.purchases.indices
        after = Links.from_pairs(items[first], items[then], 1.0, shape)
        in_orders = _associated(graph.baskets, graph.without_outliers(graph.baskets), least)
        published = graph.items.published
        now = graph.now if graph.now != NO_TIME else published.max(initial=NO_TIME)
        by_favour = _best_selling(graph, graph.sales)
        by_shoppers = _best_selling(graph, graph.purchases.T.degrees)
        return Claims(
            together=together,
            next=_common(after.where(after.weights >= least), together),
            same_order=_common(in_orders, together),
            popular=by_favour & by_shoppers,
            recent=_best_selling(graph, graph.recent_sales()) & bool(graph.span),
            new=(published != NO_TIME) & (published >= int(now) - NEW_DAYS * float(DAY)),
        )

    def hold(self, kind: str, sources: Indices, items: Indices) -> Mask:
        """Return whether the shop's history supports a statement about each pair of items.

        Pair i is `(sources[i], items[i])`. `kind` names the statement: "together" (chosen by the
        same shoppers), "next" (chosen soon after) or "same_order" (bought in one order).
        """
        return cells_of(getattr(self, kind), sources, items) >= 0


def _best_selling(graph: PurchaseGraph, sales: Weights | Indices) -> Mask:
    """Mark the top 5% of the sold items by `sales`. Items that tie across the cut-off are left
    out.
    """
    ordered = np.append(np.sort(sales[graph.sales > 0])[::-1], 0)
    below = ordered[ceil(BEST_SELLER_SHARE * (len(ordered) - 1))]
    return (sales > below) & (graph.purchases.T.degrees >= MIN_CLAIM_SHOPPERS)


def _associated(everyone: Links, counted: Links, least: int) -> Links:
    """Find the item pairs that share at least `least` baskets, far more often than by chance.

    Returns an item-by-item matrix of their cosine similarities. `everyone` is the basket-by-item
    matrix, and `counted` is the part of it in which pairs are counted. A pair's lift must be at
    least `MIN_LIFT`:

    lift(j, k) = (counted baskets with both) · baskets / (baskets with j · baskets with k)
    """
    sizes = np.bincount(everyone.indices, minlength=everyone.n_columns)
    counted = counted.where(sizes[counted.indices] >= least).with_weights(1)
    damping = np.maximum(sizes, 1) ** -0.5
    cosines = top_k_product(
        counted.T.scaled(rows=damping),
        counted.scaled(columns=damping),
        LINKS_KEPT,
        skip=np.arange(len(sizes), dtype=np.int32),
        support=Support.of(counted.T, counted, least),
    )
    products = np.repeat(sizes, cosines.degrees) * sizes[cosines.indices].astype(float)
    both = np.rint(cosines.weights * np.sqrt(products))
    return cosines.where(both * np.count_nonzero(everyone.degrees) >= MIN_LIFT * products)


def _common(links: Links, others: Links) -> Links:
    """Keep the entries of the sparse matrix `links` whose row and column are also in `others`."""
    return links.where(cells_of(others, links.rows, links.indices) >= 0)
