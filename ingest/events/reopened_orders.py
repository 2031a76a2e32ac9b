"""Match an order that was cancelled and then made active again with its lines in the exports.

A stored cancellation cannot be withdrawn. So the webhooks store such an order again under a new id,
while the shop's exports keep the original id.
"""

import polars as pl

from .lines import LIVE, RETURN, Lines

_SUFFIX = r" \(reopened ([0-9]+)\)$"


def reopened_id(order_id: str, reopenings: int) -> str:
    """Return the id under which to store an order that has been reopened this many times.

    >>> reopened_id("500", 0), reopened_id("500", 1)
    ('500', '500 (reopened 1)')
    """
    return f"{order_id} (reopened {reopenings})" if reopenings else order_id


def original_ids(order_ids: pl.Series) -> pl.Series:
    """Return the id that the shop's exports use for each of these orders."""
    return order_ids.str.replace(_SUFFIX, "")


def with_reopened_ids(lines: Lines) -> pl.DataFrame:
    """Give the exported lines of each reopened order the newest id of that order.

    The exported lines then replace the order's live lines, so the order counts once. Cancelled
    sales keep the original id, because their file may be older than the reopening.
    """
    orders = lines["order"].values.to_frame("id").with_row_index("code")
    reopened = orders.filter(pl.col("id").str.contains(_SUFFIX))
    if not len(reopened):
        return lines.frame
    reopened = reopened.sort(pl.col("id").str.extract(_SUFFIX).cast(pl.Float64))
    newest = reopened.select(id=original_ids(reopened["id"]), new_code="code")
    newest = newest.unique("id", keep="last").join(orders, "id")
    renamed = pl.col("order").replace(newest["code"], newest["new_code"])
    keeps_id = LIVE | (pl.col("cancelled") & ~RETURN)
    return lines.frame.with_columns(order=pl.when(keeps_id).then("order").otherwise(renamed))
