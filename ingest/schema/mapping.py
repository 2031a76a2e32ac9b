"""Which header holds which column: by the user's word, a shop's layout, or the usual names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePath

from ...core.errors import InputError
from .word_lists import key, load

TABLES = ("items", "events", "customers")
_SEVERAL = ("item_id", "customer_id", "time", "status", "available", "subcategory")
"""Columns that can draw on more than one header."""
_BARE_IDS = ("id", "編號")


@dataclass(frozen=True)
class Layout:
    """An entry of layouts.toml, which explains the fields."""

    name: str | None = None
    table: str = ""
    signs: Sequence[Sequence[str]] = ()
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    commas: Sequence[str] = ()
    guest_ids: Sequence[str] = ()
    first_row: bool = False
    events: Sequence[str] = ()


@dataclass(frozen=True)
class Choice:
    """One `--map`."""

    scope: str
    column: str
    header: str

    @classmethod
    def parse(cls, text: str) -> "Choice":
        left, equals, header = text.partition("=")
        scope, _, name = left.rpartition(":")
        columns = {key(column): column for table in TABLES for column in aliases(table)}
        if not equals or key(name) not in columns:
            raise InputError(
                f"--map {text} is not COLUMN=HEADER, as in item_id=貨號. "
                f"The columns are {', '.join(columns.values())}."
            )
        return cls(scope.strip(), columns[key(name)], header.strip())

    def applies(self, table: str, name: str) -> bool:
        scopes = ("", table, name, PurePath(name).name)
        return self.scope in scopes and self.column in aliases(table)

    def __str__(self) -> str:
        return f"{self.scope}:{self.column}={self.header}".removeprefix(":")


@cache
def aliases(table: str) -> dict[str, list[str]]:
    """Each column of a table, and its headers, likeliest first."""
    listed = load("columns")
    names = {column: [column, *headers] for column, headers in listed[table].items()}
    if table == "events":
        shared = [header for header in listed["items"]["item_id"] if header not in _BARE_IDS]
        names["item_id"][1:1] = shared
    if table == "customers":
        names["customer_id"][1:1] = listed["events"]["customer_id"]
    return names


@cache
def _layouts(table: str) -> list[Layout]:
    entries = load("layouts").items()
    return [Layout(name.replace("-", " "), **e) for name, e in entries if e["table"] == table]


@cache
def known_keys(table: str) -> frozenset[str]:
    groups = [*aliases(table).values()]
    for layout in _layouts(table):
        groups += [*layout.signs, *layout.columns.values()]
    return frozenset(key(header) for group in groups for header in group)


def header_keys(header: str) -> tuple[str, str]:
    """A header's key with and without a closing remark, as in `定價(元)` or `ISBN [必填]`."""
    return key(header), key(re.sub(r"(?<=.)[(（\[][^()（）]*[)）\]]\W*$", "", header))


def find_headers(headers: Sequence[str], names: Sequence[str]) -> list[str]:
    """The headers that go by these names: exact ones first, then in the order of the names."""
    ranks = {name: rank for rank, name in reversed(list(enumerate(map(key, names))))}
    found = []
    for header in headers:
        whole, bare = header_keys(header)
        if whole in ranks or bare in ranks:
            found.append((whole not in ranks, ranks.get(whole, ranks.get(bare)), header))
    return [header for *_, header in sorted(found)]


def recognise(table: str, headers: Sequence[str]) -> Layout:
    for layout in _layouts(table):
        if all(find_headers(headers, group) for group in layout.signs):
            return layout
    return Layout()


def map_columns(
    table: str, headers: Sequence[str], layout: Layout, choices: Sequence[Choice]
) -> dict[str, list[str]]:
    """The headers of each column that is there. A choice for one file wins over one for all."""
    chosen: dict[str, list[str]] = {}
    for scope in sorted({c.scope for c in choices}, key=lambda s: (s == table, s == "")):
        scoped: dict[str, list[str]] = {}
        for choice in (choice for choice in choices if choice.scope == scope):
            found = find_headers(headers, [choice.header])[:1] if choice.header else []
            if found or not choice.header:
                scoped.setdefault(choice.column, []).extend(found)
        chosen = scoped | chosen
    usual = {name: found for name, found in aliases(table).items() if name not in layout.columns}
    for column, names in {**layout.columns, **usual}.items():
        if column not in chosen:
            taken = {header for found in chosen.values() for header in found}
            found = find_headers([header for header in headers if header not in taken], names)
            if column == "weight":  # With a unit after it, this is a parcel's weight.
                found = [header for header in found if len(set(header_keys(header))) == 1]
            chosen[column] = found if column in _SEVERAL else found[:1]
    return {column: chosen[column] for column in aliases(table) if chosen.get(column)}
