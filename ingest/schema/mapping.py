"""Decide which of a file's headers holds each of Tuijian's columns.

The user's `--map` options come first, then the layouts of known exports, then the usual header
names, and last the words that a header is made of.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePath

from ...core.errors import InputError
from .header_parts import find_by_parts, is_made_of_parts, mentions
from .word_lists import header_keys, key, keys, load

TABLES = ("items", "events", "customers")
FIRST_FILLED = (
    *("title", "description", "author", "keywords", "publisher", "category", "series"),
    *("published", "price", "sale_price", "stock"),
)
"""Catalogue columns that may have several headers. Each row uses its first filled cell."""
_SEVERAL = (
    *("item_id", "customer_id", "time", "status", "available", "subcategory", "withheld"),
    *("backorders", "managed"),
)
"""The other columns that may be mapped to more than one header."""
OF_LAYOUTS = (
    *("sale_price", "sale_amount_off", "sale_percent_off"),
    *("sale_starts", "sale_ends", "sale_period"),
    *("row_type", "managed", "stock_level"),
)
"""Catalogue columns that only a layout or `--map` reads. A header of that name is not enough."""
_BARE_IDS = ("id", "編號")


@dataclass(frozen=True)
class Layout:
    """How to read one known export format, such as Shopify's. layouts.toml explains the fields."""

    name: str | None = None
    table: str = ""
    signs: Sequence[Sequence[str]] = ()
    unless: Sequence[str] = ()
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    commas: Sequence[str] = ()
    guest_ids: Sequence[str] = ()
    first_row: bool = False
    variants_below: bool = False
    events: Mapping[str, str] = field(default_factory=dict)
    resent: bool = False
    orders_only: bool = False
    lines_are_in: str = ""
    user_ids: bool = False
    counters: bool = False
    lacks: Mapping[str, str] = field(default_factory=dict)
    off: Mapping[str, Sequence[str]] = field(default_factory=dict)
    levels: str = ""
    separator: str = ""
    escaped_lines: bool = False
    second_header: bool = False


@dataclass(frozen=True)
class Choice:
    """One parsed `--map [SCOPE:]COLUMN=HEADER` option."""

    scope: str
    """The table or file that the option is for. Blank if it is for every file."""
    column: str
    header: str
    """The header to read the column from. Blank to leave the column out."""

    @classmethod
    def parse(cls, text: str) -> "Choice":
        """Parse `[SCOPE:]COLUMN=HEADER`, and raise `InputError` if the column is unknown."""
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
        """Return whether this `--map` option applies to the file `name`.

        `table` is what the file holds, such as "events".
        """
        return self.scope in scopes_of(table, name) and self.column in aliases(table)

    def __str__(self) -> str:
        return f"{self.scope}:{self.column}={self.header}".removeprefix(":")


def scopes_of(table: str, name: str) -> tuple[str, ...]:
    """Return the prefixes that make an option such as `--map` apply to the file `name`.

    From general to specific, they are no prefix, the table's name, the file's name and the file's
    path. For example: "", "events", "orders.csv" and "data/orders.csv".
    """
    return "", table, PurePath(name).name, name


@cache
def aliases(table: str) -> dict[str, list[str]]:
    """Return the accepted headers for each column of `table`, best match first."""
    listed = load("columns")
    inherited = {}
    if table == "events":
        item_headers = listed["items"]["item_id"]
        inherited["item_id"] = [header for header in item_headers if header not in _BARE_IDS]
    if table == "customers":
        inherited["customer_id"] = listed["events"]["customer_id"]
    return {
        column: [] if column in OF_LAYOUTS else [column, *inherited.get(column, []), *headers]
        for column, headers in listed[table].items()
    }


@cache
def _layouts(table: str) -> list[Layout]:
    layouts = []
    for name, entry in load("layouts").items():
        if entry["table"] == table:
            columns = {
                column: [*names[:-1], *aliases(table)[column]] if names[-1:] == ["*"] else names
                for column, names in entry.get("columns", {}).items()
            }
            layouts.append(Layout(name.replace("-", " "), **entry | {"columns": columns}))
    return layouts


@cache
def _known_keys(table: str) -> frozenset[str]:
    """Return every normalised header that columns.toml or layouts.toml lists for `table`."""
    groups = [*aliases(table).values()]
    for layout in _layouts(table):
        groups += [*layout.signs, *layout.columns.values()]
    return frozenset(key(header) for group in groups for header in group)


def is_known(header: str, table: str) -> bool:
    """Return whether a header could name a column of `table`."""
    return not _known_keys(table).isdisjoint(header_keys(header)) or is_made_of_parts(header, table)


