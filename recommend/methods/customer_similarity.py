"""Customer similarity: the nearest neighbours of a shopper by attributes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from ...core.data.layers import CustomerLayer
from ...core.sparse.links import Links
from ...core.sparse.top_k import top_k_product
from ...core.storage.serialisation import stored
from ..graph.graph import Graph
from ..scoring.link_weights import LinkWeights
from ..scoring.query import Batch


def trait_weights(customers: CustomerLayer, weights: LinkWeights) -> dict[str, float]:
    """Return the weight of each customer attribute. By default they are equal and sum to 1."""
    usual = weights.customers / max(len(customers.attributes), 1)
    return {name: usual * weights.attribute(name) for name in sorted(customers.attributes)}


@stored("postings")
@dataclass(frozen=True, eq=False)
class CustomerSimilarity:
    """Finds the customers whose attributes, such as age or city, are most like a shopper's.

    sim(u, v) = Σ_a w_a · sim_a(u, v), over the attributes a
    """

    postings: Links
    """The index from attribute values to customers. See `attribute_postings`."""

    @classmethod
    def of(cls, graph: Graph) -> Self:
        return cls(attribute_postings(graph, graph.shared))

    def nearest(self, graph: Graph, batch: Batch, count: int) -> Links:
        """Find the `count` other customers whose attributes are most like each shopper's.

        Returns a sparse shopper-by-customer matrix of similarities.
        """
        traits = query_traits(graph, batch, trait_weights(graph.customers, batch.weights))
        return top_k_product(traits, self.postings, count, skip=batch.customers)


def attribute_postings(graph: Graph, purchases: Links) -> Links:
    """Build an inverted index from each attribute value to the customers who have it.

    The rows are the values of all attributes, in the order of the attributes' names. Customers
    without purchases are left out, because they have nothing to recommend.
    """
    attributes = graph.customers.attributes
    nobody = Links.empty(0, purchases.n_rows)
    postings = Links.stack([nobody, *(attributes[name].values.T for name in sorted(attributes))])
    return postings.where(purchases.degrees[postings.indices] > 0)


def query_traits(graph: Graph, batch: Batch, weights: Mapping[str, float]) -> Links:
    """Return a matrix of each shopper's attribute values, such as a city, scaled by `weights`.

    The result's columns match the rows of `attribute_postings`.
    """
    firsts, n_values = {}, 0
    for name, attribute in sorted(graph.customers.attributes.items()):
        firsts[name] = n_values
        n_values += len(attribute.keys)
    bounds, values, amounts = [0], [], []
    for query in batch.queries:
        for name, trait in sorted(query.traits.items()):
            values += [firsts[name] + value for value in trait.indices.tolist()]
            amounts += (trait.weights * float(weights[name])).tolist()
        bounds.append(len(values))
    return Links.from_arrays(bounds, values, amounts, n_values)
