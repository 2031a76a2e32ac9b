"""Choose by a webhook's topic how its body is stored."""

from fastapi import HTTPException
from pydantic_core import from_json

from ....live import LiveShop
from ....live.storage.deliveries import Deliveries
from .orders import delete_order, store_order, store_refund
from .payloads import System
from .products import delete_product, store_product

TOPICS = {
    "shopify": {
        "orders/create": store_order,
        "orders/updated": store_order,
        "orders/paid": store_order,
        "orders/fulfilled": store_order,
        "orders/cancelled": store_order,
        "orders/delete": delete_order,
        "refunds/create": store_refund,
        "products/create": store_product,
        "products/update": store_product,
        "products/delete": delete_product,
    },
    "woocommerce": {
        "order.created": store_order,
        "order.updated": store_order,
        "order.restored": store_order,
        "order.deleted": delete_order,
        "product.created": store_product,
        "product.updated": store_product,
        "product.restored": store_product,
        "product.deleted": delete_product,
    },
}


def store(shop: LiveShop, system: System, topic: str, body: bytes) -> None:
    """Store a webhook whose signature has been checked. `topic` must be one of `TOPICS`."""
    try:
        payload = from_json(body, allow_inf_nan=False)
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise HTTPException(422, "The body must be a JSON object. Choose JSON as the format.")
    with Deliveries(shop.journal).locked():
        TOPICS[system][topic](shop, system, payload)
    shop.state()  # Read the new stock here, so that the event loop does not have to.
