"""The scorer behind `similar`: items alike in content, bought together, or both."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.runtime.jit import kernel
from ...core.sparse.links import Links, joined, sets_of
from ...core.sparse.pairs import cells_of
from ...core.sparse.retrieval import IndexSearch, InvertedIndex, LazyScores, Product, retrieve
from ..graph.graph import Graph
from ..reasons.choice import reason_first
from ..scoring.query import Batch
from ..scoring.scorer import Evidence, Scores
from .item_similarity import attribute_index, attribute_weights
from .overlap import Overlap

TOGETHER = 8.0
"""The weight of shared buyers, as chosen by `python -m benchmarks.similar --validate`."""
SHRINKAGE = 5.0
"""Added to each item's sales, so that one or two shared buyers give only a low score."""
EXTRA_CANDIDATES = 60
"""Each term of the score proposes this many candidates more than the list's length."""
BUYERS_READ = 1000
"""If an item has more buyers than this, an evenly spaced sample of them is used."""


@dataclass(frozen=True, eq=False)
class Similar:
    """Scores items by their similarity to one item j, in content and in who buys them.

    score(k) = alike(j, k) + 8 · together(j, k)
    together(j, k) = Σ_s share(s) · favour(s, j) · favour(s, k) / √((sales_j + 5) · (sales_k + 5))

    s runs over shoppers, and share(s) = 2 / log2(2 + the length of the shopper's history).
    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    graph: Graph

    def score(self, graph: Graph, batch: Batch) -> Scores:
        sources, weights = batch.history, batch.weights
        attributes: dict[str, float] = {}
        together = content = None
        if batch.approach != "content" and weights.purchases:
            together = self._together(sources.indices.tolist())
        if batch.approach != "collaborative":
            content = Product(sources, graph.products.links) if weights.content else None
            attributes = attribute_weights(graph.products, weights)
        tables = [together, content, *(self._sharing(name, sources) for name in attributes)]
        depth = min(EXTRA_CANDIDATES + batch.length, graph.n_items)
        candidates, terms = retrieve(tables, batch.allowed, batch.barred, [depth] * len(tables))
        factors = [TOGETHER * weights.purchases, weights.content, *attributes.values()]
        totals = _weigh(terms, np.array(factors, np.float32))
        scores = Links(*candidates, totals, graph.n_items)

        def explain(rows: Indices, items: Indices, whole: bool) -> list[list[Evidence]]:
            columns = terms.take(cells_of(scores, rows, items), axis=1).T.tolist()
            source_items, evidence = sources.indices.take(rows), []
            overlap = Overlap(graph, source_items, items)
            proved = graph.claims.hold("together", source_items, items)
            for pair, (source, also_chosen) in enumerate(
                zip(source_items.tolist(), proved.tolist(), strict=True)
            ):
                bought, content, *shared = columns[pair]
                causes = []
                if also_chosen:
                    causes.append(Evidence("together", bought, (source,)))
                elif bought:
                    causes.append(Evidence("by_shoppers", bought, signal="taste"))
                # Skip the content look-ups if they cannot beat a proved "bought together" reason.
                to_beat = bought if also_chosen and not whole else 0
                if content + sum(shared) > to_beat:
                    by_attribute = dict(zip(attributes, shared, strict=True))
                    causes += overlap.causes(pair, content, by_attribute, whole=whole)
                evidence.append(reason_first(causes))
            return evidence

        return Scores(scores, explain, proved=True)

    def _together(self, sources: list[int]) -> LazyScores:
        """Score every item by the buyers that it shares with each of the items in `sources`."""
        graph, buyers, votes = self.graph, [], []
        for source in sources:
            shoppers, favour = graph.of_goal.shared.T.row(source)
            step = len(shoppers) // (BUYERS_READ + 1) + 1
            buyers.append(shoppers[::step])
            shares = self._shares.take(buyers[-1])
            votes.append(favour[::step] * shares * (step * self._damping.item(source)))
        voters = Links(*sets_of(buyers), joined(votes, np.float32), graph.shared.n_rows)
        return Product(voters, self._damped_purchases, graph.min_shoppers)

    def _sharing(self, name: str, sources: Links) -> LazyScores:
        """Return the scores for sharing a value of attribute `name` with each source item."""
        index = self._indexes[name]
        return IndexSearch(sources, index.vectors, index)

    @cached_property
    def _indexes(self) -> dict[str, InvertedIndex]:
        columns = self.graph.products.attributes.items()
        return {name: attribute_index(self.graph, one.values) for name, one in columns}

    @cached_property
    def _shares(self) -> Weights:
        return (2 / np.log2(2 + self.graph.goal_links.degrees)).astype(np.float32)

    @cached_property
    def _damping(self) -> Weights:
        return (1 / np.sqrt(self.graph.sales + SHRINKAGE)).astype(np.float32)

    @cached_property
    def _damped_purchases(self) -> Links:
        return self.graph.of_goal.shared.scaled(columns=self._damping)


@kernel
def _weigh(terms: Weights, factors: Weights) -> Weights:
    """Multiply each row of `terms` by its factor, in place, and return each column's sum."""
    totals = np.zeros(terms.shape[1], np.float32)
    for row, factor in enumerate(factors):
        for column in range(len(totals)):
            terms[row, column] *= factor
            totals[column] += terms[row, column]
    return totals
