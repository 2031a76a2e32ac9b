"""What training leaves in the model: the weights, and a report for `tuijian info`."""

from collections.abc import Mapping
from dataclasses import dataclass

from .....core.arrays import require
from .....core.storage.serialisation import stored
from ..damping import Damping
from ..linear_ranker import LinearRanker


@stored("situation", "requests", "blend", "best_sellers")
@dataclass(frozen=True)
class ValidationScore:
    """NDCG@20 on held-out requests of one situation that the weights were not fitted on."""

    situation: str
    requests: int
    blend: float
    best_sellers: float


@stored("requests", "worth", "validation")
@dataclass(frozen=True)
class TrainingReport:
    requests: int
    """How many held-out requests the weights were fitted on."""
    worth: Mapping[str, float]
    """By signal, how much more it gave to the right candidates than to the others."""
    validation: tuple[ValidationScore, ...]


@stored("rankers", "report", "damping")
@dataclass(frozen=True, eq=False)
class Training:
    """What was learned from the shop's history."""

    rankers: Mapping[str, LinearRanker]
    """By mixture. One that has no entry uses its part of the hybrid weights."""
    report: TrainingReport
    damping: Damping | None
    """None if the hold-out was too small to tell."""

    def check(self) -> None:
        require("hybrid" in self.rankers, "the blend has no weights")
