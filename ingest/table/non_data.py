"""Drop rows that hold no data: totals, footers, repeated headers and rows with too many cells."""

import re
from collections.abc import Sequence

import polars as pl

from ..cells.numbers import read_numbers
from ..schema.word_lists import key, keys
from ..sources.sheets import Sheet
from .report import IngestReport

_FOOTER = (
    r"^[^0-9]*[0-9,]+ ?([筆笔條条]|rows?\b|records?\b)"
    r"|^(匯出|导出|製表|制表|列印|Exported|Generated)"
)


def data_rows(
    sheet: Sheet, checked_headers: Sequence[str], report: IngestReport, second_header: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Drop a sheet's totals, footers, repeated headers and rows with too many cells.

    Only the columns in `checked_headers` are examined. The dropped rows are counted under the last
    file in `report`. With `second_header`, the first row may repeat the header in Chinese. Return
    two frames for the remaining rows: their `file` and `row` numbers, and their cells.
    """
    rows = sheet.rows.to_frame().with_columns(file=pl.lit(len(report.files) - 1, pl.Int32))
    cells = sheet.cells.select(checked_headers)
    last = range(max(0, len(cells) - 3), len(cells))
    totals = [rows["row"][n] for n in last if _is_total(cells.row(n))]
    repeats_header = [
        (pl.nth(n) == header) | (pl.nth(n) == f"\ufeff{header}")
        for n, header in enumerate(cells.columns[:2])
    ]
    echo = cells.select(pl.all_horizontal(repeats_header)).to_series()
    if second_header and len(cells) and re.search("[編编][號号]", cells.item(0, 0) or ""):
        echo[0] = True
    marked = rows.with_columns(overflow=sheet.overflows, echo=echo)
    marked = report.drop(marked, pl.col("row").is_in(totals), "totals or footer")
    marked = report.drop(marked, pl.col("echo"), "repeated header")
    marked = report.drop(marked, pl.col("overflow"), "more cells than the header")
    if len(marked) == len(rows):
        return rows.select("file", "row"), sheet.cells
    kept = rows["row"].is_in(marked["row"].implode())
    return marked.select("file", "row"), sheet.cells.filter(kept)


def _is_total(row: Sequence[str | None]) -> bool:
    """Return whether a row is a footer such as "120 rows", or a word like Total with numbers."""
    filled = [cell.strip() for cell in row if cell and cell.strip()]
    first = filled[0] if filled else ""
    others = filled[1:]
    if not others and len(row) > 1 and re.search(_FOOTER, first):
        return True
    if key(first[:20]) not in keys("totals"):
        return False
    return not read_numbers(pl.Series(others, dtype=pl.String)).is_nan().any()
