"""The linear ranker's weights, fixed or trained, and the training results that a model stores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ....core.arrays import Mask, Weights, require
from ....core.storage.serialisation import stored
from ...scoring.link_weights import Approach
from .damping import Damping
from .features import (
    ALWAYS_GATE,
    FEATURES,
    GATES,
    NO_HISTORY,
    SALES,
    UNSOLD_GATE,
    CandidateFeatures,
)
from .signals import Signal
from .signals.browsing import from_views

Mixture = Literal[Approach, "repeats", "live"]
"""A set of signals with its own ranker: one of the three approaches, `repeats` or `live`.

`repeats` is the hybrid approach plus the signals that offer a customer's past purchases again.
`live` is the hybrid approach plus the trend, for a shop that sends its goal events live.
"""

_HYBRID = "content", "attributes", "catalogue", "purchases", "customers", "sales", "interest"
_LINK_TYPES: dict[Mixture, tuple[str, ...]] = {
    "hybrid": _HYBRID,
    "content": ("content", "attributes", "catalogue", "interest"),
    "collaborative": ("purchases", "customers", "sales", "interest"),
    "repeats": (*_HYBRID, "history"),
    "live": (*_HYBRID, "trend"),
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
    "trend": 0.5,
}
_FIXED_BY_NAME = {
    "same author": 1.0,
    "same series": 1.5,
    "same category": 0.7,
    "next volume": 3.0,
    "ridge links": 0.3,
    "times bought": 3.0,
    "looked at": 2.0,
    "on wish list": 2.8,
    "views": 0.3,
    "views of late": 0.3,
}
UNLEARNED_SHARE = 0.05
"""The share of its default weight that a signal from views gets beside learned weights.

Views are worth much in one shop and nothing in another, so they count little until that is known.
For a shopper who has bought nothing, they keep their whole weight.
"""
DISPROVED_SHARE = 0.01
"""The same share, once training has had enough browsing and found that it predicts nothing."""
UNSOLD = "no sales yet"
"""The name, in a score's breakdown, of the extra term for items that have never sold."""


@stored("names", "medians", "ceilings", "weights")
@dataclass(frozen=True, eq=False)
class LinearRanker:
    """The weights that combine the scores of several simple recommenders (signals) into one."""

    names: tuple[str, ...]
    medians: Weights
    """Each signal's median positive value among the training candidates."""
    ceilings: Weights
    """Each signal's highest value in training. Higher values are clipped to it."""
    weights: Weights
    """The shape is (signal, feature, gate), with one extra last row for the `UNSOLD` term."""

    @staticmethod
    def fixed(signals: Mapping[str, Signal]) -> "LinearRanker":
        """Return a ranker with a default weight for each simple recommender in `signals`.

        Training starts from these weights, and a shop with too little history keeps them.
        """
        weights = np.zeros((len(signals) + 1, len(FEATURES), len(GATES)), np.float32)
        for row, (name, signal) in enumerate(signals.items()):
            weights[row, 0, 0] = _FIXED_BY_NAME.get(name, _FIXED_BY_TYPE[signal.link_type])
        ones = np.ones(len(signals), np.float32)
        return LinearRanker(tuple(signals), ones, np.inf * ones, weights)

    @property
    def in_use(self) -> Mask:
        """Mark the simple recommenders (signals) that have a non-zero weight in this ranker.

        Training sets the weights of redundant ones to zero.
        """
        return np.abs(self.weights[:-1]).sum(axis=(1, 2)) > 0

    def reindexed(
        self, signals: Mapping[str, Signal], share_of_views: float = UNLEARNED_SHARE
    ) -> "LinearRanker":
        """Return a ranker for another set of simple recommenders, `signals`.

        Weights are copied from this ranker by name. A recommender that is new to this ranker gets
        its default weight, multiplied by `share_of_views` if the recommender scores items from
        views.
        """
        new = LinearRanker.fixed(signals)
        for row, name in enumerate(new.names):
            if name in self.names:
                new.medians[row] = self.medians[self.names.index(name)]
                new.ceilings[row] = self.ceilings[self.names.index(name)]
                new.weights[row] = self.weights[self.names.index(name)]
            elif from_views(signals[name]):
                new.weights[row, 0, NO_HISTORY] = new.weights[row, 0, ALWAYS_GATE]
                new.weights[row, 0, ALWAYS_GATE] *= share_of_views
        new.weights[-1] = self.weights[-1]
        return new

    def check(self) -> None:
        require(
            len(self.medians) == len(self.ceilings) == len(self.names)
            and self.weights.shape == (len(self.names) + 1, len(FEATURES), len(GATES)),
            "the weights do not fit the signals",
        )


def of_approach(signals: Mapping[str, Signal], approach: Mixture) -> dict[str, Signal]:
    """Return the simple recommenders in `signals` whose kind of data the approach allows.

    For example, the "content" approach allows none that use purchases.
    """
    return {name: one for name, one in signals.items() if one.link_type in _LINK_TYPES[approach]}


def personal(signals: Mapping[str, Signal]) -> Mask:
    """Mark the simple recommenders in `signals` whose scores depend on who the shopper is."""
    impersonal = "sales", "catalogue", "trend"
    return np.array([one.link_type not in impersonal for one in signals.values()], bool)


def expanded(
    candidates: CandidateFeatures, ranker: LinearRanker, personal: Mask, approach: Mixture
) -> tuple[Weights, Weights]:
    """Return the ranker's two input arrays for some candidate items: the features and the gates.

    The features are each signal's scores, rescaled. The gates are facts about the request or the
    item, such as the history's length, that raise or lower a signal's weight. The "content"
    approach must not use sales, so for that approach every input that comes from sales is zero.
    """
    features, gates = candidates.expand(ranker.medians, ranker.ceilings, personal)
    if approach == "content":
        features[:, -1] = gates[UNSOLD_GATE] = gates[SALES] = 0
    return features, gates


@stored("situation", "requests", "blend", "best_sellers")
@dataclass(frozen=True)
class ValidationScore:
    """The accuracy (NDCG@20) of the `blend` method and of plain best sellers, on validation data.

    `situation` names the kind of request that was tested, such as "members" or "visitors".
    """

    situation: str
    requests: int
    blend: float
    best_sellers: float


@stored("requests", "worth", "validation")
@dataclass(frozen=True)
class TrainingReport:
    """A summary of the ranker's training, which `tuijian info` shows."""

    requests: int
    """How many held-out requests the weights were fitted on."""
    worth: Mapping[str, float]
    """For each signal, how much more score it gave relevant candidates than the average one."""
    validation: tuple[ValidationScore, ...]


@stored("rankers", "report", "damping", "browsing_evidence")
@dataclass(frozen=True, eq=False)
class Training:
    """What the `blend` method learned from the shop's history, with a report on the training.

    It holds the ranking weights, and the score penalties for best sellers and repeated authors.
    """

    rankers: Mapping[str, LinearRanker]
    """The ranker of each `Mixture`. A missing mixture uses the hybrid ranker's weights."""
    report: TrainingReport
    damping: Damping | None
    """The tuned damping, or None if there were too few validation requests to tune it."""
    browsing_evidence: int = 0
    """How many sales had followed the buyer's own browsing. -1 asks for a new training."""

    def check(self) -> None:
        require("hybrid" in self.rankers, "the blend has no weights")
