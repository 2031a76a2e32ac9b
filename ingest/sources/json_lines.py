"""JSON Lines, and a JSON array of records. Keys are counted before any column is made."""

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

Types = dict[str, set[type]]
"""The types of each key's values."""


def read_json(text: bytes, name: str) -> Grid:
    """A key may hold values of any type. Lists are joined by `|`, and objects are blank."""
    if text[:1000].lstrip().startswith(b"["):
        text = "\n".join(map(json.dumps, _parsed(text, name))).encode()
    lines = pl.Series([text]).cast(pl.String).str.split("\n").explode()
    rows = lines.to_frame("line").with_row_index("row", 1).filter(lines.str.contains(r"\S"))
    types: Types = {}
    _add_types(types, rows.head(_FIRST_LINES).iter_rows(), name)
    # Python is slow, so it parses only the lines that could show a new key or type.
    _add_types(types, rows.filter(~pl.col("line").str.contains(_usual(types))).iter_rows(), name)
    limits.check_extent(name, len(rows), len(types))

    def as_text(place: int, key: str) -> pl.Expr:
        """Read as text, a list or an object comes as its JSON."""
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


def _add_types(types: Types, lines: Iterable[tuple[int, str]], name: str) -> None:
    for row, line in lines:
        record = _parsed(line, f"{name}: line {row}")
        if not isinstance(record, dict):
            raise InputError(f"{name}: line {row} is not an object in braces. Mend or remove it.")
        for key, value in record.items():
            nested = isinstance(value, list) and any(isinstance(v, list | dict) for v in value)
            types.setdefault(key, set()).add(dict if nested else type(value))
        limits.check_columns(name, len(types))


def _usual(types: Types) -> str:
    """A regular expression for a flat record of these keys, with lists only where some were."""

    def member(keys: Iterable[str], value: str) -> str:
        return rf'"(?:{"|".join(map(pl.escape_regex, keys))})"\s*:\s*{value}'

    lists = member((key for key, found in types.items() if list in found), _LIST)
    return rf"^\s*\{{\s*(?:(?:{member(types, _SCALAR)}|{lists})\s*,?\s*)*\}}\s*$"


def _parsed(text: str | bytes, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as fault:
        cause = getattr(fault, "msg", "not JSON")
        raise InputError(f"{place} is damaged ({cause}). Export it again.") from None
