"""Keep the purchases that were bought for somebody else out of the buyer's taste."""

import polars as pl

from ...core.arrays import DAY
from ...core.data.events import Kind
from .lines import RETURN, Lines


def with_gifts_apart(lines: Lines) -> Lines:
    """Remove the customer and session from gift purchases, which do not show the buyer's taste.

    A purchase is a gift if a row of the kind `GIFT` has the same item and order. A purchase with no
    order is matched by item, customer and day instead.

    The purchase still counts as a sale of the item. The buyer's history gets a `GIFT` row in place
    of the purchase, so that the buyer's earlier views of the item are ignored too.
    """
    is_mark = pl.col("kind") == Kind.GIFT.value
    marks = lines.frame.filter(is_mark)
    if not len(marks):
        return lines

    def is_marked(*columns: str | pl.Expr) -> pl.Expr:
        key = pl.struct("item", *columns).hash()
        return key.is_in(marks.select(key).to_series().implode())

    # An export without order ids may have replaced the live purchase.
    by_day = pl.col("customer").is_not_null() & is_marked("customer", pl.col("time") // DAY)
    is_gift = pl.when(pl.col("order").is_null()).then(by_day).otherwise(is_marked("order"))
    is_gift &= pl.col("kind") == Kind.PURCHASE.value
    gifts = lines.frame.filter(is_gift)
    nobody = pl.lit(None, pl.UInt32)
    parts = [
        lines.frame.filter(~is_gift, ~is_mark),
        gifts.with_columns(customer=nobody, session=nobody),
        gifts.filter(~RETURN).with_columns(
            kind=pl.lit(Kind.GIFT.value, pl.Int8), order=nobody, row=pl.lit(0, pl.UInt32)
        ),
    ]
    return lines.with_frame(pl.concat(parts))
