"""The ranker's features and gates. A score is a sum over signals, so it splits into reasons.

    score = Σ_signal Σ_feature feature(signal) · Σ_gate gate · weight(signal, feature, gate)

A feature is one of four transforms of a signal's value v. Two compare v with the signal's best
value for the query, and two with its median in this shop. A gate is a number that describes the
request or the item, such as the length of the history. Gates let one set of weights serve members,
visitors, customers without a history, and unsold items.

Candidates are the last axis of every array, so that loops over them use vector instructions.
"""

from typing import NamedTuple

import numpy as np

from ....core.arrays import Indices, Mask, Weights
from ....core.runtime.jit import kernel
from ...graph.graph import Graph
from ...scoring.query import Batch
from .candidates import CandidateSet

FEATURES = ("√(v / best)", "⁴√(v / best)", "log(1 + v / median) / 2", "log(1 + 10v / median) / 4")
GATES = ("always", "visit", "no history", "history length", "unsold", "sales", "agreement")
ALWAYS_GATE, VISIT_GATE, NO_HISTORY, HISTORY_LENGTH, UNSOLD_GATE, SALES, AGREEMENT = range(
    len(GATES)
)
_N_FEATURES, _N_GATES = len(FEATURES), len(GATES)


class CandidateFeatures(NamedTuple):
    """The raw inputs of the ranking model, with one column for each shopper and candidate item."""

    values: Weights
    """Each signal's score for the candidate."""
    shares: Weights
    """Each value divided by the signal's best for the query, or -1 if the signal found nothing."""
    situation: Weights
    """Every gate except "agreement", which is computed later from the signals in use."""

    @staticmethod
    def of(graph: Graph, batch: Batch, chosen: CandidateSet) -> "CandidateFeatures":
        visiting = np.array([len(query.visit) > 0 for query in batch.queries])
        histories, sales = batch.history.indptr, graph.sales
        described = _describe(*chosen, visiting, histories, sales, graph.best_sales)
        return CandidateFeatures(chosen.values, *described)

    def take(self, kept: Mask) -> "CandidateFeatures":
        """Return only the candidates (columns) marked in `kept`."""
        return CandidateFeatures(*(table.compress(kept, axis=1) for table in self))

    def only(self, signals: Mask) -> "CandidateFeatures":
        """Return a copy with the scores of only the recommenders (rows) marked in `signals`."""
        return CandidateFeatures(self.values[signals], self.shares[signals], self.situation)

    def unreached(self, signals: Mask) -> Mask:
        """Mark the candidate items that none of the selected recommenders gave a score.

        `signals` selects the recommenders, as a mask with one value for each.
        """
        return _unreached(self.shares, signals)

    def expand(
        self, medians: Weights, ceilings: Weights, personal: Mask
    ) -> tuple[Weights, Weights]:
        """Compute the ranking model's two input arrays, `features` and `gates`.

        Features are transforms of each simple recommender's (signal's) score, with the shape
        (feature, signal, candidate). One extra signal is appended, whose only feature is 1 for an
        unsold item.

        Gates describe the shopper or the item, such as the length of the history, and have the
        shape (gate, candidate). The "agreement" gate is the mean of √(score / best score) over the
        `personal` signals that found anything for the shopper.
        """
        features, gates = _expand(
            self.values, self.shares, self.situation, medians, ceilings, personal
        )
        # The logarithm is taken here because NumPy's uses vector instructions and Numba's does not.
        logarithms = features[2:]
        np.log(logarithms, out=logarithms)
        return features, gates


def contributions(features: Weights, gates: Weights, weights: Weights) -> tuple[Weights, Weights]:
    """Return what each simple recommender adds to each candidate's score, and the total scores.

    `features` are the recommenders' transformed scores. `gates` describe the shopper or the item,
    and scale the `weights`.
    """
    if weights.shape != (features.shape[1], len(features), len(gates)):
        raise ValueError(f"weights of shape {weights.shape} do not fit these signals")
    return _contributions(features, gates, weights)


