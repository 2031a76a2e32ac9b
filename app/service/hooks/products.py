"""Store the webhooks for products as changes to the catalogue's items."""

import time
from collections.abc import Iterable
from typing import Any

import xxhash
from pydantic import BaseModel
from pydantic_core import to_json

from ....core.data.dataset import Catalogue
from ....ingest.sources.grid import Row
from ....ingest.sources.nested import objects
from ....ingest.sources.shop_apis import ApiObject, shopify_product, woocommerce_product
from ....live import LiveShop
from ....live.events import LONGEST_CELL
from ....live.storage.deliveries import Deliveries
from .payloads import System, id_of, number_in, seconds_of, updated_at

Change = dict[str, Any]
"""The fields of an `ItemChange`."""
COPY_SECONDS = 86_400
"""A product with another item's SKUs is taken for a copy if it is at most this old."""
_TEXTS = ("title", "description", "foreword", "publisher", "category", "keywords", "url", "image")


class ProductState(BaseModel):
    """What is remembered of the newest webhook for one product."""

    item_id: str | None = None
    """The product's id in the catalogue. Shopify names a deleted product only by its number."""
    updated: float = 0
    seen: list[str] = []
    """The checksums of the states within the second `updated`, which their times cannot order."""


def store_product(shop: LiveShop, system: System, product: ApiObject) -> None:
    """Update the catalogue from a product that a webhook sent.

    Webhooks can be repeated or arrive out of sequence. Do nothing if the same copy of the product,
    or a newer copy, has already arrived.
    """
    subject, deliveries = f"{system} product {id_of(product)}", Deliveries(shop.journal)
    state = ProductState.model_validate_json(deliveries.state(subject))
    updated, checksum = updated_at(product), xxhash.xxh3_64_hexdigest(to_json(product))
    if updated < state.updated or checksum in state.seen:
        return
    if system == "shopify":
        items = shop.current.data.items
        changes = _shopify_changes(items, product)
        earlier_id, state.item_id = state.item_id, changes[0]["item_id"]
        if earlier_id is None and items.index(state.item_id) < 0:
            earlier_id = _renamed_item(items, product)
        if earlier_id not in (None, state.item_id):
            changes.append({"item_id": earlier_id, "discontinued": True})
    else:
        changes = _woocommerce_changes(shop, product)
        # Deleting a variation that the catalogue lacks must not take its product off sale.
        if changes and changes[0]["item_id"] != str(product.get("parent_id")):
            state.item_id = changes[0]["item_id"]
    shop.change_items(changes)
    state.seen = [*state.seen, checksum] if updated == state.updated else [checksum]
    state.updated = updated
    deliveries.store(subject, state.model_dump_json())


def delete_product(shop: LiveShop, system: System, product: ApiObject) -> None:
    """Mark a product or variation as discontinued, because the shop has deleted it.

    The webhook holds only the shop system's numeric id for the product.
    """
    subject, deliveries = f"{system} product {id_of(product)}", Deliveries(shop.journal)
    state = ProductState.model_validate_json(deliveries.state(subject))
    if item_id := state.item_id or _known(shop.current.data.items, [id_of(product)]):
        shop.change_items([{"item_id": item_id, "discontinued": True}])
    deliveries.store(subject, ProductState(item_id=item_id, updated=time.time()).model_dump_json())


def _renamed_item(items: Catalogue, product: ApiObject) -> str | None:
    """Return the old catalogue id of a renamed Shopify product, or None if none is found.

    Renaming changes the product's handle (the name in its URL), so the old item is found by SKU.
    Return None for a product that is under a day old: such a product is taken to be a copy of
    another product, with the same SKUs.
    """
    created = seconds_of(product.get("created_at"))
    if created is None or updated_at(product) - created < COPY_SECONDS:
        return None
    sku = _known(items, [row["sku"] for row in shopify_product(product)])
    return items.ids[items.index(sku)] if sku else None


