"""Merge the live events with the lines of exported files, so that no event counts twice.

`core.data.sale_lines` has the rules for sales and returns. This file applies those rules to whole
tables, and settles the usual cases in bulk, because a shop may have millions of lines.
"""

import polars as pl

from ...core.data.events import Kind
from ...core.data.sale_lines import SaleLine, merged_sales
from .lines import LIVE, ORDERED, RETURN, Lines

_IS_SALE = pl.col("kind") == Kind.PURCHASE.value
_GUEST = pl.when(pl.col("customer").is_null()).then("session")
_HAS_SHOPPER = pl.col("customer").is_not_null() | pl.col("session").is_not_null()
_ORDER_LINE = pl.when(ORDERED).then(pl.struct("item", "kind", "order").hash())
_MERGED = pl.Schema(
    {"line": pl.UInt32, "order": pl.UInt32, "quantity": pl.Float32, "live_line": pl.UInt32}
)
_LINES_AT_A_TIME = 20_000


def with_live_customers(lines: pl.DataFrame) -> pl.DataFrame:
    """Fill each blank customer id in the exported lines from the same sale among the live events.

    Lines are of the same sale if they have the same order, item and kind of event.
    """
    line = ["order", "item", "kind"]
    buyers = lines.filter(LIVE).select(*line, buyer="customer").drop_nulls()
    joined = lines.join(
        buyers.unique().unique(line, keep="none"), line, "left", maintain_order="left"
    )
    return joined.with_columns(pl.coalesce("customer", pl.when(~LIVE).then("buyer"))).drop("buyer")


def merged_lines(lines: Lines, *, zone_known: bool) -> pl.DataFrame:
    """Return the lines that count, without the live events that an exported line repeats.

    `lines` holds the exported lines, cancelled sales included, and the live events. The column
    `place` numbers the live events. In the result, an exported sale has the `place` of the live
    event that it replaces, if there is one. Cancelled sales are left out.
    """
    frame = lines.frame
    if frame.select(LIVE.all()).item():
        return frame
    others = _without_exported_events(frame.filter(~_IS_SALE))
    paired, sales = _plain_pairs(frame.filter(_IS_SALE))
    may_match = sales.select(_may_match()).to_series()
    merged = _merged_by_rules(lines.with_frame(sales.filter(may_match)), zone_known=zone_known)
    frame = pl.concat([others, paired, sales.filter(~may_match), merged])
    return frame.filter(~pl.col("cancelled") | RETURN)


def _without_exported_events(events: pl.DataFrame) -> pl.DataFrame:
    """Drop each live event, such as a view, that a file has for its order, or shopper and time."""
    moment = pl.when(_HAS_SHOPPER).then(
        pl.struct("item", "kind", "customer", _GUEST, "time").hash()
    )
    return events.filter(~LIVE | ~(_is_among(_ORDER_LINE, ~LIVE) | _is_among(moment, ~LIVE)))


def _plain_pairs(sales: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Match the usual case: an item that one order has once in a file, and once as a live purchase.

    Return those exported lines, each with the `place` of its live event, and all the other lines.
    """
    sales = sales.with_columns(key=_ORDER_LINE)
    by_key = sales.filter(_is_among(pl.col("key"), ~LIVE), _is_among(pl.col("key"), LIVE))
    pairs = by_key.group_by("key").agg(
        live_place=pl.col("place").max(),
        is_plain=(pl.len() == 2) & ~RETURN.any() & (pl.col("customer").n_unique() == 1),
    )
    pairs = pairs.filter("is_plain").select("key", "live_place")
    sales = sales.join(pairs, "key", "left", maintain_order="left")
    is_paired = pl.col("live_place").is_not_null()
    paired = sales.filter(is_paired, ~LIVE).with_columns(place="live_place")
    return paired.drop("key", "live_place"), sales.filter(~is_paired).drop("key", "live_place")


def _may_match() -> pl.Expr:
    """Select the live and exported lines that share an item, and an order or a shopper.

    A line that names no order and no shopper may match any guest's line.
    """
    shopper = pl.when(_HAS_SHOPPER).then(pl.struct("item", "customer", _GUEST).hash())
    is_guest = pl.when(LIVE).then(pl.col("customer").is_null()).otherwise(~ORDERED & ~_HAS_SHOPPER)
    keys = _ORDER_LINE, shopper, pl.when(is_guest).then("item")
    return pl.any_horizontal(_is_among(key, LIVE) & _is_among(key, ~LIVE) for key in keys)


def _is_among(key: pl.Expr, chosen: pl.Expr) -> pl.Expr:
    """Select the lines whose `key` is also the key of a `chosen` line. A null key is nobody's."""
    return key.is_in(key.filter(chosen).drop_nulls().implode()).fill_null(value=False)


def _merged_by_rules(sales: Lines, *, zone_known: bool) -> pl.DataFrame:
    """Apply `merged_sales` to each item's lines, a batch of items at a time to save memory."""
    frame = sales.frame
    table = frame.with_row_index("line").select(
        "line",
        "order",
        "customer",
        "session",
        pl.when(~sales.bare_variants()).then(sales["variant"].cells).alias("variant"),
        "time",
        "quantity",
        pl.col("cancelled") & ~RETURN,
        "item",
        is_live=LIVE,
    )
    # Live lines stay in order of arrival. The order of a file's rows must decide nothing.
    place, order, price = map(pl.lit, (frame["place"], sales["order"].cells, frame["price"]))
    table = table.sort("item", "time", place, "quantity", "cancelled", "variant", order, price)
    batch = pl.int_range(pl.len()).min().over("item") // _LINES_AT_A_TIME
    parts = [_MERGED.to_frame()]
    for rows in table.with_columns(batch=batch).partition_by("batch", include_key=False):
        by_item: dict[int, tuple[list[SaleLine], list[SaleLine]]] = {}
        for *fields, item, is_live in rows.iter_rows():
            exported, live = by_item.setdefault(item, ([], []))
            (live if is_live else exported).append(SaleLine(*fields))
        counted = [
            (line.row, line.order, line.quantity, line.live_row)
            for exported, live in by_item.values()
            for line in merged_sales(exported, live, zone_known=zone_known)
        ]
        parts.append(pl.DataFrame(counted, _MERGED, orient="row"))
    merged = pl.concat(parts)
    places = frame["place"].gather(merged["live_line"].fill_null(merged["line"]))
    return frame[merged["line"]].with_columns(merged["order"], merged["quantity"], place=places)
