"""The bodies of public requests and answers. Their docstrings appear in the OpenAPI description."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from ....core.settings import Settings
from ....live.experiment import Arm
from ..requests import Id, PlacementName, SearchText

MAX_PUBLIC_BODY_BYTES = 20_000
MAX_ITEMS = MAX_EVENTS = 50
SHOWN_COLUMNS = ("author", "price", "url", "image")
"""The catalogue's columns that a browser may read, besides the id and the title."""


def _long_enough(session: str) -> str:
    if re.fullmatch(r"[0-9a-fA-F-]*", session) and len(session.replace("-", "")) < 32:
        raise ValueError("a guest's id needs 128 random bits, which is 32 hexadecimal digits")
    return session


GuestId = Annotated[str, Field(pattern="^[A-Za-z0-9_-]{22,128}$"), AfterValidator(_long_enough)]


class Visitor(Settings):
    """The fields that say who is asking."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    session: GuestId | None = None
    """The guest's random id of at least 128 bits, in hexadecimal or URL-safe Base64."""
    shopper: str | None = Field(default=None, max_length=300)
    """For a customer who is signed in, the token `ID.EXPIRES.SIGNATURE` that the shop signed."""
    personal: bool = True
    """With false, nothing about the shopper is used or recorded."""


class PublicShelvesBody(Visitor):
    """A browser's request for a page of shelves."""

    placement: PlacementName
    """The page to fill, such as `home`, `product` or `cart`."""
    items: list[Id] = Field(default=[], max_length=MAX_ITEMS)
    """The product that the page shows, or the items in the cart."""


class PublicSearchBody(Visitor):
    """A browser's search, or the start of one."""

    q: SearchText
    """What the shopper typed."""


class PublicEvent(Settings):
    """Something that a shopper did in the browser. Only the shop's server can report a sale."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    event: Literal[
        "view", "cart", "remove_from_cart", "wishlist", "remove_from_wishlist", "dismiss", "shown"
    ]
    """What happened. `shown` means that a list came into view."""
    item_id: Id | None = None
    """The item. Only `shown` needs none."""
    list_id: str | None = Field(default=None, max_length=100)
    """The list that came into view, or in which the shopper found the item."""


class PublicEventsBody(Visitor):
    """A browser's report of what the shopper did."""

    events: list[PublicEvent] = Field(max_length=MAX_EVENTS)
    """The events, oldest first."""


class PublicHit(BaseModel):
    """What a shop shows of an item anyway. A column that the catalogue lacks is null."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    item_id: str
    """The item's id."""
    title: str
    """The title, as plain text."""
    author: str | None
    """The authors, separated by `|`."""
    price: float | str | None
    """The catalogue's price."""
    url: str | None
    """The address of the item's page."""
    image: str | None
    """The address of the item's cover."""
    reason: str
    """Why the item is listed, as plain text."""


class PublicShelf(BaseModel):
    shelf: str = Field(description="Its name, for programs.")
    title: str = Field(description="Its heading, for shoppers.")
    list_id: str | None = Field(description="Send it with `shown`, and with a click.")
    items: list[PublicHit] = Field(description="Best first.")


class PublicAnswer(BaseModel):
    model: int = Field(description="The version that answered.")
    arm: Arm | None = Field(default=None, description="The shopper's arm, during an experiment.")


class PublicShelves(PublicAnswer):
    shelves: list[PublicShelf] = Field(description="From the top of the page.")
    unknown: list[str] = Field(description="The ids in the request that the model does not know.")


class PublicSearchHit(PublicHit):
    near: bool = Field(description="Whether it is only a near match.")
    sold_out: bool = Field(description="Whether it is out of stock.")


class PublicFound(PublicAnswer):
    total: int = Field(description="The number of matches, without near matches.")
    items: list[PublicSearchHit] = Field(description="The matches, and then the near matches.")
    list_id: str | None = Field(description="Send it with `shown`, and with a click.")


class Accepted(BaseModel):
    accepted: int = Field(description="How many of the events count.")
