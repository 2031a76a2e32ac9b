"""Keep the purchases that were bought for somebody else out of the buyer's taste."""

import polars as pl

from ...core.arrays import DAY
from ...core.data.events import Kind
from .lines import LIVE, ORDERED, RETURN, Lines


def with_gifts_apart(lines: Lines) -> Lines:
    """Remove the customer and session from gift purchases, which do not show the buyer's taste.

    The purchase still counts as a sale of the item. The buyer's history gets a `GIFT` row in place
    of the purchase, so that the buyer's earlier views of the item are ignored too.
    """
    is_mark = pl.col("kind") == Kind.GIFT.value
    marks = lines.frame.filter(is_mark)
    if not len(marks):
        return lines
    of_gift = lines.frame.select(is_gift(marks)).to_series()
    gifts = lines.frame.filter(of_gift)
    nobody = pl.lit(None, pl.UInt32)
    parts = [
        lines.frame.filter(~of_gift, ~is_mark),
        gifts.with_columns(customer=nobody, session=nobody),
        gifts.filter(~RETURN).with_columns(
            kind=pl.lit(Kind.GIFT.value, pl.Int8), order=nobody, row=pl.lit(0, pl.UInt32)
        ),
    ]
    return lines.with_frame(pl.concat(parts))


def is_gift(marks: pl.DataFrame) -> pl.Expr:
    """Build a filter for the purchases of gifts, and for the returns of those gifts.

    `marks` are rows of the kind `GIFT`, and each says that one purchase was a gift. A mark applies
    to the lines with its item and order id. Where a file has no order ids, the item, the customer
    and the day are compared instead.
    """

    def is_marked(chosen: pl.Expr, *columns: str | pl.Expr) -> pl.Expr:
        key = pl.struct("item", *columns).hash()
        return key.is_in(marks.filter(chosen).select(key).to_series().implode())

    has_customer, day = pl.col("customer").is_not_null(), pl.col("time") // DAY
    by_order = is_marked(ORDERED, "order")
    by_exported_day = ~LIVE & is_marked(~ORDERED & has_customer, "customer", day)
    is_returned_that_day = RETURN & ~ORDERED & is_marked(has_customer, "customer", day)
    return (by_order | by_exported_day | is_returned_that_day) & (
        pl.col("kind") == Kind.PURCHASE.value
    )
