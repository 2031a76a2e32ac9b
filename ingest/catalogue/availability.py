"""Read from a catalogue's columns whether each item is on sale, and whether it is in stock."""

import polars as pl

from ...core.messages import some
from ..cells.categorical import by_distinct, each_distinct, stripped
from ..cells.numbers import read_numbers
from ..cells.text import read_line
from ..schema.word_lists import header_keys, key, keys, pattern
from ..table.reader import MappedTable


def on_sale(table: MappedTable) -> pl.Series:
    """Return whether each row is on sale, according to its status and discontinued columns."""
    statuses = [header for header in table.headers("available") if not is_of_stock(header)]
    listed = _answers_under(table, "available", statuses)
    return listed.with_columns(kept=~marked_gone(table.text("discontinued"))).min_horizontal()


def marked_gone(cells: pl.Series) -> pl.Series:
    """Return whether each cell of a column such as "discontinued" says that the item is off sale.

    Both a yes and a phrase such as "out of print" give true. A blank or an unknown word gives null.
    """
    if not cells.count():
        return answers(cells)
    is_unavailable = read_line(cells).str.contains(pattern("unavailable")).fill_null(value=False)
    return answers(cells).set(is_unavailable, value=True)


def visible(table: MappedTable) -> pl.Series:
    """Return whether the shop shows each row's item in its catalogue or its search."""
    cells = table.text("visibility")
    # Any other word, such as `search`, names a place where the item is shown.
    return answers(cells).fill_null(~cells.is_in(table.layout.off.get("visibility", [])))


def said_available(table: MappedTable) -> pl.Series:
    """Return whether each row is in stock, according to yes-or-no columns such as "available"."""
    headers = list(filter(is_of_stock, table.headers("available")))
    return _answers_under(table, "available", headers).min_horizontal()


def in_stock(table: MappedTable) -> pl.Series:
    """Return whether each row is in stock, according to its stock and lost-copy columns.

    A count of 0 is ignored if the item's stock is not tracked or the item allows backorders.
    """

    def any_says_yes(column: str) -> pl.Series:
        return _answers_under(table, column, table.headers(column)).max_horizontal()

    stock = pl.select(
        pl.coalesce(_answers_under(table, "stock", table.headers("stock")))
    ).to_series()
    if "stock_level" in table:
        stock = _at_tracked_level(table, stock)
    untracked = stripped(table.text("stock_tracker")).is_null() & ("stock_tracker" in table)
    sells_on = (untracked | ~any_says_yes("managed") | any_says_yes("backorders")).fill_null(
        value=False
    )
    is_negative = read_numbers(table.text("stock")).fill_nan(None) < 0
    if is_negative.any():  # An item that is available all the same is on backorder.
        sells_on |= (is_negative & said_available(table)).fill_null(value=False)
    stock = stock.set(sells_on & stock.is_not_null(), value=True)
    at_hand = (_unmarked(table.cells[header]) for header in table.headers("withheld"))
    return pl.select(pl.min_horizontal(stock, *at_hand)).to_series()


def answers(cells: pl.Series) -> pl.Series:
    """Read words and counts as yes or no, with null for a blank or an unknown word."""

    def read(values: pl.Series) -> pl.Series:
        values = read_line(values)
        by_word = each_distinct(values, _yes_or_no, pl.Boolean)
        is_unavailable = values.str.contains(pattern("unavailable")).fill_null(value=False)
        by_word = by_word.set(is_unavailable, value=False)
        return (read_numbers(values).fill_nan(None) > 0).fill_null(by_word)

    return by_distinct(cells, read) if cells.count() else cells.is_null().clear(len(cells))


def is_yes_or_no(cells: pl.Series) -> bool:
    """Return whether a column has at most two values, and each is an answer such as `true` or 0."""
    values = cells.drop_nulls().unique()
    return len(values) <= 2 and not answers(values).has_nulls()


def is_of_stock(header: str) -> bool:
    """Return whether a yes-or-no column's header asks "is it in stock?", not "is it on sale?"."""
    return not keys("stock_headers").isdisjoint(header_keys(header))


def _at_tracked_level(table: MappedTable, stock: pl.Series) -> pl.Series:
    """Return whether each row of a BigCommerce export is in stock, given each row's own `stock`.

    A product's row says whether stock is tracked by `product`, by `variant`, or is `none`. A count
    at any other level means nothing. The product's variants and images are in the rows below.
    """
    kind = table.text("row_type").str.strip_chars().str.to_lowercase()
    level = table.text("stock_level").str.strip_chars().str.to_lowercase()
    product = kind.eq_missing("product").cum_sum()
    rows = pl.select(kind=kind, level=level, stock=stock, product=product)
    tracked, own = pl.col("level").first().over("product"), pl.col("stock")
    return rows.select(
        pl.when(~pl.col("kind").is_in(["product", "variant"]))
        .then(None)
        .when(tracked == "none")
        .then(pl.lit(value=True))
        .when(tracked == "product")
        .then(own.first().over("product"))
        .otherwise(own)
    ).to_series()


def _unmarked(cells: pl.Series) -> pl.Series:
    """Return whether each library copy is free of a mark such as "lost" or "not for loan".

    Any code except 0 is such a mark, including a negative code.
    """
    marks = read_line(cells)
    harmless = each_distinct(marks, lambda w: key(w) in keys("no") | keys("at_hand"), pl.Boolean)
    return (read_numbers(marks).fill_nan(None) == 0).fill_null(harmless)


def _answers_under(table: MappedTable, column: str, headers: list[str]) -> pl.DataFrame:
    """Read several of a file's columns as yes or no, and add a note about any unknown words.

    `headers` names those columns, and `column` is the standard column that they stand for. The
    result has one extra column of nulls, so that it has the table's length even without headers.
    """
    found = [pl.Series(dtype=pl.Boolean).clear(len(table.rows))]
    for header in headers:
        cells = table.cells[header]
        is_off = cells.str.strip_chars().is_in(table.layout.off.get(column, []))
        answer = answers(cells).set(is_off.fill_null(value=False), value=False)
        unknown = read_line(cells.filter(answer.is_null()).unique()).drop_nulls().unique().sort()
        if len(unknown):
            table.note(f"under {header}, these do not hold an item back: {some(unknown)}.")
        found.append(answer)
    return pl.DataFrame({str(n): answer for n, answer in enumerate(found)})


def _yes_or_no(word: str) -> bool | None:
    if key(word) in keys("yes"):
        return True
    if key(word) in keys("no"):
        return False
    return None
