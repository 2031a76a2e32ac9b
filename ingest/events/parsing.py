"""Parse one events table into lines: shopper, item, time, quantity and cancellation."""

import time
from functools import partial

import polars as pl

from ...core.data.events import Kind
from ...core.messages import counted
from ..catalogue.availability import answers
from ..catalogue.id_resolution import Products, examples
from ..cells.categorical import Categorical, by_distinct, stripped, unless
from ..cells.identifiers import isbn_keys, read_ids
from ..cells.numbers import without_currency
from ..cells.text import read_title
from ..schema.word_lists import pattern, words
from ..table.checks import (
    blanked_columns,
    constant_shoppers,
    shared_item_id,
    unread_baskets,
    unrepeated_items,
)
from ..table.reader import MappedTable
from .buyers import named_guests, read_buyers
from .kinds import OTHER, RENEWAL, RETURNED, read_kinds
from .lines import LINE, RECENT, Lines
from .ratings import as_stars
from .titles import without_contacts

_NUMBERS = ("quantity", "rating", "seconds", "weight", "returned")
_OF_THE_ORDER = ("order_discount", "order_subtotal")


def read_events(table: MappedTable, products: Products) -> Lines:
    """Parse a table of events into Tuijian's standard columns, keeping the order of the rows.

    Item ids are looked up in `products`. Cancelled rows are kept and marked.
    """
    what, who, values = table.read_together(partial(_what, products=products), _who, _values)
    named: dict[str, Categorical] = what | who
    frame = table.rows.with_columns(**values, **{name: c.codes for name, c in named.items()})
    if not table.is_small_update:
        table.refuse(
            shared_item_id(table, named["item"].values),
            blanked_columns(table, {"price": frame["price"]}),
        )
    if not table.reader.is_update:  # One day's events may be one order, or name each item once.
        table.refuse(
            constant_shoppers(table, named),
            unrepeated_items(table, named, products.items["item_id"]),
            unread_baskets(table),
        )
    frame = _filled_within_orders(_with_continued_orders(frame, table), table)
    frame = _with_order_discounts(frame, table)
    frame = table.without_rounded(frame)
    guests = named_guests(named["customer"].values, table.reader.settings).arg_true()
    frame = _with_gift_marks(_with_returned(_interpreted(frame, table, guests)))
    now = int(time.time())
    is_recent = pl.col("time").is_between(now - RECENT, now + RECENT)
    frame = frame.with_columns(statement=None, reach=None, received=pl.when(is_recent).then(now))
    names = {name: coded.values for name, coded in named.items()}
    return Lines(frame.select(LINE.names()).cast(LINE), names)


def _what(table: MappedTable, products: Products) -> dict[str, Categorical]:
    titles = Categorical.of(table.text("title")).map(read_title)
    ids = table.ids("item_id")
    items = _items(table, ids, products, titles)
    return {
        "item": items,
        "variant": _variants(table, ids, items),
        "title": without_contacts(titles),
    }


def _variants(table: MappedTable, ids: dict[str, Categorical], items: Categorical) -> Categorical:
    """Return each row's most specific item id, such as the SKU of one size of a product.

    This id tells apart the rows of one order. `items` holds each row's product id, and `ids` holds
    the file's id columns in the order of columns.toml, where a product's id is before a SKU.
    """
    given = [column for column in ids.values() if len(column.values)]
    if len(given) == 1 and not given[0].codes.has_nulls() and "variant" not in table:
        return given[0].map(isbn_keys)
    finest = items.cells
    for column in given:
        pairs = pl.DataFrame({"id": column.codes, "item": items.codes})
        of_one_item = pairs.unique().unique("id", keep="none")["id"]
        finest = unless(column.cells, ~column.codes.is_in(of_one_item.implode())).fill_null(finest)
    variants = Categorical.of(finest).map(isbn_keys)
    if "variant" not in table:
        return variants
    # An option such as 紅色 is unique only within its product. Some systems write 0 for no option.
    options = read_ids(table.text("variant")).replace("0", None)
    return Categorical.of((variants.cells + "/" + options).fill_null(variants.cells))


