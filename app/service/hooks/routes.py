"""The routes under `/hooks`, which check each webhook's signature on its raw body."""

import hmac
import re
from base64 import b64encode
from functools import partial
from typing import Literal

from fastapi import APIRouter, HTTPException, Request

from ....core.errors import InputError
from ....live import LiveShop
from ..auth import SHORTEST_TOKEN
from ..lanes import Lane, Lanes
from ..responses import Json
from ..routes import read_body

SECRET_VARIABLE = "TUIJIAN_WEBHOOK_SECRET"

_HEADERS = {
    "shopify": ("X-Shopify-Hmac-Sha256", "X-Shopify-Topic"),
    "woocommerce": ("X-WC-Webhook-Signature", "X-WC-Webhook-Topic"),
}


def check_secret(secret: str | None) -> None:
    """Raise `InputError` if the secret is short enough to guess."""
    if secret is not None and len(secret) < SHORTEST_TOKEN:
        raise InputError(
            f"{SECRET_VARIABLE} is too short. Give it at least {SHORTEST_TOKEN} characters, and "
            "the same value as the shop's webhooks."
        )


def hook_routes(shop: LiveShop, lanes: Lanes, secret: str | None) -> APIRouter:
    routes = APIRouter(prefix="/hooks")

    async def receive(system: Literal["shopify", "woocommerce"], request: Request) -> Json:
        if secret is None:
            raise HTTPException(
                401, f"To accept webhooks, start the service with {SECRET_VARIABLE}."
            )
        body = await read_body(request)
        # WooCommerce tests a new webhook with this unsigned body, and insists on a 200.
        if system == "woocommerce" and re.fullmatch(rb"webhook_id=[0-9]+", body):
            return Json({"ignored": True})
        signature_header, topic_header = _HEADERS[system]
        expected = b64encode(hmac.digest(secret.encode(), body, "sha256"))
        if not hmac.compare_digest(request.headers.get(signature_header, "").encode(), expected):
            cause = f"{signature_header} is missing or wrong. Check {SECRET_VARIABLE}."
            raise HTTPException(401, cause)
        from . import topics  # This loads Polars, which a worker without webhooks does not need.

        topic = request.headers.get(topic_header, "")
        # Both systems switch a webhook off after a few refusals, so another topic gets a 200 too.
        if topic not in topics.TOPICS[system]:
            return Json({"ignored": True})
        work = partial(topics.store, shop, system, topic, body)
        await lanes.run(Lane("webhooks", cost_range=1), work)
        return Json({"ignored": False})

    @routes.post("/shopify")
    async def shopify(request: Request) -> Json:
        """Store one of Shopify's signed webhooks for an order, a refund or a product."""
        return await receive("shopify", request)

    @routes.post("/woocommerce")
    async def woocommerce(request: Request) -> Json:
        """Store one of WooCommerce's signed webhooks for an order or a product."""
        return await receive("woocommerce", request)

    return routes
