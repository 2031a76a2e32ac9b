"""Normalise the ids that the journal keeps: of customers, sessions, orders, variants and lists."""

import re
import secrets
import time
from itertools import count
from typing import TYPE_CHECKING

from ...core.data.ids import as_id, normalised_id
from ...core.data.isbn import isbn_key

if TYPE_CHECKING:
    from ...recommend import Model

COUNTER_BITS = 20
_BLANK = re.compile(
    r"""["'(<]*(null|none|nil|undefined|nan|\[object \w+\]|%5Bobject.*|\{\{.*\}\}|\$\{.*\})?"""
    r"""["')>]*|\{\}|\[\]""",
    re.IGNORECASE,
)
"""What a program sends for an id that it does not have, such as a template that was not filled."""
_SHARED = re.compile(
    r"[-0]+|-1|true|false|guest|anonymous|unknown|deleted|n/a|array", re.IGNORECASE
)
"""Further placeholders that many shoppers could send. An order may really have such a number."""
_counter = count(secrets.randbits(COUNTER_BITS))


def plain_id(given: object) -> str | None:
    """Normalise an id in the same way as the ids in a shop's files.

    Returns None for a blank, or for a placeholder such as `null`.
    """
    if given is None:
        return None
    id_ = normalised_id(given)
    if not id_.isascii():  # It may hold half of a surrogate pair, which SQLite refuses.
        id_ = id_.encode(errors="replace").decode()
    return None if _BLANK.fullmatch(id_) else id_


def session_id(given: object) -> str | None:
    """Normalise a session's id. Return None for a placeholder, such as `0`."""
    id_ = plain_id(given)
    return None if id_ is None or _SHARED.fullmatch(id_) else id_


def customer_id(model: "Model", given: object) -> str | None:
    """Return a customer's id in the spelling that the model uses, or None for no customer.

    The result is None for a guest, and for an account that many shoppers share. The result is
    always None if the shop chose to store no customer ids.
    """
    id_, known = plain_id(given), model.graph.customers.customers.ids
    if id_ is None or id_.lower() in model.live.guests or not model.live.stores_customers:
        return None
    if _SHARED.fullmatch(id_) and known.position(id_) < 0:
        return None
    return as_id(given) if id_ != given and known.position(as_id(given)) >= 0 else id_


def variant_id(sent: object, product_id: str) -> str:
    """Return the normalised variant id, such as a SKU or ISBN, that was `sent` for a product.

    Returns an empty string if it is the product's own id.
    """
    key = isbn_key(normalised_id(sent))
    return "" if key == isbn_key(product_id) else key


def shopper_key(customer: str | None, session: str | None) -> str | None:
    return f"c:{customer}" if customer else f"s:{session}" if session else None


def new_list_number() -> int:
    """Make the numeric id of a new recommendation list. Ids sort by the time they were made."""
    return first_list_at(time.time()) + next(_counter) % 2**COUNTER_BITS


def first_list_at(seconds: float) -> int:
    """Return the lowest numeric id that a recommendation list shown at this time can have."""
    return int(seconds * 1000) << COUNTER_BITS


def list_number(list_id: object) -> int | None:
    """Convert a recommendation list's hexadecimal id to a number, or return None if it is invalid.

    An invalid id raises no error, so that the sale that carries it is still accepted. An id from
    the public HTTP API ends in a dot and a signature, which are ignored.
    """
    found = list_id is not None and re.fullmatch(r"([0-7][0-9a-f]{15})(\.[0-9a-f]+)?", str(list_id))
    return int(found[1], 16) if found else None
