"""What the values of a column show: functional dependencies, and what earlier files showed."""

import polars as pl

from ..table.reader import MappedTable

_EXCEPTIONS = 0.05


def repeats_of(table: MappedTable, header: str, owner: str) -> tuple[int, int]:
    """Of the customers or items that occur in several orders or rows: how many keep one value
    under the header, and how many do not."""
    rows = pl.DataFrame(
        {"owner": table.text(owner), "value": table.cells[header], "order": table.text("order_id")}
    ).drop_nulls(["owner", "value"])
    occasions = pl.col("order").n_unique() if rows["order"].count() else pl.len()
    owners = rows.group_by("owner").agg(n=occasions, steady=pl.col("value").n_unique() == 1)
    steady = owners.filter(pl.col("n") > 1)["steady"]
    return int(steady.sum()), int((~steady).sum())


def describes(table: MappedTable, header: str, owner: str, least: int) -> bool:
    """Whether a column tells of the customer or the item, as a birthday does, and of no event."""
    steady, varying = repeats_of(table, header, owner)
    return steady >= least and varying <= _EXCEPTIONS * steady


def remembered(table: MappedTable, header: str) -> str | None:
    """The column that the shop's earlier files showed under a header, or a blank for none."""
    return table.reader.settings.inferred.get(header)


def remember(table: MappedTable, header: str, column: str) -> None:
    """One day's file may have too few rows to show the same."""
    earlier = table.reader.learned.get("inferred", table.reader.settings.inferred)
    table.reader.learned["inferred"] = earlier | {header: column}


def use(table: MappedTable, header: str, column: str, what: str) -> None:
    table.file_report.columns[column] = [header, *table.headers(column)]
    remember(table, header, column)
    table.note(f"{header} holds {what}, so it was read as {column} (--map {column}= overrides).")
