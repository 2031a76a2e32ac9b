"""What to hold out, and what to score."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from ..core.settings import Settings
from ..recommend.base.link_weights import Approach
from ..recommend.methods import Method

Protocol = Literal["time", "halves", "visitors"]
Accuracy = Literal["precision", "recall", "ndcg", "map", "mrr", "hit_rate"]


def _several(k: Any) -> Any:
    return () if k is None else k if isinstance(k, Iterable) and not isinstance(k, str) else (k,)


Lengths = Annotated[tuple[Annotated[int, Field(ge=1, le=10_000)], ...], BeforeValidator(_several)]


class EvaluateSettings(Settings):
    """What to hold out and what to score: the `[evaluate]` section of the settings file."""

    methods: tuple[str, ...] = ("blend",)
    """Each is `METHOD` or `METHOD:APPROACH`. `popular` and `recent` are always added."""
    k: Lengths = ()
    """The length of a list, or several. The first decides. By default 20, and 50 under `halves`."""
    metric: Accuracy = "ndcg"
    """The measure that names the winner."""
    protocol: Protocol | None = None
    """By default `time` where there are dates, else `halves`, or `visitors` without customers."""
    held_out: float = Field(default=0.1, gt=0, lt=1)
    """The share to hold out: of the events under `time`, of the shoppers under `visitors`."""
    cutoff: datetime | date | None = None
    """Under `time`, the first moment that is held out, on the shop's clock."""
    longest_head: PositiveInt = 10
    """The most items of a held-out visit that a method is shown."""
    sample: PositiveInt | None = None
    """Score at most this many shoppers, drawn at random."""
    seed: NonNegativeInt = 0

    @field_validator("methods")
    @classmethod
    def _exist(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            method, _, approach = name.partition(":")
            for word, kind in ((method, Method), (approach or "hybrid", Approach)):
                if word not in get_args(kind):
                    raise ValueError(f"{word!r} is not one of: {', '.join(get_args(kind))}")
        return names

    @field_validator("cutoff", mode="wrap")
    @classmethod
    def _dated(cls, value: Any, read: ValidatorFunctionWrapHandler) -> Any:
        try:
            return read(value)
        except ValidationError:
            raise ValueError(f"write {value!r} like 2024-11-01 or 2024-11-01T09:00") from None
