"""The customers whose attributes are most like a shopper's."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse

from ...core.data.layers import CustomerLayer
from ...core.sparse.links import Links
from ...core.sparse.top_k import top_k_product
from ...core.storage.serialisation import stored
from ..base.graph import Graph
from ..base.options import LinkWeights
from ..base.query import Batch


def trait_weights(customers: CustomerLayer, weights: LinkWeights) -> dict[str, float]:
    """The weight of each attribute. The usual ones are equal, and add up to 1."""
    usual = weights.customers / max(len(customers.attributes), 1)
    return {name: usual * weights.attribute(name) for name in sorted(customers.attributes)}


@stored("holders")
@dataclass(frozen=True, eq=False)
class CustomerSimilarity:
    """sim(u, v) = Σ_a w_a · sim_a(u, v)"""

    postings: Links
    """The values of each attribute in turn, to the customers who hold them and have purchases."""

    @classmethod
    def of(cls, graph: Graph) -> Self:
        attributes = graph.customers.attributes
        nobody = Links.empty(0, graph.purchases.n_rows)
        postings = Links.stack(
            [nobody, *(attributes[name].values.T for name in sorted(attributes))]
        )
        return cls(postings.where(graph.purchases.degrees[postings.indices] > 0))

    def nearest(self, graph: Graph, batch: Batch, count: int) -> Links:
        """Query to the `count` other customers who are most like it."""
        traits = [
            batch.traits(name, len(graph.customers.attributes[name].keys)).csr * np.float32(weight)
            for name, weight in trait_weights(graph.customers, batch.weights).items()
        ]
        if not traits:
            return Links.empty(len(batch), self.postings.n_columns)
        values = Links.of(scipy.sparse.hstack(traits, format="csr"))
        return top_k_product(values, self.postings, count, skip=batch.customers)
