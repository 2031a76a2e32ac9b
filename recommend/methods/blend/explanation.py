"""Explanation: from each signal's part of a score to the reason that is shown."""

from collections.abc import Mapping

import numpy as np

from ....core.arrays import Indices, Weights
from ....core.runtime.jit import kernel
from ...base.graph import Graph
from ...base.query import Batch
from ...base.scorer import Evidence
from .linear_ranker import UNSOLD
from .signals import Signal

CONVINCING = 0.15
"""A signal is worth naming for an item that has this share of its best value."""
_FAMILIES = {
    "sales": 0,
    "catalogue": 0,
    "content": 1,
    "attributes": 1,
    "purchases": 2,
    "customers": 3,
}
_IMPERSONAL, _N_FAMILIES = 0, 4


class Explainer:
    """A reason comes from the family of personal signals that gave the most.

    Signals within a family overlap and may offset each other, so they are judged together. Sales
    and newness are named where no personal signal is convincing.
    """

    def __init__(self, signals: Mapping[str, Signal]) -> None:
        self._signals = list(signals.items())
        self._families = np.array([_FAMILIES[one.link_type] for one in signals.values()], np.int32)
        self._priorities = np.array([one.reason_priority for one in signals.values()], np.float32)

    def explain(
        self,
        graph: Graph,
        batch: Batch,
        rows: Indices,
        items: Indices,
        parts: Weights,
        shares: Weights,
        whole: bool,
    ) -> list[list[Evidence]]:
        """The evidence for each pair of row and item. With `whole`, it adds up to the score.

        `parts` and `shares` have a row for each signal, and a column for each pair.
        """
        reasons = _reason_signals(self._families, self._priorities, parts, shares).tolist()
        if whole:
            return self._breakdowns(graph, batch, rows, items, parts, shares, reasons)
        evidence: list[list[Evidence]] = [[]] * len(reasons)
        for place in set(reasons):
            pairs = [pair for pair, reason in enumerate(reasons) if reason == place]
            chosen = np.array(pairs)
            found = self._signals[place][1].why(graph, batch, rows[chosen], items[chosen])
            for pair, cause in zip(pairs, found, strict=True):
                evidence[pair] = [cause]
        return evidence

    def _breakdowns(
        self,
        graph: Graph,
        batch: Batch,
        rows: Indices,
        items: Indices,
        parts: Weights,
        shares: Weights,
        reasons: list[int],
    ) -> list[list[Evidence]]:
        evidence: list[list[Evidence]] = [[] for _ in reasons]
        for place, (name, signal) in enumerate(self._signals):
            pairs = np.flatnonzero(shares[place] > 0)
            found = signal.why(graph, batch, rows[pairs], items[pairs])
            for pair, cause in zip(pairs.tolist(), found, strict=True):
                evidence[pair].append(cause._replace(score=parts.item(place, pair), signal=name))
        for pair, causes in enumerate(evidence):
            if unsold := parts.item(-1, pair):
                causes.append(Evidence("unsold", unsold, signal=UNSOLD))
            first = self._signals[reasons[pair]][0]
            causes.sort(key=lambda cause, first=first: (cause.signal != first, -cause.score))
        return evidence


@kernel
def _reason_signals(
    families: Indices, priorities: Weights, parts: Weights, shares: Weights
) -> Indices:
    """For each pair, the signal that its reason comes from."""
    reasons = np.zeros(parts.shape[1], np.int32)
    for pair in range(len(reasons)):
        totals, convincing = np.zeros(_N_FAMILIES), np.zeros(_N_FAMILIES, np.bool_)
        for signal, family in enumerate(families):
            totals[family] += parts[signal, pair]
            convincing[family] |= shares[signal, pair] * min(priorities[signal], 1) >= CONVINCING
        best_standing = best_strength = 0.0
        for signal, family in enumerate(families):
            # Best first: a personal family that convinces, sales that do, then any personal one.
            if family == _IMPERSONAL:
                standing = 2.0 if convincing[family] else 0.5
            else:
                standing = 3 + totals[family] if convincing[family] and totals[family] > 0 else 1.0
            share = shares[signal, pair]
            if share > 0 and standing >= best_standing:
                strength = max(parts[signal, pair], 0.05) * np.sqrt(share) * priorities[signal]
                if standing > best_standing or strength > best_strength:
                    reasons[pair], best_standing, best_strength = signal, standing, strength
    return reasons