@kernel
def _describe(
    indptr: Indices,
    items: Indices,
    values: Weights,
    peaks: Weights,
    visiting: Mask,
    histories: Indices,
    sales: Weights,
    best_sales: float,
) -> tuple[Weights, Weights]:
    """Compute two inputs of the ranking model, for every candidate item.

    The first is each recommender's score divided by its best score for the shopper. The second
    describes the shopper and the item, such as the length of the history and the item's sales.
    """
    shares, situation = np.empty_like(values), np.empty((AGREEMENT, len(items)), np.float32)
    most_sales = np.log(2 + best_sales)
    for row in range(len(visiting)):
        cells = range(np.uint64(indptr[row]), np.uint64(indptr[row + 1]))
        length = histories[row + 1] - histories[row]
        log_length = np.log(1 + length) / 3
        for cell in cells:
            sold = sales[items[cell]]
            situation[ALWAYS_GATE, cell] = 1
            situation[VISIT_GATE, cell] = visiting[row]
            situation[NO_HISTORY, cell] = length == 0
            situation[HISTORY_LENGTH, cell] = log_length
            situation[UNSOLD_GATE, cell] = sold == 0
            situation[SALES, cell] = np.log(np.float32(1) + sold) / most_sales
        for signal in range(len(values)):
            own, share, peak = values[signal], shares[signal], peaks[signal, row]
            for cell in cells:
                share[cell] = max(own[cell], np.float32(0)) / peak if peak > 0 else np.float32(-1)
    return shares, situation


@kernel
def _unreached(shares: Weights, signals: Mask) -> Mask:
    unreached = np.ones(shares.shape[1], np.bool_)
    for signal in range(len(shares)):
        if signals[signal]:
            for cell in range(len(unreached)):
                unreached[cell] &= shares[signal, cell] <= 0
    return unreached


@kernel
def _expand(
    values: Weights,
    shares: Weights,
    situation: Weights,
    medians: Weights,
    ceilings: Weights,
    personal: Mask,
) -> tuple[Weights, Weights]:
    """Compute the ranking model's inputs from the simple recommenders' scores, `values`.

    Returns the transformed scores (features), and the numbers that describe each shopper or item
    (gates). The caller must still take the logarithm of the last two features.
    """
    n_signals, size = values.shape
    features = np.empty((_N_FEATURES, n_signals + 1, size), np.float32)
    gates, n_active = np.zeros((_N_GATES, size), np.float32), np.zeros(size, np.float32)
    zero, one, ten = np.float32(0), np.float32(1), np.float32(10)
    agreement = gates[AGREEMENT]
    for signal in range(n_signals):
        value, share, scale = values[signal], shares[signal], one / medians[signal]
        ceiling = ceilings[signal]
        root, fourth_root = features[0, signal], features[1, signal]
        gentle, steep = features[2, signal], features[3, signal]
        for cell in range(size):
            root[cell] = np.sqrt(max(share[cell], zero))
            fourth_root[cell] = np.sqrt(root[cell])
        for cell in range(size):
            usual = min(max(value[cell], zero), ceiling) * scale
            gentle[cell] = np.sqrt(one + usual)
            steep[cell] = np.sqrt(np.sqrt(one + ten * usual))
        if personal[signal]:
            for cell in range(size):
                agreement[cell] += root[cell]
                n_active[cell] += np.float32(share[cell] >= 0)
    for cell in range(size):
        features[0, n_signals, cell] = situation[UNSOLD_GATE, cell]
        features[1, n_signals, cell] = 0
        features[2, n_signals, cell] = features[3, n_signals, cell] = 1
        agreement[cell] /= max(n_active[cell], one)
    for gate in range(AGREEMENT):
        for cell in range(size):
            gates[gate, cell] = situation[gate, cell]
    return features, gates


@kernel
def _contributions(features: Weights, gates: Weights, weights: Weights) -> tuple[Weights, Weights]:
    """Compute what each simple recommender adds to each candidate's score, and the total scores.

    Uses loops, because a BLAS matrix product rounds differently for each batch size.
    """
    _, n_signals, size = features.shape
    parts, scores = np.zeros((n_signals, size), np.float32), np.zeros(size, np.float32)
    for signal in range(n_signals):
        part = parts[signal]
        for feature in range(_N_FEATURES):
            value, by_gate = features[feature, signal], weights[signal, feature]
            for cell in range(size):
                weight = np.float32(0)
                for gate in range(_N_GATES):
                    weight += gates[gate, cell] * by_gate[gate]
                part[cell] += weight * value[cell]
        for cell in range(size):
            scores[cell] += part[cell]
    return parts, scores
