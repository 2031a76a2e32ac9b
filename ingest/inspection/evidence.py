"""Test whether a column depends on the customer or item, and remember what columns held."""

import polars as pl

from ..table.reader import MappedTable

_EXCEPTIONS = 0.05


def repeats_of(table: MappedTable, header: str, owner: str) -> tuple[int, int]:
    """Count the customers or items that always have one value in a column, and those that vary.

    `owner` is "customer_id" or "item_id". Only owners with several orders or rows are counted.
    """
    rows = pl.DataFrame(
        {"owner": table.text(owner), "value": table.cells[header], "order": table.text("order_id")}
    ).drop_nulls(["owner", "value"])
    occasions = pl.col("order").n_unique() if rows["order"].count() else pl.len()
    owners = rows.group_by("owner").agg(n=occasions, steady=pl.col("value").n_unique() == 1)
    steady = owners.filter(pl.col("n") > 1)["steady"]
    return int(steady.sum()), int((~steady).sum())


def describes(table: MappedTable, header: str, owner: str, least: int) -> bool:
    """Return whether a column is a property of the customer or item, as a birthday is.

    At least `least` repeated owners must keep one value, and almost no owner may vary.
    """
    steady, varying = repeats_of(table, header, owner)
    return steady >= least and varying <= _EXCEPTIONS * steady


def remembered(table: MappedTable, header: str) -> str | None:
    """Return the column that a header was found to be in the shop's earlier files.

    Return a blank if it was found to be irrelevant, and None if it was never inspected.
    """
    return table.reader.settings.inferred.get(header)


def remember(table: MappedTable, header: str, column: str) -> None:
    """Store which column a header was found to be, since later files may be too small to tell."""
    earlier = table.reader.learned.get("inferred", table.reader.settings.inferred)
    table.reader.learned["inferred"] = earlier | {header: column}


def use(table: MappedTable, header: str, column: str, what: str) -> None:
    """Map a header to a column, remember that for later files, and tell the user."""
    table.file_report.columns[column] = [header, *table.headers(column)]
    remember(table, header, column)
    table.note(f"{header} holds {what}, so it was read as {column} (--map {column}= overrides).")
