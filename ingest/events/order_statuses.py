"""Orders' statuses in a table of their own, as WooCommerce keeps them in `wc_order_stats`."""

from collections.abc import Sequence

import polars as pl

from ..cells.identifiers import read_ids
from ..table.reader import MappedTable
from ..table.report import IngestReport
from .lines import RETURN, Lines
from .parsing import cancellations


def read_statuses(table: MappedTable) -> pl.DataFrame:
    """Each `order`, whether it is `cancelled`, and for a refund its `parent` order."""
    table.reader.report.drop(table.rows, pl.col("row") > 0, "an order's status, not a line")
    orders = {"order": table.text("order_id"), "parent": table.text("parent_order")}
    ids = {name: read_ids(cells) for name, cells in orders.items()}
    return pl.DataFrame({**ids, "cancelled": cancellations(table)}).drop_nulls("order")


def with_statuses(lines: Lines, tables: Sequence[pl.DataFrame], report: IngestReport) -> Lines:
    """The lines, stored ones too, with their orders' statuses. The table given last wins."""
    if not tables:
        return lines
    last_first = (table.sort("cancelled", "parent", descending=True) for table in reversed(tables))
    statuses = pl.concat(last_first).unique("order", keep="first")
    undone = pl.col("parent").is_in(pl.col("order").filter("cancelled").implode())
    orders = lines["order"]
    found = orders.values.to_frame("order").join(
        statuses.with_columns(undone=undone), "order", "left", maintain_order="left"
    )
    cancelled = orders.spread(found["cancelled"]).fill_null(lines.frame["cancelled"])
    frame = lines.frame.with_columns(cancelled)
    # A refund has an order id of its own. It goes with its sale, or it would undo another.
    refund = RETURN & pl.lit(orders.spread(found["undone"]))
    return lines.with_frame(report.drop(frame, refund, "cancelled"))
