"""Demographic signals: what customers with attributes like the shopper's have bought."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from .....core.arrays import Indices
from .....core.sparse.links import Links
from .....core.sparse.products import Support
from .....core.sparse.retrieval import LazyScores, Product
from .....core.sparse.top_k import top_k, top_k_product
from .....core.storage.serialisation import stored
from ....graph.graph import Graph
from ....scoring.query import Batch
from ....scoring.scorer import Evidence
from ...customer_similarity import attribute_postings, query_traits
from .base import LinkType, SignalInputs

N_NEAREST_CUSTOMERS = 300
HOLDERS_KEPT = 5000
"""For each attribute value, the index keeps this many customers: those with most weight on it."""
ITEMS_PER_VALUE = 1000


class _ByAttributes:
    link_type: ClassVar[LinkType] = "customers"
    sentence = "like_you"
    reason_priority = 1.0

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        return [Evidence(self.sentence, 0.0)] * len(items)


@stored("postings", "purchases")
@dataclass(frozen=True, eq=False)
class DemographicKnn(_ByAttributes):
    """Scores items by the purchases of the 300 customers with the most similar attributes.

    score(k) = Σ_c sim(c)² · favour(c, k)

    sim is the cosine similarity of the attribute values, each weighted by its IDF.
    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    postings: Links
    purchases: Links

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        purchases = inputs.shared
        postings = attribute_postings(inputs.graph, purchases)
        if not postings.n_links:
            return {}
        n_buyers = np.count_nonzero(inputs.graph.purchases.degrees[: inputs.graph.n_customers])
        idf = np.log1p(n_buyers / np.maximum(postings.degrees, 1))
        profiles = _softened(postings).scaled(rows=idf).T.unit_rows()
        holders = top_k(profiles.T.scaled(rows=idf), HOLDERS_KEPT)
        return {"nearest customers": cls(holders, purchases)}

    def scores(self, graph: Graph, batch: Batch) -> LazyScores:
        traits = _softened(_traits(graph, batch))
        nearest = top_k_product(traits, self.postings, N_NEAREST_CUSTOMERS, skip=batch.customers)
        votes = nearest.with_weights(nearest.weights**2)
        return Product(votes, self.purchases, graph.min_shoppers)


@stored("lifts")
@dataclass(frozen=True, eq=False)
class Segments(_ByAttributes):
    """Scores items by how much more often customers with the shopper's attributes buy them.

    score(k) = Σ_v trait(v) · sales(v, k) / ((sales(v) + 20) · (sales(k) + 5))

    v runs over attribute values, such as an age band, and trait(v) is the shopper's weight for v.
    """

    lifts: Links

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        purchases = inputs.shared
        postings = attribute_postings(inputs.graph, purchases)
        if not postings.n_links:
            return {}
        by_value = postings.scaled(columns=purchases.row_sums()).row_sums()
        by_item = purchases.scaled(rows=postings.column_sums() > 0).column_sums()
        sides = postings.scaled(1 / (by_value + 20)), purchases.scaled(columns=1 / (by_item + 5))
        support = Support.of(postings, purchases, inputs.graph.min_shoppers)
        return {"segments": cls(top_k_product(*sides, ITEMS_PER_VALUE, support=support))}

    def scores(self, graph: Graph, batch: Batch) -> LazyScores:
        return Product(_traits(graph, batch), self.lifts)


def _traits(graph: Graph, batch: Batch) -> Links:
    weights = {name: batch.weights.attribute(name) for name in graph.customers.attributes}
    return query_traits(graph, batch, weights)


def _softened(values: Links) -> Links:
    """Take the square root of each weight, so that an attribute with many values counts for more.

    Ten interests say more about a customer than one gender does.
    """
    return values.with_weights(np.sqrt(values.weights))
