"""The graph of items and shoppers as one weighted matrix, for the methods that search it.

Items are the first nodes, and shoppers follow them.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
import scipy

from ....core.arrays import Indices, Weights, require
from ....core.data.layers import Attribute
from ....core.sparse.links import Links
from ....core.sparse.products import dot_products
from ....core.sparse.top_k import top_k
from ....core.storage.serialisation import stored
from ...graph.graph import Graph
from ...scoring.link_weights import Approach, LinkWeights
from ...scoring.method_settings import NetworkSettings
from ...scoring.query import Batch
from ..customer_similarity import CustomerSimilarity, trait_weights
from ..item_similarity import attribute_weights

WEIGHTINGS_KEPT = 4
"""How many combined matrices are cached. Each set of link weights needs its own."""


class Start(NamedTuple):
    """The nodes that a graph search starts from: the shopper's items and similar customers."""

    nodes: Indices
    weights: Weights
    own: int
    """The shopper's own node, which the search never expands, or -1 for a visitor."""
    n_items: int
    min_shoppers: int
    """Activation from shoppers counts for an item only if at least this many shoppers send it."""


@stored("item_links", "customer_links", "customer_similarity")
@dataclass(frozen=True, eq=False)
class Network:
    """Connections for graph searches between items, and between customers, that share attributes.

    Each attribute, such as author or city, has its own matrix, so that a request can set its
    weight.
    """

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
        """Return the adjacency matrix of all items and shoppers, weighted as `batch` asks."""
        return self._remembered(graph, settings, batch.approach, batch.weights.model_dump_json())

    def starts(self, graph: Graph, batch: Batch, settings: NetworkSettings) -> Iterator[Start]:
        """Yield the nodes that each shopper's graph search starts from, with initial scores."""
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
        """Leave out the cache, which cannot be pickled for a cluster's workers."""
        return {name: value for name, value in vars(self).items() if name != "_remembered"}

    @cached_property
    def _remembered(self) -> Callable[..., Links]:
        return lru_cache(WEIGHTINGS_KEPT)(self._joined)

    def _joined(
        self, graph: Graph, settings: NetworkSettings, approach: Approach, weights_json: str
    ) -> Links:
        """Build one adjacency matrix from similar items, purchases and similar customers."""
        n_shoppers = self.customer_similarity.postings.n_columns
        require(n_shoppers == graph.purchases.n_rows, "the network does not fit the purchases")
        weights = LinkWeights.model_validate_json(weights_json)
        if approach == "content":
            weights = weights.overridden(purchases=0, customers=0)
        products = Links.empty(graph.n_items, graph.n_items)
        if approach != "collaborative":
            # Compute the damping with the default link weights. Otherwise it would undo the
            # request's own weights.
            sums = self._product_links(graph, LinkWeights()).row_sums()
            damping = np.maximum(sums, 1e-9) ** -settings.product_damping
            products = self._product_links(graph, weights).scaled(damping)
        purchases = graph.purchases.scaled(_damped(graph.purchases, settings.shopper_damping))
        purchases = purchases.where(graph.shareable)
        buyers = purchases.T.scaled(_damped(graph.counted.T, settings.item_damping))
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
    """Return n ** -power for each sparse row, where n is its number of entries, at least 1."""
    return np.maximum(links.degrees, 1).astype(np.float32) ** -power


ATTRIBUTE_WINDOW = 10
"""A row is linked to this many rows before it, and after it, among those that share a value."""


def attribute_links(attributes: Mapping[str, Attribute], known: Links) -> dict[str, Links]:
    """Link rows (items or customers) that share attribute values, without comparing all pairs.

    Returns a row-by-row matrix of similarities for each attribute. The pairs in `known` are
    compared too. Rows are sorted by their values, so that similar rows are close. A rare value
    links all its rows, and a common value links each row only to the rows near it.
    """
    columns = [attributes[name].values for name in sorted(attributes)]
    if not columns:
        return {}
    lasts = [np.append(-1, values.indices)[values.indptr[1:]] for values in columns]
    order = np.lexsort([last * (v.degrees > 0) for last, v in zip(lasts, columns, strict=True)])
    pairs = known.with_weights(1)
    for values in columns:
        pairs += _beside(values.take(order).T, order.astype(np.int32))
    similarities = {
        name: pairs.with_weights(dot_products(attribute.values, attribute.values, pairs))
        for name, attribute in attributes.items()
    }
    return {name: links.where(links.weights > 0) for name, links in similarities.items()}


def _beside(postings: Links, order: Indices) -> Links:
    """Pair up the items, or customers, that are near each other in the list of an attribute value.

    `postings` has one list for each value, of positions in `order`. Near means at most
    `ATTRIBUTE_WINDOW` places apart. Returns a symmetric matrix of the pairs.
    """
    value, row = postings.rows, order[postings.indices]
    steps = range(1, ATTRIBUTE_WINDOW + 1)
    same = [value[:-step] == value[step:] for step in steps]
    earlier = np.concatenate([row[:-step][same[step - 1]] for step in steps])
    later = np.concatenate([row[step:][same[step - 1]] for step in steps])
    pairs = Links.from_pairs(earlier, later, 1, (len(order), len(order)))
    return pairs + pairs.T
