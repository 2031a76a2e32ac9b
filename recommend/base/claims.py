"""Claims: what the shop's history lets a reason say, worked out when the model is fitted."""

from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import DAY, NO_TIME, Indices, Mask, Weights
from ...core.sparse.links import Links
from ...core.sparse.pairs import cells_of
from ...core.sparse.products import Support
from ...core.sparse.top_k import top_k_product
from ...core.storage.serialisation import stored

if TYPE_CHECKING:
    from .graph import Graph

SHOPPERS = 3
"""The fewest who must have done what a reason says that people do."""
LIFT = 2.0
"""How many times more often than by chance they must have done it."""
BEST_SELLERS = 1 / 20
"""Of the items that have sold."""
NEW_DAYS = 180
LINKS_KEPT = 200


@stored("together", "next", "same_order", "popular", "recent", "new")
@dataclass(frozen=True, eq=False)
class Claims:
    """A field for each kind of reason that needs proof. Links are from item to item."""

    together: Links
    """Enough shoppers have both. Weighted by the cosine of their shoppers."""
    next: Links
    """Those of them where enough chose the second soon after the first."""
    same_order: Links
    """Those of them that are also in enough orders together."""
    popular: Mask
    recent: Mask
    """The best sellers by `Graph.recent_sales`."""
    new: Mask

    @staticmethod
    def of(graph: "Graph") -> "Claims":
        least, shape = max(SHOPPERS, graph.min_shoppers), (graph.n_items, graph.n_items)
        together = _associated(graph.purchases, graph.without_outliers(graph.shared), least)
        first, then, _ = graph.successions()
        first, then = (
            links[graph.shareable[first] & graph.shareable[then]] for links in (first, then)
        )
        items = graph.purchases.indices
        after = Links.from_pairs(items[first], items[then], 1.0, shape)
        in_orders = _associated(graph.baskets, graph.without_outliers(graph.baskets), least)
        published = graph.items.published
        now = graph.now if graph.now != NO_TIME else published.max(initial=NO_TIME)
        return Claims(
            together,
            _common(after.where(after.weights >= least), together),
            _common(in_orders, together),
            _best_selling(graph, graph.sales) & _best_selling(graph, graph.purchases.T.degrees),
            _best_selling(graph, graph.recent_sales()) & bool(graph.span),
            (published != NO_TIME) & (published >= int(now) - NEW_DAYS * float(DAY)),
        )

    def hold(self, kind: str, sources: Indices, items: Indices) -> Mask:
        """For each pair, whether a reason of this kind may link the source to the item."""
        return cells_of(getattr(self, kind), sources, items) >= 0


def vague_sales(graph: "Graph", item: int) -> str:
    """The kind of reason that is true of any item."""
    return "sales" if graph.sales.item(item) > 0 else "unsold"


def _best_selling(graph: "Graph", sales: Weights | Indices) -> Mask:
    """The items in the top twentieth by these sales. A tie across that line is left out."""
    ordered = np.append(np.sort(sales[graph.sales > 0])[::-1], 0)
    below = ordered[ceil(BEST_SELLERS * (len(ordered) - 1))]
    return (sales > below) & (graph.purchases.T.degrees >= SHOPPERS)


def _associated(everyone: Links, counted: Links, least: int) -> Links:
    """lift(j, k) = (counted baskets with both) · baskets / (baskets with j · baskets with k)"""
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
    return cosines.where(both * np.count_nonzero(everyone.degrees) >= LIFT * products)


def _common(links: Links, others: Links) -> Links:
    return links.where(cells_of(others, links.rows, links.indices) >= 0)
