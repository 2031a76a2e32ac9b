"""Test whether a column depends on the customer or item, and remember what columns held."""

import polars as pl

from ..table.reader import MappedTable

_EXCEPTIONS = 0.05


def repeats_of(table: MappedTable, header: str, owner: str) -> tuple[int, int]:
    """Count the customers who always have the same value in a column, and those who do not.

    This shows whether the column `header` describes the customer, as a birthday does, or the event.
    `owner` is "customer_id", or "item_id" to count items instead. Only customers or items with
    several orders are counted, or with several rows if the table has no order ids.
    """
    rows = pl.DataFrame(
        {"owner": table.text(owner), "value": table.cells[header], "order": table.text("order_id")}
    ).drop_nulls(["owner", "value"])
    occasions = pl.col("order").n_unique() if rows["order"].count() else pl.len()
    owners = rows.group_by("owner").agg(n=occasions, steady=pl.col("value").n_unique() == 1)
    steady = owners.filter(pl.col("n") > 1)["steady"]
    return int(steady.sum()), int((~steady).sum())


def describes(table: MappedTable, header: str, owner: str, least: int) -> bool:
    """Return whether column `header` is a fixed property of a customer or item, like a birthday.

    `owner` is "customer_id" or "item_id". Among the customers or items that appear several times,
    at least `least` must always have the same value, and almost none may have different values.
    """
    steady, varying = repeats_of(table, header, owner)
    return steady >= least and varying <= _EXCEPTIONS * steady


def remembered(table: MappedTable, header: str) -> str | None:
    """Return the standard column, such as `time`, that `header` held in the shop's earlier files.

    Return "" if the header was found to be irrelevant, and None if its values were never inspected.
    """
    return table.reader.settings.inferred.get(header)


def remember(table: MappedTable, header: str, column: str) -> None:
    """Record that `header` holds the standard column `column`, such as `time`, for later files.

    A later file may have too few rows for this to be detected again.
    """
    earlier = table.reader.learned.get("inferred", table.reader.settings.inferred)
    table.reader.learned["inferred"] = earlier | {header: column}


def use(table: MappedTable, header: str, column: str, what: str) -> None:
    """Read the file's `header` as the standard column `column`, and remember that for later files.

    A note tells the user why. `what` describes the values that were found, such as "dates".
    """
    table.file_report.columns[column] = [header, *table.headers(column)]
    remember(table, header, column)
    table.note(f"{header} holds {what}, so it was read as {column} (--map {column}= overrides).")
