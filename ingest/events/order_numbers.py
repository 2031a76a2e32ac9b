"""Separate the orders that share a number, as when a till restarts its numbering each day."""

import numpy as np
import polars as pl

from ...core.arrays import DAY
from ..cells.categorical import Categorical
from ..table.report import IngestReport
from .lines import LIVE, NEW, SALE, Lines

OVERNIGHT = 6 * 3600
"""Rows with one order number and at most this many seconds apart are one order, even across
midnight."""
SHOP_WIDE = 0.1
"""If this share of the order numbers is reused, all the order numbers are treated as reused."""


def distinct_orders(lines: Lines, report: IngestReport) -> Categorical:
    """Return each row's order id, with the date appended if the order number is reused."""
    orders = lines["order"]
    if _each_on_one_day(lines):
        return orders
    sales = (
        lines.frame.lazy().filter(SALE, ~LIVE, ~pl.col("cancelled")).drop_nulls(["order", "time"])
    )
    sales = sales.with_columns(day=pl.col("time") // DAY)
    spans = sales.group_by("order").agg(several=pl.col("day").min() < pl.col("day").max()).collect()
    suspects = spans["order"].filter(spans["several"])
    if not len(suspects):
        return orders
    recurring = _recurring(sales.filter(pl.col("order").is_in(suspects.implode())).collect())
    if not len(recurring):
        return orders
    everywhere = len(recurring) >= SHOP_WIDE * len(spans)
    dated = pl.lit(everywhere) | pl.col("order").is_in(recurring.implode())
    if lines.frame.select((dated & NEW).any()).item():
        which = "Order numbers" if everywhere else f"{len(recurring):,} of the order numbers"
        report.notes.append(f"{which} recur, so on another day each is another order.")
    day = pl.col("time") // DAY
    days = lines.frame.select(pl.when(dated).then(day.fill_null(day.max().over("order"))))
    return Categorical.of(on_day(orders.cells, days.to_series()))


def _each_on_one_day(lines: Lines) -> bool:
    """Return whether each order's rows all fall on one day, as a fast test of the usual case."""
    dated = lines.frame.select("order", "time").drop_nulls()
    orders, days = dated["order"].to_numpy().astype(np.intp), dated["time"].to_numpy() // DAY
    last = np.empty(len(lines["order"].values), days.dtype)
    last[orders] = days
    return np.array_equal(last[orders], days)


def on_day(numbers: pl.Series, days: pl.Series) -> pl.Series:
    """Append the date to each order number. `days` count from 1970, and null appends nothing."""
    return (numbers + " " + days.cast(pl.Date).cast(pl.String)).fill_null(numbers)


def _recurring(sales: pl.DataFrame) -> pl.Series:
    """Return the order numbers that are used for different orders on different days.

    A number with two dates may also be one order whose date was corrected. If the rows of both days
    have a customer, they are two orders when the customers differ. If either day has no customer,
    they are two orders when one file holds both days, or when each day has an item that the other
    day lacks. Rows at most six hours apart are always one order.
    """
    days = sales.group_by("order", "day").agg(
        customers=pl.col("customer").drop_nulls().unique(),
        statements=pl.col("statement").unique(),
        variants=pl.col("variant").unique(),
        first=pl.col("time").min(),
        last=pl.col("time").max(),
    )

    def earlier(name: str) -> pl.Expr:
        return pl.col(name).shift()

    def shared(name: str) -> pl.Expr:
        return pl.col(name).list.set_intersection(earlier(name)).list.len()

    def fewer(name: str) -> pl.Expr:
        return pl.min_horizontal(pl.col(name).list.len(), earlier(name).list.len())

    unlike = (shared("statements") > 0) | (shared("variants") < fewer("variants"))
    two_orders = pl.when(fewer("customers") > 0).then(shared("customers") == 0).otherwise(unlike)
    apart = (pl.col("order") == earlier("order")) & (pl.col("first") - earlier("last") > OVERNIGHT)
    return days.sort("order", "day").filter(apart & two_orders)["order"].unique()
