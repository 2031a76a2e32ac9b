"""Sequential rules: what shoppers chose soon after the shopper's latest items."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from .....core.arrays import NO_TIME
from .....core.sparse.links import Links
from .....core.sparse.top_k import top_k
from .base import LINKS_KEPT, SignalInputs
from .item_links import ItemLinks

REACH = 4


class NextItem(ItemLinks):
    """link(j→k) = Σ 1/gap / (sales_j^0.6 · sales_k^0.3), over histories with k soon after j

    Recent histories count most: half as much for each quarter of the shop's history.
    """

    sentence = "next"

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        graph = inputs.graph
        if not graph.span:
            return {}
        faded = graph.faded(graph.span / 4)
        order = np.lexsort((graph.times, faded.rows))
        order = order[(graph.times[order] != NO_TIME) & ~graph.gifts[faded.indices[order]]]
        shoppers, times, items = faded.rows[order], graph.times[order], faded.indices[order]
        favour = faded.weights[order]
        links = Links.empty(graph.n_items, graph.n_items)
        for gap in range(1, REACH + 1):
            first = np.flatnonzero(
                (shoppers[gap:] == shoppers[:-gap]) & (times[gap:] > times[:-gap])
            )
            then = first + gap
            links += Links.from_pairs(items[first], items[then], favour[then] / gap, links.shape)
        links = links.where(inputs.support.holds_for(links))
        sales = faded.column_sums() + 1
        links = top_k(links.scaled(sales**-0.6, sales**-0.3), LINKS_KEPT)
        return {"next item": cls(links, recency_decay=2.0)} if links.n_links else {}
