"""The linear ranker: a weight for each signal, feature and gate, either fixed or trained."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ....core.arrays import Mask, Weights, require
from ....core.storage.serialisation import stored
from ...base.link_weights import Approach
from .features import FEATURES, GATES, SALES, UNSOLD_GATE, CandidateFeatures
from .signals import RETIRED, Signal

Mixture = Literal[Approach, "repeats"]
"""Each has its own signals and weights. `repeats` is the hybrid, with the customer's own items."""

_HYBRID = "content", "attributes", "catalogue", "purchases", "customers", "sales", "interest"
_LINK_TYPES: dict[Mixture, tuple[str, ...]] = {
    "hybrid": _HYBRID,
    "content": ("content", "attributes", "catalogue", "interest"),
    "collaborative": ("purchases", "customers", "sales", "interest"),
    "repeats": (*_HYBRID, "history"),
}
_FIXED_BY_TYPE = {
    "content": 1.5,
    "attributes": 0.3,
    "catalogue": 0.2,
    "purchases": 1.0,
    "customers": 0.5,
    "interest": 3.0,
    "history": 0.5,
    "sales": 0.3,
}
_FIXED_BY_NAME = {
    "same author": 1.0,
    "same series": 1.5,
    "same category": 0.7,
    "next volume": 3.0,
    "ridge links": 0.3,
    "times bought": 3.0,
}
UNSOLD = "no sales yet"


@stored("names", "medians", "ceilings", "weights")
@dataclass(frozen=True, eq=False)
class LinearRanker:
    """The weights of one approach."""

    names: tuple[str, ...]
    medians: Weights
    """Each signal's median positive value among the candidates."""
    ceilings: Weights
    """Its highest value among them. The weights say nothing of more, so values are cut here."""
    weights: Weights
    """Signal by feature by gate. One more row than names, for `UNSOLD`."""

    @staticmethod
    def fixed(signals: Mapping[str, Signal]) -> "LinearRanker":
        """For a shop with too little history to learn from, and where learning starts."""
        weights = np.zeros((len(signals) + 1, len(FEATURES), len(GATES)), np.float32)
        for row, (name, signal) in enumerate(signals.items()):
            weights[row, 0, 0] = _FIXED_BY_NAME.get(name, _FIXED_BY_TYPE[signal.link_type])
        ones = np.ones(len(signals), np.float32)
        return LinearRanker(tuple(signals), ones, np.inf * ones, weights)

    @property
    def in_use(self) -> Mask:
        """Which signals have any weight. Training may prune some."""
        return np.abs(self.weights[:-1]).sum(axis=(1, 2)) > 0

    def reindexed(self, signals: Mapping[str, Signal]) -> "LinearRanker":
        """These weights for another set of signals.

        A new signal has its fixed weight, and a retired one leaves its weights to its like.
        """
        new = LinearRanker.fixed(signals)
        for row, name in enumerate(new.names):
            if name in self.names:
                new.medians[row] = self.medians[self.names.index(name)]
                new.ceilings[row] = self.ceilings[self.names.index(name)]
                new.weights[row] = self.weights[self.names.index(name)]
        for row, name in enumerate(self.names):
            if RETIRED.get(name) in signals:
                new.weights[new.names.index(RETIRED[name])] += self.weights[row]
        new.weights[-1] = self.weights[-1]
        return new

    def check(self) -> None:
        require(
            len(self.medians) == len(self.ceilings) == len(self.names)
            and self.weights.shape == (len(self.names) + 1, len(FEATURES), len(GATES)),
            "the weights do not fit the signals",
        )


def of_approach(signals: Mapping[str, Signal], approach: Mixture) -> dict[str, Signal]:
    """The signals that an approach may use."""
    return {name: one for name, one in signals.items() if one.link_type in _LINK_TYPES[approach]}


def personal(signals: Mapping[str, Signal]) -> Mask:
    """Which signals depend on the shopper."""
    return np.array([one.link_type not in ("sales", "catalogue") for one in signals.values()], bool)


def expanded(
    candidates: CandidateFeatures, ranker: LinearRanker, personal: Mask, approach: Mixture
) -> tuple[Weights, Weights]:
    """Features and gates. The content approach may not know an item's sales even through a gate."""
    features, gates = candidates.expand(ranker.medians, ranker.ceilings, personal)
    if approach == "content":
        features[:, -1] = gates[UNSOLD_GATE] = gates[SALES] = 0
    return features, gates
