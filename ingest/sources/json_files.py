"""Read JSON as columns of text: JSON Lines, arrays, and the wrapped pages that APIs answer with."""

import json
import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain, islice
from typing import Any

import polars as pl

from ...core.errors import InputError
from ..schema.mapping import availability_column, is_id
from . import limits
from .encodings import decoded
from .grid import Grid, Header, Heading, Known
from .nested import flat_rows, objects
from .shop_apis import shape_of

_SCALAR = r'(?:"(?:[^"\\]|\\.)*"|[-+.0-9eE]+|true|false|null)'
_VISIBLE = re.compile(r"\S")
# Numbers stay as they were written, so that a long id loses no digit.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_LISTS_OF_ROWS = ("data", "results", "records", "orders")


def read_json(text: bytes, name: str, heading: Heading) -> Grid:
    """Read the records of a JSON file as a table with one column of text for each key."""
    if flat := _flat_lines(text):
        limits.check_extent(name, text.count(b"\n"), len(flat))
        body = pl.scan_ndjson(text, schema=dict.fromkeys(flat, pl.String))
        return Grid(Header(flat), body.select(pl.nth(n).alias(str(n)) for n in range(len(flat))))
    limits.check_values(name, sum(map(text.count, (b",", b"[", b"{"))))
    known = cache(heading.known)
    records = (one for value in _values(text, name) for one in _records(value, name, known))
    first = [*islice(records, 1)]
    records = chain(first, records)
    if first and (shape := shape_of(first[0])):
        return Grid.of_rows(chain.from_iterable(map(shape.rows, records)), name, shape.layout)
    wanted = cache(lambda header: known(header) or bool(availability_column(header)))
    rows_of = partial(flat_rows, name=name, wanted=wanted, is_order=known("order_id"))
    return Grid.of_rows(chain.from_iterable(map(rows_of, records)), name)


def _flat_lines(text: bytes) -> list[str]:
    """Return the field names of a JSON Lines file, if the file is simple enough for Polars.

    Polars is ten times as fast as Python, but every line must have only the first line's fields and
    no nested value. Return an empty list for any other JSON.
    """
    line = re.match(rb"\s*(\{.{0,100000}\})\s*\n\s*\{", text)
    try:
        first = _DECODER.decode(line[1].decode()) if line else {}
    except (ValueError, RecursionError):
        return []
    if (
        not 0 < len(first) <= limits.COLUMNS
        or shape_of(first)
        or not all(map(str.isprintable, first))
    ):
        return []
    member = rf'"(?:{"|".join(map(pl.escape_regex, first))})"\s*:\s*{_SCALAR}'
    lines = pl.Series([text]).cast(pl.String).str.split("\n").explode()
    is_flat = lines.str.contains(rf"^\s*(?:\{{\s*(?:{member}\s*,?\s*)*\}}\s*)?$")
    return [*first] if is_flat.all() else []


def _values(data: bytes, name: str) -> Iterator[Any]:
    """Parse the JSON values that follow each other in a file, such as lines or an API's pages."""
    text, end = decoded(data, name, "utf-8"), 0
    while start := _VISIBLE.search(text, end):
        try:
            value, end = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as fault:
            raise InputError(
                f"{name}: line {fault.lineno} is damaged ({fault.msg}). Export it again."
            ) from None
        except RecursionError:
            raise limits.too_deep(name) from None
        yield value


def _records(value: Any, name: str, known: Known, depth: int = 0) -> Iterator[dict[str, Any]]:
    """Find the objects in a JSON value that are rows of data, such as products or orders.

    They may be inside lists, or inside wrappers such as `{"products": …}`. An object in a list is a
    row if it has any known key. An outermost object is a row only if it has an id and no list
    of rows, because a wrapper may have a `status`, a `title` or a request's `id` too.
    """
    limits.check_depth(name, depth)
    if isinstance(value, list):
        for one in value:
            is_record = isinstance(one, dict) and _has_cell(one, known)
            yield from [one] if is_record else _records(one, name, known, depth + 1)
    elif not isinstance(value, dict):
        raise InputError(f"{name} holds a value that is not an object in braces. Remove it.")
    elif _is_one_row(value, known) or (content := _content(value)) is None:
        yield value
    else:
        yield from _records(content, name, known, depth + 1)


_is_id = cache(is_id)


def _is_one_row(value: dict[str, Any], known: Known) -> bool:
    """Return whether an outermost object is itself a product or an order, and wraps no rows."""
    # An order may call its lines `items` or `products`, and so may a gift box, which has a price.
    has_parts = known("order_id") or "price" in value
    lists = _LISTS_OF_ROWS if has_parts else (*_LISTS_OF_ROWS, "items", "products")
    return _has_cell(value, _is_id) and not any(objects(value.get(key)) for key in lists)


def _has_cell(record: dict[str, Any], is_wanted: Known) -> bool:
    """Return whether a JSON object has an unnested value in a field that `is_wanted` accepts."""
    return any(isinstance(value, str) and is_wanted(key) for key, value in record.items())


def _content(wrapper: dict[str, Any]) -> Any:
    """Return the data inside a JSON wrapper such as `{"products": […]}`, or None if there is none.

    Prefer the field `data`, then the longest list of objects, then the wrapper's only nested value.
    """
    if isinstance(wrapper.get("data"), dict | list):
        return wrapper["data"]
    if longest := max(map(objects, wrapper.values()), key=len, default=[]):
        return longest
    nested = [value for value in wrapper.values() if isinstance(value, dict | list)]
    return nested[0] if len(nested) == 1 and (len(wrapper) == 1 or nested[0] == []) else None
