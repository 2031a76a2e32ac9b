"""The ranker's features and gates. A score is a sum over signals, so it splits into reasons.

    score = Σ_signal Σ_feature feature(signal) · Σ_gate gate · weight(signal, feature, gate)

Features bend a signal's value v in four ways. Two compare it with the query's best, and two with
its median in this shop. Gates describe the situation, and let one set of weights serve members,
visitors, strangers and unsold items.
"""

from dataclasses import dataclass

import numpy as np

from ....core.arrays import Mask, Weights
from ....core.runtime.jit import kernel
from ...base.graph import Graph
from ...base.query import Batch
from .candidates import CandidateSet

FEATURES = ("√(v / best)", "⁴√(v / best)", "log(1 + v / median)", "log(1 + 10v / median)")
GATES = ("always", "visit", "no history", "history length", "unsold", "sales", "agreement")
_UNSOLD = GATES.index("unsold")
SALES_GATES = slice(_UNSOLD, GATES.index("sales") + 1)
_N_FEATURES = len(FEATURES)


@dataclass(frozen=True, eq=False)
class CandidateFeatures:
    """One row for each pair of query and candidate item."""

    values: Weights
    shares: Weights
    """Each value as a share of the query's best."""
    situation: Weights
    """Every gate but agreement, which depends on the signals in use."""

    @staticmethod
    def of(graph: Graph, batch: Batch, chosen: CandidateSet) -> "CandidateFeatures":
        counts = np.diff(chosen.indptr)
        visiting = np.repeat([query.visiting for query in batch.queries], counts)
        lengths = np.repeat([len(query.items) for query in batch.queries], counts)
        sales = graph.sales[chosen.items]
        gates = {
            "always": 1,
            "visit": visiting,
            "no history": lengths == 0,
            "history length": np.log1p(lengths) / 3,
            "unsold": sales == 0,
            "sales": np.log1p(sales) / np.log(2 + graph.best_sales),
        }
        situation = np.empty((len(sales), len(gates)), np.float32)
        for name, values in gates.items():
            situation[:, GATES.index(name)] = values
        peaks = np.repeat(chosen.peaks, counts, axis=0)
        # A signal that says nothing about a query has no share, rather than a share of 0.
        shares = np.divide(chosen.values, peaks, np.full_like(peaks, -1), where=peaks > 0)
        return CandidateFeatures(chosen.values, shares, situation)

    def take(self, rows: np.ndarray) -> "CandidateFeatures":
        return CandidateFeatures(self.values[rows], self.shares[rows], self.situation[rows])

    def only(self, signals: Mask) -> "CandidateFeatures":
        values, shares = (table.compress(signals, axis=1) for table in (self.values, self.shares))
        return CandidateFeatures(values, shares, self.situation)

    def expand(self, medians: Weights, personal: Mask) -> tuple[Weights, Weights]:
        """The features (candidate, signal, feature) and the gates (candidate, gate).

        After the signals comes one more, whose only feature says that the item is unsold.
        """
        return _expand(self.values, self.shares, self.situation, medians, personal)


def contributions(features: Weights, gates: Weights, weights: Weights) -> Weights:
    """Each signal's part of each candidate's score."""
    if weights.shape != (*features.shape[1:], gates.shape[1]):
        raise ValueError(f"weights of shape {weights.shape} do not fit these signals")
    return _contributions(features, gates, weights)


@kernel
def _expand(
    values: Weights, shares: Weights, situation: Weights, medians: Weights, personal: Mask
) -> tuple[Weights, Weights]:
    n_rows, n_signals = values.shape
    features = np.zeros((n_rows, n_signals + 1, _N_FEATURES), np.float32)
    gates = np.empty((n_rows, situation.shape[1] + 1), np.float32)
    one, ten = np.float32(1), np.float32(10)
    for row in range(n_rows):
        agreement, speaking = 0.0, 0
        for signal in range(n_signals):
            speaking += personal[signal] and shares[row, signal] >= 0
            if values[row, signal] > 0:
                root, size = np.sqrt(shares[row, signal]), values[row, signal] / medians[signal]
                features[row, signal, 0] = root
                features[row, signal, 1] = np.sqrt(root)
                features[row, signal, 2] = np.log(one + size) / 2
                features[row, signal, 3] = np.log(one + ten * size) / 4
                agreement += root * personal[signal]
        features[row, n_signals, 0] = situation[row, _UNSOLD]
        for gate in range(situation.shape[1]):
            gates[row, gate] = situation[row, gate]
        gates[row, -1] = agreement / max(speaking, 1)
    return features, gates


@kernel
def _contributions(features: Weights, gates: Weights, weights: Weights) -> Weights:
    """A loop and no BLAS, whose rounding would depend on the size of the batch."""
    parts = np.zeros(features.shape[:2], np.float32)
    for row in range(len(features)):
        for signal in range(features.shape[1]):
            if features[row, signal, 0] > 0:
                part = np.float32(0)
                for feature in range(_N_FEATURES):
                    weight = np.float32(0)
                    for gate in range(gates.shape[1]):
                        weight += gates[row, gate] * weights[signal, feature, gate]
                    part += weight * features[row, signal, feature]
                parts[row, signal] = part
    return parts
