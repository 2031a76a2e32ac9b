"""The ledger: every sale, net of its returns, with its revenue and the list that it is credited to.

A fold stores the ledger in the archive. A report then works out only the orders and shoppers that
have had a sale or a return since. The stored ledger also keeps each sale's credit after the list
has expired, and the catalogue's price of an exported line that states none.
"""

import time
from collections import defaultdict
from math import inf
from typing import NamedTuple, Protocol

import polars as pl

from ...core.arrays import DAY
from ...core.data.sale_lines import is_same_variant
from ..storage.among import Among
from ..storage.history import History
from .credit import PLACE, SHOWN_AT, Credit
from .searches import stored_queries

SALE_IDS = ("order_id", "customer", "session")
LINE = pl.Schema(
    {
        **dict.fromkeys(("time", "within"), pl.Float64),
        **dict.fromkeys(("customer", "session", "order", "order_id"), pl.String),
        **dict.fromkeys(("item", "variant"), pl.String),
        **dict.fromkeys(("quantity", "price", "catalogue_price"), pl.Float64),
        "list_id": pl.Int64,
    }
)
"""An order line, a loan, or with a negative quantity a return. It may be live or exported.

`time` is in UTC. The sale may have happened up to `within` seconds later: a day if only its date
is known, or a minute if its seconds are unknown. `order` is the `order_id`, followed by the date if
the shop's order numbers recur. `catalogue_price` is the item's present price, which applies if the
line has no `price`.
"""
SALE = pl.Schema(
    {
        **{name: LINE[name] for name in ("time", "within", *SALE_IDS, "item", "price", "list_id")},
        "order": pl.UInt64,
        "cents": pl.Int64,
        **PLACE,
        "query": pl.String,
    }
)
"""A row of the ledger. `order` is equal for the lines of one order, and null once all of this
line's units are returned, or the sale is missing. `cents` is the revenue of the kept units."""

SHOPPER = pl.coalesce("c:" + pl.col("customer"), "s:" + pl.col("session"))
_ORDER = pl.coalesce("order", pl.format("{} {}", SHOPPER.fill_null(""), "time")).hash()
_CREDIT = [*PLACE, "query"]


class SalesSource(Protocol):
    """Reads the sales that the model uses: those of the shop's files, and the live ones."""

    @property
    def fingerprint(self) -> str:
        """Return a text that changes whenever the sales in the shop's files may have changed."""
        ...

    def lines(self, since: float, among: Among | None = None) -> pl.DataFrame:
        """Return the order lines, loans and returns from the UTC time `since` on.

        The rows have the columns of `LINE`. `among` selects only certain orders, customers or
        sessions.
        """
        ...

    def last_time(self, before: float) -> float | None:
        """Return the UTC time of the last sale before a time, or None if there is none."""
        ...


class Ledger(NamedTuple):
    sales: pl.LazyFrame
    """The rows, with the columns of `SALE`."""
    basis: str = ""
    """Identifies the files and the journal that the rows came from. It is blank if the rows can
    only be brought up to date by reading every sale again."""
    last_seq: int = 0
    """The number of the last live event that the rows include."""
    is_stored: bool = False
    since: float = inf
    """The UTC time from which the rows hold every sale."""

    def without_undone_sales(self) -> "Ledger":
        """Drop the rows of returned and missing sales, such as those of an erased shopper."""
        return self._replace(sales=self.sales.drop_nulls("order"), is_stored=False)


