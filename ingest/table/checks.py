"""Check that what was read from a file can be right, whatever the file's layout.

Each check yields a message that names the cause and the option that cures it. A column that the
user chose with `--map` is believed.
"""

from collections.abc import Iterator

import polars as pl

from ...core.messages import counted, some
from ..cells.categorical import Categorical, stripped
from ..cells.identifiers import are_placeholders, read_ids
from .messages import masked, option, shown_headers
from .reader import MappedTable

_SEVERAL_TITLES = 3
_MANY_TITLES = 10
_MANY_ROWS = 100
_LONG_HISTORY = 1000
_ALMOST_ALL = 0.99
_MANY_DROPPED = 0.2


def blanked_columns(table: MappedTable, parsed: dict[str, pl.Series]) -> Iterator[str]:
    """Report each column that has values in the file, of which none could be read.

    `parsed` holds the values that were read, by column. A column that repeats one word, such as
    面議 ("ask us") for a price, is not reported.
    """
    for column, values in parsed.items():
        if values.count() or column not in table or column in table.chosen:
            continue
        cells = stripped(table.text(column)).drop_nulls().unique().sort()
        if len(cells) > 1:
            yield (
                f"{table.headers(column)[0]} was read as {column}, but none of its cells could be "
                f"used: {some(map(masked, cells), 3)}. Name another header with "
                f"--map {column}=HEADER, or leave the column out with --map {column}=."
            )


def shared_item_id(table: MappedTable, item_ids: pl.Series) -> Iterator[str]:
    """Yield an error message if one item id is used for many different items.

    The id may be the same in every row, or be a placeholder such as `NA`. `item_ids` holds the ids
    that were read, with or without repeats.
    """
    if "item_id" not in table or "item_id" in table.chosen:
        return
    header = table.headers("item_id")[0]
    cells, titles = table.cells[header], table.text("title")
    placeholder = are_placeholders(item_ids).any() and _shared_placeholder(table, cells)
    if placeholder:
        yield (
            f"under {header}, several different items have the id {placeholder}. "
            f"{_name_the_ids(table)} Or drop their rows with --exclude {placeholder}."
        )
    elif len(cells) and cells[0] and cells[0] == cells[-1] and cells.eq_missing(cells[0]).all():
        n_titles = titles.drop_nulls().n_unique()
        # One product's order lines may have a few titles, as it is renamed.
        has_many_titles = n_titles >= max(_SEVERAL_TITLES, min(_MANY_TITLES, 0.7 * len(cells)))
        if has_many_titles or (n_titles != 1 and len(cells) >= _MANY_ROWS):
            yield (
                f"{header} is {masked(cells[0])} in every row, so there would be only one item. "
                f"{_name_the_ids(table)}"
            )


def constant_shoppers(table: MappedTable, named: dict[str, Categorical]) -> Iterator[str]:
    """Report a column of customers, sessions or orders that has the same id in every row.

    A file with one customer and one order is not reported, because it may be one large purchase.
    """
    names = [name for name in ("customer", "session", "order") if len(named[name].values)]
    constant = [name for name in names if len(named[name].values) == 1]
    if len(constant) == len(names) > 1:
        return
    for name in constant:
        column = f"{name}_id"
        is_guest = name == "customer" and table.reader.settings.guest_ids
        is_everywhere = named[name].codes.count() == len(table.rows) >= _MANY_ROWS
        if is_everywhere and column not in table.chosen and not is_guest:
            yield (
                f"{table.headers(column)[0]} is the same in every row, so all events would be one "
                f"{name}'s. Name another header with --map {column}=HEADER, or leave the column "
                f"out with --map {column}=."
            )


def unrepeated_items(
    table: MappedTable, named: dict[str, Categorical], listed: pl.Series
) -> Iterator[str]:
    """Yield an error message if a long events file seems to have row ids in its item column.

    Real items sell more than once. The error is given when nearly every row has a different item
    id, and most of those ids are missing from `listed`, the catalogue's ids. `named` holds the
    file's id columns.
    """
    items = named["item"]
    if len(named["order"].values) == 1:  # One large order is no history.
        return
    n_rows, n_items = items.codes.count(), len(items.values)
    if n_rows < _LONG_HISTORY or n_items < _ALMOST_ALL * n_rows or "item_id" in table.chosen:
        return
    if 2 * items.values.is_in(listed.implode()).sum() < n_items:
        header = (table.headers("item_id") or table.headers("title"))[0]
        yield (
            f"{n_rows:,} rows name {n_items:,} different items under {header}, so those may be "
            f"the ids of lines. {_name_the_ids(table)} If each item really sells once, "
            f"add {option('item_id', header)}."
        )


def unread_baskets(table: MappedTable) -> Iterator[str]:
    """Report an unread column headed `id` that seems to hold order numbers.

    This applies only to an events file that has no column of customers, sessions or orders.
    """
    if not all(map(table.is_open, ("customer_id", "session_id", "order_id"))):
        return
    for header in table.file_report.unread:
        is_id = header.lower() in ("id", "編號", "编号") and header in table.cells
        if is_id and read_ids(table.cells[header]).drop_nulls().is_duplicated().any():
            yield (
                f"{header} repeats, and nothing else says who chose the items. Add "
                f"{option('order_id', header)}, {option('customer_id', header)} or "
                f"{option('item_id', header)}, or else --map order_id=."
            )


def dropped_titles(table: MappedTable, rows: pl.DataFrame) -> Iterator[str]:
    """Report a catalogue in which the rows with titles have no id, but the other rows do.

    That happens when the id column holds variants' SKUs. `rows` has each row's `item_id` and
    `title`.
    """
    titled = rows.filter(pl.col("title").is_not_null())["item_id"]
    n_dropped = titled.null_count()
    has_untitled = (~rows["item_id"].is_in(titled.implode())).any()
    is_many = n_dropped and n_dropped >= _MANY_DROPPED * len(titled)
    if is_many and has_untitled and "item_id" not in table.chosen:
        yield (
            f"{counted(n_dropped, 'row')} with a title would be dropped for a blank "
            f"{table.headers('item_id')[0]}, while rows without a title would stay. "
            f"{_name_the_ids(table)}"
        )


def _shared_placeholder(table: MappedTable, ids: pl.Series) -> str | None:
    """Return a placeholder id, such as `NA`, that rows with several different titles share.

    Ids that the user named with `--exclude` are ignored. Return None if no such id is found.
    """
    if "title" not in table:
        return None
    pairs = pl.DataFrame({"id": ids, "title": table.text("title")}).filter(are_placeholders(ids))
    pairs = pairs.drop_nulls().unique().filter(pl.len().over("id") >= _SEVERAL_TITLES)
    return min({*pairs["id"]} - {*table.reader.settings.exclude}, default=None)


def _name_the_ids(table: MappedTable) -> str:
    headers = shown_headers(table.file_report.headers)
    return f"Name the products' own ids with --map item_id=HEADER. The headers are {headers}."
