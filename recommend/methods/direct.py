"""Direct retrieval: items similar to the shopper's, and the purchases of similar customers."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.sparse.links import Links
from ...core.sparse.products import Support
from ...core.sparse.top_k import top_k_product
from ...core.storage.serialisation import stored
from ..graph.graph import Graph
from ..scoring.link_weights import LinkWeights
from ..scoring.method_settings import DirectSettings, MethodSettings
from ..scoring.query import Batch
from ..scoring.scorer import Evidence, Scores, row_by_row, strongest_first
from .customer_similarity import CustomerSimilarity
from .item_similarity import alike, most_alike, why_alike


class _Terms(NamedTuple):
    """The three parts of the `direct` method's score, each a shopper-by-item matrix.

    They come from similar items, from customers with similar purchases, and from customers with
    similar attributes.
    """

    content: Links
    """From items that are similar to the shopper's."""
    taste: Links
    """From customers with similar purchases."""
    traits: Links
    """From customers with similar attributes."""


@stored("buyers", "customer_similarity", "settings")
@dataclass(frozen=True, eq=False)
class Direct:
    """Scores items by their similarity to the shopper's items, and by similar customers' purchases.

    content(k) = Σ_j favour(j) · sim(j, k)
    collaborative(k) = Σ_v sim(u, v) · favour(v, k)

    v runs over the customers nearest to shopper u, by the cosine of their purchases and by their
    attributes. The hybrid approach scales both scores to unit length, and mixes them.
    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    buyers: Links
    """Item-by-shopper purchases, with each shopper's purchases scaled to unit length."""
    customer_similarity: CustomerSimilarity
    settings: DirectSettings

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        buyers = graph.purchases.unit_rows().where(graph.shareable).T
        return cls(buyers, CustomerSimilarity.of(graph), settings.direct)

    def score(self, graph: Graph, batch: Batch) -> Scores:
        terms = self._terms(graph, batch)
        if batch.approach == "hybrid":
            terms = self._mixed(graph, batch, terms)

        def explain(row: int, items: Indices, whole: bool) -> list[list[Evidence]]:
            content, taste, traits = (term.dense_row(row)[items].tolist() for term in terms)
            sources = most_alike(graph.products, batch.queries[row], items, batch.weights)
            evidence = []
            for place, item in enumerate(items.tolist()):
                parts = [Evidence("taste", taste[place]), Evidence("like_you", traits[place])]
                if content[place]:
                    reason = why_alike(graph, sources[place], item, batch.weights)[0]
                    parts.append(reason._replace(score=content[place]))
                evidence.append(strongest_first(parts))
            return evidence

        return Scores(terms.content + terms.taste + terms.traits, row_by_row(explain))

    def _terms(self, graph: Graph, batch: Batch) -> _Terms:
        content = taste = traits = Links.empty(len(batch), graph.n_items)
        if batch.approach != "collaborative":
            content = Links.of(alike(graph.products, batch.history, batch.weights))
        if batch.approach != "content":
            count, history = self.settings.neighbours, batch.history.unit_rows()
            by_purchases = top_k_product(history, self.buyers, count, skip=batch.customers)
            by_attributes = self.customer_similarity.nearest(graph, batch, count)
            taste = _items_of(by_purchases * batch.weights.purchases, graph)
            traits = _items_of(by_attributes * self.settings.customers, graph)
        return _Terms(content, taste, traits)

    def _mixed(self, graph: Graph, batch: Batch, terms: _Terms) -> _Terms:
        """Rescale the scores from similar items and similar customers, so they can be added.

        Each is scaled to unit length. The first is then multiplied by `content_share`, and the
        second by 1 − `content_share`.
        """
        # Measure the lengths with the default link weights. Otherwise scaling would undo the
        # request's own weights.
        plain = replace(batch, weights=LinkWeights())
        usual = terms if batch.weights == plain.weights else self._terms(graph, plain)
        share = np.float32(self.settings.content_share)
        content = share * unit_length_factors(usual.content, batch)
        others = (1 - share) * unit_length_factors(usual.taste + usual.traits, batch)
        return _Terms(
            terms.content.scaled(content), terms.taste.scaled(others), terms.traits.scaled(others)
        )


def _items_of(neighbours: Links, graph: Graph) -> Links:
    """Score items by the purchases of each shopper's similar customers, `neighbours`.

    An item is scored only if at least `graph.min_shoppers` of those customers have it.
    """
    support = Support.of(neighbours, graph.shared, graph.min_shoppers)
    return top_k_product(neighbours, graph.shared, graph.n_items, support=support)


def unit_length_factors(scores: Links, batch: Batch) -> Weights:
    """Return, for each query, the factor that scales its scores to unit Euclidean length.

    Scaling lets two methods' scores be added. The query's own items are left out of the length.
    """
    factors = np.ones(len(batch), np.float32)
    for row, query in enumerate(batch.queries):
        items, values = scores.row(row)
        others = values[~np.isin(items, query.items)]
        length = np.sqrt(np.square(others, dtype=float).sum())
        if length:
            factors[row] /= length
    return factors
