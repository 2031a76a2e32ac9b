"""Sequential rules: what shoppers chose soon after the shopper's latest items."""

from collections.abc import Mapping
from typing import Self

from .....core.sparse.links import Links
from .....core.sparse.top_k import top_k
from .base import LINKS_KEPT, SignalInputs
from .item_links import ItemLinks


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
        (first, then, gaps), items = graph.successions(), faded.indices
        shape = graph.n_items, graph.n_items
        links = Links.from_pairs(items[first], items[then], faded.weights[then] / gaps, shape)
        links = links.where(inputs.support.holds_for(links))
        sales = faded.column_sums() + 1
        links = top_k(links.scaled(sales**-0.6, sales**-0.3), LINKS_KEPT)
        return {"next item": cls(links, recency_decay=2.0)} if links.n_links else {}
