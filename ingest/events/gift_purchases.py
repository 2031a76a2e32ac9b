"""Keep the purchases that were bought for somebody else out of the buyer's taste."""

import polars as pl

from ...core.arrays import DAY
from ...core.data.events import Kind
from .lines import ORDERED, RETURN, Lines


def with_gifts_apart(lines: Lines) -> Lines:
    """Remove the customer and session from gift purchases, which do not show the buyer's taste.

    The purchase still counts as a sale of the item. The buyer's history gets a `GIFT` row in place
    of the purchase, so that the buyer's earlier views of the item are ignored too.
    """
    is_mark = pl.col("kind") == Kind.GIFT.value
    marks = lines.frame.filter(is_mark)
    if not len(marks):
        return lines
    gifts = lines.frame.filter(is_gift(marks))
    nobody = pl.lit(None, pl.UInt32)
    parts = [
        lines.frame.filter(~is_gift(marks), ~is_mark),
        gifts.with_columns(customer=nobody, session=nobody),
        gifts.filter(~RETURN).with_columns(
            kind=pl.lit(Kind.GIFT.value, pl.Int8), order=nobody, row=pl.lit(0, pl.UInt32)
        ),
    ]
    return lines.with_frame(pl.concat(parts))


def is_gift(marks: pl.DataFrame) -> pl.Expr:
    """Select the purchases and returns that the `marks`, rows of the kind `GIFT`, call gifts.

    A mark applies to the lines with its item and order. A mark that has no order applies to the
    lines with its item, customer and day.
    """

    def is_marked(chosen: pl.Expr, *columns: str | pl.Expr) -> pl.Expr:
        key = pl.struct("item", *columns).hash()
        return key.is_in(marks.filter(chosen).select(key).to_series().implode())

    by_order = is_marked(ORDERED, "order")
    by_day = is_marked(
        ~ORDERED & pl.col("customer").is_not_null(), "customer", pl.col("time") // DAY
    )
    return (by_order | by_day) & (pl.col("kind") == Kind.PURCHASE.value)
