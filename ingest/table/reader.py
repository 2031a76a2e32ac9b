"""The reader that opens files, and the table that parses each mapped column as its type."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import polars as pl

from ...core.data.ids import EMAIL
from ...core.errors import InputError
from ...core.messages import counted, some
from ...core.runtime.parallel import together
from ..cells.categorical import Categorical
from ..cells.dates import read_dates
from ..cells.identifiers import read_ids, rounded
from ..cells.numbers import read_numbers, shows_decimal_comma
from ..schema.mapping import (
    TABLES,
    Choice,
    Layout,
    find_headers,
    header_keys,
    known_keys,
    map_columns,
    recognise,
)
from ..schema.word_lists import key, keys
from ..settings import IngestSettings
from ..sources.files import Source
from ..sources.sheets import Sheet, read_sheet
from .report import FileReport, IngestReport

_MEASURES = ("price", "quantity", "rating", "seconds", "weight")
_FOOTER = (
    r"^[^0-9]*[0-9,]+ ?([筆笔條条]|rows?\b|records?\b)"
    r"|^(匯出|导出|製表|制表|列印|Exported|Generated)"
)
_CLOCK_ONLY = r"(?i)^\s*(1899-12-3[01] |[上下]午 ?)?[0-9]{1,2}:[0-9:. ]+([ap]m)?\s*$"


@dataclass
class Reader:
    """Opens the files of one run, and keeps what they have in common."""

    settings: IngestSettings
    report: IngestReport = field(default_factory=IngestReport)
    learned: dict[str, object] = field(default_factory=dict)
    """Settings that the files themselves settled."""
    encodings: Sequence[str] = ()
    """Those that the shop's earlier files came in."""

    def open(self, source: Source, table: str, extra: Sequence[str] = ()) -> "MappedTable":
        """Read a source as this table. `extra` names further headers to keep."""
        choices = [Choice.parse(text) for text in self.settings.map]
        wanted = known_keys(table) | {key(name) for name in (*extra, *(c.header for c in choices))}
        sheet = read_sheet(
            source,
            f"the {table} frame",
            lambda header: len(header) < 200 and not wanted.isdisjoint(header_keys(header)),
            self.settings.encoding,
            whole=table == "customers",
            usual=self.encodings,
        )
        layout = recognise(table, sheet.headers)
        choices = [choice for choice in choices if choice.applies(table, sheet.name)]
        columns = map_columns(table, sheet.headers, layout, choices)
        file_report = FileReport(
            table, sheet.name, sheet.encoding, layout.name, sheet.headers, columns, len(sheet.rows)
        )
        self.report.files.append(file_report)
        rows = sheet.rows.to_frame().with_columns(file=pl.lit(len(self.report.files) - 1, pl.Int32))
        return MappedTable(self, file_report, layout, *self._without_non_data_rows(sheet, rows))

    def _without_non_data_rows(self, sheet: Sheet, rows: pl.DataFrame) -> tuple[pl.DataFrame, ...]:
        """Drop totals, repeated headers, and rows whose cells have shifted."""
        cells = sheet.cells
        if sheet.overflows.sum() * 2 > len(cells):
            raise InputError(
                f"{sheet.name}: most rows have more cells than the header, which is "
                f"{shown_headers(sheet.headers)}. Give every column a header, "
                "and put quotes around cells that hold the separator."
            )
        last = range(max(0, len(cells) - 3), len(cells))
        totals = [rows["row"][n] for n in last if _is_total(cells.row(n))]
        echoes = [
            (pl.nth(n) == header) | (pl.nth(n) == f"\ufeff{header}")
            for n, header in enumerate(cells.columns[:2])
        ]
        marked = rows.with_columns(
            overflow=sheet.overflows, echo=cells.select(pl.all_horizontal(echoes)).to_series()
        )
        marked = self.report.drop(marked, pl.col("row").is_in(totals), "totals or footer")
        marked = self.report.drop(marked, pl.col("echo"), "repeated header")
        marked = self.report.drop(marked, pl.col("overflow"), "more cells than the header")
        if len(marked) < len(rows):
            cells = cells.filter(rows["row"].is_in(marked["row"].implode()))
        return marked.select("file", "row"), cells

    def check_choices(self) -> None:
        """Refuse a `--map` that names a header which none of its files has."""
        for choice in map(Choice.parse, self.settings.map):
            files = [a for a in self.report.files if choice.applies(a.table, a.name)]
            if not files and choice.scope not in ("", *TABLES):
                self.report.notes.append(f"--map {choice} names none of these files.")
            found = any(find_headers(file_report.headers, [choice.header]) for file_report in files)
            if files and choice.header and not found:
                raise InputError(
                    f"--map {choice}: {files[0].name} has no such header. "
                    f"It has {shown_headers(files[0].headers)}."
                )


