"""Rows that hold no data: totals, footers, repeated headers, and rows whose cells have shifted."""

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
    sheet: Sheet, telling: Sequence[str], report: IngestReport
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`file` and `row`, and the cells, of the report's last file. The `telling` headers decide."""
    rows = sheet.rows.to_frame().with_columns(file=pl.lit(len(report.files) - 1, pl.Int32))
    cells = sheet.cells.select(telling)
    last = range(max(0, len(cells) - 3), len(cells))
    totals = [rows["row"][n] for n in last if _is_total(cells.row(n))]
    echoes = [
        (pl.nth(n) == header) | (pl.nth(n) == f"\ufeff{header}")
        for n, header in enumerate(cells.columns[:2])
    ]
    marked = rows.with_columns(
        overflow=sheet.overflows, echo=cells.select(pl.all_horizontal(echoes)).to_series()
    )
    marked = report.drop(marked, pl.col("row").is_in(totals), "totals or footer")
    marked = report.drop(marked, pl.col("echo"), "repeated header")
    marked = report.drop(marked, pl.col("overflow"), "more cells than the header")
    if len(marked) == len(rows):
        return rows.select("file", "row"), sheet.cells
    kept = rows["row"].is_in(marked["row"].implode())
    return marked.select("file", "row"), sheet.cells.filter(kept)


def _is_total(row: Sequence[str | None]) -> bool:
    """Whether a row is a lone remark, or a word such as Total and then nothing but numbers."""
    first, *others = [cell.strip() for cell in row if cell and cell.strip()] or [""]
    if not others and len(row) > 1 and re.search(_FOOTER, first):
        return True
    if key(first[:20]) not in keys("totals"):
        return False
    return not read_numbers(pl.Series(others, dtype=pl.String)).is_nan().any()
