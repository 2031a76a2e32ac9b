"""Which header holds which column: by the user's word, a layout, the usual names or their parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePath

from ...core.errors import InputError
from .header_parts import find_by_parts, is_made_of_parts
from .word_lists import header_keys, key, keys, load

TABLES = ("items", "events", "customers")
FIRST_FILLED = (
    *("title", "description", "author", "keywords", "publisher", "category", "series"),
    *("published", "price"),
)
"""Columns of the catalogue that take each row's first filled cell among their headers."""
_SEVERAL = ("item_id", "customer_id", "time", "status", "available", "subcategory", "withheld")
"""Other columns that can draw on more than one header."""
_BARE_IDS = ("id", "編號")


@dataclass(frozen=True)
class Layout:
    """An entry of layouts.toml, which explains the fields."""

    name: str | None = None
    table: str = ""
    signs: Sequence[Sequence[str]] = ()
    unless: Sequence[str] = ()
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    commas: Sequence[str] = ()
    guest_ids: Sequence[str] = ()
    first_row: bool = False
    events: Mapping[str, str] = field(default_factory=dict)
    statuses_only: bool = False
    user_ids: bool = False
    counters: bool = False
    lacks: Mapping[str, str] = field(default_factory=dict)
    off: Sequence[str] = ()
    levels: str = ""
    escaped_lines: bool = False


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
        return self.scope in scopes_of(table, name) and self.column in aliases(table)

    def __str__(self) -> str:
        return f"{self.scope}:{self.column}={self.header}".removeprefix(":")


def scopes_of(table: str, name: str) -> tuple[str, ...]:
    """What an option may start with to apply to this file, the most general first."""
    return "", table, PurePath(name).name, name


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
def _known_keys(table: str) -> frozenset[str]:
    groups = [*aliases(table).values()]
    for layout in _layouts(table):
        groups += [*layout.signs, *layout.columns.values()]
    return frozenset(key(header) for group in groups for header in group)


def is_known(header: str, table: str) -> bool:
    """Whether a header could name a column of this table."""
    return not _known_keys(table).isdisjoint(header_keys(header)) or is_made_of_parts(header, table)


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
        signed = all(find_headers(headers, group) for group in layout.signs)
        if signed and not find_headers(headers, layout.unless):
            return layout
    return Layout()


def chosen_columns(
    table: str, headers: Sequence[str], choices: Sequence[Choice]
) -> dict[str, list[str]]:
    """The user's headers for each column. A choice for one file wins over one for all."""
    chosen: dict[str, list[str]] = {}
    for scope in sorted({c.scope for c in choices}, key=lambda s: (s == table, s == "")):
        scoped: dict[str, list[str]] = {}
        for choice in (choice for choice in choices if choice.scope == scope):
            found = find_headers(headers, [choice.header])[:1] if choice.header else []
            if found or not choice.header:
                scoped.setdefault(choice.column, []).extend(found)
        chosen = scoped | chosen
    return chosen


def map_columns(
    table: str, headers: Sequence[str], layout: Layout, chosen: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """The headers of each column that is there: the `chosen` ones, then by name, then by parts."""
    columns = dict(chosen)

    def free(column: str) -> list[str]:
        # The title may be the id as well.
        others = (found for c, found in columns.items() if (column, c) != ("title", "item_id"))
        taken = {header for found in others for header in found}
        return [header for header in headers if header not in taken]

    def add(column: str, found: list[str]) -> None:
        several = column in _SEVERAL or (table == "items" and column in FIRST_FILLED)
        found = [*columns.get(column, []), *found]
        columns[column] = list(dict.fromkeys(found if several else found[:1]))

    usual = {name: found for name, found in aliases(table).items() if name not in layout.columns}
    for column, names in {**layout.columns, **usual}.items():
        if column not in chosen:
            found = find_headers(free(column), names)
            if column == "weight":  # With a unit after it, this is a parcel's weight.
                found = [header for header in found if len(set(header_keys(header))) == 1]
            add(column, found)
    spare = {h for names in aliases(table).values() for h in find_headers(headers, names)}
    for column in (column for column in usual if column not in chosen and column != "time"):
        # A catalogue keeps all its ids, since events may use any of them.
        vague = column == "event" and all(map(is_vague, columns[column]))
        if not columns[column] or vague or (table, column) == ("items", "item_id"):
            found = find_by_parts([h for h in free(column) if h not in spare], table, column)
            if vague and found:
                columns[column] = []
            add(column, found)
    return {column: columns[column] for column in aliases(table) if columns.get(column)}


def is_vague(header: str) -> bool:
    """Whether a header is like `type`, which may or may not tell the kind of event."""
    return not keys("vague_headers").isdisjoint(header_keys(header))
