"""The shape of what `results` returns. The HTTP service describes its answer with these types."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict  # pydantic refuses the one in `typing` before Python 3.12.

Breakdown = Literal["placement", "shelf", "day", "item", "search"]


class Earnings(TypedDict):
    clicks: Annotated[int, Field(description="An item's click counts once for each list.")]
    orders: Annotated[int, Field(description="Orders with at least one credited line.")]
    revenue: Annotated[float, Field(description="Credited to the lists. Not a gain.")]


class Figures(Earnings):
    shown: Annotated[int, Field(description="Lists. Each shelf is one.")]


class ShelfFigures(Figures):
    shelf: str


class PlacementFigures(Figures):
    placement: str
    shelves: list[ShelfFigures]


class DayFigures(Figures):
    date: Annotated[str, Field(description="The day on which the lists were shown.")]


class ItemFigures(Figures):
    item_id: str
    title: str


class SearchFigures(Earnings):
    query: str
    searches: int
    not_found: Annotated[int, Field(description="The searches that had no match.")]


class ArmFigures(TypedDict):
    arm: Literal["usual", "control"]
    shoppers: int
    revenue: float
    orders: int
    revenue_per_shopper: float
    orders_per_shopper: float
    share_bought: float
    share_clicked: Annotated[float, Field(description="The share who clicked a list.")]


class Gain(TypedDict):
    """How much better an experiment's usual arm did than its control arm, with a 95% interval.

    A value of 0.1 means that the usual arm's mean is 10% higher.
    """

    estimate: float
    low: float
    high: float


class Detectable(TypedDict):
    """The smallest gains that an experiment of this length would find four times in five.

    A value of 0.1 means a gain of 10%. A gain is null if the shop has too few buyers.
    """

    days: float
    buyers: Annotated[int, Field(description="How many shoppers buy in that time.")]
    revenue: Annotated[float | None, Field(description="In revenue per shopper.")]
    bought: Annotated[float | None, Field(description="In the share of shoppers who buy.")]


class ExperimentFigures(TypedDict):
    name: str
    days: float
    share: float
    control: Literal["best_sellers", "none", "options"]
    options: dict[str, Any]
    placements: Annotated[list[str] | None, Field(description="Null means all.")]
    start: str
    end: str
    finished: Annotated[bool, Field(description="Whether it ran to its end.")]
    interrupted: Annotated[str | None, Field(description="When it was interrupted, if it was.")]
    detectable: Detectable
    arms: list[ArmFigures]
    expected_sizes: Annotated[bool, Field(description="Whether chance explains the arms' sizes.")]
    saw_both: Annotated[int, Field(description="Customers who saw both arms, in two browsers.")]
    guests_unlinked: Annotated[
        bool, Field(description="Whether no order or sign-in names a guest's session.")
    ]
    gain: Annotated[
        dict[str, Gain | None] | None,
        Field(description="In `revenue`, `orders`, `bought` and `clicked`, once it has finished."),
    ]
    verdict: str


class Results(TypedDict):
    placements: list[PlacementFigures]
    days: list[DayFigures]
    experiment: Annotated[ExperimentFigures | None, Field(description="The latest experiment.")]
    experiments: Annotated[list[ExperimentFigures], Field(description="All, the latest first.")]
    items: NotRequired[Annotated[list[ItemFigures], Field(description="With `by=item`.")]]
    searches: NotRequired[Annotated[list[SearchFigures], Field(description="With `by=search`.")]]
    plan: NotRequired[Annotated[list[Detectable], Field(description="With `plan=true`.")]]
