"""Explanation: from each signal's part of a score to the reason that is shown."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....core.arrays import Indices, Weights
from ....core.runtime.jit import kernel
from ...base.graph import Graph
from ...base.query import Query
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


@dataclass(frozen=True, eq=False)
class Explainer:
    """A reason comes from the family of personal signals that gave the most.

    Signals within a family overlap and may offset each other, so they are judged together. Sales
    and newness are named where no personal signal is convincing.
    """

    graph: Graph
    signals: Mapping[str, Signal]

    def explain(
        self, query: Query, items: Indices, parts: Weights, shares: Weights, whole: bool
    ) -> list[list[Evidence]]:
        """The evidence for each item. With `whole`, its scores add up to the item's."""
        reason_signals = _reason_signals(*self._traits, parts, shares)
        signals = list(self.signals.items())
        evidence: list[list[Evidence]] = [[] for _ in range(len(items))]
        for column in range(len(signals)) if whole else set(reason_signals.tolist()):
            name, signal = signals[column]
            rows = (shares[:, column] > 0 if whole else reason_signals == column).nonzero()[0]
            found = signal.why(self.graph, query, items[rows])
            for row, (kind, _, via, words, _) in zip(rows.tolist(), found, strict=True):
                evidence[row].append(Evidence(kind, parts.item(row, column), via, words, name))
        for row, causes in enumerate(evidence if whole else ()):
            if unsold := parts.item(row, -1):
                causes.append(Evidence("unsold", unsold, signal=UNSOLD))
            first = signals[reason_signals[row]][0]
            causes.sort(key=lambda cause, first=first: (cause.signal != first, -cause.score))
        return evidence

    @cached_property
    def _traits(self) -> tuple[Indices, Weights]:
        families = [_FAMILIES[signal.link_type] for signal in self.signals.values()]
        reason_priority = [signal.reason_priority for signal in self.signals.values()]
        return np.array(families, np.int32), np.array(reason_priority, np.float32)


@kernel
def _reason_signals(
    families: Indices, reason_priority: Weights, parts: Weights, shares: Weights
) -> Indices:
    """For each item, the signal that its reason comes from."""
    reason_signals = np.zeros(len(parts), np.int32)
    for row in range(len(parts)):
        totals, convincing = np.zeros(_N_FAMILIES), np.zeros(_N_FAMILIES, np.bool_)
        for signal, family in enumerate(families):
            totals[family] += parts[row, signal]
            convincing[family] |= (
                shares[row, signal] * min(reason_priority[signal], 1) >= CONVINCING
            )
        best = (0.0, 0.0)
        for signal, family in enumerate(families):
            # Best first: a personal family that convinces, sales that do, then any personal one.
            if family == _IMPERSONAL:
                priority = 2.0 if convincing[family] else 0.5
            else:
                priority = 3 + totals[family] if convincing[family] and totals[family] > 0 else 1.0
            if shares[row, signal] > 0:
                strength = (
                    max(parts[row, signal], 0.05)
                    * shares[row, signal] ** 0.5
                    * reason_priority[signal]
                )
                if (priority, strength) > best:
                    reason_signals[row], best = signal, (priority, strength)
    return reason_signals
