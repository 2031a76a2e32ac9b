"""Availability: whether a row of the catalogue says that its item can be sold."""

import polars as pl

from ...core.messages import some
from ..cells.categorical import each_distinct, stripped
from ..cells.numbers import read_numbers
from ..cells.text import read_line
from ..schema.word_lists import key, keys, pattern
from ..table.reader import MappedTable


def on_sale(table: MappedTable) -> pl.Series:
    """By the columns that ask whether an item is available, and one that asks the opposite."""
    marks = read_line(table.text("discontinued"))
    gone = each_distinct(marks, _yes_or_no, pl.Boolean)
    gone = (read_numbers(marks).fill_nan(None) > 0).fill_null(gone)
    gone = gone.set(marks.str.contains(pattern("unavailable")).fill_null(False), True)
    answers = pl.DataFrame({"available": all_say_yes(table, "available"), "kept": ~gone})
    return answers.min_horizontal()


def in_stock(table: MappedTable) -> pl.Series:
    """A count of 0 means nothing where stock is not tracked, or where the shop sells on."""
    stock = all_say_yes(table, "stock")
    untracked = stripped(table.text("stock_tracker")).is_null() & ("stock_tracker" in table)
    sells_on = untracked | all_say_yes(table, "backorders").fill_null(False)
    return stock.set(sells_on & stock.is_not_null(), True)


def all_say_yes(table: MappedTable, column: str) -> pl.Series:
    """False where any of the column's headers says no, and null where none says anything."""
    answers = [pl.Series(dtype=pl.Boolean).clear(len(table.rows))]
    for header in table.headers(column):
        cells = read_line(table.cells[header])
        by_word = each_distinct(cells, _yes_or_no, pl.Boolean)
        by_word = by_word.set(cells.str.contains(pattern("unavailable")).fill_null(False), False)
        answer = (read_numbers(cells).fill_nan(None) > 0).fill_null(by_word)
        unknown = cells.filter(answer.is_null()).drop_nulls().unique().sort()
        if len(unknown):
            table.note(f"under {header}, these do not hold an item back: {some(unknown)}.")
        answers.append(answer)
    return pl.select(pl.min_horizontal(a.alias(str(n)) for n, a in enumerate(answers))).to_series()


def _yes_or_no(word: str) -> bool | None:
    return True if key(word) in keys("yes") else False if key(word) in keys("no") else None
