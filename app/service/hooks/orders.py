"""Store the webhooks for orders and refunds as purchases and returns, with the exports' ids."""

import re
import time

from ....core.data.ids import SCIENTIFIC
from ....ingest.sources.grid import Row
from ....ingest.sources.nested import objects
from ....ingest.sources.shop_apis import (
    ApiObject,
    shopify_order,
    shopify_refund,
    woocommerce_order,
)
from ....live import LiveShop
from ....live.events import LONGEST_ID
from ....live.storage.deliveries import Deliveries
from ....live.storage.ids import customer_id
from .order_state import Event, Line, OrderState, Refund
from .payloads import System, id_of, number_in, seconds_of, updated_at
from .products import ProductState

SESSION_NAMES = ("tuijian_session", "_tuijian_session", "__tuijian_session")
_ID_COLUMNS = ("variant_id", "variant", "item_id", "product_id", "sku")
_CANCELLED = ("cancelled", "refunded", "voided", "expired", "failed", "trash")
_UNPAID = ("pending", "failed", "checkout-draft", "auto-draft")
"""WooCommerce's statuses of a checkout that the shopper has not finished, and may try again."""


def store_order(shop: LiveShop, system: System, order: ApiObject) -> None:
    """Record the new purchases and returns in an order that a webhook sent.

    Webhooks can arrive out of sequence. Do nothing if a newer copy of the order has already
    arrived.
    """
    subject = f"{system} order {id_of(order)}"
    rows = shopify_order(order) if system == "shopify" else woocommerce_order(order)
    state = _state(shop, subject)
    lines = _lines(shop, system, order, rows, state)
    if not lines or order.get("test"):
        return
    head = rows[0]
    cancelled = head.get("cancelled") == "true" or head["status"] in _CANCELLED
    # Times are in whole seconds. Within one second, a cancellation is taken to come last.
    if (updated_at(order), cancelled) < (state.updated, state.cancelled):
        return
    is_unpaid = system == "woocommerce" and head["status"] in _UNPAID
    state.name = head["order_id"] or ""
    if is_unpaid and not cancelled:
        state.awaits_payment = not state.lines
        _store(shop, subject, state, [])
        return
    # WooCommerce cancels an unpaid checkout. There is no sale to undo, and it may yet be paid.
    state.awaits_payment &= cancelled
    state.updated, state.cancelled = updated_at(order), cancelled
    for refund in objects(order.get("refunds")):
        state.refunds = _refunds(refund) | state.refunds
    events = state.restate(
        {} if is_unpaid or state.awaits_payment else lines, seconds_of(head["time"])
    )
    _store(shop, subject, state, events, _customer(shop, system, head), _session(order))


def store_refund(shop: LiveShop, system: System, refund: ApiObject) -> None:
    """Record a Shopify refund as returns of the refunded items.

    A refund does not name a shopper, so the returns belong to the shopper of the original order.
    """
    subject = f"{system} order {id_of(refund, 'order_id')}"
    state = _state(shop, subject)
    state.refunds = _refunds(refund) | state.refunds
    _store(shop, subject, state, state.record_refunds())


def delete_order(shop: LiveShop, system: System, order: ApiObject) -> None:
    """Record the purchases of an order as returned, because the shop has deleted the order.

    The webhook holds only the order's id, so the items come from the stored copy of the order.
    """
    subject = f"{system} order {id_of(order)}"
    state = _state(shop, subject)
    state.updated, state.cancelled = time.time(), True
    _store(shop, subject, state, state.restate({}, None))


def _state(shop: LiveShop, subject: str) -> OrderState:
    return OrderState.model_validate_json(Deliveries(shop.journal).state(subject))


def _store(
    shop: LiveShop,
    subject: str,
    state: OrderState,
    events: list[Event],
    customer: str | None = None,
    session: str | None = None,
) -> None:
    if shop.journal.tombstones().has_customer(customer):
        return
    shop.record(event | {"customer_id": customer, "session_id": session} for event in events)
    Deliveries(shop.journal).store(subject, state.model_dump_json(), state.order_id)


