"""The two-layer graph as one set of weighted links, for the methods that search it.

Items are the first nodes, and shoppers follow them.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse

from ....core.arrays import Indices, Weights, require
from ....core.sparse.links import Links
from ....core.sparse.top_k import top_k
from ....core.storage.serialisation import stored
from ...base.graph import Graph
from ...base.link_weights import Approach, LinkWeights
from ...base.method_settings import NetworkSettings
from ...base.query import Batch
from ..customer_similarity import CustomerSimilarity, trait_weights
from ..item_similarity import attribute_weights
from .attribute_links import attribute_links

WEIGHTINGS_KEPT = 4


class Start(NamedTuple):
    """Where a search begins: a shopper's links to their items and to like customers."""

    nodes: Indices
    weights: Weights
    own: int
    """The shopper's node, to which no search returns, or -1."""
    n_items: int
    min_shoppers: int
    """What shoppers send to an item counts only if this many of them do."""


@stored("item_links", "customer_links", "customer_similarity")
@dataclass(frozen=True, eq=False)
class Network:
    """Each attribute keeps its own links, so that a request can weigh them as it likes."""

    item_links: Mapping[str, Links]
    customer_links: Mapping[str, Links]
    customer_similarity: CustomerSimilarity

    @classmethod
    def of(cls, graph: Graph) -> Self:
        unlinked = Links.empty(graph.n_customers, graph.n_customers)
        return cls(
            attribute_links(graph.products.attributes, graph.products.links),
            attribute_links(graph.customers.attributes, unlinked),
            CustomerSimilarity.of(graph),
        )

    def links(self, graph: Graph, batch: Batch, settings: NetworkSettings) -> Links:
        """Node to node, by the link types that the batch switches on."""
        return self._remembered(graph, settings, batch.approach, batch.weights.model_dump_json())

    def starts(self, graph: Graph, batch: Batch, settings: NetworkSettings) -> Iterator[Start]:
        like = Links.empty(len(batch), 0)
        if batch.approach != "content":
            like = self.customer_similarity.nearest(graph, batch, settings.neighbours)
        for row, query in enumerate(batch.queries):
            customers, similarities = like.row(row)
            yield Start(
                np.append(query.items, customers + np.int32(graph.n_items)),
                np.append(query.favour, similarities * np.float32(settings.customers)),
                graph.n_items + query.customer if query.customer >= 0 else -1,
                graph.n_items,
                graph.min_shoppers,
            )

    def __getstate__(self) -> dict[str, object]:
        """For a cluster's workers, which cannot be sent the cache."""
        return {name: value for name, value in vars(self).items() if name != "_remembered"}

    @cached_property
    def _remembered(self) -> Callable[..., Links]:
        return lru_cache(WEIGHTINGS_KEPT)(self._joined)

    def _joined(
        self, graph: Graph, settings: NetworkSettings, approach: Approach, weights_json: str
    ) -> Links:
        n_shoppers = self.customer_similarity.postings.n_columns
        require(n_shoppers == graph.purchases.n_rows, "the network does not fit the purchases")
        weights = LinkWeights.model_validate_json(weights_json)
        if approach == "content":
            weights = weights.overridden(purchases=0, customers=0)
        products = Links.empty(graph.n_items, graph.n_items)
        if approach != "collaborative":
            # The usual weights set the damping. The request's own would cancel themselves out.
            sums = self._product_links(graph, LinkWeights()).row_sums()
            damping = np.maximum(sums, 1e-9) ** -settings.product_damping
            products = self._product_links(graph, weights).scaled(damping)
        purchases = graph.purchases.scaled(_damped(graph.purchases, settings.shopper_damping))
        purchases = purchases.where(graph.shareable)
        buyers = purchases.T.scaled(_damped(graph.purchases.T, settings.item_damping))
        blocks = [
            [products * settings.products, buyers * (settings.buyers * weights.purchases)],
            [
                purchases * settings.purchases,
                self._customer_links(graph, weights, settings.neighbours) * settings.customers,
            ],
        ]
        return Links.of(scipy.sparse.block_array([[b.csr for b in row] for row in blocks]))

    def _product_links(self, graph: Graph, weights: LinkWeights) -> Links:
        links = graph.products.links * weights.content
        for name, weight in attribute_weights(graph.products, weights).items():
            links += self.item_links[name] * weight
        return links

    def _customer_links(self, graph: Graph, weights: LinkWeights, count: int) -> Links:
        links = Links.empty(graph.n_customers, graph.n_customers)
        for name, weight in trait_weights(graph.customers, weights).items():
            links += self.customer_links[name] * weight
        n_shoppers = graph.purchases.n_rows
        guests = Links.empty(n_shoppers - graph.n_customers, n_shoppers)
        return Links.from_arrays(*Links.stack([top_k(links, count), guests]).arrays, n_shoppers)


def _damped(links: Links, power: float) -> Weights:
    return np.maximum(links.degrees, 1).astype(np.float32) ** -power
