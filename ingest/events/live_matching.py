"""Match live events with the lines of exported files, so that no sale or return counts twice."""

from collections import defaultdict, deque

import polars as pl

from ...core.arrays import DAY
from ...core.data.events import Kind
from .lines import ORDERED, RETURN

_FURTHEST_ZONE = 14 * 3600
"""The largest offset of any time zone from UTC, in seconds."""
_IS_NAMELESS = pl.all_horizontal(pl.col("order", "customer", "session").is_null())


def without_exported(
    live: pl.DataFrame, exported: pl.DataFrame, *, zone_known: bool
) -> pl.DataFrame:
    """Drop the live events that also appear in an exported file, so that none is counted twice.

    Live events are sent to the running service as they happen, and a later export file repeats
    them.

    A live row matches an exported row if both have the same item, kind of event and order. If
    either row has no order, or a return has its own order number, the shopper and the time are
    compared instead of the order. For a sale, the same day is enough, and a return may be exported
    with the next day's date. If `zone_known` is false, the file's times may be in any time zone.
    Live returns of order lines that a file has cancelled are dropped too.

    Two kinds of live event are kept although their order number matches: an additional return that
    the file does not have yet, and a sale to another customer more than a day apart.
    """
    is_sale, time = pl.col("kind") == Kind.PURCHASE.value, pl.col("time")
    what = "item", "kind", RETURN
    guest = pl.when(pl.col("customer").is_null()).then("session")
    by_order = pl.when(ORDERED).then(pl.struct(*what, "order").hash())
    known = pl.col("customer").is_not_null() | pl.col("session").is_not_null()

    def by_shopper(moment: pl.Expr) -> pl.Expr:
        return pl.when(known).then(pl.struct(*what, "customer", guest, moment.alias("at")).hash())

    def among(key: pl.Expr, rows: pl.DataFrame) -> pl.Expr:
        keys = rows.select(key).to_series()
        return key.is_in(keys.drop_nulls().implode()).fill_null(value=False)

    exported = exported.filter(pl.col("item").is_in(live["item"].unique().implode()))
    dated = by_shopper(pl.when(is_sale).then(time // DAY).otherwise(time))
    loose = exported.filter(~ORDERED | RETURN)
    refunded_next_day = exported.filter(RETURN).with_columns(time - DAY)
    matched = (
        (among(by_order, exported) & ~_reuses_number(live, exported, by_order))
        | among(dated, loose)
        | (~ORDERED & among(dated, exported))
        | (RETURN & among(by_shopper(time // DAY), refunded_next_day))
        | (is_sale & among(by_shopper(pl.lit(0)), loose.filter(time.is_null())))
    )
    if not zone_known:
        matched |= _sold_in_another_zone(live, exported, by_shopper(pl.lit(0)))
    sent, stated = _with_own_variants(live, exported)
    matched &= ~_further_returns(sent, stated, by_order)
    return live.filter(~matched & ~_returns_of_cancelled(sent, stated))


def _with_own_variants(live: pl.DataFrame, exported: pl.DataFrame) -> list[pl.DataFrame]:
    """Add the column `own_variant` to both tables, to tell apart the sizes of an item in one order.

    The column holds the row's variant, such as a SKU. It is null for all of an item's rows in an
    order if a return there names a variant that the order did not sell. Those rows are then matched
    by item alone.
    """
    product, variant = ["order", "item"], ["order", "item", "variant"]
    returns = pl.concat(rows.filter(RETURN).select(variant) for rows in (live, exported))
    unclear = returns.join(exported.filter(~RETURN), variant, "anti")
    clear = returns.select(product).unique().join(unclear, product, "anti")
    return [
        rows.join(
            clear.with_columns(is_clear=True), product, "left", maintain_order="left"
        ).with_columns(own_variant=pl.when("is_clear").then("variant"))
        for rows in (live, exported)
    ]


def _sold_in_another_zone(
    live: pl.DataFrame, exported: pl.DataFrame, shopper: pl.Expr
) -> pl.Series:
    """Mark the live sales and returns that match an exported row in an unknown time zone.

    The file's times may be up to 14 hours from UTC, so the same sale may seem to be on another day.
    `shopper` is an expression for a hash of the shopper, the item and the kind of event, which must
    be equal in both rows. Two sales that both have an order id are not compared.
    """
    is_sale, time = pl.col("kind") == Kind.PURCHASE.value, pl.col("time")
    shopper = shopper.alias("shopper")
    sales = live.with_row_index("place").filter(is_sale).select("place", shopper, time, ORDERED)
    stated = exported.filter(is_sale).select(shopper, stated=time, loose=~ORDERED | RETURN)
    stated = stated if not sales["order"].all() else stated.filter("loose")
    start = pl.col("stated")
    end = pl.when(start % DAY == 0).then(start + DAY).otherwise(start)
    near = time.is_between(start - _FURTHEST_ZONE, end + _FURTHEST_ZONE)
    pairs = sales.lazy().join(stated.lazy(), "shopper")
    same = pairs.filter(near, pl.col("loose") | ~pl.col("order")).select("place").collect()
    return _marked(live, same["place"])


def _further_returns(live: pl.DataFrame, exported: pl.DataFrame, by_order: pl.Expr) -> pl.Series:
    """Mark the returns in `live` that an exported file lacks, though it has others of that sale.

    `live` holds the events that were sent to the running service. For example, a shopper sends back
    two copies of a book on different days, and the file has only the first return.

    A live return is additional if earlier live returns already account for all the exported units,
    or if it is on a later day than every exported return. Returns from a file's `returned` column
    have no date of their own and carry the time of the sale, so only their units are compared.
    `by_order` is an expression for a hash of the order, the item and the kind of event.
    """
    time, units = pl.col("time"), -pl.col("quantity")
    sales = exported.filter(~RETURN).select("order", "item", "time", is_undated=True).unique()
    returns = exported.filter(RETURN, ORDERED).join(sales, ["order", "item", "time"], "left")
    line = ["key", "own_variant"]
    stated = returns.group_by("own_variant", key=by_order).agg(
        stated_units=units.filter("counts").sum(),
        last_day=pl.when(~pl.col("is_undated").any()).then(time.max() // DAY),
    )
    sent = live.with_row_index("place").filter(RETURN).with_columns(key=by_order)
    sent = sent.join(stated, "key", "semi").join(stated, line, "left", nulls_equal=True)
    earlier_units = units.cum_sum().over(line, order_by=["time", "place"]) - units
    is_further = earlier_units >= pl.col("stated_units").fill_null(0)
    return _marked(live, sent.filter(is_further | (time // DAY > pl.col("last_day")))["place"])


def _marked(lines: pl.DataFrame, places: pl.Series) -> pl.Series:
    """Return a boolean for each row of `lines`, true at the row numbers in `places`."""
    return pl.int_range(len(lines), dtype=pl.UInt32, eager=True).is_in(places.implode())


def _returns_of_cancelled(live: pl.DataFrame, exported: pl.DataFrame) -> pl.Series:
    """Mark the returns in `live` whose sale is cancelled in an exported file.

    `live` holds the events that were sent to the running service. The cancelled sale is dropped, so
    its return would wrongly undo an earlier sale of that item.
    """
    line = ["order", "item", "own_variant"]
    returns = live.with_row_index("place").filter(RETURN, ORDERED)
    cancelled = exported.filter("counts", "cancelled", ~RETURN).select(*line, "customer")
    is_same_buyer = (pl.col("customer") == pl.col("customer_right")).fill_null(value=True)
    places = returns.join(cancelled, line, nulls_equal=True).filter(is_same_buyer)["place"]
    return _marked(live, places)


def _reuses_number(live: pl.DataFrame, exported: pl.DataFrame, by_order: pl.Expr) -> pl.Series:
    """Mark the live events that share an order number with exported rows, but are another sale.

    A live event, which was sent to the running service, is compared with the exported rows that
    have the same order, item and kind of event, which the expression `by_order` hashes. The event
    is another sale if all those rows have a different customer and are more than a day away from
    the event.
    """
    named = live.with_row_index("place").select("place", "customer", "time", key=by_order)
    pairs = named.join(exported.select("customer", "time", key=by_order), "key")
    apart = (pl.col("time") - pl.col("time_right")).abs() > DAY
    differs = (apart & (pl.col("customer") != pl.col("customer_right"))).fill_null(value=False)
    reused = pairs.group_by("place").agg(differs.all().alias("all")).filter("all")
    return _marked(live, reused["place"])


def with_live_customers(exported: pl.DataFrame, live: pl.DataFrame) -> pl.DataFrame:
    """Fill each blank customer id in an exported file's rows from the same sale in `live`.

    `live` holds the events that were sent to the running service. Rows match if they have the same
    order, item and kind of event.
    """
    line = ["order", "item", "kind"]
    buyers = live.select(*line, buyer="customer").drop_nulls().unique().unique(line, keep="none")
    joined = exported.join(buyers, line, "left", maintain_order="left")
    return joined.with_columns(pl.coalesce("customer", "buyer")).drop("buyer")


def without_live_copies(
    exported: pl.DataFrame, live: pl.DataFrame, *, zone_known: bool
) -> pl.DataFrame:
    """Drop each exported line without an order id or a shopper, if a live sale is the same sale.

    The two are the same sale if they have the same item, quantity and day, and the live sale has no
    customer. Each live sale matches at most one line. The live sale is the copy that stays, because
    it has an order id and a session. Returns are matched in the same way. If `zone_known` is false,
    the file's days may be those of any time zone.
    """
    is_sale = (pl.col("kind") == Kind.PURCHASE.value) & pl.col("time").is_not_null()
    guests = live.filter(is_sale, pl.col("customer").is_null())
    if not len(guests):
        return exported
    slack = 0 if zone_known else _FURTHEST_ZONE
    lines = exported.with_row_index("place").filter(is_sale, _IS_NAMELESS)
    lines = lines.filter(pl.col("time") > guests.select(pl.col("time").min()).item() - DAY - slack)
    if not len(lines):
        return exported

    unmatched: dict[tuple[int, float], deque[int]] = defaultdict(deque)
    for item, quantity, time in guests.sort("time").select("item", "quantity", "time").iter_rows():
        unmatched[item, quantity].append(time)
    copies = []
    in_order = lines.sort("time", "price", "place").select("place", "item", "quantity", "time")
    for place, item, quantity, time in in_order.iter_rows():
        times, midnight = unmatched[item, quantity], time // DAY * DAY
        while times and times[0] < midnight - slack:
            times.popleft()
        if times and times[0] < midnight + DAY + slack:
            times.popleft()
            copies.append(place)
    return exported.filter(~_marked(exported, pl.Series(copies, dtype=pl.UInt32)))
