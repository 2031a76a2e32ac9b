"""Merge the live events with the lines of exported files, so that no event counts twice.

`core.data.sale_lines` has the rules for sales and returns. This file applies those rules to whole
tables, and settles the usual cases in bulk, because a shop may have millions of lines.
"""

import polars as pl

from ...core.arrays import DAY
from ...core.data.events import Kind
from ...core.data.sale_lines import SaleLine, merged_sales
from .lines import LIVE, ORDERED, RETURN, Lines, is_among

_IS_SALE = pl.col("kind") == Kind.PURCHASE.value
_GUEST = pl.when(pl.col("customer").is_null()).then("session")
_HAS_SHOPPER = pl.col("customer").is_not_null() | pl.col("session").is_not_null()
_ORDER_LINE = pl.when(ORDERED).then(pl.struct("item", "kind", "order").hash())
_SHOPPER_LINE = pl.when(_HAS_SHOPPER).then(pl.struct("item", "customer", _GUEST).hash())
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
    by_order, sales = _plain_pairs(
        frame.filter(_IS_SALE), _ORDER_LINE, _is_equal(pl.col("customer"))
    )
    by_day, sales = _pairs_of_one_day(sales)
    may_match = sales.select(_may_match()).to_series()
    merged = _merged_by_rules(lines.with_frame(sales.filter(may_match)), zone_known=zone_known)
    frame = pl.concat([others, by_order, by_day, sales.filter(~may_match), merged])
    return frame.filter(~pl.col("cancelled") | RETURN)


def _without_exported_events(events: pl.DataFrame) -> pl.DataFrame:
    """Drop each live event, such as a view, that a file has for its order, or shopper and time."""
    moment = pl.when(_HAS_SHOPPER).then(
        pl.struct("item", "kind", "customer", _GUEST, "time").hash()
    )
    return events.filter(~LIVE | ~(is_among(_ORDER_LINE, ~LIVE) | is_among(moment, ~LIVE)))


def _plain_pairs(
    sales: pl.DataFrame, key: pl.Expr, agree: pl.Expr
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Match the usual case, in which one exported and one live purchase alone have some `key`.

    `agree` is a further condition on the two lines. Return the matched exported lines, each with
    the `place` and the order of its live event, and all the other lines.
    """
    sales = sales.with_columns(key=key)
    is_shared = is_among(pl.col("key"), ~LIVE) & is_among(pl.col("key"), LIVE)
    pairs = (
        sales.filter(is_shared)
        .group_by("key")
        .agg(
            live_place=pl.col("place").max(),
            live_order=pl.col("order").max(),
            is_plain=(pl.len() == 2) & ~RETURN.any() & agree,
        )
    )
    joined = sales.join(pairs.filter("is_plain"), "key", "left", maintain_order="left")
    paired = joined.filter("is_plain", ~LIVE).with_columns(place="live_place", order="live_order")
    columns = sales.drop("key").columns
    return paired.select(columns), joined.filter(pl.col("is_plain").is_null()).select(columns)


def _pairs_of_one_day(sales: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Match a shopper's only live purchase of an item with its line in a file without order ids.

    Return the matched exported lines, and all the other lines.
    """
    is_alone = pl.when(LIVE).then(_ORDER_LINE.is_unique()).otherwise(~ORDERED)
    agree = (
        pl.col("is_alone").all() & _is_equal(pl.col("time") // DAY) & _is_equal(pl.col("quantity"))
    )
    paired, others = _plain_pairs(sales.with_columns(is_alone=is_alone), _SHOPPER_LINE, agree)
    return paired.drop("is_alone"), others.drop("is_alone")


def _is_equal(value: pl.Expr) -> pl.Expr:
    """Return whether both lines of a pair have the same value, or both have none."""
    return value.first().eq_missing(value.last())


def _may_match() -> pl.Expr:
    """Select the live and exported lines that share an item, and an order or a shopper.

    A line that names no order and no shopper may match any guest's line. The other lines of a
    selected line's order are selected too, because a return is judged by its order's sales.
    """
    is_guest = pl.when(LIVE).then(pl.col("customer").is_null()).otherwise(~ORDERED & ~_HAS_SHOPPER)
    keys = _ORDER_LINE, _SHOPPER_LINE, pl.when(is_guest).then("item")
    is_shared = pl.any_horizontal(is_among(key, LIVE) & is_among(key, ~LIVE) for key in keys)
    return is_shared | is_among(_ORDER_LINE, is_shared)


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