def _shopify_changes(items: Catalogue, product: ApiObject) -> list[Change]:
    """Convert a Shopify product to a list of catalogue updates, such as price and stock.

    The first update is for the whole product. Any further updates are for the variants in stock.
    """
    rows = shopify_product(product)
    head = rows[0]
    # A SKU does not identify the product, because Shopify's copy of a product has the same SKUs.
    known = _known(items, [head["product_id"], head["item_id"], *(r["variant_id"] for r in rows)])
    item_id = items.ids[items.index(known)] if known else id_of(product, "handle")
    in_stock = [row for row in rows if _is_in_stock(row)]
    prices = [price for row in in_stock or rows if (price := number_in(row["price"])) is not None]
    whole = _described(head) | {
        "item_id": item_id,
        "price": min(prices, default=None),
        "discontinued": head["status"] != "active",
        "available": False,  # This is about all variants. The later changes restock some.
    }
    if len(objects(product.get("variant_gids"))) > len(rows):  # Only 100 variants are stated.
        return [whole | {"available": True if in_stock else None}]
    if not in_stock:
        return [whole | {"stock": 0}]
    ids = [_variant_id(items, item_id, row) for row in in_stock]
    counts = [number_in(row["stock"]) for row in in_stock]
    if not all(ids):
        total = sum(count or 0 for count in counts) if all(counts) else None
        return [whole | {"available": True, "stock": total}]
    restocked = zip(ids, counts, strict=True)
    return [whole, *({"item_id": id_, "available": True, "stock": n} for id_, n in restocked)]


def _variant_id(items: Catalogue, item_id: str, row: Row) -> str | None:
    """Return the id by which the catalogue knows a variant (such as a size) of item `item_id`.

    Try the variant id, the SKU and the barcode in `row`, in that order. Return None if the
    catalogue links none of them to the item.
    """
    ids = row["variant_id"], row["sku"], row["barcode"]
    return next((id_ for id_ in ids if id_ and items.index(id_) == items.index(item_id) >= 0), None)


def _is_in_stock(variant: Row) -> bool:
    if variant["available"]:
        return variant["available"] == "true"
    count = number_in(variant["stock"])
    return count is None or count > 0


def _woocommerce_changes(shop: LiveShop, product: ApiObject) -> list[Change]:
    """Convert a WooCommerce product to a list of at most one catalogue update.

    `product` may be a simple product, a product with variations (such as sizes), or one variation.
    """
    (row,), state = woocommerce_product(product), shop.state()
    items = state.shop.data.items
    known = _known(items, [row["item_id"], row["sku"]])
    available = None if row["available"] is None else row["available"] == "true"
    discontinued = row["status"] == "unpublished" or row.get("visibility") == "hidden"
    position = items.index(known or row["parent"] or "")
    is_on_sale = position >= 0 and state.stock.on_sale[position]
    if row["parent"] and not known:  # The product's other variations may still be in stock.
        restocks = available and not discontinued
        return [{"item_id": row["parent"], "available": True}] if restocks else []
    change = {"item_id": known or row["item_id"], "available": available}
    count, is_variable = product.get("stock_quantity"), product.get("type") == "variable"
    # A product on backorder is available with a count of 0 or less.
    if isinstance(count, int) and (count > 0) == available and not is_variable:
        change["stock"] = count
    if row["parent"]:
        # Putting a variation on sale would put its product on sale too, even if that is a draft.
        return [change | {"discontinued": discontinued if is_on_sale else discontinued or None}]
    change |= _described(row) | {"price": number_in(row["price"]), "discontinued": discontinued}
    if is_variable and is_on_sale:
        # "On sale" or "in stock" for the whole product would overrule what its variations said.
        change["discontinued"] = discontinued or None
        if available and state.stock.in_stock[position]:
            del change["available"]
    return [change]


def _described(row: Row) -> Change:
    return {name: text[:LONGEST_CELL] for name in _TEXTS if (text := row.get(name))}


def _known(items: Catalogue, ids: Iterable[str | None]) -> str | None:
    """Return the first of the ids that the catalogue knows, or None."""
    return next((id_ for id_ in ids if id_ and items.index(id_) >= 0), None)
