"""Read the ids, times and numbers in a webhook's body."""

from datetime import UTC, datetime
from math import isfinite
from typing import Literal

from ....core.errors import RequestError
from ....ingest.sources.shop_apis import ApiObject

System = Literal["shopify", "woocommerce"]


def id_of(payload: ApiObject, member: str = "id") -> str:
    """Return an id in a webhook's body as text. Raise `RequestError` if the id is missing."""
    id_ = payload.get(member)
    if not isinstance(id_, str | int) or id_ == "":
        raise RequestError(f"The webhook's body has no `{member}`. Check the webhook's topic.")
    return str(id_)


def updated_at(payload: ApiObject) -> float:
    """Return when an order or a product was last changed, in seconds. Return 0 if it is unknown."""
    return seconds_of(payload.get("updated_at") or payload.get("date_modified_gmt")) or 0


def number_in(cell: str | None) -> float | None:
    """Convert a price or a quantity to a number. Return None for a blank or other text."""
    try:
        number = float(cell or "")
    except ValueError:
        return None
    return number if isfinite(number) else None


def seconds_of(time: object) -> float | None:
    """Convert an ISO time to seconds since 1970, or return None. Without an offset it is UTC."""
    try:
        moment = datetime.fromisoformat(str(time))
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
