"""Map the products and orders of Shopify's and WooCommerce's REST APIs to Tuijian's own columns.

Each function takes one parsed object, from a saved page or a webhook, and returns rows of text. A
missing or mistyped member is a blank. Ids agree with the same shop's CSV exports.
"""

import re
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from typing import Any, NamedTuple

from .grid import Row
from .nested import objects

ApiObject = Mapping[str, Any]


def shopify_product(product: ApiObject) -> list[Row]:
    """Return a catalogue row for each variant, such as a size, of a Shopify product.

    The item id is the product's `handle`, which is its name in the shop's URLs.
    """
    is_unpublished = "published_at" in product and not product["published_at"]
    images = objects(product.get("images")) or [{}]
    shared = _row(
        item_id=product.get("handle"),
        product_id=product.get("id"),
        title=product.get("title"),
        description=product.get("body_html"),
        publisher=product.get("vendor"),
        category=product.get("product_type"),
        keywords=product.get("tags"),
        image=images[0].get("src"),
        status="unpublished" if is_unpublished else product.get("status", "active"),
    )
    rows = []
    for variant in objects(product.get("variants")) or [{"price": product.get("price")}]:
        is_untracked = not variant.get("inventory_management", "shopify")
        sells_on = is_untracked or variant.get("inventory_policy") == "continue"
        own = _row(
            variant_id=variant.get("id"),
            sku=variant.get("sku"),
            barcode=variant.get("barcode"),
            price=variant.get("price"),
            # A storefront's products.json has `available` in place of a count.
            available=sells_on or variant.get("available"),
            stock=None if sells_on else variant.get("inventory_quantity"),
        )
        rows.append(shared | own)
    return rows


def shopify_order(order: ApiObject) -> list[Row]:
    """Return an event for each line of a Shopify order, and a return for each refunded line."""
    customer = order["customer"] if isinstance(order.get("customer"), dict) else {}
    shared = _row(
        order_id=order.get("name") or order.get("id"),
        customer_id=customer.get("id"),
        email=order.get("email") or customer.get("email"),
        status=order.get("financial_status"),
        cancelled=bool(order.get("cancelled_at") or order.get("test")),
    )

    def event(line: ApiObject, time: object, quantity: object) -> Row:
        return shared | _row(
            product_id=line.get("product_id"),
            variant_id=line.get("variant_id"),
            sku=line.get("sku"),
            title=line.get("title"),
            price=_shopify_price(line),
            time=time,
            quantity=quantity,
        )

    lines = objects(order.get("line_items"))
    rows = [event(line, order.get("created_at"), line.get("quantity")) for line in lines]
    lines_by_id = {_cell(line.get("id")): line for line in lines}
    for refund in objects(order.get("refunds")):
        for refunded in shopify_refund(refund):
            if line := lines_by_id.get(refunded["line_id"]):
                rows.append(event(line, refunded["time"], f"-{refunded['quantity']}"))
    return rows


def shopify_refund(refund: ApiObject) -> list[Row]:
    """Return the order line's id, the quantity and the time of each line of a Shopify refund."""
    time = refund.get("created_at")
    return [
        _row(line_id=line.get("line_item_id"), quantity=line.get("quantity"), time=time)
        for line in objects(refund.get("refund_line_items"))
    ]


def _shopify_price(line: ApiObject) -> object:
    """Return the price that was paid for one unit of an order line, after its discounts."""
    discounts = [one.get("amount") for one in objects(line.get("discount_allocations"))]
    try:
        return float(line["price"]) - sum(map(float, discounts)) / float(line["quantity"])  # pyright: ignore[reportArgumentType]
    except (KeyError, TypeError, ValueError, ArithmeticError):
        return line.get("price")


def woocommerce_product(product: ApiObject) -> list[Row]:
    """Return the catalogue row of a WooCommerce product or variation.

    A variation's name and text are left out, because they would replace those of its product.
    """
    stock_status, status = product.get("stock_status"), product.get("status")
    row = _row(
        item_id=product.get("id"),
        sku=product.get("sku"),
        barcode=product.get("global_unique_id"),
        parent=_parent_id(product),
        price=product.get("price"),
        status=status and ("publish" if status == "publish" else "unpublished"),
        available=stock_status != "outofstock" if stock_status else product.get("in_stock"),
    )
    if row["parent"]:
        return [row]
    images = objects(product.get("images")) or [{}]
    described = _row(
        title=product.get("name"),
        description=product.get("description"),
        foreword=product.get("short_description"),
        publisher=[brand.get("name") for brand in objects(product.get("brands"))],
        category=[category.get("name") for category in objects(product.get("categories"))],
        keywords=[tag.get("name") for tag in objects(product.get("tags"))],
        url=product.get("permalink"),
        image=images[0].get("src"),
        visibility=product.get("catalog_visibility"),
    )
    return [row | described]


