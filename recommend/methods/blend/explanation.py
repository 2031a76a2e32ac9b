"""Choose the reason to show for a recommended item, from each signal's part of its score."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from ....core.arrays import Indices, Weights
from ....core.runtime.jit import kernel
from ...graph.graph import Graph
from ...reasons.choice import LAST_RESORTS, VAGUE
from ...scoring.query import Batch
from ...scoring.scorer import Evidence
from .linear_ranker import UNSOLD
from .signals import Signal

CONVINCING = 0.15
"""A signal is convincing for an item that reaches this share of the signal's best value."""
SMALLEST_PART = 0.03
"""A cause with less than this share of an item's positive score parts is only a last resort."""
MIN_SPECIFIC_PRIORITY = 0.3
"""A signal needs this `reason_priority` for its reason to end the search for a better one."""
MAX_ATTEMPTS = 4
"""The largest number of signals that are asked for one item's reason."""
_N_FAMILIES = 6
_IMPERSONAL, _CONTENT, _PURCHASES, _CUSTOMERS, _OWN, _BROAD = range(_N_FAMILIES)
"""The families of signals. `_BROAD` is for attributes that many items share, such as a category."""
_FAMILIES = {
    "sales": _IMPERSONAL,
    "catalogue": _IMPERSONAL,
    "trend": _IMPERSONAL,
    "content": _CONTENT,
    "attributes": _CONTENT,
    "purchases": _PURCHASES,
    "customers": _CUSTOMERS,
    "interest": _OWN,
    "history": _OWN,
}
_TIER_WIDTH = 1e6
"""A signal's tier is multiplied by this, so that its strength only breaks ties within the tier."""


class Explainer:
    """Chooses the reason to show for each recommended item.

    An item's score is a sum over simple recommenders, called signals. The reason usually comes from
    the signals that use content or those that use purchases, whichever group added more. A group is
    judged as a whole, because its signals overlap and may offset each other. If neither group
    scores the item highly, a broader cause is named, such as a category or sales. If a signal has
    only a general reason, such as "chosen by people with tastes like yours", the next signal is
    tried.
    """

    def __init__(self, signals: Mapping[str, Signal]) -> None:
        self._names, self._signals = list(signals), list(signals.values())
        sentences = [one.sentence for one in self._signals]
        self._causes = np.array([sentences.index(one) for one in sentences], np.int32)
        self._families = np.array([_family(one) for one in self._signals], np.int32)
        self._priorities = np.array([one.reason_priority for one in self._signals], np.float32)
        # All "together" signals check the same claim, so the first of them answers for all.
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
        """Explain why each item `items[i]` is recommended to shopper `rows[i]` of the batch.

        An item's score is a sum over simple recommenders, called signals. Each item gets a list,
        whose first entry is the reason to show. If `whole` is true, the list has an entry for every
        signal, and the entries' scores add up to the item's score.

        `parts` holds each signal's contribution to the score. `shares` holds the signal's value for
        the item, divided by its highest value for that shopper. Both have the shape (signal, pair
        of shopper and item).
        """
        choices = _choices(self._families, self._causes, self._priorities, parts, shares).tolist()
        reasons: dict[int, Evidence] = {}
        credited: dict[int, int] = {}
        unproved: Iterable[int] = range(len(items))
        for attempt in range(MAX_ATTEMPTS):
            asked, vague = defaultdict(list), []
            for pair in unproved:
                if (place := choices[pair][attempt]) >= 0:
                    asked[self._provers[place]].append(pair)
            for prover, pairs in asked.items():
                chosen, signal = np.array(pairs), self._signals[prover]
                found = signal.why(graph, batch, rows.take(chosen), items.take(chosen))
                specific = signal.reason_priority >= MIN_SPECIFIC_PRIORITY
                for pair, cause in zip(pairs, found, strict=True):
                    proved = specific and cause.kind not in VAGUE
                    if not proved:
                        vague.append(pair)
                    # The first signal's reason is kept unless a later signal gives a better one.
                    if proved or attempt == 0 or _says_more(cause, reasons[pair]):
                        reasons[pair], credited[pair] = cause, choices[pair][attempt]
            if not vague:
                break
            unproved = vague
        if not whole:
            return [[reasons[pair]] for pair in range(len(items))]
        return self._breakdowns(graph, batch, rows, items, parts, shares, reasons, credited)

    def _breakdowns(
        self,
        graph: Graph,
        batch: Batch,
        rows: Indices,
        items: Indices,
        parts: Weights,
        shares: Weights,
        reasons: Mapping[int, Evidence],
        credited: Mapping[int, int],
    ) -> list[list[Evidence]]:
        """Split each recommended item's score into one cause for each simple recommender (signal).

        The cause chosen in `reasons` comes first, as the part of the signal at the position
        `credited`. The other causes follow from the highest score down.
        """
        evidence: list[list[Evidence]] = [[] for _ in reasons]
        for place, (name, signal) in enumerate(zip(self._names, self._signals, strict=True)):
            pairs = np.flatnonzero(shares[place] > 0)
            found = signal.why(graph, batch, rows[pairs], items[pairs])
            for pair, cause in zip(pairs.tolist(), found, strict=True):
                if credited[pair] == place:
                    cause = reasons[pair]
                evidence[pair].append(cause._replace(score=parts.item(place, pair), signal=name))
        for pair, causes in enumerate(evidence):
            if unsold := parts.item(-1, pair):
                causes.append(Evidence("no_sales", unsold, signal=UNSOLD))
            first = self._names[credited[pair]]
            causes.sort(key=lambda cause, first=first: (cause.signal != first, -cause.score))
        return evidence


