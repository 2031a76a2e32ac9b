"""Choose the order lines that a model keeps beside its events, for merging later live sales."""

import numpy as np
import polars as pl

from ...core.arrays import NO_TIME
from ...core.data.events import Kind
from ...core.data.ids import Ids
from ...core.data.sale_details import SaleDetails
from ..conversion import to_texts
from .gift_purchases import is_gift
from .lines import LIVE, ORDERED, RECENT, RETURN, Lines, is_among


def sale_details(unmerged: Lines) -> SaleDetails:
    """Collect the original order lines that the service needs to match later returns and repeats.

    A model's events lose some details, such as cancellations, gifts and variants. For each buyer
    and item with such a detail, all the order lines are collected. `unmerged` holds the rows of the
    shop's files, cancelled sales included, and all the live events.
    """
    marks = unmerged.frame.filter(kind=Kind.GIFT.value)
    # A live sale that happens after a line was read is another sale, so keep the recent lines.
    is_recent = (
        ~LIVE & ~ORDERED & (pl.col("received") > pl.when(~LIVE).then("received").max() - RECENT)
    )
    is_recent = is_recent.fill_null(value=False)
    may_need_details = LIVE | RETURN | pl.col("cancelled") | is_recent
    if not len(marks) and not unmerged.frame.select(may_need_details.any()).item():
        return SaleDetails.empty()
    has_buyer = pl.col("customer").is_not_null() | ORDERED
    sales = unmerged.with_frame(
        unmerged.frame.filter(~pl.col("loan"), has_buyer, kind=Kind.PURCHASE.value)
    )
    gift = pl.when(LIVE).then(is_gift(marks.filter(LIVE))).otherwise(is_gift(marks.filter(~LIVE)))
    frame = sales.frame.with_columns(gift=gift, has_variant=~sales.bare_variants())

    order_line = pl.struct("item", "order").hash()
    is_exported = is_among(order_line, ~LIVE & ORDERED)
    needs_details = RETURN | pl.col("cancelled") | pl.col("gift") | is_recent
    needs_details |= LIVE & pl.col("has_variant") & ~is_exported
    guest_order = pl.when(pl.col("customer").is_null()).then("order")
    buyer = pl.struct("item", "customer", guest_order).hash()
    # An exported line without an order may have units left for a live sale that is yet to come.
    units = pl.struct(buyer.alias("buyer"), "quantity").hash()
    needs_details |= ~ORDERED & is_among(buyer, LIVE) & ~is_among(units, LIVE)
    needs_details |= ~pl.col("has_quantity") & is_among(buyer, LIVE & (pl.col("quantity") != 1))
    frame = frame.filter(is_among(buyer, needs_details))
    # A library's returns have no purchase, and need no details.
    frame = frame.filter((~RETURN | ORDERED).any().over(buyer))
    return _packed(sales.with_frame(frame))


def _packed(lines: Lines) -> SaleDetails:
    ids = {name: lines[name].cells for name in ("item", "customer", "order", "variant")}
    buyer = pl.coalesce("customer", "\n" + pl.col("order"))
    frame = lines.frame.with_columns(**ids).select(
        "order",
        "quantity",
        "has_quantity",
        "gift",
        "place",
        key=pl.col("item") + "\n" + buyer,
        variant=pl.when("has_variant").then("variant"),
        time=pl.col("time").fill_null(NO_TIME),
        received=pl.col("received").cast(pl.Int64).fill_null(NO_TIME),
        cancelled=pl.col("cancelled") & ~RETURN,
        live=LIVE,
    )
    frame = frame.sort(
        "key",
        "time",
        "place",
        "quantity",
        "cancelled",
        "variant",
        "order",
        "gift",
        "received",
        "has_quantity",
    )
    runs = frame["key"].rle().struct.unnest()
    return SaleDetails(
        keys=to_texts(runs["value"], Ids),
        offsets=np.concatenate([[0], runs["len"].to_numpy().cumsum(dtype=np.int64)]),
        orders=to_texts(frame["order"]),
        variants=to_texts(frame["variant"]),
        times=frame["time"].to_numpy(),
        received=frame["received"].to_numpy(),
        quantities=frame["quantity"].to_numpy(),
        has_quantity=frame["has_quantity"].to_numpy(),
        cancelled=frame["cancelled"].to_numpy(),
        gifts=frame["gift"].to_numpy(),
        live=frame["live"].to_numpy(),
    )
