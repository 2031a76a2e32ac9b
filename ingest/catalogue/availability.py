"""Read from a catalogue's columns whether each item is on sale, and whether it is in stock."""

import polars as pl

from ...core.messages import some
from ..cells.categorical import each_distinct, stripped
from ..cells.numbers import read_numbers
from ..cells.text import read_line
from ..schema.word_lists import header_keys, key, keys, pattern
from ..table.reader import MappedTable


def on_sale(table: MappedTable) -> pl.Series:
    """Return whether each row is on sale, according to its status and discontinued columns."""
    marks = read_line(table.text("discontinued"))
    gone = each_distinct(marks, _yes_or_no, pl.Boolean)
    gone = (read_numbers(marks).fill_nan(None) > 0).fill_null(gone)
    gone = gone.set(marks.str.contains(pattern("unavailable")).fill_null(value=False), value=True)
    statuses = [header for header in table.headers("available") if not _is_of_stock(header)]
    return pl.DataFrame({"listed": all_say_yes(table, statuses), "kept": ~gone}).min_horizontal()


def visible(table: MappedTable) -> pl.Series:
    """Return whether the shop shows each row's item in its catalogue or its search."""
    return ~table.text("visibility").str.contains(pattern("unavailable"))


def said_available(table: MappedTable) -> pl.Series:
    """Return whether each row is in stock, according to yes-or-no columns such as "available"."""
    return all_say_yes(table, list(filter(_is_of_stock, table.headers("available"))))


def in_stock(table: MappedTable) -> pl.Series:
    """Return whether each row is in stock, according to its stock and lost-copy columns.

    A count of 0 is ignored if the item's stock is not tracked or the item allows backorders.
    """
    stock = all_say_yes(table, table.headers("stock"))
    untracked = stripped(table.text("stock_tracker")).is_null() & ("stock_tracker" in table)
    sells_on = untracked | all_say_yes(table, table.headers("backorders")).fill_null(value=False)
    is_negative = read_numbers(table.text("stock")).fill_nan(None) < 0
    if is_negative.any():  # An item that is available all the same is on backorder.
        sells_on |= (is_negative & said_available(table)).fill_null(value=False)
    stock = stock.set(sells_on & stock.is_not_null(), value=True)
    at_hand = (_unmarked(table.cells[header]) for header in table.headers("withheld"))
    return pl.select(pl.min_horizontal(stock, *at_hand)).to_series()


def _unmarked(cells: pl.Series) -> pl.Series:
    """Return whether each library copy is free of a mark such as "lost" or "not for loan".

    Any code except 0 is such a mark, including a negative code.
    """
    marks = read_line(cells)
    harmless = each_distinct(marks, lambda w: key(w) in keys("no") | keys("at_hand"), pl.Boolean)
    return (read_numbers(marks).fill_nan(None) == 0).fill_null(harmless)


def all_say_yes(table: MappedTable, headers: list[str]) -> pl.Series:
    """Combine several yes-or-no columns into one.

    A row is false if any column says no, null if every column is blank or unknown, and otherwise
    true.
    """
    answers = [pl.Series(dtype=pl.Boolean).clear(len(table.rows))]
    for header in headers:
        cells = read_line(table.cells[header])
        by_word = each_distinct(cells, _yes_or_no, pl.Boolean)
        is_unavailable = cells.str.contains(pattern("unavailable")).fill_null(value=False)
        by_word = by_word.set(is_unavailable, value=False)
        answer = (read_numbers(cells).fill_nan(None) > 0).fill_null(by_word)
        answer = answer.set(cells.is_in(table.layout.off).fill_null(value=False), value=False)
        unknown = cells.filter(answer.is_null()).drop_nulls().unique().sort()
        if len(unknown):
            table.note(f"under {header}, these do not hold an item back: {some(unknown)}.")
        answers.append(answer)
    return pl.select(pl.min_horizontal(a.alias(str(n)) for n, a in enumerate(answers))).to_series()


def _is_of_stock(header: str) -> bool:
    return not keys("stock_headers").isdisjoint(header_keys(header))


def _yes_or_no(word: str) -> bool | None:
    if key(word) in keys("yes"):
        return True
    if key(word) in keys("no"):
        return False
    return None
