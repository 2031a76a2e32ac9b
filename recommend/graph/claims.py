"""Compute which statements the shop's history supports, such as "often bought together".

A reason may make such a statement, called a claim, only for the items that are listed here.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from ...core.arrays import DAY, NO_TIME, Indices, Mask, Weights
from ...core.data.time import trusted_range
from ...core.sparse.links import Links
from ...core.sparse.pairs import cells_of
from ...core.sparse.products import Support
from ...core.sparse.top_k import top_k_product
from ...core.storage.serialisation import stored
from .chance import beyond_chance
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
    """Pairs of items that share more shoppers than chance explains, weighted by their cosine."""
    next: Links
    """The `together` pairs where the second item follows the first more often than by chance."""
    same_order: Links
    """The `together` pairs that are also in the same order more often than by chance."""
    popular: Mask
    recent: Mask
    """The best sellers by `Graph.recent_sales`."""
    new: Mask

    @staticmethod
    def of(graph: PurchaseGraph) -> "Claims":
        """Work out which statements, such as "often bought together", the shop's sales support.

        `graph` must hold no browsing, that is, no views, carts or wish lists that led to no sale.
        """
        least = max(MIN_CLAIM_SHOPPERS, graph.min_shoppers)
        together = _associated(graph.purchases, graph.without_outliers(graph.shared), least)
        in_orders = _associated(graph.baskets, graph.without_outliers(graph.baskets), least)
        by_favour = _best_selling(graph, graph.sales)
        by_shoppers = _best_selling(graph, graph.purchases.T.degrees)
        return Claims(
            together=together,
            next=_common(_successions(graph, least), together),
            same_order=_common(in_orders, together),
            popular=by_favour & by_shoppers,
            recent=_best_selling(graph, graph.recent_sales()) & bool(graph.span),
            new=_newly_published(graph),
        )

    def hold(self, kind: str, sources: Indices, items: Indices) -> Mask:
        """Return whether the shop's history supports a statement about each pair of items.

        Pair i is `(sources[i], items[i])`. `kind` names the statement: "together" (chosen by the
        same shoppers), "next" (chosen soon after) or "same_order" (bought in one order).
        """
        return cells_of(getattr(self, kind), sources, items) >= 0


def _best_selling(graph: PurchaseGraph, sales: Weights | Indices) -> Mask:
    """Mark the best sellers: the top 5% of the sold items, ranked by `sales`.

    An item is not marked if it ties with an item outside the top 5%, or if it has fewer than
    `MIN_CLAIM_SHOPPERS` shoppers.
    """
    ordered = np.append(np.sort(sales[graph.sales > 0])[::-1], 0)
    below = ordered[ceil(BEST_SELLER_SHARE * (len(ordered) - 1))]
    return (sales > below) & (graph.purchases.T.degrees >= MIN_CLAIM_SHOPPERS)


def _newly_published(graph: PurchaseGraph) -> Mask:
    """Mark the items that were published in the last `NEW_DAYS` days of the history, or later.

    A stray event long after the others does not move the end of the history. If hardly any event
    has a date, the latest publication stands for the end. An item that was already selling before
    those days is a reprint, and is not new.
    """
    published, dated = graph.items.published, graph.times[graph.times != NO_TIME]
    if graph.now == NO_TIME or 20 * len(dated) < len(graph.times):
        now = int(published.max(initial=NO_TIME))
    else:
        last = trusted_range(dated)[1]
        now = last + 1 if last < dated.max(initial=last) else graph.now
    start = now - NEW_DAYS * float(DAY)
    is_early_sale = (graph.times != NO_TIME) & (graph.times < start)
    early_buyers = np.bincount(graph.purchases.indices[is_early_sale], minlength=graph.n_items)
    return (published != NO_TIME) & (published >= start) & (early_buyers < MIN_CLAIM_SHOPPERS)


def _associated(everyone: Links, counted: Links, least: int) -> Links:
    """Find the item pairs that share at least `least` baskets, and more than chance explains.

    Returns an item-by-item matrix of their cosine similarities. `everyone` is the basket-by-item
    matrix, and `counted` is the part of it in which pairs are counted. The test against chance
    allows for large baskets, which put any two items together:

    expected(j, k) = Σ_{baskets with j} (the basket's size − 1) · k's share of all the lines

    A pair's lift must also be at least `MIN_LIFT`, since a large shop can prove a tiny effect:

    lift(j, k) = (counted baskets with both) · baskets / (baskets with j · baskets with k)
    """
    sizes = np.bincount(everyone.indices, minlength=everyone.n_columns)
    lines = np.bincount(counted.indices, minlength=counted.n_columns)
    chances = np.bincount(counted.indices, (counted.degrees - 1)[counted.rows], len(sizes))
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
    is_strong = both * np.count_nonzero(everyone.degrees) >= MIN_LIFT * products
    is_real = beyond_chance(cosines.with_weights(both), chances, lines / max(lines.sum(), 1))
    return cosines.where(is_strong & is_real)


def _successions(graph: PurchaseGraph, least: int) -> Links:
    """Count, for each pair of items, how often shoppers chose the second soon after the first.

    A pair is kept only if its count is at least `least`, and is higher than chance explains.
    """
    first, then, _ = graph.successions()
    shareable, items = graph.shareable[first] & graph.shareable[then], graph.purchases.indices
    shape = graph.n_items, graph.n_items
    after = Links.from_pairs(items[first[shareable]], items[then[shareable]], 1.0, shape)
    chances, shares = after.row_sums(), after.column_sums() / max(np.count_nonzero(shareable), 1)
    after = after.where(after.weights >= least)
    return after.where(beyond_chance(after, chances, shares))


def _common(links: Links, others: Links) -> Links:
    """Keep the entries of the sparse matrix `links` whose row and column are also in `others`."""
    return links.where(cells_of(others, links.rows, links.indices) >= 0)