def current_ledger(credit: Credit, source: SalesSource, since: float) -> Ledger:
    """Return an up-to-date table of the sales from the UTC time `since` on.

    Each row of this table (the ledger) has a sale's revenue after returns, and the recommendation
    list that led to the sale. The stored table is reused where possible, and is not written to.
    """
    history = credit.history
    stored, mark = _stored_ledger(history), history.journal.mark()
    basis = f"{source.fingerprint} {mark.journal} {mark.deletions} {since}"
    new = history.sales_after(stored.last_seq, SALE_IDS) if stored.basis == basis else None
    if new is None or not credit.reuse or new.select(pl.coalesce(SALE_IDS)).to_series().has_nulls():
        lines = source.lines(since)
        sales = _credited(credit, net_of_returns(lines), stored.sales.collect())
        # Whether order numbers recur is judged from all the lines, and so not from a few of them.
        numbers_recur = (lines["order"] != lines["order_id"]).any()
        return Ledger(sales.lazy(), "" if numbers_recur else basis, mark.events)
    if not len(new):
        return stored
    touched = Among.of(new, *SALE_IDS).expression
    earlier = stored.sales.filter(touched).collect(engine="streaming")
    related = _related_ids(stored, pl.concat([new, earlier.select(SALE_IDS)]))
    fresh = _credited(credit, net_of_returns(source.lines(since, related)).filter(touched), earlier)
    return Ledger(pl.concat([stored.sales.filter(~touched), fresh.lazy()]), basis, mark.events)


def _related_ids(stored: Ledger, ids: pl.DataFrame) -> Among:
    """Select the orders and shoppers in `ids`, and all the other orders of those shoppers.

    All of a shopper's returns must be matched with the exported returns together, and some returns
    can only be found by their order.
    """
    of_shoppers = stored.sales.filter(Among.of(ids, "customer", "session").expression)
    more = of_shoppers.select(SALE_IDS).collect(engine="streaming")
    return Among.of(pl.concat([ids, more]), *SALE_IDS)


