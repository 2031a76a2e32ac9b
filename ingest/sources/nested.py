"""Flatten a nested record, from JSON or XML, into rows of text."""

from collections.abc import Iterator, Mapping
from typing import Any

from . import limits
from .grid import Known, Row

_ORDER_LINES = (
    "line_items",
    "lineItems",
    "order_items",
    "orderItems",
    "items",
    "lines",
    "products",
)
_VARIANTS = ("variants", "variations", "skus")
_LABELS = ("name", "title", "rendered", "amount", "value", "src", "url")
"""The members that can stand for a whole object, as `name` does in a category."""


def flat_rows(
    record: Mapping[str, Any], name: str, wanted: Known, *, is_order: bool
) -> Iterator[Row]:
    """Flatten a nested order or product into rows: one for each order line or product variant.

    A record with neither gives one row. Each row has the record's own fields and the fields of one
    line or variant. If both have a field such as `title`, the inner field gets a prefix, as in
    `variants.title`. An order's `id` is renamed `order_id`.

    `wanted` says which nested fields, such as `customer.id`, to keep. `name` is the file's name.
    If `is_order` is true, only order lines give rows. Otherwise only variants give rows, so that
    the contents of a gift box are not taken for order lines.
    """
    holders = _ORDER_LINES if is_order else _VARIANTS
    holder = next((key for key in holders if objects(record.get(key))), "")
    parts = [flat_row(part, name, wanted) for part in objects(record[holder])] if holder else []
    if not any(wanted(header) for part in parts for header in part):
        yield flat_row(record, name, wanted)
        return
    outer = flat_row({key: record[key] for key in record if key != holder}, name, wanted)
    taken = {*outer, "id"}
    if is_order and "id" in outer:
        outer.setdefault("order_id", outer.pop("id"))
    if not is_order and "name" in outer:
        taken.add("title")  # A variant's title, such as "200 g", does not name the product.
    for part in parts:
        inner = part.items()
        yield outer | {f"{holder}.{key}" if key in taken else key: cell for key, cell in inner}


def flat_row(record: Mapping[str, Any], name: str, wanted: Known, depth: int = 0) -> Row:
    """Flatten a nested record of the file `name` into one row of text cells.

    A field of an inner object gets a dotted header, such as `customer.id`. Such a field is kept
    only if the function `wanted` accepts its header, because some files have thousands of them.
    """
    limits.check_depth(name, depth)
    row: Row = {}
    for key, value in record.items():
        if isinstance(value, str):
            row[key] = value
            continue
        row[key] = _text(value, name, depth)
        if isinstance(value, dict):
            for inner, cell in flat_row(value, name, lambda _: True, depth + 1).items():
                if wanted(header := f"{key}.{inner}"):
                    row[header] = cell
            if row[key] is None:
                del row[key]
    return row


def objects(value: Any) -> list[dict[str, Any]]:
    """Return the objects in a list, or in GraphQL's `nodes` or `edges`. Other values have none."""
    if isinstance(value, dict):
        value = value.get("nodes") or value.get("edges")
    if not isinstance(value, list):
        return []
    found = (one.get("node", one) for one in value if isinstance(one, dict))
    return [one for one in found if isinstance(one, dict)]


def _text(value: Any, name: str, depth: int) -> str | None:
    """Convert a JSON value to the text of one cell.

    A list's entries are joined with `|`. An object gives the text of a labelling field such as
    `name`, or of its only field. Any other object gives None.
    """
    limits.check_depth(name, depth)
    if isinstance(value, list):
        return "|".join(filter(None, (_text(one, name, depth + 1) for one in value))) or None
    if isinstance(value, dict):
        label = next((key for key in _LABELS if key in value), None)
        if label is None and len(value) == 1:
            (label,) = value
        return None if label is None else _text(value[label], name, depth + 1)
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)
