"""The joint method: a weighted sum of category tree matching and graph propagation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...core.arrays import Indices
from ...core.sparse.links import Links, sets_of
from ...core.sparse.pairs import cells_of
from ...core.sparse.retrieval import Allowed
from ...core.sparse.top_k import ranked_cells
from ...core.storage.serialisation import stored
from ..graph.graph import Graph
from ..scoring.link_weights import LinkWeights
from ..scoring.method_settings import MethodSettings
from ..scoring.query import Batch
from ..scoring.scorer import Evidence, Scores, row_by_row, strongest_first
from ..scoring.visits import HeldOutVisit, held_out_visits
from .associate import Associate
from .direct import unit_length_factors
from .propagation import Propagation
from .tree.scorer import TreeMatching

WEIGHTS = tuple(tenths / 10 for tenths in range(11))
"""The weights of the tree's score to try: 0, 0.1, …, 1."""
PUBLISHED_WEIGHT = 0.1
"""The paper's weight, used if there are too few visits to tune on. It also breaks ties."""
MIN_HELD_OUT, MAX_HELD_OUT = 30, 500
RECALL_LIST_LENGTH = 20
VISITS_AT_ONCE = 25


@stored("tree", "propagation", "weight")
@dataclass(frozen=True, eq=False)
class Joint:
    """Scores items by a weighted sum of the `tree` and `propagation` methods.

    score(k) = w · tree(k) + (1 − w) · propagation(k), each scaled to unit length
    """

    tree: TreeMatching
    propagation: Propagation
    weight: float

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        carried = settings.propagation.overridden(ranking="carried")
        propagation = Propagation(Associate.prepare(graph, settings), carried)
        joint = cls(TreeMatching.prepare(graph, settings), propagation, PUBLISHED_WEIGHT)
        weight = settings.joint.weight
        return replace(joint, weight=joint._best_weight(graph) if weight is None else weight)

    def score(self, graph: Graph, batch: Batch) -> Scores:
        shares = self.weight, 1 - self.weight
        parts = self._parts(graph, batch)
        terms = [part.links * share for part, share in zip(parts, shares, strict=True)]

        def explain(row: int, items: Indices, whole: bool) -> list[list[Evidence]]:
            evidence: dict[int, list[Evidence]] = {item: [] for item in items.tolist()}
            all_evidence = False  # Each method gives only its reason.
            for part, term in zip(parts, terms, strict=True):
                values = term.dense_row(row)
                reached = items[values[items] > 0]
                reasons = part.explain(np.full_like(reached, row), reached, all_evidence)
                for item, (reason, *_) in zip(reached.tolist(), reasons, strict=True):
                    evidence[item].append(reason._replace(score=float(values[item])))
            return [strongest_first(causes) for causes in evidence.values()]

        return Scores(terms[0] + terms[1], row_by_row(explain))

    def _parts(self, graph: Graph, batch: Batch) -> list[Scores]:
        """Return the `tree` and `propagation` methods' scores, scaled so that they can be added.

        Each method's scores are divided by the Euclidean length of the scores that the method gives
        with default weights. Dividing by their own length would undo the request's weights.
        """
        plain, parts = replace(batch, weights=LinkWeights()), []
        for method in (self.tree, self.propagation):
            scores = method.score(graph, batch)
            usual = scores if batch.weights == plain.weights else method.score(graph, plain)
            parts.append(
                replace(scores, links=scores.links.scaled(unit_length_factors(usual.links, batch)))
            )
        return parts

    def _best_weight(self, graph: Graph) -> float:
        """Find the share of the score to give the `tree` method, by the best recall on test visits.

        The counts of items chosen together are rebuilt without the test visits, so that they do not
        contain what must be predicted.
        """
        purchases = graph.counted
        rng = np.random.default_rng(0)
        visitors = rng.permutation(np.flatnonzero(purchases.degrees > 1))
        held_out = np.zeros(purchases.n_rows, bool)
        held_out[visitors[: min(len(visitors) // 5, MAX_HELD_OUT)]] = True
        if held_out.sum() < MIN_HELD_OUT:
            return PUBLISHED_WEIGHT
        others = Associate.of(graph.shared.where(~held_out[graph.shared.rows]), graph.min_shoppers)
        blind = replace(self, propagation=replace(self.propagation, associate=others))
        visits = list(held_out_visits(graph, held_out, purchases, dated=False, rng=rng))
        recalls = np.zeros(len(WEIGHTS))
        for start in range(0, len(visits), VISITS_AT_ONCE):
            recalls += blind._recalls(graph, visits[start : start + VISITS_AT_ONCE])
        best = (weight for weight, r in zip(WEIGHTS, recalls, strict=True) if r == recalls.max())
        return min(best, key=lambda weight: abs(weight - PUBLISHED_WEIGHT))

    def _recalls(self, graph: Graph, visits: Sequence[HeldOutVisit]) -> list[float]:
        """Return the total recall on the test visits for each `tree` method weight in `WEIGHTS`."""
        queries = [query for query, _ in visits]
        owned = sets_of([query.items for query in queries])
        batch = Batch(queries, Allowed(graph.items.available), owned, RECALL_LIST_LENGTH)
        tree, propagation = (part.links for part in self._parts(graph, batch))
        # An item that only the tree reaches can be listed only if it is among the tree's best.
        contending = cells_of(propagation, tree.rows, tree.indices) >= 0
        contending[ranked_cells(tree, RECALL_LIST_LENGTH, batch.allowed.mask, owned)[1]] = True
        tree = tree.where(contending)
        wanted = Links.from_arrays(*sets_of([items for _, items in visits]), [], graph.n_items)
        shares = wanted.with_weights(1).unit_rows(1).csr.toarray()
        recalls = []
        for weight in WEIGHTS:
            scores = tree * weight + propagation * (1 - weight)
            indptr, cells = ranked_cells(scores, RECALL_LIST_LENGTH, batch.allowed.mask, owned)
            rows = np.repeat(np.arange(len(visits)), np.diff(indptr))
            recalls.append(float(shares[rows, scores.indices[cells]].sum(dtype=float)))
        return recalls
