"""Explanation: from each signal's part of a score to the reason that is shown."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from ....core.arrays import Indices, Weights
from ....core.runtime.jit import kernel
from ...base.graph import Graph
from ...base.query import Batch
from ...base.scorer import VAGUE, Evidence
from .linear_ranker import UNSOLD
from .signals import Signal

CONVINCING = 0.15
"""A signal is worth naming for an item that has this share of its best value."""
SMALLEST_PART = 0.03
"""A cause that gave less than this share of all that counted for an item is no reason."""
TELLING = 0.3
"""The `reason_priority` from which a true reason is better than a vague one of a stronger cause."""
TRIED = 4
_FAMILIES = {
    "sales": 0,
    "catalogue": 0,
    "content": 1,
    "attributes": 1,
    "purchases": 2,
    "customers": 3,
    "interest": 4,
    "history": 4,
}
_IMPERSONAL, _CUSTOMERS, _OWN, _BROAD, _N_FAMILIES = 0, 3, 4, 5, 6
"""A broad attribute is one such as a category or a price."""


class Explainer:
    """A reason comes from content or from purchases, whichever gave more.

    Signals within a family overlap and may offset each other, so they are judged together. Broader
    causes are named where neither is convincing. If a cause can prove only a vague reason, the next
    is tried.
    """

    def __init__(self, signals: Mapping[str, Signal]) -> None:
        self._names, self._signals = list(signals), list(signals.values())
        sentences = [one.sentence for one in self._signals]
        self._causes = np.array([sentences.index(one) for one in sentences], np.int32)
        self._families = np.array([_family(one) for one in self._signals], np.int32)
        self._priorities = np.array([one.reason_priority for one in self._signals], np.float32)
        # Signals that prove the same claim in the same way need asking only once.
        proofs = [one.sentence if one.sentence == "together" else id(one) for one in self._signals]
        self._provers = [proofs.index(proof) for proof in proofs]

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
        choices = _choices(self._families, self._causes, self._priorities, parts, shares).tolist()
        reasons: dict[int, tuple[int, Evidence]] = {}
        unproved: Iterable[int] = range(len(items))
        for attempt in range(TRIED):
            asked, vague = defaultdict(list), []
            for pair in unproved:
                if (place := choices[pair][attempt]) >= 0:
                    asked[self._provers[place]].append(pair)
            for prover, pairs in asked.items():
                chosen, signal = np.array(pairs), self._signals[prover]
                found = signal.why(graph, batch, rows[chosen], items[chosen])
                telling = signal.reason_priority >= TELLING
                for pair, cause in zip(pairs, found, strict=True):
                    if not (proved := telling and cause.kind not in VAGUE):
                        vague.append(pair)
                    if proved or not attempt:
                        reasons[pair] = choices[pair][attempt], cause
            unproved = vague
        if not whole:
            return [[reasons[pair][1]] for pair in range(len(items))]
        return self._breakdowns(graph, batch, rows, items, parts, shares, reasons)

    def _breakdowns(
        self,
        graph: Graph,
        batch: Batch,
        rows: Indices,
        items: Indices,
        parts: Weights,
        shares: Weights,
        reasons: Mapping[int, tuple[int, Evidence]],
    ) -> list[list[Evidence]]:
        evidence: list[list[Evidence]] = [[] for _ in reasons]
        for place, (name, signal) in enumerate(zip(self._names, self._signals, strict=True)):
            pairs = np.flatnonzero(shares[place] > 0)
            found = signal.why(graph, batch, rows[pairs], items[pairs])
            for pair, cause in zip(pairs.tolist(), found, strict=True):
                cause = reasons[pair][1] if reasons[pair][0] == place else cause
                evidence[pair].append(cause._replace(score=parts.item(place, pair), signal=name))
        for pair, causes in enumerate(evidence):
            if unsold := parts.item(-1, pair):
                causes.append(Evidence("unsold", unsold, signal=UNSOLD))
            first = self._names[reasons[pair][0]]
            causes.sort(key=lambda cause, first=first: (cause.signal != first, -cause.score))
        return evidence


def _family(signal: Signal) -> int:
    if signal.sentence == "next_volume":
        return _OWN
    broad = signal.link_type == "attributes" and signal.reason_priority < 1
    return _BROAD if broad else _FAMILIES[signal.link_type]


@kernel
def _choices(
    families: Indices, causes: Indices, priorities: Weights, parts: Weights, shares: Weights
) -> Indices:
    """For each pair, the signals to try for its reason, one of each cause, and then -1."""
    n_signals = len(families)
    choices = np.full((parts.shape[1], TRIED), -1, np.int32)
    totals, convincing = np.empty(_N_FAMILIES), np.empty(_N_FAMILIES, np.bool_)
    given, merits = np.empty(n_signals), np.empty(n_signals)
    for pair in range(len(choices)):
        totals[:], convincing[:], given[:], counted = 0, False, 0, 0.0
        for signal, family in enumerate(families):
            totals[family] += parts[signal, pair]
            given[causes[signal]] += parts[signal, pair]
            convincing[family] |= shares[signal, pair] * min(priorities[signal], 1) >= CONVINCING
            counted += max(parts[signal, pair], 0)
        for signal, family in enumerate(families):
            part, share = parts[signal, pair], shares[signal, pair]
            # Best first: the shopper's own item or its sequel; content or purchases that convince;
            # like customers or a broad attribute that do; sales that do; any personal family; any
            # sales; and last a cause that gave next to nothing.
            if family == _OWN:
                standing = 1e4
            elif min(part, given[causes[signal]]) < SMALLEST_PART * counted:
                standing = -1.0
            elif family in (_CUSTOMERS, _BROAD):
                standing = 2.5 if convincing[family] else 1.0
            elif family == _IMPERSONAL:
                standing = 2.0 if convincing[family] else 0.5
            else:
                standing = 3 + totals[family] if convincing[family] and totals[family] > 0 else 1.0
            strength = part * np.sqrt(max(share, 0)) * priorities[signal] if standing > 0 else part
            merits[signal] = 1e6 * (standing + 2) + strength if share > 0 else 0
        for attempt in range(TRIED):
            best = 0
            for signal in range(n_signals):
                best = signal if merits[signal] > merits[best] else best
            if attempt and merits[best] < 2e6:
                break
            choices[pair, attempt] = best
            for signal in range(n_signals):
                merits[signal] *= causes[signal] != causes[best]
    return choices
