"""Deduplicate overlapping exports, by choosing which file's version of each line counts.

A statement is all the rows that one file has for one order line. The file given last wins, with two
exceptions. First, repeating a state that was already superseded changes nothing. Second, a
cancelled line is restored only by a file whose reach, meaning its latest event time, is later than
the reach of every earlier file with that line.
"""

import polars as pl

from ...core.arrays import DAY
from ...core.data.events import Kind
from ..table.report import IngestReport
from .lines import RETURN

FURTHEST_ZONE = 14 * 3600
"""The largest offset of any time zone from UTC, in seconds."""
_ORDERED = pl.col("order").is_not_null()
_CANCELLED, _STATEMENT, _REACH = pl.col("cancelled"), pl.col("statement"), pl.col("reach")


def line_keys(lines: pl.DataFrame) -> pl.Series:
    """Hash each event row, so that copies of one event in different files get the same hash.

    A row with an order id is identified by its order, its kind of event and its product variant
    (such as a SKU), and not by its customer. A row without an order id is identified by its
    shopper, item, kind of event and time. A return is also identified by its time, because one sale
    can have several returns.
    """
    key = pl.struct(
        "order",
        "kind",
        RETURN,
        pl.when(_ORDERED).then("variant"),
        pl.when(~_ORDERED).then("item"),
        pl.when(~_ORDERED).then("customer"),
        pl.when(~_ORDERED & pl.col("customer").is_null()).then("session"),
        pl.when(~_ORDERED | RETURN).then("time"),
    )
    return lines.select(key.hash()).to_series().alias("key")


