"""Find a catalogue's unread columns of stock, visibility or parent products.

Ignoring such a column would offer goods that cannot be bought, or one product several times.
"""

from collections.abc import Iterator

import polars as pl

from ...core.messages import counted
from ..cells.identifiers import read_ids
from ..cells.numbers import read_numbers
from ..schema.mapping import availability_column
from ..table.messages import option
from ..table.reader import MappedTable
from .availability import answers, is_of_stock, is_yes_or_no, marked_gone


def worth_a_look(head: pl.DataFrame) -> list[str]:
    """Return the headers that may say whether an item is in stock, hidden, or a variant.

    `head` holds the first rows of a catalogue file. A variant is one size or colour of a product.
    """
    return [header for header in head.columns if availability_column(header)]


def unread_availability(table: MappedTable, offered: pl.Series) -> Iterator[str]:
    """Yield a message for each unread column that seems to say an item is sold out or hidden.

    Only the rows marked in `offered`, which would otherwise be recommended, are looked at.
    """
    for column, header in _suspects(table, ("stock", "available", "discontinued")):
        cells = table.cells[header]
        if column != "stock" and (read_numbers(cells).fill_nan(None) % 1 > 0).any():
            continue  # Fractions are a measure, such as a share of the shelf, and not yes or no.
        says_no = marked_gone(cells) if column == "discontinued" else ~answers(cells)
        if n_rows := (says_no & offered).sum():
            fact = "sold out" if column == "stock" else "not on sale"
            yield (
                f"{header} was not read, and by that column {counted(int(n_rows), 'row')} may be "
                f"{fact}. If so, add {option(column, header)}. If not, add --map {column}=."
            )


def unread_parents(table: MappedTable, item_ids: pl.Series) -> Iterator[str]:
    """Yield an error message for each unused column that seems to name a row's parent product.

    Without that column, the sizes or colours of one product would be read as separate products.
    """
    for column, header in _suspects(table, ("parent",)):
        parents = read_ids(table.cells[header]).replace("0", None)
        pairs = pl.DataFrame({"id": item_ids, "parent": parents}).drop_nulls().unique()
        names_another = pl.col("parent").is_in(item_ids.implode()) & (
            pl.col("parent") != pl.col("id")
        )
        if pairs.select((pl.col("parent").is_duplicated() | names_another).any()).item():
            yield (
                f"{header} was not read, and may name the product that a row is a variant of. "
                f"If so, add {option(column, header)}. If not, add --map {column}=."
            )


def _suspects(table: MappedTable, columns: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Yield `(column, header)` for each unused header that may hold one of `columns`.

    `columns` are standard column names, such as `stock`. A header is skipped if a column that was
    read already gives the same information.
    """
    availability = table.headers("available")
    listing = ("visibility", "discontinued")
    has_counts = "stock" in table.chosen or table.text("stock").count() > 0
    has_stock = has_counts or any(map(is_of_stock, availability))
    has_listing = (
        not all(map(table.is_open, listing))
        or not all(map(is_of_stock, availability))
        or "available" in table.chosen
    )
    is_stated = {
        "stock": has_stock or "withheld" in table,
        "available": has_listing,
        "discontinued": has_listing,
        "parent": not table.is_open("parent") or bool(table.layout.name),
    }
    # A header such as `published` may have been taken for a date, although it holds yes or no.
    not_dates = [h for h in table.headers("published") if is_yes_or_no(table.cells[h])]
    for header in (*table.file_report.unread, *not_dates):
        column = availability_column(header)
        if column in columns and header in table.cells and not is_stated[column]:
            yield column, header
