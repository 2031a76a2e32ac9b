"""Join order lines with a table of their orders, as WooCommerce and Taobao export them apart."""

from collections.abc import Sequence

import polars as pl

from ..cells.categorical import Categorical
from ..cells.identifiers import read_ids
from ..table.reader import MappedTable
from ..table.report import IngestReport
from .buyers import read_buyers
from .lines import NEW, RETURN, Lines
from .parsing import cancellations


def read_orders(table: MappedTable) -> pl.DataFrame:
    """Parse a table that has one row for each order, rather than one for each item bought.

    Return a frame with the columns `order`, `cancelled`, `customer`, `time` and `parent`. For a
    refund, `parent` is the id of the original order.
    """
    table.require("order_id")
    orders = next(iter(table.ids("order_id").values())).cells
    table.reader.report.drop(table.rows, pl.col("row") > 0, "an order, not a line")
    columns = {
        "order": orders,
        "cancelled": cancellations(table),
        "customer": read_buyers(table, orders).cells,
        "time": table.times("time"),
        "parent": read_ids(table.text("parent_order")),
    }
    return pl.DataFrame(columns).drop_nulls("order")


def has_one_product_each(table: MappedTable) -> bool:
    """Return whether every order in a table of orders has at most one product.

    Each row of such a table can be read as an order line.
    """
    column = "n_products" if "n_products" in table else "quantity"
    return column in table and bool((table.numbers(column) <= 1).all())


def with_orders(lines: Lines, tables: Sequence[pl.DataFrame], report: IngestReport) -> Lines:
    """Give event rows their order's status, and its customer and time where the rows have none.

    If several tables have an order, the last table wins. Refunds of cancelled orders are dropped.
    """
    if not tables:
        return lines
    last_first = (table.sort(pl.exclude("order"), descending=True) for table in reversed(tables))
    known = pl.concat(last_first).unique("order", keep="first")
    undone = pl.col("parent").is_in(pl.col("order").filter("cancelled").implode())
    orders = lines["order"]
    found = orders.values.to_frame("order").join(
        known.with_columns(undone=undone), "order", "left", maintain_order="left"
    )
    cancelled = pl.col("cancelled")
    frame = lines.frame.with_columns(
        pl.col("time").fill_null(orders.spread(found["time"])),
        # A line that its own file cancels stays cancelled, although the rest of its order was sold.
        cancelled=pl.coalesce(orders.spread(found["cancelled"]), cancelled) | (cancelled & NEW),
    )
    lines = lines.with_frame(frame)
    if found["customer"].count():
        customers = lines["customer"].cells.fill_null(orders.spread(found["customer"]))
        lines = lines.with_named(customer=Categorical.of(customers))
    # A refund has its own order id. Drop it with its cancelled sale, or it would undo another sale.
    refund = RETURN & pl.lit(orders.spread(found["undone"]))
    return lines.with_frame(report.drop(lines.frame, refund, "cancelled"))