def judged(lines: pl.DataFrame) -> pl.DataFrame:
    """Decide which file to believe when several exports contain the same order line.

    Rows with the same hash in the column `key` describe the same order line. Return `lines` with
    two new columns. `counts` is true for the rows of the file that is believed. `needed` is true
    for the rows to store, because a later update may have to decide again.

    The column `reach` holds the latest event time in each row's file. If consecutive files agree
    about an order line, their rows for that line all get the latest of those times.
    """
    sizes = lines["statement"].value_counts(sort=True)
    if len(sizes) < 2:
        return lines.with_columns(counts=True, needed=True)
    # Any line that is in two files is in a file other than the largest, so check only those keys.
    others = lines["key"].filter(lines["statement"] != sizes.item(0, 0))
    state = pl.struct(
        "item", "customer", "time", "quantity", "rating", "seconds", "weight", _CANCELLED
    )
    cents = pl.when(pl.col("price").count() > 0).then((100 * pl.col("price")).round().sum())
    statements = (
        lines.lazy()
        .filter(pl.col("key").is_in(others.implode()))
        .filter(_STATEMENT.min().over("key") < _STATEMENT.max().over("key"))
        .with_columns(state=state.hash() // 2**24)
        .group_by("key", "statement")
        .agg(pl.col("state").sum(), _CANCELLED.any(), _REACH.max(), cents=cents)
        .sort("key", "statement")
        .collect()
    )
    verdicts = _with_corrected_prices(_verdicts(statements)).select(
        "key", "statement", "counts", "needed", furthest="reach"
    )
    lines = lines.join(verdicts, ["key", "statement"], "left", maintain_order="left")
    return lines.with_columns(
        pl.col("counts", "needed").fill_null(value=True), reach=pl.coalesce("furthest", "reach")
    ).drop("furthest")


def _verdicts(statements: pl.DataFrame) -> pl.DataFrame:
    """Decide which file to believe for each order line that is in several files.

    `statements` has one row for each line and file, sorted by line and then in the order of the
    files. The result adds `counts`, which marks the row to believe, and `needed`, which marks the
    rows to store for later updates.
    """
    key, state, effect = pl.col("key"), pl.col("state"), pl.col("effect")
    # Merge consecutive statements of the same state into one, with the latest reach among them.
    run = pl.struct(key, state).rle_id()
    statements = statements.with_columns(_REACH.max().over(run), first=run.is_first_distinct())
    distinct = statements.filter("first")
    alone = distinct.filter(key.is_unique()).with_columns(counts=True, needed=True)
    novel = pl.struct(key, state).is_first_distinct()
    further = (_REACH.gt(_REACH.cum_max().shift().over(key))).fill_null(value=False)
    # `effect` is true if a statement cancels the line, and false if it keeps or restores the line.
    disputed = distinct.filter(key.is_duplicated()).with_columns(
        needed=novel | further,
        effect=pl.when(further | (novel & _CANCELLED)).then(_CANCELLED),
    )
    was_cancelled = effect.forward_fill().shift().over(key).fill_null(value=False)
    wins = pl.when(was_cancelled | _CANCELLED).then(effect.is_not_null()).otherwise(novel)
    winner = pl.when(pl.col("wins")).then(_STATEMENT).max().over(key)
    disputed = disputed.with_columns(wins=wins).with_columns(counts=_STATEMENT.eq(winner))
    repeats = statements.filter(~pl.col("first")).with_columns(counts=False, needed=False)
    return pl.concat([alone, disputed.select(alone.columns), repeats])


def _with_corrected_prices(verdicts: pl.DataFrame) -> pl.DataFrame:
    """Believe a later file instead, if it differs from the believed file only by a new price.

    A file without prices corrects nothing, and nor does a price that an earlier file gave.
    `verdicts` is the result of `_verdicts`, and `cents` holds each file's price for the line.
    """

    def believed(column: pl.Expr) -> pl.Expr:
        return pl.when("counts").then(column).max().over("key")

    state = pl.col("state")
    is_new_price = pl.struct("key", "state", "cents").is_first_distinct()
    is_new_price &= pl.col("cents").is_not_null()
    corrects = is_new_price & (state == believed(state)) & _STATEMENT.gt(believed(_STATEMENT))
    verdicts = verdicts.sort("key", "statement").with_columns(corrects=corrects)
    last = pl.when("corrects").then(_STATEMENT).max().over("key")
    return verdicts.with_columns(
        counts=_STATEMENT.eq(last).fill_null(pl.col("counts")),
        needed=pl.col("needed") | pl.col("corrects").fill_null(value=False),
    )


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
    by_order = pl.when(_ORDERED).then(pl.struct(*what, "order").hash())
    known = pl.col("customer").is_not_null() | pl.col("session").is_not_null()

    def by_shopper(moment: pl.Expr) -> pl.Expr:
        return pl.when(known).then(pl.struct(*what, "customer", guest, moment.alias("at")).hash())

    def among(key: pl.Expr, rows: pl.DataFrame) -> pl.Expr:
        keys = rows.select(key).to_series()
        return key.is_in(keys.drop_nulls().implode()).fill_null(value=False)

    exported = exported.filter(pl.col("item").is_in(live["item"].unique().implode()))
    dated = by_shopper(pl.when(is_sale).then(time // DAY).otherwise(time))
    loose = exported.filter(~_ORDERED | RETURN)
    refunded_next_day = exported.filter(RETURN).with_columns(time - DAY)
    matched = (
        (among(by_order, exported) & ~_reuses_number(live, exported, by_order))
        | among(dated, loose)
        | (~_ORDERED & among(dated, exported))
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

    It holds the row's variant if every return of that item in that order names a variant that the
    export sold in the order. Otherwise it is null, and the item's rows are compared as one.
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
    sales = live.with_row_index("place").filter(is_sale).select("place", shopper, time, _ORDERED)
    stated = exported.filter(is_sale).select(shopper, stated=time, loose=~_ORDERED | RETURN)
    stated = stated if not sales["order"].all() else stated.filter("loose")
    start = pl.col("stated")
    end = pl.when(start % DAY == 0).then(start + DAY).otherwise(start)
    near = time.is_between(start - FURTHEST_ZONE, end + FURTHEST_ZONE)
    pairs = sales.lazy().join(stated.lazy(), "shopper")
    same = pairs.filter(near, pl.col("loose") | ~pl.col("order")).select("place").collect()
    return marked(live, same["place"])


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
    returns = exported.filter(RETURN, _ORDERED).join(sales, ["order", "item", "time"], "left")
    line = ["key", "own_variant"]
    stated = returns.group_by("own_variant", key=by_order).agg(
        stated_units=units.filter("counts").sum(),
        last_day=pl.when(~pl.col("is_undated").any()).then(time.max() // DAY),
    )
    sent = live.with_row_index("place").filter(RETURN).with_columns(key=by_order)
    sent = sent.join(stated, "key", "semi").join(stated, line, "left", nulls_equal=True)
    earlier_units = units.cum_sum().over(line, order_by=["time", "place"]) - units
    is_further = earlier_units >= pl.col("stated_units").fill_null(0)
    return marked(live, sent.filter(is_further | (time // DAY > pl.col("last_day")))["place"])


def marked(lines: pl.DataFrame, places: pl.Series) -> pl.Series:
    """Return a boolean for each row of `lines`, true at the row numbers in `places`."""
    return pl.int_range(len(lines), dtype=pl.UInt32, eager=True).is_in(places.implode())


def _returns_of_cancelled(live: pl.DataFrame, exported: pl.DataFrame) -> pl.Series:
    """Mark the returns in `live` whose sale is cancelled in an exported file.

    `live` holds the events that were sent to the running service. The cancelled sale is dropped, so
    its return would wrongly undo an earlier sale of that item.
    """
    line = ["order", "item", "own_variant"]
    returns = live.with_row_index("place").filter(RETURN, _ORDERED)
    cancelled = exported.filter("counts", _CANCELLED, ~RETURN).select(*line, "customer")
    is_same_buyer = (pl.col("customer") == pl.col("customer_right")).fill_null(value=True)
    places = returns.join(cancelled, line, nulls_equal=True).filter(is_same_buyer)["place"]
    return marked(live, places)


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
    return marked(live, reused["place"])


def with_live_customers(exported: pl.DataFrame, live: pl.DataFrame) -> pl.DataFrame:
    """Fill each blank customer id in an exported file's rows from the same sale in `live`.

    `live` holds the events that were sent to the running service. Rows match if they have the same
    order, item and kind of event.
    """
    line = ["order", "item", "kind"]
    buyers = live.select(*line, buyer="customer").drop_nulls().unique().unique(line, keep="none")
    joined = exported.join(buyers, line, "left", maintain_order="left")
    return joined.with_columns(pl.coalesce("customer", "buyer")).drop("buyer")


def with_shoppers_of_orders(lines: pl.DataFrame) -> pl.DataFrame:
    """Fill in the customer of each return that has only an order id, from that order's other rows.

    If the order has no customer, fill in its session instead.
    """
    for column in "customer", "session":
        nameless = _ORDERED & RETURN & pl.col("customer").is_null() & pl.col(column).is_null()
        orders = lines.select(pl.col("order").filter(nameless)).to_series()
        if not len(orders):
            break
        owners = lines.select("order", column).filter(pl.col("order").is_in(orders.implode()))
        owners = owners.drop_nulls().unique().unique("order", keep="none")
        if len(owners):
            owner = pl.col("order").replace_strict(*owners, default=None)
            lines = lines.with_columns(pl.col(column).fill_null(pl.when(nameless).then(owner)))
    return lines


def without_cancelled(lines: pl.DataFrame, report: IngestReport) -> pl.DataFrame:
    """Drop cancelled sales, and the refunds and earlier rows for the same item in that order.

    A row with a negative quantity and the status "refunded" is kept as a return of goods. That row
    is dropped only if its sale is cancelled too.
    """
    if not lines["cancelled"].any():
        return lines
    undone, line = _CANCELLED & ~RETURN, ["order", "variant"]
    near = lines.select(*line, "time", "quantity", "cancelled").with_row_index()
    near = near.filter(pl.col("order").is_in(pl.col("order").filter(undone).implode()))
    near = near.filter(pl.col("order").is_in(pl.col("order").filter(~undone).implode()))
    earlier = pl.col("time") < pl.col("time").filter(undone).max().over(line)
    following = near.filter(~undone & (earlier | (RETURN & undone.any().over(line))))["index"]
    gone = lines.select(undone).to_series().scatter(following, values=True)
    return report.drop(lines, gone, "cancelled")
