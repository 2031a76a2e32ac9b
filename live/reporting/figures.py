"""The shape of what `results` returns. The HTTP service describes its answer with these types."""

from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypedDict  # pydantic refuses the one in `typing` before Python 3.12.


class Figures(TypedDict):
    shown: Annotated[int, Field(description="Lists. Each shelf is one.")]
    clicks: int
    orders: int
    revenue: Annotated[float, Field(description="Credited to the lists. Not a gain.")]


class ShelfFigures(Figures):
    shelf: str


class PlacementFigures(Figures):
    placement: str
    shelves: list[ShelfFigures]


class DayFigures(Figures):
    date: str


class ArmFigures(TypedDict):
    arm: Literal["usual", "control"]
    shoppers: int
    revenue: float
    orders: float
    revenue_per_shopper: float
    orders_per_shopper: float


class Gain(TypedDict):
    """How much better an A/B test's usual group did than its control group, with a 95% interval.

    A value of 0.1 means that the usual group's mean is 10% higher.
    """

    estimate: float
    low: float
    high: float


class ExperimentFigures(TypedDict):
    name: str
    days: float
    share: float
    options: dict[str, Any]
    start: str
    end: str
    finished: bool
    arms: list[ArmFigures]
    gain: Annotated[
        dict[str, Gain | None] | None,
        Field(description="In `revenue` and in `orders`, once the experiment has ended."),
    ]
    verdict: str


class Results(TypedDict):
    placements: list[PlacementFigures]
    days: list[DayFigures]
    experiment: ExperimentFigures | None
