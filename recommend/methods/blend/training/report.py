"""The training report, kept with the model for `tuijian info`."""

from collections.abc import Mapping
from dataclasses import dataclass

from .....core.storage.serialisation import stored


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