@dataclass(frozen=True)
class MappedTable:
    """Reads each column as its type, and says where a cell cannot be read."""

    reader: Reader
    file_report: FileReport
    layout: Layout
    rows: pl.DataFrame
    """`file` and `row`, as `IngestReport.drop` needs them."""
    cells: pl.DataFrame

    def __contains__(self, column: str) -> bool:
        return column in self.file_report.columns

    def headers(self, column: str) -> list[str]:
        return self.file_report.columns.get(column, [])

    def text(self, column: str) -> pl.Series:
        """A column as it was written, or all null if the table lacks it."""
        if column in self:
            return self.cells[self.headers(column)[0]]
        return pl.Series(dtype=pl.String).clear(len(self.rows))

    def note(self, message: str) -> None:
        self.reader.report.notes.append(f"{self.file_report.name}: {message}")

    def refusal(self, message: str) -> InputError:
        return InputError(f"{self.file_report.name}: {message}")

    def read_together(self, *readers: Callable[["MappedTable"], Any]) -> list[Any]:
        """Run several readers of this table on threads, and return their results in order.

        Each gets its own notes, mapping and learned settings to write to, which are then merged.
        """
        columns = dict(self.file_report.columns)
        copies = [
            replace(
                self,
                reader=Reader(self.reader.settings, learned=dict(self.reader.learned)),
                file_report=replace(self.file_report, columns=dict(columns)),
            )
            for _ in readers
        ]
        results = together(*map(partial, readers, copies))
        for copy in copies:
            self.reader.report.notes += copy.reader.report.notes
            self.reader.learned |= copy.reader.learned
            for column, headers in columns.items():
                if column not in copy:
                    del self.file_report.columns[column]
                elif copy.headers(column) != headers:
                    self.file_report.columns[column] = copy.headers(column)
        return results

    def require(self, column: str) -> None:
        if column not in self:
            raise self.refusal(
                f"no header looks like {column}. The headers are "
                f"{shown_headers(self.file_report.headers)}. Name it with --map {column}=HEADER."
            )

    def require_rows(self) -> None:
        if not len(self.rows):
            raise self.refusal("it has a header but no rows. Export it again, or leave it out.")

    def ids(self, column: str) -> dict[str, Categorical]:
        """The ids under each header of a column. Only a spare header may hold rounded ones."""
        found: dict[str, Categorical] = {}
        for header in self.headers(column):
            ids = Categorical.of(self.cells[header]).map(read_ids)
            lost = rounded(ids.values)
            if not lost.any():
                found[header] = ids
                continue
            rows = self.rows["row"].filter(ids.spread(lost))
            problem = (
                f"{counted(len(rows), 'id')} under {header} look like 9.78E+12 "
                f"(rows {some(rows)}). A spreadsheet has rounded them, and the digits are lost. "
                "Export again with that column formatted as text."
            )
            if not any(len(other.values) for other in found.values()):
                raise self.refusal(problem)
            self.note(problem)
        return found

    def numbers(self, column: str, *, vital: bool = True) -> pl.Series:
        """NaN where unreadable. A column that is not `vital` gets null there, and a note."""
        comma = any(shows_decimal_comma(self.text(name)) for name in _MEASURES if name in self)
        numbers = read_numbers(self.text(column), comma)
        self._report(column, numbers.is_nan().fill_null(False), "number", vital, noted=not vital)
        return numbers if vital else numbers.fill_nan(None)

    def times(self, column: str, *, vital: bool = True) -> pl.Series:
        """Seconds, and null where blank or unreadable."""
        settings, learned = self.reader.settings, self.reader.learned
        offset = learned.get("utc_offset", settings.utc_offset)
        assert isinstance(offset, float | int | None)
        try:
            dates = read_dates(self._date_and_clock(column), settings.date_order, offset)
        except InputError as fault:
            raise self.refusal(f"under {self.headers(column)[0]}, {fault}") from None
        self._report(column, dates.unreadable, "date", vital, noted=True)
        if vital:
            settled = {
                "date_order": settings.date_order or dates.order,
                "utc_offset": dates.utc_offset,
            }
            learned |= {name: value for name, value in settled.items() if value is not None}
        return dates.seconds

    def _date_and_clock(self, column: str) -> pl.Series:
        """The first header's cells, joined with the time of day if that has a column of its own."""
        filled = [header for header in self.headers(column) if self.cells[header].count()]
        clocks = [
            h
            for h in filled
            if len(filled) > 1 and self.cells[h].head(1000).str.contains(_CLOCK_ONLY).any()
        ]
        days = [header for header in filled if header not in clocks]
        if not days:
            return self.text(column)
        self.file_report.columns[column] = days[:1] + clocks[:1]
        if not clocks:
            return self.text(column)
        clock = self.cells[clocks[0]].str.replace("^1899-12-3[01] ", "").fill_null("")
        return self.text(column).str.strip_suffix(" 00:00:00") + " " + clock

    def _report(self, column: str, bad: pl.Series, kind: str, vital: bool, noted: bool) -> None:
        if not bad.any():
            return
        cells = self.text(column)
        problem = (
            f"{counted(int(bad.sum()), 'cell')} under {self.headers(column)[0]} cannot be read as "
            f"a {kind}, such as {masked(cells.filter(bad)[0])!r} "
            f"(rows {some(self.rows['row'].filter(bad))})."
        )
        if vital and bad.sum() * 2 > cells.count():
            raise self.refusal(
                f"{problem} Mend them, name another header with --map {column}=HEADER, "
                f"or leave the column out with --map {column}=."
            )
        if noted:
            self.note(f"{problem} They count as blank.")


def shown_headers(headers: Sequence[str]) -> str:
    return some(map(masked, headers), 30)


def masked(text: str | None) -> str:
    """Text for a message. Where a header is missing, a customer's details stand in its place."""
    return re.sub(rf"{EMAIL}|\b09\d{{8}}\b|\b1[3-9]\d{{9}}\b", "…", (text or "")[:60])


def _is_total(row: Sequence[str | None]) -> bool:
    """Whether a row is a lone remark, or a word such as Total and then nothing but numbers."""
    first, *others = [cell.strip() for cell in row if cell and cell.strip()] or [""]
    if not others and len(row) > 1 and re.search(_FOOTER, first):
        return True
    if key(first[:20]) not in keys("totals"):
        return False
    return not read_numbers(pl.Series(others, dtype=pl.String)).is_nan().any()
