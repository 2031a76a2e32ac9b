"""Deduplicate overlapping exports, by choosing which file's version of each line counts.

A statement is all the rows that one file has for one order line. The file given last wins, with two
exceptions. First, repeating a state that was already superseded changes nothing. Second, a
cancelled line is restored only by a file whose reach, meaning its latest event time, is later than
the reach of every earlier file with that line.
"""

import polars as pl

from ..table.report import IngestReport
from .lines import ORDERED, RETURN

_CANCELLED, _STATEMENT, _REACH = pl.col("cancelled"), pl.col("statement"), pl.col("reach")
_RECEIVED = pl.col("received")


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
        pl.when(ORDERED).then("variant"),
        pl.when(~ORDERED).then("item"),
        pl.when(~ORDERED).then("customer"),
        pl.when(~ORDERED & pl.col("customer").is_null()).then("session"),
        pl.when(~ORDERED | RETURN).then("time"),
    )
    return lines.select(key.hash()).to_series().alias("key")


def judged(lines: pl.DataFrame) -> pl.DataFrame:
    """Decide which file to believe when several exports contain the same order line.

    Rows with the same hash in the column `key` describe the same order line. Return `lines` with
    two new columns. `counts` is true for the rows of the file that is believed. `needed` is true
    for the rows to store, because a later update may have to decide again.

    The column `reach` holds the latest event time in each row's file. If consecutive files agree
    about an order line, their rows for that line all get the latest of those times. They also get
    the time at which the file with that latest time was first read (`received`).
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
        .agg(pl.col("state").sum(), _CANCELLED.any(), _REACH.max(), _RECEIVED.max(), cents=cents)
        .sort("key", "statement")
        .collect()
    )
    verdicts = _with_corrected_prices(_verdicts(statements)).select(
        "key", "statement", "counts", "needed", furthest="reach", confirmed="received"
    )
    lines = lines.join(verdicts, ["key", "statement"], "left", maintain_order="left")
    return lines.with_columns(
        pl.col("counts", "needed").fill_null(value=True),
        reach=pl.coalesce("furthest", "reach"),
        received=pl.when(pl.col("furthest").is_null()).then("received").otherwise("confirmed"),
    ).drop("furthest", "confirmed")


def _verdicts(statements: pl.DataFrame) -> pl.DataFrame:
    """Decide which file to believe for each order line that is in several files.

    `statements` has one row for each line and file, sorted by line and then in the order of the
    files. The result adds `counts`, which marks the row to believe, and `needed`, which marks the
    rows to store for later updates.
    """
    key, state, effect = pl.col("key"), pl.col("state"), pl.col("effect")
    # Merge consecutive statements of the same state into one, with the latest reach among them.
    run = pl.struct(key, state).rle_id()
    statements = statements.with_columns(
        _REACH.max().over(run),
        _RECEIVED.get(_REACH.arg_max()).over(run),
        first=run.is_first_distinct(),
    )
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
    """Let a later file correct the price of an order line that is otherwise unchanged.

    A blank price is no correction. Nor is a price that an earlier file gave, so that an old file is
    safe to read again. `verdicts` is the result of `_verdicts`. Its column `counts` marks the file
    whose version of the line is used, and `cents` holds each file's price for the line.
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


def with_shoppers_of_orders(lines: pl.DataFrame) -> pl.DataFrame:
    """Fill in the customer of each return that has only an order id, from that order's other rows.

    If the order has no customer, fill in its session instead. Cancelled sales are ignored, because
    their order number may have been used again.
    """
    for column in "customer", "session":
        nameless = ORDERED & RETURN & pl.col("customer").is_null() & pl.col(column).is_null()
        orders = lines.select(pl.col("order").filter(nameless)).to_series()
        if not len(orders):
            break
        owners = lines.filter(pl.col("order").is_in(orders.implode()), ~_CANCELLED | RETURN)
        owners = owners.select("order", column)
        owners = owners.drop_nulls().unique().unique("order", keep="none")
        if len(owners):
            owner = pl.col("order").replace_strict(*owners, default=None)
            lines = lines.with_columns(pl.col(column).fill_null(pl.when(nameless).then(owner)))
    return lines


def without_cancelled(lines: pl.DataFrame, report: IngestReport) -> pl.DataFrame:
    """Drop cancelled sales, and the returns and earlier rows for the same item in that order.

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