def _who(table: MappedTable) -> dict[str, Categorical]:
    sessions, orders = (
        next(iter(table.ids(column).values()), Categorical.blank(len(table.rows)))
        for column in ("session_id", "order_id")
    )
    customers = read_buyers(table, orders.codes if len(orders.values) else sessions.codes)
    return {"customer": customers, "session": sessions, "order": orders}


def _values(table: MappedTable) -> dict[str, pl.Series | pl.Expr]:
    def numbers(name: str) -> pl.Expr:
        if name not in table:
            return pl.lit(None, pl.Float64)
        if name in ("price", "revenue", "line_discount"):
            return pl.lit(table.numbers(name, vital=False, spelt=without_currency))
        return pl.lit(table.numbers(name, spelt=as_stars if name == "rating" else stripped))

    values = {name: numbers(name) for name in _NUMBERS}
    # A line's revenue includes its discounts, so it gives the price that was really paid.
    units = values["quantity"].fill_null(1).replace(0, None)
    paid, stated = (numbers("revenue") / units).abs().fill_nan(None), numbers("price")
    discount = (numbers("line_discount") / units).abs().fill_nan(None).fill_null(0)
    return {name: cells.cast(pl.Float32) for name, cells in values.items()} | {
        "price": pl.coalesce(paid, stated - discount).cast(pl.Float64),
        "price_is_total": paid.is_not_null() & values["quantity"].is_null(),
        "undiscounted": stated.cast(pl.Float64),
        "time": table.times("time"),
        "kind": read_kinds(table) if "event" in table else pl.lit(None, pl.Int8),
        "cancelled": cancellations(table),
        "gift": answers(table.text("gift")) if "gift" in table else pl.lit(value=False),
        "granted": _granted_returns(table) if "return_status" in table else pl.lit(value=False),
    }


def _items(
    table: MappedTable, columns: dict[str, Categorical], products: Products, titles: Categorical
) -> Categorical:
    """Return each row's product id, from the id column that best matches the catalogue.

    Where that column is blank or unknown, use the other id columns and then the title.
    """
    matches = products.match(columns)
    if not matches:
        table.note("no header looks like item_id, so items are told apart by their titles.")
        return titles.map(lambda values: products.by_title(values).fill_null(values))
    best, *spares = matches
    table.file_report.columns["item_id"] = [match.header for match in matches]
    if len(best.renamed):
        table.note(
            f"found {counted(len(best.renamed), 'item id')} among the catalogue's other ids and "
            f"spellings: {examples(best.renamed)}."
        )
    if not best.ids.codes.has_nulls() and not any(match.found.any() for match in spares):
        return best.ids
    found = (unless(match.ids.cells, ~match.found) for match in matches)
    by_title = titles.spread(products.by_title(titles.values))
    ids = pl.select(pl.coalesce(*found, best.ids.cells, by_title)).to_series()
    for clue in (*(match.ids for match in spares), titles):
        clues = pl.DataFrame({"id": ids, "clue": clue.codes})
        sure = clues.drop_nulls().unique().unique("clue", keep="none")
        ids = ids.fill_null(clues.join(sure, "clue", "left", maintain_order="left")["id_right"])
    last_resorts = (f"{match.header}:" + match.ids.cells for match in spares)
    return Categorical.of(pl.select(pl.coalesce(ids, titles.cells, *last_resorts)).to_series())


def _granted_returns(table: MappedTable) -> pl.Series:
    def granted(cells: pl.Series) -> pl.Series:
        refused = cells.str.contains(pattern("status.not_granted"))
        return cells.str.contains(pattern("status.granted")) & ~refused

    return by_distinct(table.text("return_status"), granted).fill_null(value=False)


