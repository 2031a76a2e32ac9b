"""Read JSON Lines, or a JSON array of objects, as columns of text."""

import json
from collections.abc import Iterable
from typing import Any

import polars as pl

from ...core.errors import InputError
from . import limits
from .grid import Grid, Header

_SCALAR = r'(?:"(?:[^"\\]|\\.)*"|[-+.0-9eE]+|true|false|null)'
_LIST = rf"\[\s*(?:{_SCALAR}\s*,?\s*)*\]"
_FIRST_LINES = 100

TypesByKey = dict[str, set[type]]
"""For each JSON key, the Python types that its values have had."""


def read_json(text: bytes, name: str) -> Grid:
    """Read JSON objects as a table with one column of text for each key.

    Lists are joined with `|`, and nested objects become blank. The keys are counted before any
    column is made, so that a file with too many keys is rejected cheaply.
    """
    if text[:1000].lstrip().startswith(b"["):
        text = "\n".join(map(json.dumps, _parse_json(text, name))).encode()
    lines = pl.Series([text]).cast(pl.String).str.split("\n").explode()
    rows = lines.to_frame("line").with_row_index("row", 1).filter(lines.str.contains(r"\S"))
    types: TypesByKey = {}
    _add_types(types, rows.head(_FIRST_LINES).iter_rows(), name)
    # Python's parser is slow, so give it only the lines that may have a new key or a new type.
    _add_types(
        types,
        rows.filter(~pl.col("line").str.contains(_familiar_line_pattern(types))).iter_rows(),
        name,
    )
    limits.check_extent(name, len(rows), len(types))

    def as_text(place: int, key: str) -> pl.Expr:
        """Convert one key's column, in which Polars left lists and objects as raw JSON."""
        cells = pl.nth(place)
        is_list = cells.str.contains(f"^{_LIST}$")
        if dict in types[key]:
            cells = pl.when(is_list | ~cells.str.contains(r'^(?:\{["}]|\[.*\]$)')).then(cells)
        if list not in types[key]:
            return cells
        values = pl.when(is_list).then(cells).str.json_decode(pl.List(pl.String))
        return pl.coalesce(values.list.join("|"), cells)

    schema = dict.fromkeys(types, pl.String)
    columns = (as_text(n, key).alias(str(n)) for n, key in enumerate(types))
    return Grid(Header(list(types)), pl.scan_ndjson(text, schema=schema).select(columns))


def _add_types(types: TypesByKey, lines: Iterable[tuple[int, str]], name: str) -> None:
    """Parse the numbered lines, and record each key's value types in `types`."""
    for row, line in lines:
        record = _parse_json(line, f"{name}: line {row}")
        if not isinstance(record, dict):
            raise InputError(f"{name}: line {row} is not an object in braces. Mend or remove it.")
        for key, value in record.items():
            nested = isinstance(value, list) and any(isinstance(v, list | dict) for v in value)
            types.setdefault(key, set()).add(dict if nested else type(value))
        limits.check_columns(name, len(types))


def _familiar_line_pattern(types: TypesByKey) -> str:
    """Return a regular expression for a JSON line that adds nothing new to `types`.

    Such a line has only known keys and no nested object, and has lists only under keys that already
    had a list.
    """

    def member(keys: Iterable[str], value: str) -> str:
        return rf'"(?:{"|".join(map(pl.escape_regex, keys))})"\s*:\s*{value}'

    lists = member((key for key, found in types.items() if list in found), _LIST)
    return rf"^\s*\{{\s*(?:(?:{member(types, _SCALAR)}|{lists})\s*,?\s*)*\}}\s*$"


def _parse_json(text: str | bytes, place: str) -> Any:
    """Parse JSON, or raise an `InputError` that names `place` as the damaged file or line."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as fault:
        cause = getattr(fault, "msg", "not JSON")
        raise InputError(f"{place} is damaged ({cause}). Export it again.") from None
