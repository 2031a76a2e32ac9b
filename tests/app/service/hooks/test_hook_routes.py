"""Signatures, WooCommerce's ping, and bodies that make no sense."""

import copy
import random

import pytest

from tuijian.app.service import create_app
from tuijian.core.errors import InputError

ODD_VALUES = [None, True, -1, 0, 1e308, 10**400, "", " ", "nan", "null", "\0", "x" * 300, [], [{}]]
ODD_VALUES += [{}, "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", "9.78E+12", "1e-320"]


def test_a_wrong_signature_is_refused(shopify, order):
    assert shopify.post("orders/create", order(), secret="another secret").status_code == 401
    assert not shopify.stored()


def test_without_a_secret_every_webhook_is_refused(woo, woo_order, connect):
    woo.client = connect(woo.folder)
    for body in woo_order("processing"), b"webhook_id=3":
        assert woo.post("order.created", body, secret="").status_code == 401


def test_a_short_secret_stops_the_service(woo):
    with pytest.raises(InputError, match="TUIJIAN_WEBHOOK_SECRET is too short"):
        create_app(woo.folder, webhook_secret="")


def test_a_signed_webhook_needs_no_token(shopify, order, connect, token):
    secret = "another-invented-secret"
    shopify.client = connect(shopify.folder, token=token, webhook_secret=secret)
    assert shopify.post("orders/create", order(), secret).status_code == 200


def test_the_unsigned_ping_is_answered(woo):
    assert woo.client.post("/hooks/woocommerce", data={"webhook_id": 3}).status_code == 200


def test_another_topic_is_ignored(shopify):
    assert shopify.post("customers/create", {"id": 1}).json() == {"ignored": True}


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"<order/>", b"[" * 5000, b'{"id":"\\ud800"}', b"\xff"]
)
def test_a_body_that_is_no_json_object_is_refused(shopify, body):
    assert shopify.post("orders/create", body).status_code == 422


def members(value):
    """Yield each object within a JSON value, with each of its keys."""
    if isinstance(value, dict):
        yield from ((value, key) for key in value)
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from members(inner)


def test_no_damaged_body_is_a_server_error(shopify, woo, order, woo_order, at):
    refund = {"id": 1, "order_id": 5001, "created_at": at(1)}
    refund["refund_line_items"] = [{"line_item_id": 1, "quantity": 1}]
    variant = {"id": 4, "sku": "TEA-S", "price": "1", "inventory_quantity": 1}
    product = {"id": 11, "handle": "tea", "title": "茶", "name": "茶", "variants": [variant]}
    product |= {
        "price": "1",
        "parent_id": 0,
        "stock_status": "instock",
        "stock_quantity": 1,
        "updated_at": at(0),
    }
    cases = [
        (shopify, "orders/updated", order(refunds=[refund], cancelled_at=None)),
        (shopify, "refunds/create", refund),
        (shopify, "orders/delete", {"id": 1}),
        (shopify, "products/update", product),
        (shopify, "products/delete", {"id": 1}),
        (woo, "order.updated", woo_order("cancelled")),
        (woo, "product.updated", product),
    ]
    chance, statuses = random.Random(0), set()
    for number in range(1500):
        hooked, topic, body = chance.choice(cases)
        body = copy.deepcopy(body) | {"id": number // 20}
        for holder, key in chance.choices([*members(body)], k=2):
            holder[key] = chance.choice(ODD_VALUES)
        statuses.add(hooked.post(topic, body).status_code)
    assert statuses == {200, 400}
    for hooked in shopify, woo:
        hooked.fold()  # Whatever was accepted can be folded in.
