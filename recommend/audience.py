"""Audience: the customers most likely to want an item, by two steps through the graph.

    near(j)   = (cosine of the key phrases of j and the item + Σ_a w_a · sim_a)³ / sales_j^¼
    direct(c) = Σ_j favour(c, j) · near(j)
    spread(c) = Σ_j favour(c, j) · Σ_s favour(s, j) · seed(s) / (√size_s · sales_j^0.85)
    score(c)  = direct(c)^0.4 · spread(c) · √recency(c) / size_c^0.35

A seed is a shopper with a high `direct`, or one who has the item. Recency is the share of a history
that is left when it fades. Each factor is taken as a share of its mean, and has a floor.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Indices, Weights
from ..core.sparse.links import Links
from ..core.sparse.pairs import cells_of
from ..core.sparse.products import spread
from ..core.sparse.top_k import best_positive
from .graph.graph import Graph
from .graph.holdings import Stage
from .methods.overlap import Overlap
from .reasons.attribution import linked_sources, proved_sources
from .reasons.choice import best_reason
from .reasons.wording import Wording
from .scoring.scorer import Evidence

ATTRIBUTE_WEIGHTS = {"series": 0.35, "author": 0.35, "category": 0.1, "publisher": 0.1}
BUYERS_WORTH_CONTENT = 100
"""This many buyers of the item say as much as its text and attributes."""
INTEREST_BOOST = 10
"""What it multiplies a score by, that the customer has viewed the item or put it in the cart."""
HALF_LIVES = 8
"""How many times a purchase is halved over the length of a dated history."""
MIN_NEARNESS_TO_NAME = 0.02
"""The share of the highest `near` from which an item of the customer's is named as the reason."""


@dataclass(frozen=True, slots=True)
class Prospect:
    """One customer in an audience."""

    customer_id: str
    score: float
    """Comparable within one audience only."""
    reason: str
    """Why the item suits them, as a sentence for the customer."""
    reason_kind: str
    reason_items: tuple[str, ...]
    reason_words: tuple[str, ...]
    """These three are as in a `Hit`."""


@dataclass(frozen=True, eq=False)
class Audience:
    graph: Graph

    def of(
        self, item: int, editions: Indices, k: int, wording: Wording, without: Iterable[int] = ()
    ) -> list[Prospect]:
        """Leaves out whoever has or dislikes one of the `editions`, which include the item."""
        graph, near = self.graph, self._near(item)
        cells = np.flatnonzero(np.isin(graph.purchases.indices, editions))
        shoppers, stages = self._rows[cells], graph.habits.stages[cells]
        owners = np.unique(shoppers[stages >= Stage.OWN])
        scores, reached = self._scores(near, owners)
        scores[shoppers] *= INTEREST_BOOST
        scores[[*owners, *graph.disliked.T.take(editions).indices, *without]] = 0
        customers = best_positive(scores[: graph.n_customers], k)
        causes = self._reasons(item, customers, near, reached[customers])
        ids = graph.customers.customers.ids
        return [
            Prospect(ids[customer], scores.item(customer), *wording.reason(cause))
            for customer, cause in zip(customers.tolist(), causes, strict=True)
        ]

    def _near(self, item: int) -> Weights:
        products = self.graph.products
        own = products.descriptors.one_row(item).unit_rows()
        likeness = spread(own, products.descriptors.T)[0] / self._lengths
        for name in sorted(ATTRIBUTE_WEIGHTS.keys() & products.attributes.keys()):
            values = products.attributes[name].values
            likeness += ATTRIBUTE_WEIGHTS[name] * spread(values.one_row(item), values.T)[0]
        likeness[item] = 0
        return likeness**3 / self._sales**0.25

    def _scores(self, near: Weights, owners: Indices) -> tuple[Weights, np.ndarray]:
        """For every shopper: the score, and whether other shoppers' tastes add much to it."""
        graph, own = self.graph, self.graph.purchases.csr
        sizes, direct = np.maximum(graph.purchases.degrees, 1), _relative(own @ near)
        seeds = direct.copy()
        seeds[owners] += len(seeds) / BUYERS_WORTH_CONTENT
        reach = _relative(own @ (graph.shared.csr.T @ (seeds / np.sqrt(sizes)) / self._sales**0.85))
        floor = 0.02 * _relative(graph.purchases.degrees)
        scores = (
            (direct + 0.2) ** 0.4 * (reach + floor) * np.sqrt(self._recency + 0.1) / sizes**0.35
        )
        return scores.astype(np.float32), reach > 10 * floor

    def _reasons(
        self, item: int, customers: Indices, near: Weights, reached: np.ndarray
    ) -> list[Evidence]:
        graph = self.graph
        history, rows = graph.purchases.take(customers), np.arange(len(customers), dtype=np.int32)
        items = np.full(len(customers), item, np.int32)
        named = np.flatnonzero(near > MIN_NEARNESS_TO_NAME * near.max())
        links = Links.from_pairs(
            named, np.full_like(named, item), near[named], graph.products.links.shape
        )
        sources = linked_sources(graph, history, links, rows, items)
        earlier = linked_sources(graph, history, graph.series.following, rows, items)
        together = proved_sources(graph, history, "together", rows, items)
        overlap = Overlap(graph, np.maximum(sources, 0), items)
        looked = cells_of(graph.purchases, customers, items)

        def reason(row: int) -> Evidence:
            proposed = [together[row]] if together[row].via else []
            if looked[row] >= 0:
                proposed.append(Evidence(Stage(graph.habits.stages[looked[row]]).name.lower(), 0.0))
            if earlier[row] >= 0:
                proposed.append(Evidence("next_volume", 0.0, (earlier[row],)))
            if sources[row] >= 0:
                proposed += _in_common(graph, overlap, row)
            if reached[row]:
                proposed.append(Evidence("near_taste", 0.0))
            return best_reason(graph, item, proposed)

        return [reason(row) for row in rows.tolist()]

    @cached_property
    def _recency(self) -> np.ndarray:
        graph = self.graph
        left = graph.faded(graph.span / HALF_LIVES).row_sums()
        return _relative(left / np.maximum(graph.purchases.row_sums(), 1e-6))

    @cached_property
    def _rows(self) -> Indices:
        return self.graph.purchases.rows

    @cached_property
    def _sales(self) -> Weights:
        return np.maximum(self.graph.sales, 1)

    @cached_property
    def _lengths(self) -> Weights:
        return np.sqrt(np.maximum(self.graph.products.descriptors.row_sums(2), 1e-12))


def _relative(amounts: np.ndarray) -> np.ndarray:
    return amounts / max(amounts.sum() / max(len(amounts), 1), 1e-30)


def _in_common(graph: Graph, overlap: Overlap, pair: int) -> list[Evidence]:
    """Return the topics and attribute values that a pair of items shares, as possible reasons."""
    names = [name for name in ATTRIBUTE_WEIGHTS if name in graph.products.attributes]
    causes = [overlap.phrases(pair), *(overlap.value(name, pair) for name in names)]
    return [cause for cause in causes if cause.words]