def cancellations(table: MappedTable) -> pl.Series:
    """Return whether each row is cancelled, according to its status or cancellation columns."""
    undone = pattern("status.cancelled")
    if "order_id" in table or "quantity" in table:
        undone += f"|{pattern('status.returned')}"

    def by_status(cells: pl.Series) -> pl.Series:
        cells = cells.str.replace_all("_", " ")
        return cells.str.contains(undone) & ~cells.str.contains(pattern("status.unless"))

    def by_mark(cells: pl.Series) -> pl.Series:
        marks = stripped(cells).str.to_lowercase()
        return marks.is_not_null() & ~marks.is_in(["0", "0.0", *words("no")])

    cancelled = by_distinct(table.text("cancelled"), by_mark).fill_null(value=False)
    for header in table.headers("status"):
        cancelled |= by_distinct(table.cells[header], by_status).fill_null(value=False)
    return cancelled


def _with_continued_orders(lines: pl.DataFrame, table: MappedTable) -> pl.DataFrame:
    """Fill in blank order ids from the row above, for spreadsheets with merged cells.

    This applies only if each order id appears once, and the blank rows have no shopper or time
    either.
    """
    orders = lines["order"]
    if not (orders.has_nulls() and orders.count() and "time" in table):
        return lines
    bare = pl.all_horizontal(pl.col("order", "customer", "session", "time").is_null())
    continued = lines.select(bare).to_series()
    if continued.sum() != orders.null_count() or orders.drop_nulls().is_duplicated().any():
        return lines
    table.note(
        f"took {counted(orders.null_count(), 'row')} with no order, customer or time as part of "
        "the order above."
    )
    return lines.with_columns(orders.forward_fill())


def _filled_within_orders(lines: pl.DataFrame, table: MappedTable) -> pl.DataFrame:
    """Give an order's customer, time and status to the rows that leave them blank."""
    undated = "time" in table and lines["time"].has_nulls()
    if "order_id" not in table or not (table.layout.first_row or undated):
        return lines
    bare = pl.col("order").is_not_null() & (pl.col("time").is_null() | table.layout.first_row)
    shared, cancelled = (pl.col("customer"), pl.col("time")), pl.col("cancelled")
    return lines.with_columns(
        *(cells.fill_null(pl.when(bare).then(cells.min().over("order"))) for cells in shared),
        cancelled | (bare & cancelled.any().over("order")),
    )


def _with_order_discounts(lines: pl.DataFrame, table: MappedTable) -> pl.DataFrame:
    """Divide each discount on a whole order among the order's lines, in proportion to their value.

    An order's stated discount may include its lines' own discounts, or free shipping. So only the
    amount by which the lines exceed the order's subtotal is taken off.
    """
    if not all(name in table for name in _OF_THE_ORDER):
        return lines
    stated, subtotal = (pl.col(name).max().over("order") for name in _OF_THE_ORDER)
    lines = lines.with_columns(
        table.numbers(name, vital=False, spelt=without_currency).alias(name)
        for name in _OF_THE_ORDER
    )
    price = pl.col("price")
    value = (price * pl.col("quantity").fill_null(1)).sum().over("order")
    discount = (value - subtotal).clip(0, stated.abs().fill_null(0))
    is_discounted = pl.col("order").is_not_null() & (discount >= 0.005) & (value > 0)
    return lines.with_columns(
        price=pl.when(is_discounted).then(price * (1 - discount / value)).otherwise(price)
    )