def is_id(header: str) -> bool:
    """Return whether a header is a usual name for the id of an item, an order or a customer."""
    events = aliases("events")
    names = [*_BARE_IDS, *events["item_id"], *events["order_id"], *events["customer_id"]]
    return bool(find_headers([header], names)) or any(
        find_by_parts([header], "events", column) for column in ("item_id", "customer_id")
    )


def availability_column(header: str) -> str | None:
    """Return the column, such as `stock`, that a catalogue's header suggests by any of its words.

    Only the columns that decide whether an item is offered are considered.
    """
    if mentions(header, "availability.unrelated"):
        return None
    columns = ("parent", "discontinued", "stock", "available")
    for column in columns:
        if not keys(f"availability.whole.{column}").isdisjoint(header_keys(header)):
            return column
    return next((name for name in columns if mentions(header, f"availability.{name}")), None)


def find_headers(headers: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return the headers that match any of `names`, ignoring case, punctuation and script.

    Full matches come first, in the order of `names`. Then come the headers that match only
    without a trailing remark, as `price (USD)` matches `price`.
    """
    ranks: dict[str, int] = {}
    for rank, name in enumerate(names):
        ranks.setdefault(key(name), rank)
    full_matches, bare_matches = [], []
    for header in headers:
        whole, bare = header_keys(header)
        if whole in ranks:
            full_matches.append((ranks[whole], header))
        elif bare in ranks:
            bare_matches.append((ranks[bare], header))
    return [header for _, header in sorted(full_matches) + sorted(bare_matches)]


def recognise(table: str, headers: Sequence[str], name: str | None = None) -> Layout:
    """Return the known export format, such as Shopify's, whose headers match a file's `headers`.

    `table` is what the file should hold, such as "events". If no format matches, return an empty
    `Layout`. If `name` is given, return the layout with that name without looking at the headers,
    even if the layout belongs to another table.
    """
    if name:
        return next(layout for one in TABLES for layout in _layouts(one) if layout.name == name)
    for layout in _layouts(table):
        signed = layout.signs and all(find_headers(headers, group) for group in layout.signs)
        if not signed or find_headers(headers, layout.unless):
            continue
        # A table that translates customers' ids never names an item.
        if not (layout.user_ids and "item_id" in map_columns(table, headers, Layout(), {})):
            return layout
    return Layout()


def chosen_columns(
    table: str, headers: Sequence[str], choices: Sequence[Choice]
) -> dict[str, list[str]]:
    """Return the headers that the user's `--map` options assign to each column.

    An option for one file overrides an option for a table, such as "events", which overrides an
    option for all files.
    """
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
    """Decide which of a file's headers hold each standard column of `table`, such as `item_id`.

    Start from the headers that the user chose, in `chosen`. Then match the names in `layout`, which
    describes a known export format, and the usual names. Last, match the words that a header is
    made of. Columns that the file lacks are left out of the result.
    """
    columns = dict(chosen)

    def free(column: str) -> list[str]:
        """Return the file's headers that are not yet taken, and so could hold `column`."""
        # One header may serve as both the title and the id of the item or of its parent.
        shared = ("item_id", "parent") if column == "title" else ()
        others = (found for other, found in columns.items() if other not in shared)
        taken = {header for found in others for header in found}
        return [header for header in headers if header not in taken]

    def add(column: str, found: list[str]) -> None:
        several = column in _SEVERAL or (table == "items" and column in FIRST_FILLED)
        found = [*columns.get(column, []), *found]
        if table == "items":
            # A catalogue record's own `id` comes before `product.id`, which is an inner object's.
            found = sorted(found, key=lambda h: "." in h and h.rpartition(".")[2] in found)
        columns[column] = list(dict.fromkeys(found if several else found[:1]))

    usual = {name: found for name, found in aliases(table).items() if name not in layout.columns}
    for column, names in {**layout.columns, **usual}.items():
        if column not in chosen:
            found = find_headers(free(column), names)
            # A header with a unit, such as `weight (kg)`, is a parcel's weight and not an event's.
            if column == "weight":
                found = [header for header in found if len(set(header_keys(header))) == 1]
            add(column, found)
    spare = {h for names in aliases(table).values() for h in find_headers(headers, names)}
    for column in (column for column in usual if column not in chosen and column != "time"):
        # Look for more item id columns even if one was found, because events may use any of them.
        vague = column == "event" and all(map(is_vague, columns[column]))
        if not columns[column] or vague or (table, column) == ("items", "item_id"):
            found = find_by_parts([h for h in free(column) if h not in spare], table, column)
            if vague and found:
                columns[column] = []
            add(column, found)
    return {column: columns[column] for column in aliases(table) if columns.get(column)}


def is_vague(header: str) -> bool:
    """Return whether a header is a vague word such as `type`, which may not mean the event type."""
    return not keys("vague_headers").isdisjoint(header_keys(header))