def woocommerce_store_product(product: ApiObject) -> list[Row]:
    """Return the catalogue row of a product or variation from WooCommerce's public Store API.

    That API gives a price in the currency's smallest unit, such as 1105 for 11.05.
    """
    try:
        prices = product["prices"]
        price = float(prices["price"]) / 10 ** float(prices["currency_minor_unit"])
    except (KeyError, TypeError, ValueError, ArithmeticError):
        price = None
    renamed = {"parent_id": product.get("parent"), "in_stock": product.get("is_in_stock")}
    return woocommerce_product({**product, **renamed, "price": price})


def woocommerce_order(order: ApiObject) -> list[Row]:
    """Return an event for each line of a WooCommerce order, or a return for each line of a refund.

    An order lists its refunds without their lines, so a partial refund comes as an object of its
    own, with negative quantities. `customer_id` is the WordPress user id, and 0 for a guest.
    """
    is_refund = "refunded_by" in order
    customer_id = _cell(order.get("customer_id"))
    shared = _row(
        order_id=_parent_id(order) if is_refund else order.get("id"),
        customer_id=None if customer_id == "0" else customer_id,
        time=_with_offset(order.get("date_created"), order.get("date_created_gmt")),
        status=order.get("status"),
    )
    rows = []
    for line in objects(order.get("line_items")):
        product_id = _cell(line.get("product_id"))
        own = _row(
            item_id=None if product_id == "0" else product_id,  # 0 is a deleted product.
            variant=line.get("variation_id"),
            sku=line.get("sku"),
            title=line.get("parent_name") or line.get("name"),
            quantity=line.get("quantity"),
            price=line.get("price"),
        )
        rows.append(shared | own)
    return rows


class Shape(NamedTuple):
    """One kind of object that a shop's API gives."""

    layout: str
    """The entry of layouts.toml that describes the rows."""
    keys: set[str]
    """The members by which such an object is recognised."""
    rows: Callable[[ApiObject], list[Row]]


_SHAPES = (
    Shape("Shopify API products", {"handle", "variants", "product_type"}, shopify_product),
    Shape("Shopify API products", {"handle", "variants", "body_html"}, shopify_product),
    Shape("Shopify API orders", {"line_items", "financial_status"}, shopify_order),
    Shape("WooCommerce API products", {"id", "catalog_visibility"}, woocommerce_product),
    Shape("WooCommerce API products", {"id", "stock_status", "permalink"}, woocommerce_product),
    Shape("WooCommerce API products", {"id", "stock_status", "parent_id"}, woocommerce_product),
    Shape("WooCommerce API products", {"id", "prices", "is_in_stock"}, woocommerce_store_product),
    Shape("WooCommerce API orders", {"id", "line_items", "date_created_gmt"}, woocommerce_order),
)


def shape_of(record: ApiObject) -> Shape | None:
    """Identify a JSON object by its fields as a Shopify or WooCommerce product or order.

    Return the matching `Shape`, which can convert the object to rows, or None for any other object.
    """
    return next((shape for shape in _SHAPES if shape.keys <= record.keys()), None)


def _parent_id(record: ApiObject) -> str | None:
    """Return the id of a WooCommerce variation's product, or of a refund's order.

    Some API responses have no `parent_id`, and give that id only in the URL under `_links.up`.
    """
    links = record.get("_links")
    up = objects(links.get("up")) if isinstance(links, dict) else []
    linked = re.search(r"/(\d+)$", str(up[0].get("href"))) if up else None
    parent_id = _cell(record.get("parent_id")) or (linked[1] if linked else None)
    return None if parent_id == "0" else parent_id


def _with_offset(local: Any, utc: Any) -> Any:
    """Return a WooCommerce time as ISO text with its UTC offset, such as `+08:00`.

    The offset is the difference between `local` and `utc`, which give the same moment. If either is
    missing or unreadable, return `local` unchanged, or the UTC time if `local` is blank.
    """
    try:
        time = datetime.fromisoformat(local)
        return time.replace(tzinfo=timezone(time - datetime.fromisoformat(utc))).isoformat()
    except (TypeError, ValueError):
        return local or (utc and f"{_cell(utc)}Z")


def _row(**values: object) -> Row:
    return {column: _cell(value) for column, value in values.items()}


def _cell(value: object) -> str | None:
    if isinstance(value, list):
        return "|".join(one for one in value if isinstance(one, str)) or None
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) and value != "" else None