def store_ledger(credit: Credit, ledger: Ledger, kept_from: float) -> None:
    """Save the table of sales (the ledger) in the archive, replacing the previous table.

    A sale's search query may be personal. So the query is blanked if few shoppers typed it and the
    search results were shown before the UTC time `kept_from`.
    """
    is_rare = ~pl.col("query").is_in(stored_queries(credit).implode())
    expires = (kept_from > SHOWN_AT) & is_rare
    if ledger.is_stored and not ledger.sales.select(expires.any()).collect().item():
        return
    rows = ledger.sales.with_columns(
        query=pl.when(~expires).then("query"),
        basis=pl.lit(ledger.basis),
        last_seq=pl.lit(ledger.last_seq, pl.Int64),
    )
    archive = credit.history.archive
    # The newest file counts, so a clock that was ahead must not make this one look older.
    today = max([int(time.time() // DAY), *archive.days("ledger")])
    archive.write("ledger", today, rows.collect(engine="streaming"))
    for day in archive.days("ledger"):
        if day != today:
            archive.delete("ledger", day)


def _stored_ledger(history: History) -> Ledger:
    rows = history.archive.snapshot("ledger")
    if rows is None:
        return Ledger(SALE.to_frame().lazy())
    basis, last_seq = rows.select("basis", "last_seq").head(1).collect().row(0)
    return Ledger(rows.select(SALE.names()), basis, last_seq, is_stored=True)


def _credited(credit: Credit, sales: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """Add to each sale its revenue and the recommendation list that led to the sale.

    `sales` already has the returns subtracted. `earlier` holds the previously saved result, whose
    lists and prices are reused.

    If an earlier row has a list but is missing from `sales`, the row stays with no revenue. A
    rollback or a later export may bring that sale back when the record of its list has been
    deleted.
    """
    key = pl.coalesce(*SALE_IDS, pl.lit("")).alias("key")
    earlier = earlier.with_row_index("earlier_row")
    known = earlier.select(
        key, "item", "time", *_CREDIT, "earlier_row", named="list_id", first_price="price"
    )
    sales = (
        sales.with_columns(key)
        .sort("time")
        .join_asof(
            known.sort("time"),
            on="time",
            by=["key", "item"],
            strategy="nearest",
            tolerance=1,
            check_sortedness=False,
        )
    )
    is_settled = pl.col("earlier_row").is_not_null() & pl.col("named").eq_missing(pl.col("list_id"))
    # A list or a click that arrived a little late may still earn a recent sale.
    is_settled &= pl.col("list").is_not_null() | (pl.col("time") < time.time() - 2 * DAY)
    first_kept = min(credit.list_days, default=2**31) * DAY
    is_settled = (is_settled & credit.reuse) | (first_kept > SHOWN_AT).fill_null(value=False)
    unsettled = credit.with_lists(sales.filter(~is_settled).drop(_CREDIT))
    sales = pl.concat([sales.filter(is_settled), unsettled], how="diagonal")
    sales = sales.with_columns(price=pl.coalesce("price", "first_price", "catalogue_price", 0))
    missing = earlier.drop_nulls("list").join(sales, "earlier_row", "anti")
    parts = with_revenue(sales), missing.with_columns(order=None, cents=0)
    return pl.concat(part.select(SALE.names()).cast(SALE) for part in parts)


def with_revenue(sales: pl.DataFrame) -> pl.DataFrame:
    """Add each sale's revenue as `cents`, and replace the `order` column with a hash.

    `sales` already has the returns subtracted. The lines of one order get the same hash. A line
    whose units were all returned gets null.
    """
    cents = (100 * pl.col("quantity") * pl.col("price")).round(4).round(0, "half_away_from_zero")
    return sales.with_columns(
        cents=cents.clip(0, 2**50).cast(pl.Int64),
        order=pl.when(pl.col("quantity") > 1e-6).then(_ORDER),
    )


def net_of_returns(lines: pl.DataFrame) -> pl.DataFrame:
    """Subtract the returned units from the sales, and return the sales.

    A return takes units from the sale of its item in the same order. If that order has none, it
    takes them from the shopper's latest sale before the return, as the model does. A sale at the
    time of the return comes last, because that sale is probably the exchange. A sale of the
    returned variant comes before all others, because an item's variants may differ in price.
    """
    lines = lines.sort("time").with_row_index("row").with_columns(shopper=SHOPPER)
    is_return = pl.col("quantity") < 0
    keys = [
        pl.when(pl.col(name).is_not_null()).then(pl.struct(name, "item").hash())
        for name in ("order", "shopper")
    ]
    involved = lines.filter(
        pl.any_horizontal(key.is_in(key.filter(is_return).implode()) for key in keys)
    )
    kept, sold_at, variant_of = {}, {}, {}
    by_order: dict[tuple[str, str], list[int]] = defaultdict(list)
    by_shopper: dict[tuple[str, str], list[int]] = defaultdict(list)
    columns = ["row", "time", "within", "order", "shopper", "item", "variant", "quantity"]
    for row, moment, within, order, shopper, item, variant, quantity in (
        involved.sort(is_return, "row").select(columns).iter_rows()
    ):
        if quantity > 0:
            kept[row], sold_at[row], variant_of[row] = quantity, moment, variant
            by_order[order, item].append(row)
            by_shopper[shopper, item].append(row)
            continue
        sales = by_order[order, item] if order else []
        # A later sale with this order number is a new order, unless there is no earlier sale.
        sales = [one for one in sales if sold_at[one] <= moment + within] or sales
        if shopper and not sales:
            own = by_shopper[shopper, item]
            sales = [one for one in own if moment <= sold_at[one] <= moment + within]
            sales += [one for one in own if sold_at[one] < moment]
        same_variant = [one for one in sales if is_same_variant(variant_of[one], variant)]
        other_variants = [one for one in sales if one not in same_variant]
        left = -quantity
        for sale in reversed(other_variants + same_variant):
            taken = min(left, kept[sale])
            kept[sale], left = kept[sale] - taken, left - taken
    net = lines["quantity"].clone()
    if kept:
        net = net.scatter([*kept], [*kept.values()])
    return lines.with_columns(net).filter(pl.col("quantity") >= 0).drop("row", "shopper")
