"""Deduplication of overlapping exports: each line once, with its newest status."""

import polars as pl

from ...core.arrays import NO_TIME
from ..table.report import IngestReport

_ORDERED = pl.col("order").is_not_null()
_RETURN = pl.col("quantity") < 0
_CANCELLED = pl.col("cancelled")


def reconciled(lines: pl.DataFrame, report: IngestReport) -> pl.DataFrame:
    """The lines that stand. Files are numbered in the order in which they were given."""
    lines = _with_customers_of_orders(lines)
    if lines["file"].min() != lines["file"].max():
        lines = _without_repeats(lines, report)
    return _without_cancelled(lines, report) if lines["cancelled"].any() else lines


def _line_key() -> pl.Expr:
    """What makes two rows the same line.

    An order's line stays itself when its quantity, status or time is edited. Other rows, and
    returns, of which a line can have several, are told apart by their time too.
    """
    return pl.struct(
        "order",
        "customer",
        "item",
        "kind",
        _RETURN,
        pl.when(~_ORDERED | _RETURN).then("time"),
        pl.when(~_ORDERED).then("session"),
        pl.when(~_ORDERED).then("seconds"),
        pl.when(~_ORDERED).then("quantity").alias("amount"),
    ).hash()


def _with_customers_of_orders(lines: pl.DataFrame) -> pl.DataFrame:
    """A return or cancellation may name only its order. It belongs to that order's customer."""
    nameless = _ORDERED & pl.col("customer").is_null() & (_RETURN | _CANCELLED)
    orders = lines.select(pl.col("order").filter(nameless)).to_series()
    if not len(orders):
        return lines
    owners = lines.select("order", "customer").filter(pl.col("order").is_in(orders.implode()))
    owners = owners.drop_nulls().unique().unique("order", keep="none")
    if not len(owners):
        return lines
    owner = pl.col("order").replace_strict(*owners, default=None)
    return lines.with_columns(pl.col("customer").fill_null(pl.when(nameless).then(owner)))


def _without_repeats(lines: pl.DataFrame, report: IngestReport) -> pl.DataFrame:
    """Where files share a line, only one file's rows for it count.

    That is the file that reaches furthest in time, or else the one given last. A cancellation
    yields only to a file that is both given later and reaches further, since an export of nothing
    but cancellations ends early. Of files that say the same, the first keeps the rows.
    """
    file, reach, says = pl.col("file"), pl.col("reach"), pl.col("says")
    keyed = lines.select(
        "file",
        "cancelled",
        key=_line_key(),
        says=pl.struct("time", "quantity", "rating", "weight", "cancelled").hash() // 2**24,
    )
    reaches = lines.group_by("file").agg(reach=pl.col("time").max().fill_null(NO_TIME))
    smaller = keyed.filter(file != keyed["file"].value_counts(sort=True).item(0, 0))["key"]
    shared = keyed.filter(pl.col("key").is_in(smaller.implode()))
    versions = (
        shared.group_by("key", "file").agg(_CANCELLED.any(), says.sum()).join(reaches, "file")
    )
    newest = versions.sort("reach", "file").unique("key", keep="last")
    final = versions.filter(_CANCELLED).sort("reach", "file").unique("key", keep="last")
    revived = (file > pl.col("file_right")) & (reach > pl.col("reach_right"))
    verdicts = newest.join(final, "key", "left").select(
        "key", pl.when(~revived).then("says_right").otherwise(says).alias("says")
    )
    winners = versions.join(verdicts, ["key", "says"]).group_by("key").agg(winner=file.min())
    beaten = keyed.join(winners, "key", "left", maintain_order="left").select(
        file != pl.col("winner")
    )
    return report.drop(lines, beaten.to_series(), "also in another export")


def _without_cancelled(lines: pl.DataFrame, report: IngestReport) -> pl.DataFrame:
    """Drop cancelled sales, with their earlier rows and their refunds.

    A negative row marked as refunded is a return, unless its sale is cancelled as well.
    """
    undone, line = _CANCELLED & ~_RETURN, ["order", "customer", "item"]
    near = lines.select(*line, "time", "quantity", "cancelled").with_row_index()
    near = near.filter(pl.col("order").is_in(pl.col("order").filter(undone).implode()))
    near = near.filter(pl.col("order").is_in(pl.col("order").filter(~undone).implode()))
    earlier = pl.col("time") < pl.col("time").filter(undone).max().over(line)
    following = near.filter(~undone & (earlier | (_RETURN & undone.any().over(line))))["index"]
    gone = lines.select(undone).to_series().scatter(following, True)
    return report.drop(lines, gone, "cancelled")
