"""Convert a shopper's actions, such as views and purchases, into what they like and own."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from math import inf, isnan
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator

from ...core.arrays import NO_TIME
from ...core.data.event_words import event_kind
from ...core.data.events import Events, Kind
from ...core.data.ids import as_id
from ...core.errors import RequestError
from ...core.settings import Settings
from ..graph.favour import FavourSettings, combined_favour
from ..graph.graph import Graph
from ..graph.holdings import Holding, Stage, settle

STARS = 5
EventName = Literal[
    "view", "search", "remark", "cart", "download", "purchase", "rating",
    "loan", "renewal", "return", "remove_from_cart", "wishlist", "remove_from_wishlist", "dismiss",
    "ignore",
]  # fmt: skip


def _named(word: Any) -> Any:
    if isinstance(word, str):
        return event_kind(word) or word
    return word


EventWord = Annotated[EventName, BeforeValidator(_named)]


class Action(Settings):
    """One thing that a shopper did with an item during a visit, such as viewing or buying it."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    item: Annotated[str, BeforeValidator(as_id)]
    """The item's id."""
    event: EventWord = "view"
    """What the visitor did. Any event word that a file may use is accepted, such as `add_to_cart`
    or 借閱. `search` means a click on a search result.
    """
    seconds: float | None = Field(default=None, ge=0, le=1e9)
    """For a view, the seconds spent on the page."""
    rating: float | None = Field(default=None, ge=0, le=STARS, validate_default=True)
    """For a rating, the number of stars out of five."""

    @field_validator("rating")
    @classmethod
    def _rated(cls, stars: float | None, info: ValidationInfo) -> float | None:
        if stars is None and info.data.get("event") == "rating":
            raise ValueError("a rating needs its number of stars")
        return stars


class Step(NamedTuple):
    """One thing that a shopper did with an item, such as viewing it, already validated."""

    item: str
    event: str
    seconds: float | None
    rating: float | None
    quantity: float = 1.0
    time: float = inf
    """The time in seconds on the shop's clock. By default, later than all stored events."""


Actions = Iterable[Action | Step | Mapping[str, Any]]


class _Row(NamedTuple):
    """One event of one shopper with one item, in the columns of `Events`."""

    kind: int
    quantity: float
    rating: float | None
    seconds: float
    weight: float
    loan: bool


_KINDS = {kind.name.lower(): kind for kind in Kind} | dict.fromkeys(
    ("loan", "return"), Kind.PURCHASE
)
_REMOVALS = (Kind.REMOVE_FROM_CART, Kind.REMOVE_FROM_WISHLIST, Kind.DISMISS)


def holdings_after(
    graph: Graph, actions: Actions, settings: FavourSettings, customer: int = -1
) -> tuple[dict[int, Holding], list[str]]:
    """Work out how much a shopper likes each item in `actions`, and whether they own it.

    The rules are the same as when a model is built. The actions are added to the stored events of
    `customer`, if one is given. Returns the result for each item, in the order of the items' last
    actions, and the ids that the catalogue lacks.
    """
    by_item: dict[int, list[tuple[float, _Row]]] = {}
    unknown = []
    for action in actions:
        step = action if isinstance(action, Step) else _checked(action)
        if step.event not in _KINDS:  # A renewal adds nothing to its loan.
            continue
        item = graph.items.index(step.item)
        if item < 0:
            unknown.append(step.item)
            continue
        rows = by_item[item] = by_item.pop(item, [])  # Moves the item to the end of the order.
        rows.append((step.time, _row(step.event, step.seconds, step.rating, step.quantity)))
    if customer >= 0 and by_item:
        for item, stored in _stored_rows(graph.events_of(customer, [*by_item])).items():
            by_item[item] = stored + by_item[item]
    holding_of = _cached_holding(settings)  # pyright: ignore[reportArgumentType]
    holdings = {item: holding_of(_in_order(rows)) for item, rows in by_item.items()}
    return holdings, [*dict.fromkeys(unknown)]


def _checked(given: Action | Mapping[str, Any]) -> Step:
    action = (
        given if isinstance(given, Action) else Action.checked(given, "actions: ", RequestError)
    )
    return Step(action.item, action.event, action.seconds, action.rating)


@lru_cache(1 << 10)
def _row(event: str, seconds: float | None, stars: float | None, quantity: float) -> _Row:
    return _Row(
        kind=_KINDS[event],
        quantity=-quantity if event == "return" else quantity,
        rating=None if stars is None else stars / STARS,
        seconds=seconds or 0.0,
        weight=1.0,
        loan=event == "loan",
    )


def _stored_rows(events: Events) -> dict[int, list[tuple[float, _Row]]]:
    """Group stored events by item. At equal times, removals and higher ratings come last."""
    by_item: dict[int, list[tuple[float, _Row]]] = {}
    if not len(events):
        return by_item
    names = ("item_index", "time", *_Row._fields)
    for item, time, kind, quantity, rating, seconds, weight, loan in zip(
        *(getattr(events, name).tolist() for name in names), strict=True
    ):
        rating, seconds = None if isnan(rating) else rating, 0.0 if isnan(seconds) else seconds
        if time == NO_TIME and (quantity < 0 or kind in _REMOVALS):
            time = inf
        by_item.setdefault(item, []).append(
            (time, _Row(kind, quantity, rating, seconds, weight, loan))
        )
    for rows in by_item.values():
        rows.sort(key=lambda timed: (timed[1].kind in _REMOVALS, timed[1].rating or 0))
    return by_item


def _in_order(timed_rows: list[tuple[float, _Row]]) -> tuple[_Row, ...]:
    """Sort events by time and drop the times. A return comes after a sale with the same time."""
    if len(timed_rows) > 1:
        timed_rows.sort(key=lambda timed: (timed[0], timed[0] < inf and timed[1].quantity < 0))
    return tuple([row for _, row in timed_rows])


@lru_cache(8)
def _cached_holding(settings: FavourSettings) -> Callable[[tuple[_Row, ...]], Holding]:
    """Return a cached function that works out from events whether a shopper likes and owns an item.

    The cache helps because many items have the same few events, such as a single view.
    """
    return lru_cache(1 << 12)(partial(_holding, settings=settings))


def _holding(rows: tuple[_Row, ...], settings: FavourSettings) -> Holding:
    """Work out how much a shopper likes an item and whether they own it, from events oldest first.

    The result is cached, because most items have few events, and so the same input recurs.
    """
    columns = dict(zip(_Row._fields, zip(*rows, strict=True), strict=True))
    columns["rating"] = tuple(np.nan if row.rating is None else row.rating for row in rows)
    events = Events.of([0] * len(rows), None, None, time=np.arange(len(rows)), **columns)
    settled = settle(events, events.item_index, 1)
    favour, disliked = combined_favour(settled.events, events.item_index, settled.counts, settings)
    stage = Stage(settled.stages(events.item_index, 1).item())
    return Holding(favour.item(), stage, disliked.item())
