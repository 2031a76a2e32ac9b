"""The settings of an offline evaluation."""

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
from ..recommend.methods import Method
from ..recommend.scoring.link_weights import Approach

Protocol = Literal["time", "halves", "visitors"]
Accuracy = Literal["precision", "recall", "ndcg", "map", "mrr", "hit_rate"]


def _as_lengths(k: object) -> object:
    """Accept None, one list length or several lengths, and return a collection of lengths."""
    if k is None:
        return ()
    if isinstance(k, Iterable) and not isinstance(k, str):
        return k
    return (k,)


Lengths = Annotated[
    tuple[Annotated[int, Field(ge=1, le=10_000)], ...], BeforeValidator(_as_lengths)
]


class EvaluateSettings(Settings):
    """The `[evaluate]` section of the settings file: how to split the events, and what to score."""

    methods: tuple[str, ...] = ("blend",)
    """The methods to score, as `METHOD` or `METHOD:APPROACH`.

    `popular` and `recent` are always added.
    """
    k: Lengths = ()
    """One or more list lengths.

    The methods are ranked at the first length. The default is 20, or 50 under the `halves`
    protocol.
    """
    metric: Accuracy = "ndcg"
    """The metric by which the methods are ranked."""
    protocol: Protocol | None = None
    """How to split the events into training and test events.

    The default is `time` if the events have dates, otherwise `halves` if they have customer ids,
    and otherwise `visitors`.
    """
    held_out: float = Field(default=0.1, gt=0, lt=1)
    """The share of the events (protocol `time`) or shoppers (protocol `visitors`) to test on."""
    cutoff: datetime | date | None = None
    """Under the `time` protocol, the start of the test period, in the shop's time zone."""
    longest_head: PositiveInt = 10
    """The most items from the start of a test visit that a method sees before predicting the rest.
    """
    sample: PositiveInt | None = None
    """Score at most this many shoppers, drawn at random."""
    seed: NonNegativeInt = 0
    """The seed for every random choice in the split and the sample."""

    @field_validator("methods")
    @classmethod
    def _check_methods(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            method, _, approach = name.partition(":")
            for word, kind in ((method, Method), (approach or "hybrid", Approach)):
                if word not in get_args(kind):
                    raise ValueError(f"{word!r} is not one of: {', '.join(get_args(kind))}")
        return names

    @field_validator("cutoff", mode="wrap")
    @classmethod
    def _parse_cutoff(cls, value: Any, read: ValidatorFunctionWrapHandler) -> Any:
        try:
            return read(value)
        except ValidationError:
            raise ValueError(f"write {value!r} like 2024-11-01 or 2024-11-01T09:00") from None
