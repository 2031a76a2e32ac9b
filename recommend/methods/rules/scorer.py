"""The `rules` method: recommend by association rules from purchases, similar items, or both."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ....core.arrays import Indices
from ....core.sparse.links import Links
from ....core.storage.serialisation import stored
from ...graph.graph import Graph
from ...scoring.method_settings import MethodSettings
from ...scoring.query import Batch, Query
from ...scoring.scorer import Evidence, Scores, row_by_row, strongest_first
from .mining import RuleKind, RuleSet, ThresholdError, rules_of


@stored("kind", "rules")
@dataclass(frozen=True, eq=False)
class _Side:
    """Association rules of one kind: mined from purchases, or from items with similar text."""

    kind: RuleKind
    rules: RuleSet

    @cached_property
    def lifts(self) -> Links:
        """Return an item-by-item matrix of the association rules' summed lifts.

        Entry (j, k) sums the lift of every rule of the form {j, …} ⇒ {k, …}.
        """
        return self.rules.antecedents.scaled(self.rules.lift).T @ self.rules.consequents

    def strongest_antecedent(self, query: Query, item: int) -> tuple[int, ...]:
        """Return the antecedent of the best rule that recommends `item`, the shopper's items first.

        The best rule has the fewest antecedent items that the shopper lacks, then the highest lift.
        """
        leading = self.rules.consequents.T.row(item)[0]
        antecedents = self.rules.antecedents.take(leading)
        owned = antecedents.with_weights(np.isin(antecedents.indices, query.items))
        n_owned = owned.row_sums()
        lift = self.rules.lift[leading]
        n_missing = antecedents.degrees - n_owned
        best_rule = np.lexsort((-lift, n_missing, n_owned == 0))[0]
        items, mine = owned.row(best_rule)
        return tuple(items[np.argsort(-mine, kind="stable")].tolist())


@stored("purchase", "content")
@dataclass(frozen=True, eq=False)
class Rules:
    """Scores items by the lift of the association rules that lead to them from the shopper's items.

    score(k) = Σ_j favour(j) · Σ lift(rule), over the rules of the form {j, …} ⇒ {k, …}

    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    purchase: _Side
    content: _Side

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        def side(kind: RuleKind) -> _Side:
            return _Side(kind, rules_of(graph, kind, settings.rules))

        return cls(side("purchase"), side("content"))

    def score(self, graph: Graph, batch: Batch) -> Scores:
        weights = {}
        if batch.approach != "content":
            weights[self.purchase] = batch.weights.purchases
        if batch.approach != "collaborative":
            weights[self.content] = batch.weights.content
        advice = [side.rules.advice for side in weights if side.rules.advice]
        if advice and not any(len(side.rules) for side in weights):
            raise ThresholdError(" ".join(advice))
        fired = {side: batch.history * weight @ side.lifts for side, weight in weights.items()}

        def explain(row: int, items: Indices, whole: bool) -> list[list[Evidence]]:
            query = batch.queries[row]
            lifts = {side: links.dense_row(row) for side, links in fired.items()}
            return [
                strongest_first(
                    Evidence(
                        f"{side.kind}_rule",
                        float(lift[item]),
                        side.strongest_antecedent(query, item),
                    )
                    for side, lift in lifts.items()
                    if lift[item]
                )
                for item in items.tolist()
            ]

        return Scores(
            sum(fired.values(), Links.empty(len(batch), graph.n_items)), row_by_row(explain)
        )
