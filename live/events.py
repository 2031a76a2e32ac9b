"""The events and item changes that a shop may send, and the checks that a batch must pass."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    StrictInt,
    TypeAdapter,
    ValidationError,
    model_validator,
    with_config,
)

from ..core.data.ids import SCIENTIFIC
from ..core.data.moments import Moment
from ..core.errors import RequestError
from ..core.settings import Settings, describe_faults
from ..recommend.filtering.columns import period_of
from ..recommend.request.actions import STARS, EventWord

MOST_ROWS = 10_000
LONGEST_ID = 200
LONGEST_CELL = 100_000

Row = TypeVar("Row", bound=Settings)

_ROUNDED = re.compile(SCIENTIFIC)


def _whole(id_: str | int) -> str:
    text = str(id_).strip()
    if len(text) > LONGEST_ID:
        raise ValueError(f"an id has at most {LONGEST_ID} characters")
    if _ROUNDED.match(text):
        raise ValueError("a spreadsheet has rounded this id, and its digits are lost")
    return text


def _a_date(text: str) -> str:
    if not period_of(text)[0] > float("-inf"):
        raise ValueError("give a date such as 2025-01-31")
    return text


Id = Annotated[Annotated[str, Field(max_length=LONGEST_ID)] | StrictInt, AfterValidator(_whole)]
Text = Annotated[str, Field(max_length=LONGEST_CELL)]
Labels = Text | Annotated[list[Text], Field(max_length=100)]


class LiveEvent(Settings):
    """One thing that a shopper did."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    event: EventWord
    """What was done. Any word that a file may use works, such as `add_to_cart` or 借閱."""
    item_id: Id
    """The item's id, or a variant's SKU."""
    customer_id: Id | None = None
    """The id of the customer who is signed in. Leave it out for a guest."""
    session_id: Id | None = None
    """A browser's id. Send `customer_id` with it for as long as the customer is signed in."""
    order_id: Id | None = None
    """The order's id. A purchase needs it, so that the same sale in an export counts once."""
    time: Moment = None
    """When it happened, by default now. A time without an offset is on the shop's clock."""
    quantity: float = Field(default=1, gt=0, le=1e6)
    """How many units were bought or returned."""
    price: float | None = Field(default=None, ge=0, le=1e12)
    """The price of one unit. By default it is the catalogue's price."""
    rating: float | None = Field(default=None, ge=0, le=STARS)
    """The rating, in stars out of five."""
    seconds: float | None = Field(default=None, ge=0, le=1e9)
    """For a view, the seconds that the shopper spent on the page."""
    gift: bool | None = None
    """Whether a purchase is for somebody else. It then counts as a sale, but not as taste."""
    list_id: Id | None = None
    """The list that the shopper found the item in."""
    event_id: Id | None = None
    """Any id of your own. An event that is sent again with the same one counts once."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and None in given.values():
            return {name: value for name, value in given.items() if value is not None}
        return given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.item_id:
            raise ValueError("its item_id is blank")
        if self.event == "purchase" and not self.order_id:
            raise ValueError("a purchase needs its order_id")
        if self.event == "rating" and self.rating is None:
            raise ValueError("a rating needs its number of stars, as `rating`")
        return self


class ItemChange(Settings):
    """A new item, or an item's changed columns. The shop's own further columns may be given too."""

    model_config = ConfigDict(
        use_attribute_docstrings=True, extra="allow", coerce_numbers_to_str=True
    )
    __pydantic_extra__: dict[str, bool | Labels | None]  # pyright: ignore[reportIncompatibleVariableOverride]

    item_id: Id
    """Or a variant's SKU. A product is in stock if any of its variants on sale is."""
    available: bool | None = None
    """Whether it is in stock. This takes effect at once."""
    stock: float | None = Field(default=None, ge=-1e12, le=1e12)
    """The same, as a count. A count below 0 with `available` true is a backorder."""
    discontinued: bool | None = None
    """Whether the item is off sale, whatever its stock. True takes effect at once."""
    price: float | None = Field(default=None, ge=0, le=1e12)
    """The price of one unit."""
    published: Annotated[Text, AfterValidator(_a_date)] | None = None
    """The date of publication, such as 2025-01-31."""
    title: Text | None = None
    """The item's name."""
    description: Text | None = None
    """The text that describes the item."""
    foreword: Text | None = None
    """Further text, such as a foreword or a table of contents."""
    author: Labels | None = None
    """The author, or a list of authors."""
    keywords: Labels | None = None
    """The shop's own keywords or tags."""
    publisher: Labels | None = None
    """The publisher or brand."""
    category: Labels | None = None
    """A path such as `文學 > 推理`, or a list of paths."""
    series: Labels | None = None
    """The series that the item belongs to."""
    format: Labels | None = None
    """The binding or medium, such as paperback."""
    language: Labels | None = None
    """The language that the item is in."""
    work_id: Id | None = None
    """An id that all editions of one work share."""
    url: Text | None = None
    """The address of the item's page in the shop."""
    image: Text | None = None
    """The address of the item's cover or picture."""

    @model_validator(mode="after")
    def _named(self) -> Self:
        if not self.item_id:
            raise ValueError("its item_id is blank")
        return self

    def facts(self) -> dict[str, str | float]:
        """Return the item's fields that were sent, such as its price, by internal name."""
        given = {name: value for name, value in self if value not in (None, "", [])}
        for name in "item_id", "available", "stock":
            given.pop(name, None)
        facts: dict[str, str | float] = {}
        if self.available is not None:  # With a count below 0, the item is on backorder.
            facts["in_stock"] = self.available and self.stock != 0
        elif self.stock is not None:
            facts["in_stock"] = self.stock > 0
        if self.stock is not None:
            facts["stock_count"] = self.stock
        if "discontinued" in given:
            facts["on_sale"] = not given.pop("discontinued")
        if "published" in given:
            facts["published"] = int(period_of(given.pop("published"))[0])
        if "price" in given:
            facts["price"] = str(given.pop("price")).removesuffix(".0")
        for name, value in given.items():
            text = "|".join(value) if isinstance(value, list) else value
            facts[name] = str(text).lower() if isinstance(text, bool) else text
        return facts


@with_config(ConfigDict(use_attribute_docstrings=True))
@dataclass(frozen=True)
class Receipt:
    """The number of rows that were accepted and skipped, returned once a batch is on the disk."""

    accepted: int
    """How many rows were stored."""
    repeated: int
    """How many events were skipped because their `event_id` had been sent before."""


def checked_batch(rows: Iterable[Row | Mapping[str, Any]], kind: type[Row], name: str) -> list[Row]:
    """Validate a batch of rows. The error names the first bad rows by position, counted from 0."""
    if isinstance(rows, Mapping | str | Settings) or not isinstance(rows, Iterable):
        raise RequestError(f"Give the {name} as a list, even if there is only one.")
    if len(given := list(islice(rows, MOST_ROWS + 1))) > MOST_ROWS:
        raise RequestError(f"A batch holds at most {MOST_ROWS:,} {name}. Send several.")
    try:
        return _batch_of(kind).validate_python(given)
    except ValidationError as invalid:
        faults = [fault | {"loc": (name, *fault["loc"])} for fault in invalid.errors()]
        raise RequestError(describe_faults(faults, "no such field")) from None


@cache
def _batch_of(kind: Any) -> TypeAdapter[list[Any]]:
    return TypeAdapter(list[kind])  # pyright: ignore[reportInvalidTypeForm]
