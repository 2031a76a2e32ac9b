"""Oscar's own addresses, and all the Python that connects the shop to Tuijian."""

import hmac
import json
import logging
import os
import time
from typing import Any
from urllib.request import Request, urlopen

from django import template
from django.apps import apps
from django.dispatch import receiver
from django.urls import include, path
from oscar.apps.checkout.signals import post_checkout

SERVICE = os.environ["TUIJIAN_URL"]
urlpatterns = [
    path("i18n/", include("django.conf.urls.i18n")),
    path("", include(apps.get_app_config("oscar").urls[0])),
]
register = template.Library()
register.simple_tag(lambda: SERVICE, name="tuijian_url")


@register.simple_tag
def shopper_token(user: Any) -> str:
    if not user.is_authenticated:
        return ""
    key, claim = os.environ["TUIJIAN_SIGNING_KEY"], f"{user.pk}.{int(time.time()) + 3600}"
    return claim + "." + hmac.new(key.encode(), claim.encode(), "sha256").hexdigest()


@receiver(post_checkout)
def send_order(order: Any, request: Any, **_: Any) -> None:
    """Send an order's lines to Tuijian. After a failure, the nightly export brings the order."""
    sale = {"event": "purchase", "order_id": order.number, "customer_id": order.user_id}
    sale["session_id"] = request.COOKIES.get("tuijian_session")
    lines = order.lines.values_list("product_id", "quantity", "unit_price_incl_tax")
    events = [sale | {"item_id": item, "quantity": n, "price": float(p)} for item, n, p in lines]
    token = os.environ["TUIJIAN_TOKEN"]
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    body = json.dumps({"events": events}).encode()
    try:
        urlopen(Request(f"{SERVICE}/v1/events", body, headers), timeout=3).close()
    except OSError:
        logging.exception("Tuijian did not take order %s", order.number)
