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
    shelf: Annotated[str, Field(description="The shelf's name.")]


class PlacementFigures(Figures):
    placement: Annotated[str, Field(description="The placement's name.")]
    shelves: Annotated[list[ShelfFigures], Field(description="The figures of each shelf.")]


class DayFigures(Figures):
    date: Annotated[str, Field(description="The day on which the lists were shown.")]


class ItemFigures(Figures):
    item_id: Annotated[str, Field(description="The item's id.")]
    title: Annotated[str, Field(description="The title, or else the id.")]


class SearchFigures(Earnings):
    query: Annotated[str, Field(description="What several shoppers typed.")]
    searches: Annotated[int, Field(description="How often the query was searched for.")]
    not_found: Annotated[int, Field(description="The searches that had no match.")]


class ArmFigures(TypedDict):
    arm: Annotated[Literal["usual", "control"], Field(description="Which lists this arm got.")]
    shoppers: Annotated[int, Field(description="How many shoppers were drawn into this arm.")]
    revenue: Annotated[float, Field(description="All that these shoppers spent, less returns.")]
    orders: Annotated[int, Field(description="All the orders of these shoppers.")]
    revenue_per_shopper: Annotated[
        float, Field(description="The mean over all the arm's shoppers.")
    ]
    orders_per_shopper: Annotated[float, Field(description="The mean over all the arm's shoppers.")]
    share_bought: Annotated[float, Field(description="The share who ordered anything.")]
    share_clicked: Annotated[float, Field(description="The share who clicked a list.")]


class Gain(TypedDict):
    """How much better an experiment's usual arm did than its control arm, with a 95% interval.

    A value of 0.1 means that the usual arm's mean is 10% higher.
    """

    estimate: Annotated[float, Field(description="The gain that was measured.")]
    low: Annotated[float, Field(description="The lower end of the interval.")]
    high: Annotated[float, Field(description="The upper end of the interval.")]


class Detectable(TypedDict):
    """The smallest gains that an experiment of this length would find four times in five.

    A value of 0.1 means a gain of 10%. A gain is null if the shop has too few buyers.
    """

    days: Annotated[float, Field(description="The experiment's length.")]
    buyers: Annotated[int, Field(description="How many shoppers buy in that time.")]
    revenue: Annotated[float | None, Field(description="In revenue per shopper.")]
    bought: Annotated[float | None, Field(description="In the share of shoppers who buy.")]


class ExperimentFigures(TypedDict):
    name: Annotated[str, Field(description="The experiment's name.")]
    days: Annotated[float, Field(description="The planned length.")]
    share: Annotated[float, Field(description="The planned share of shoppers in the control arm.")]
    control: Annotated[
        Literal["best_sellers", "none", "options"], Field(description="What the control arm gets.")
    ]
    options: Annotated[dict[str, Any], Field(description="The control arm's request options.")]
    placements: Annotated[list[str] | None, Field(description="Null means all.")]
    start: Annotated[str, Field(description="When it started, on the shop's clock.")]
    end: Annotated[str, Field(description="When it is planned to end, on the shop's clock.")]
    finished: Annotated[bool, Field(description="Whether it ran to its end.")]
    interrupted: Annotated[str | None, Field(description="When it was interrupted, if it was.")]
    detectable: Annotated[Detectable, Field(description="What it was expected to detect.")]
    arms: Annotated[list[ArmFigures], Field(description="The usual arm, then the control arm.")]
    expected_sizes: Annotated[bool, Field(description="Whether chance explains the arms' sizes.")]
    saw_both: Annotated[int, Field(description="Customers who saw both arms, in two browsers.")]
    guests_unlinked: Annotated[
        bool, Field(description="Whether guests saw lists, and many orders have no session.")
    ]
    gain: Annotated[
        dict[str, Gain | None] | None,
        Field(description="In `revenue`, `orders`, `bought` and `clicked`, once it has finished."),
    ]
    verdict: Annotated[str, Field(description="The outcome and any cautions, in English.")]


class Results(TypedDict):
    placements: Annotated[
        list[PlacementFigures], Field(description="The figures of each placement.")
    ]
    days: Annotated[list[DayFigures], Field(description="The figures of each day, oldest first.")]
    experiment: Annotated[ExperimentFigures | None, Field(description="The latest experiment.")]
    experiments: Annotated[list[ExperimentFigures], Field(description="All, the latest first.")]
    items: NotRequired[Annotated[list[ItemFigures], Field(description="With `by=item`.")]]
    searches: NotRequired[Annotated[list[SearchFigures], Field(description="With `by=search`.")]]
    plan: NotRequired[Annotated[list[Detectable], Field(description="With `plan=true`.")]]