def _interpreted(lines: pl.DataFrame, table: MappedTable, guests: pl.Series) -> pl.DataFrame:
    """Set each event row's type, such as purchase or rating, and make returned quantities negative.

    Drop the rows that are unreadable, have no item, or are not a shopper's choice, such as loan
    renewals and stock adjustments. `guests` holds the codes of the shared customer accounts.
    """
    drop = table.reader.report.drop
    kind, quantity = pl.col("kind"), pl.col("quantity")
    lines = drop(lines, kind == OTHER, "other kind of event")
    lines = drop(lines, kind == RENEWAL, "renewal of a loan")
    lines = drop(lines, pl.col("item").is_null(), "no item id")
    for name in filter(table.__contains__, _NUMBERS):
        lines = drop(lines, pl.col(name).is_nan(), f"unreadable {name}")
        if name in ("weight", "seconds"):
            lines = drop(lines, pl.col(name) < 0, f"negative {name}")
    rated = pl.col("rating").is_not_null() & pl.col("order").is_null() & quantity.is_null()
    unsaid = pl.when(rated).then(pl.lit(Kind.RATING.value, pl.Int8)).otherwise(Kind.PURCHASE.value)
    sale = (kind == Kind.PURCHASE) | kind.is_null()
    lines = lines.with_columns(
        kind=kind.clip(Kind.PURCHASE.value).fill_null(unsaid),
        quantity=pl.when(kind == RETURNED)
        .then(-quantity.fill_null(1).abs())
        .when(sale | (quantity != 0))
        .then(quantity)
        .fill_null(1),
        # An approved return takes back one unit, so its sale must not get a live sale's quantity.
        has_quantity=quantity.is_not_null() | pl.col("granted"),
        weight=pl.col("weight").fill_null(1),
    )
    if table.layout.resent:
        is_sale = (kind == Kind.PURCHASE) & (quantity > 0) & pl.col("order").is_not_null()
        first_time = pl.col("time").min().over("order", "variant", is_sale)
        lines = drop(lines, is_sale & (pl.col("time") > first_time), "transaction sent again")
    lines = drop(lines, (quantity == 0) & ~pl.col("cancelled"), "quantity of 0")
    # Look for stock notes, except in a marketplace's export, whose real orders name no buyer.
    if (lines["price"] > 0).any() and ("customer_id" in table or not table.layout.name):
        lines = drop(lines, _stock_notes(lines, guests), "stock note")
    return lines


def _stock_notes(lines: pl.DataFrame, guests: pl.Series) -> pl.Expr:
    """Return an expression for the rows that record stock adjustments and not sales.

    Such a row has no shopper, and a price of 0 before any discount. A free gift looks the same, but
    is not selected. A row counts as a gift if its order also has paid rows, and its item is free in
    every row of the file. `guests` holds the codes of shared customer accounts, which count as no
    shopper.
    """
    item, order, price = pl.col("item"), pl.col("order"), pl.col("undiscounted")
    nobody = (
        pl.col("customer").is_in(guests.implode()).fill_null(value=True)
        & pl.col("session").is_null()
    )
    free = nobody & (price == 0) & (pl.col("kind") == Kind.PURCHASE)
    if not lines.select(free.any()).item():
        return free
    paid = lines.select(item, order, price).filter(price > 0)
    in_paid_order = order.is_in(paid["order"].unique().implode())
    never_paid_for = ~item.is_in(paid["item"].unique().implode())
    giveaway = in_paid_order & never_paid_for
    return free & ~giveaway.fill_null(value=False)


def _with_gift_marks(lines: pl.DataFrame) -> pl.DataFrame:
    """Add a row of the kind `GIFT` for each purchase that was bought for somebody else.

    A later step uses these rows to keep gifts from counting as the buyer's own taste.
    """
    gifts = lines.filter("gift", pl.col("quantity") > 0, kind=Kind.PURCHASE.value)
    marks = gifts.with_columns(kind=pl.lit(Kind.GIFT.value, pl.Int8), row=pl.lit(0, pl.UInt32))
    return pl.concat([lines, marks], how="vertical_relaxed") if len(marks) else lines


def _with_returned(lines: pl.DataFrame) -> pl.DataFrame:
    """Add a row with a negative quantity for each event row that says its goods were returned.

    Such a row gives a returned quantity, or says that a return was approved. An approved return
    with no quantity of its own returns the whole quantity sold.
    """
    returned, is_sold = pl.col("returned"), ~pl.col("cancelled") & (pl.col("quantity") > 0)
    returns = lines.filter((returned != 0) | (pl.col("granted") & is_sold))
    returns = returns.with_columns(returned.replace(0, None).fill_null(pl.col("quantity")))
    returns = returns.with_columns(quantity=-pl.col("returned").abs(), row=pl.lit(0, pl.UInt32))
    return pl.concat([lines, returns]) if len(returns) else lines
