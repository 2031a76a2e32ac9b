"""Find the customers who are most likely to want one item, by two steps through the graph.

    near(j)   = (cosine of the key phrases of j and the item + Σ_a w_a · sim_a)³ / sales_j^¼
    direct(c) = Σ_j favour(c, j) · near(j)
    spread(c) = Σ_j favour(c, j) · Σ_s favour(s, j) · seed(s) / (√size_s · sales_j^0.85)
    score(c)  = direct(c)^0.4 · spread(c) · √recency(c) / size_c^0.35

c is a customer, s any shopper, and j an item. Favour is the strength of a liking, where a purchase
is 1, and size is the length of a history. A seed is a shopper with a high `direct`, or a shopper
who has the item. Recency is the share of a history's favour that is left after older events are
faded. Each factor is divided by its mean, and has a minimum value.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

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
from .reasons.choice import Proposer, best_reasons
from .reasons.wording import Wording
from .scoring.scorer import Evidence

ATTRIBUTE_WEIGHTS = {"series": 0.35, "author": 0.35, "category": 0.1, "publisher": 0.1}
BUYERS_WORTH_CONTENT = 100
"""This many buyers of the item carry as much weight as the item's text and attributes."""
INTEREST_BOOST = 10
"""A customer's score is multiplied by this if they viewed the item or put it in the cart."""
HALF_LIVES = 8
"""For recency, a purchase's weight is halved this many times over the whole history."""
MIN_NEARNESS_TO_NAME = 0.02
"""A reason may name a customer's item if its `near` is above this share of the highest."""


@dataclass(frozen=True, slots=True)
class Prospect:
    """One customer who is likely to want an item."""

    customer_id: str
    score: float
    """How likely the customer is to want the item. Scores compare only within one audience."""
    reason: str
    """Why the item suits the customer, as a sentence that the customer can read."""
    reason_kind: str
    reason_items: tuple[str, ...]
    reason_words: tuple[str, ...]
    """`reason_kind`, `reason_items` and `reason_words` mean the same as in `Hit`."""


@dataclass(frozen=True, eq=False)
class Audience:
    """Ranks the customers of one graph by how likely they are to want an item."""

    graph: Graph

    def of(
        self, item: int, editions: Indices, k: int, wording: Wording, without: Iterable[int] = ()
    ) -> list[Prospect]:
        """List the `k` customers most likely to want an item, each with a reason.

        Customers who own or dislike any of `editions`, which must include the item, are left out.
        So are the customers in `without`.
        """
        graph, near = self.graph, self._near(item)
        cells = np.flatnonzero(np.isin(graph.purchases.indices, editions))
        shoppers, stages = self._rows[cells], graph.stages[cells]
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
        """Return every item's similarity to `item`, by key phrases and attributes.

        Items with high sales get a lower value, and `item` itself gets 0.
        """
        products = self.graph.products
        own = products.descriptors.one_row(item).unit_rows()
        likeness = spread(own, products.descriptors.T)[0] / self._lengths
        for name in sorted(ATTRIBUTE_WEIGHTS.keys() & products.attributes.keys()):
            values = products.attributes[name].values
            likeness += ATTRIBUTE_WEIGHTS[name] * spread(values.one_row(item), values.T)[0]
        likeness[item] = 0
        return likeness**3 / self._sales**0.25

    def _scores(self, near: Weights, owners: Indices) -> tuple[Weights, np.ndarray]:
        """Score how likely each shopper is to want one item.

        `near` is every item's similarity to that item, and `owners` are the shoppers who have it.
        Also returns a mask of the shoppers whose score comes largely from other shoppers'
        purchases.
        """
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
        """Choose, for each of the customers, the reason to give for recommending `item`.

        `near` is every item's similarity to `item`. `reached` marks the customers whose score comes
        largely from other shoppers' purchases.
        """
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
        looked = cells_of(graph.purchases, customers, items).tolist()

        def own(row: int) -> Evidence | None:
            if looked[row] < 0:
                return None
            return Evidence(Stage(graph.stages[looked[row]]).name.lower(), 0.0)

        def next_volume(row: int) -> Evidence | None:
            return Evidence("next_volume", 0.0, (earlier[row],)) if earlier[row] >= 0 else None

        def shared_value(name: str, row: int) -> Evidence | None:
            return overlap.value(name, row) if sources[row] >= 0 else None

        proposers: dict[str, Proposer] = {
            "own": own,
            "next_volume": next_volume,
            "phrases": lambda row: overlap.phrases(row) if sources[row] >= 0 else None,
            "together": lambda row: together[row],
            "near_taste": lambda row: Evidence("near_taste", 0.0) if reached[row] else None,
        }
        for name in ATTRIBUTE_WEIGHTS.keys() & graph.products.attributes.keys():
            proposers[name] = partial(shared_value, name)
        return best_reasons(graph, item, len(customers), proposers)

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
    """Divide the amounts by their mean."""
    return amounts / max(amounts.sum() / max(len(amounts), 1), 1e-30)