def _lines(
    shop: LiveShop, system: System, order: ApiObject, rows: list[Row], state: OrderState
) -> dict[str, Line]:
    """Return an order's lines, keyed by variant id, or by product id if there is no variant.

    Several lines for the same variant are merged into one line, at the mean price per unit.
    """
    lines: dict[str, Line] = {}
    known_keys = state.keys_by_line_id()
    # The rows of the order's refunds follow those of its lines.
    for given, row in zip(objects(order.get("line_items")), rows, strict=False):
        line_id = str(given.get("id") or "")
        ids = [id_ for column in _ID_COLUMNS if (id_ := row.get(column)) and id_ != "0"]
        if line_id in known_keys:  # The line loses its product's ids if the product is deleted.
            ids.insert(0, known_keys[line_id])
        quantity, price = number_in(row["quantity"]) or 0, number_in(row["price"])
        if not ids or quantity <= 0:  # Such as a tip, which is no product.
            continue
        if price is not None:  # A plug-in may add a discount as a line with a negative price.
            price = max(price, 0)
        if line := lines.get(ids[0]):
            if price is not None and line.price is not None:
                line.price += (price - line.price) * quantity / (line.quantity + quantity)
            line.quantity += quantity
        else:
            item_id = _item_id(shop, system, row, ids)
            line = lines[ids[0]] = Line(item_id=item_id, quantity=quantity, price=price)
        if line_id:
            line.line_ids.append(line_id)
    return lines


def _item_id(shop: LiveShop, system: System, row: Row, ids: list[str]) -> str:
    """Return the item id under which to record the order line `row`.

    `ids` are the line's variant ids, product ids and SKU, in order of preference. Return the first
    id that is in the catalogue.

    If the catalogue has none of these ids, try to match the shop's exported orders. For
    WooCommerce, use the row's `item_id`. For Shopify, use the first that exists of: the id saved
    from the product's webhook, the id of the only item with the same title, and the SKU. The last
    resort for both systems is `ids[0]`.
    """
    items = shop.current.data.items
    if known := [id_ for id_ in ids if items.index(id_) >= 0]:
        return known[0]
    if system == "woocommerce":
        return row["item_id"] or ids[0]
    stored = Deliveries(shop.journal).state(f"shopify product {row['product_id']}")
    if item_id := ProductState.model_validate_json(stored).item_id:
        return item_id
    # Shopify's CSV exports have no numeric ids, so a product without a SKU has only its title.
    titled = [place for place, title in enumerate(items.column("title")) if title == row["title"]]
    return items.ids[titled[0]] if len(titled) == 1 else row["sku"] or ids[0]


def _refunds(refund: ApiObject) -> dict[str, Refund]:
    return {
        f"{refund.get('id')} {place}": Refund(
            line_id=str(row["line_id"]),
            quantity=number_in(row["quantity"]) or 0,
            time=seconds_of(row["time"]),
        )
        for place, row in enumerate(shopify_refund(refund))
    }


def _customer(shop: LiveShop, system: System, row: Row) -> str | None:
    """Return the customer id of an order's buyer, in the form that the model uses.

    For Shopify, the id is the buyer's e-mail address. If the model's customer ids are numbers, the
    id is Shopify's customer number instead.
    """
    model = shop.current.model
    known = model.graph.customers.customers.ids
    are_numbers = len(known) and known[0].isdigit() and known[len(known) - 1].isdigit()
    by_email = system == "shopify" and not are_numbers
    return customer_id(model, (row["email"] or "").lower() if by_email else row["customer_id"])


def _session(order: ApiObject) -> str | None:
    """Return the id of the browser session in which an order was placed, or None if unknown.

    The id is in Shopify's cart attributes or WooCommerce's metadata. A shopper can write anything
    there, so an unusable value is ignored and the order still counts.
    """
    for entry in objects(order.get("note_attributes") or order.get("meta_data")):
        name, value = entry.get("name", entry.get("key")), entry.get("value")
        if name not in SESSION_NAMES or not isinstance(value, str):
            continue
        if 0 < len(value) <= LONGEST_ID and not re.match(SCIENTIFIC, value.strip()):
            return value
    return None
