"""Merge the live events with the lines of exported files, so that no event counts twice.

`core.data.sale_lines` has the rules for sales and returns. This file applies those rules to whole
tables, and settles the usual cases in bulk, because a shop may have millions of lines.
"""

import polars as pl

from ...core.arrays import DAY
from ...core.data.events import Kind
from ...core.data.sale_lines import LONGEST_PAYMENT, SaleLine, merged_sales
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
    """Fill in the customer of each file row that has none, from the live event of the same sale.

    A live event is of the same sale if it has the same order id, item and kind of event, and is not
    so much later that the order number was reused.
    """
    line = ["order", "item", "kind"]
    buyers = lines.filter(LIVE).select(*line, buyer="customer", live_time="time")
    buyers = buyers.drop_nulls([*line, "buyer"]).sort("live_time")
    buyers = buyers.unique([*line, "buyer"], keep="first").unique(line, keep="none")
    joined = lines.join(buyers, line, "left", maintain_order="left")
    is_reused = (pl.col("live_time") - pl.col("time") > LONGEST_PAYMENT).fill_null(value=False)
    buyer = pl.when(~LIVE & ~is_reused).then("buyer")
    return joined.with_columns(pl.coalesce("customer", buyer)).drop("buyer", "live_time")


def merged_lines(lines: Lines, *, zone_known: bool) -> pl.DataFrame:
    """Combine the rows of the shop's files with the live events.

    `lines` holds both, and its column `place` numbers the live events. If a file and a live event
    record the same thing, only the file's row is kept. For a sale, that row gets the live event's
    `place`. Cancelled sales are dropped. `zone_known` says whether the files' time zone is known.
    """
    frame = lines.frame
    if frame.select(LIVE.all()).item():
        return frame
    others = _without_exported_events(frame.filter(~_IS_SALE))
    by_order, sales = _pairs_of_one_order(frame.filter(_IS_SALE))
    by_day, sales = _pairs_of_one_day(sales)
    may_match = sales.select(_may_match()).to_series()
    merged = _merged_by_rules(lines.with_frame(sales.filter(may_match)), zone_known=zone_known)
    frame = pl.concat([others, by_order, by_day, sales.filter(~may_match), merged])
    return frame.filter(~pl.col("cancelled") | RETURN)


def _without_exported_events(events: pl.DataFrame) -> pl.DataFrame:
    """Drop the live events, such as views, that are also in a file.

    Two events are the same if they have the same item and kind, and either the same order id or the
    same shopper and time.
    """
    moment = pl.when(_HAS_SHOPPER).then(
        pl.struct("item", "kind", "customer", _GUEST, "time").hash()
    )
    return events.filter(~LIVE | ~(is_among(_ORDER_LINE, ~LIVE) | is_among(moment, ~LIVE)))


def _plain_pairs(
    sales: pl.DataFrame, key: pl.Expr, agree: pl.Expr
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Pair each exported purchase with the live event of the same purchase.

    Two rows are paired if they are the only rows with their value of `key`, and the condition
    `agree` holds for them. Return two frames. The first has the file's row of each pair, with the
    live event's number (`place`) and order id. The second has all the rows that were not paired.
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


def _pairs_of_one_order(sales: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Pair purchases by order id, item and customer. The result is that of `_plain_pairs`."""
    time = pl.col("time")
    agree = (
        _is_equal(pl.col("customer"))
        & (time.max() - time.min() <= LONGEST_PAYMENT)
        & (pl.col("has_quantity").all() | _is_equal(pl.col("quantity")))
    )
    return _plain_pairs(sales, _ORDER_LINE, agree)


def _pairs_of_one_day(sales: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Pair purchases by shopper, item, day and quantity, for a file that has no order ids.

    Only a shopper who bought the item once is handled. The result is that of `_plain_pairs`.
    """
    is_alone = pl.when(LIVE).then(_ORDER_LINE.is_unique()).otherwise(~ORDERED)
    agree = (
        pl.col("is_alone").all() & _is_equal(pl.col("time") // DAY) & _is_equal(pl.col("quantity"))
    )
    read_at = pl.when(~LIVE).then("received").max()
    agree &= (pl.col("time").max() <= read_at).fill_null(value=True)
    paired, others = _plain_pairs(sales.with_columns(is_alone=is_alone), _SHOPPER_LINE, agree)
    return paired.drop("is_alone"), others.drop("is_alone")


def _is_equal(value: pl.Expr) -> pl.Expr:
    """Build a test for a group of two rows: `value` is equal in both rows, or null in both."""
    return value.first().eq_missing(value.last())


def _may_match() -> pl.Expr:
    """Build a filter for the sales that may be both in a file and among the live events.

    A file's row and a live event may be one sale if they have the same item, and the same order id
    or shopper. A file's row with no order id and no shopper may be any guest's sale. The filter
    also keeps the item's other rows in those orders, which are needed to match returns.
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
        "received",
        "has_quantity",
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
    lines = frame[merged["line"]].with_columns(merged["order"], merged["quantity"], place=places)
    unit_price = pl.col("price") / pl.col("quantity").abs()
    return lines.with_columns(price=pl.when("price_is_total").then(unit_price).otherwise("price"))