def _says_more(new: Evidence, old: Evidence) -> bool:
    return old.kind in LAST_RESORTS and new.kind not in LAST_RESORTS


def _family(signal: Signal) -> int:
    if signal.sentence == "next_volume":
        return _OWN
    broad = signal.link_type == "attributes" and signal.reason_priority < 1
    return _BROAD if broad else _FAMILIES[signal.link_type]


@kernel
def _choices(
    families: Indices, causes: Indices, priorities: Weights, parts: Weights, shares: Weights
) -> Indices:
    """Choose which simple recommenders (signals) to ask for each recommended item's reason.

    Returns a row of signal numbers for each item, best first, padded with -1. Signals with the same
    number in `causes` give the same kind of reason, so at most one of them is chosen.
    """
    n_signals = len(families)
    choices = np.full((parts.shape[1], MAX_ATTEMPTS), -1, np.int32)
    totals, convincing = np.empty(_N_FAMILIES), np.empty(_N_FAMILIES, np.bool_)
    given, merits = np.empty(n_signals), np.empty(n_signals)
    for pair in range(len(choices)):
        totals[:] = 0
        convincing[:] = False
        given[:] = 0
        counted = 0.0
        for signal, family in enumerate(families):
            totals[family] += parts[signal, pair]
            given[causes[signal]] += parts[signal, pair]
            convincing[family] |= shares[signal, pair] * min(priorities[signal], 1) >= CONVINCING
            counted += max(parts[signal, pair], 0)
        for signal, family in enumerate(families):
            part, share = parts[signal, pair], shares[signal, pair]
            negligible = min(part, given[causes[signal]]) < SMALLEST_PART * counted
            tier = _tier(family, float(totals[family]), bool(convincing[family]), negligible)
            strength = part * np.sqrt(max(share, 0)) * priorities[signal] if tier > 0 else part
            merits[signal] = _TIER_WIDTH * (tier + 2) + strength if share > 0 else 0
        for attempt in range(MAX_ATTEMPTS):
            best = 0
            for signal in range(n_signals):
                best = signal if merits[signal] > merits[best] else best
            if attempt and merits[best] < 2 * _TIER_WIDTH:  # Only negligible causes are left.
                break
            choices[pair, attempt] = best
            for signal in range(n_signals):
                if causes[signal] == causes[best]:
                    merits[signal] = 0
    return choices


@kernel
def _tier(family: int, family_total: float, convincing: bool, negligible: bool) -> float:
    """Rate how good a reason one simple recommender (signal) would give. Higher is better.

    `family_total` is the score from all signals that use the same `family` of data. `convincing`
    means that one of them scores the item highly, compared with its best item.

    From highest to lowest:
    1. The shopper's own item, or its next volume.
    2. Convincing content or purchases, by the family's total part of the score.
    3. Convincing similar customers, or a convincing broad attribute.
    4. Convincing sales or newness.
    5. Any other signal that depends on the shopper.
    6. Any other sales or newness.
    7. A signal that added almost nothing to the score.
    """
    if family == _OWN:
        return 1e4
    if negligible:
        return -1.0
    if family in (_CUSTOMERS, _BROAD):
        return 2.5 if convincing else 1.0
    if family == _IMPERSONAL:
        return 2.0 if convincing else 0.5
    return 3 + family_total if convincing and family_total > 0 else 1.0
