"""Add the lines of a run's events files to a shop's records."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from ...core.errors import InputError
from ...core.messages import some
from ..catalogue.id_resolution import Products
from ..records import Records
from ..schema.mapping import recognise
from ..table.reader import MappedTable, Reader
from ..table.report import FileReport
from .lines import Lines
from .order_tables import has_one_product_each, read_orders, with_orders
from .parsing import read_events
from .ratings import with_rating_shares
from .woocommerce import read_user_ids

_MIN_IDS_TO_REQUIRE_MATCH = 20
"""An update's file with this many item ids is refused if none of them is in the catalogue."""


def with_events(
    records: Records, reader: Reader, tables: Iterable[MappedTable], known: pl.DataFrame
) -> Records:
    """Read event tables in order, and return `records` with the tables' event rows added.

    `known` holds the catalogue rows in which item ids are looked up. A table with one row for each
    order, or for each customer, normally adds no events. Such a table supplies details, such as an
    order's status, for the event rows of other tables.
    """
    products, stored = Products(known), records.lines
    parts, order_tables, warnings = [], [], []
    for table in tables:
        if table.layout.orders_only:
            order_tables.append(table)
        elif table.layout.user_ids:
            reader.report.drop(table.rows, pl.col("row") > 0, "a customer's id, not a line")
            reader.user_ids.append(read_user_ids(table))
        else:
            if table.layout.counters and "customer_id" not in table.chosen:
                reader.files_with_counters.append(len(reader.report.files) - 1)
            parts.append(_read_lines(table, products, records.has_catalogue))
            lacking = (lack for name, lack in table.layout.lacks.items() if name not in table)
            warnings += [f"{table.file_report.name}: {lack}" for lack in lacking]
    if not parts and all(map(has_one_product_each, order_tables)):
        parts = [_read_lines(table, products, records.has_catalogue) for table in order_tables]
        order_tables = []
    if not parts and not len(stored.frame):
        raise _no_lines(reader.report.files[-1])
    if not order_tables:
        reader.report.notes += warnings
    lines = _appended(stored, parts)
    orders = [read_orders(table) for table in order_tables]
    if not parts:
        _require_stored_lines(order_tables, orders, stored)
    lines = with_orders(lines, orders, reader.report)
    return replace(records, lines=lines.with_frame(with_rating_shares(lines.frame, reader)))


def _read_lines(table: MappedTable, products: Products, has_catalogue: bool) -> Lines:
    lines, is_update = read_events(table, products), table.reader.is_update
    if not is_update:
        table.require_rows()
    min_ids = _MIN_IDS_TO_REQUIRE_MATCH if is_update else 1
    if has_catalogue and len(lines["item"].values) >= min_ids:
        _require_a_match(table, lines, products.items)
    return lines


def _appended(stored: Lines, parts: list[Lines]) -> Lines:
    """Append the event rows of newly read files to the stored rows, and number each new file.

    `parts` has the rows of one file in each entry. The file's number goes in the column
    `statement`, and the numbers continue from the highest stored number. Deduplication uses these
    numbers to tell which file was read later.
    """
    last = stored.frame.select(pl.col("statement").max()).item() or 0
    numbered = [
        part.with_frame(part.frame.with_columns(statement=pl.lit(number, pl.Int32)))
        for number, part in enumerate(parts, start=last + 1)
    ]
    return Lines.joined([stored, *numbered] if len(stored.frame) else numbered)


def _require_stored_lines(
    tables: list[MappedTable], orders: list[pl.DataFrame], stored: Lines
) -> None:
    """Raise `InputError` if a file summarises orders whose items no other file has listed.

    Each of the `tables` has one row for each order, and `orders` holds their parsed rows. If a
    table has a column of product titles, each of its orders must already have event rows in
    `stored`.
    """
    for table, rows in zip(tables, orders, strict=True):
        if "title" in table and not rows["order"].is_in(stored["order"].values.implode()).all():
            raise _no_lines(table.file_report)


def _no_lines(file: FileReport) -> InputError:
    export = recognise(file.table, file.headers).lines_are_in
    return InputError(
        f"{file.name} holds no order lines. Give --events those too, which are in {export}."
    )


def _require_a_match(table: MappedTable, lines: Lines, items: pl.DataFrame) -> None:
    """Raise an error if none of the item ids in an events file is in the catalogue."""
    listed, ids = items["item_id"].filter(items["listed"]), lines["item"].values
    shared = ids.str.to_uppercase().is_in(items["item_id"].str.to_uppercase().implode())
    if shared.any() or not len(listed):
        return
    header = (table.headers("item_id") or table.headers("title"))[0]
    raise table.refusal(
        f"no id under {header} is in the catalogue. The events name "
        f"{some(ids.sort())}; the catalogue has {some(listed.sort())}. "
        "Name the columns that hold the same ids, with --map FILE:item_id=HEADER."
    )
