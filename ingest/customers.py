"""Read a customers table into a frame of ids and attributes, leaving out personal data."""

import polars as pl

from .catalogue.items import read_attribute
from .cells.categorical import by_distinct
from .cells.personal import is_personal, without_contacts
from .cells.text import read_line
from .events.buyers import without_guests
from .table.messages import shown_headers
from .table.reader import MappedTable

NO_CUSTOMERS = pl.DataFrame(schema={"customer_id": pl.String, "listed": pl.Boolean})


def read_customers(table: MappedTable, buyers: pl.Series) -> pl.DataFrame:
    """Return each customer's id and attributes.

    If the table has several id columns, use the column that matches the most `buyers`, which are
    the customer ids in the events.
    """
    report = table.reader.report
    candidates = table.ids("customer_id")
    shared = {
        header: ids.values.is_in(buyers.implode()).sum() for header, ids in candidates.items()
    }
    header = max(candidates, key=lambda h: (shared[h], len(candidates[h].values) > 0))
    if len(buyers) and not shared[header]:
        table.note(
            f"no id under {header} is in the events. If another column holds their ids, "
            "name it with --map customers:customer_id=HEADER."
        )
    attributes = _attributes(table)
    table.file_report.columns = {"customer_id": [header]} | {_name(h): [h] for h in attributes}
    rows = table.rows.with_columns(
        customer_id=without_guests(candidates[header], table).cells,
        **{str(n): cells for n, cells in enumerate(attributes.values())},
    )
    rows = report.drop(
        table.without_rounded(rows), pl.col("customer_id").is_null(), "no customer id"
    )
    if rows["customer_id"].is_duplicated().any():
        values = rows.columns[2:]
        rows = rows.sort(pl.sum_horizontal(pl.col(values).is_null()), *values)
        rows = report.drop(rows, ~pl.col("customer_id").is_first_distinct(), "repeated id")
    named = (pl.col(str(n)).alias(_name(header)) for n, header in enumerate(attributes))
    return rows.select("customer_id", *named, listed=True)


def _name(header: str) -> str:
    return header.lower().replace(" ", "_")


def _attributes(table: MappedTable) -> dict[str, pl.Series]:
    attributes, withheld = {}, []
    for header in table.cells.columns:
        taken = (*NO_CUSTOMERS.columns, *map(_name, attributes))
        if header in table.headers("customer_id") or _name(header) in taken or header[0] == "#":
            continue
        cells = by_distinct(table.cells[header], read_line)
        if is_personal(header, cells):
            withheld.append(header)
        elif cells.count():
            attributes[header] = by_distinct(cells, lambda c: read_attribute(without_contacts(c)))
    if withheld:
        table.note(f"personal data or identifiers, not stored: {shown_headers(withheld)}.")
    return attributes
