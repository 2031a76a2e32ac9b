"""The reader that opens files, and the table that parses each mapped column as its type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import polars as pl

from ...core.errors import InputError
from ...core.messages import counted, some
from ...core.runtime.parallel import together
from ..cells.categorical import Categorical, Rewrite, stripped, unless
from ..cells.dates import read_dates
from ..cells.identifiers import are_plain, read_ids, rounded
from ..cells.numbers import read_numbers, shows_decimal_comma
from ..schema.column_names import column_names
from ..schema.mapping import (
    FIRST_FILLED,
    TABLES,
    Choice,
    Layout,
    chosen_columns,
    find_headers,
    is_known,
    map_columns,
    recognise,
)
from ..schema.word_lists import header_keys, key
from ..settings import IngestSettings
from ..sources.files import Source
from ..sources.grid import Heading
from ..sources.sheets import Spare, read_sheet, sheet_name
from .messages import check_header, masked, option, shown_headers
from .non_data import data_rows
from .report import FileReport, IngestReport

_MEASURES = ("price", "quantity", "rating", "seconds", "weight")
_FEW_ROUNDED = 0.05
"""A spreadsheet rounds all long ids. So few are a fault of those rows, and not of the export."""
_CLOCK_ONLY = r"(?i)^\s*(1899-12-3[01] |[上下]午 ?)?[0-9]{1,2}:[0-9:. ]+([ap]m)?\s*$"


@dataclass
class Reader:
    """Opens the files of one run, and keeps what they have in common."""

    settings: IngestSettings
    report: IngestReport = field(default_factory=IngestReport)
    learned: dict[str, Any] = field(default_factory=dict)
    """Settings that the files themselves settled."""
    encodings: Sequence[str] = ()
    """Those that the shop's earlier files came in."""
    n_opened: int = 0
    """How many files it has tried to open."""
    user_ids: list[pl.DataFrame] = field(default_factory=list)
    """The WooCommerce tables that translate customer counters into user ids."""
    files_with_counters: list[int] = field(default_factory=list)
    """The numbers of the files whose customer ids are such counters."""

    def open(
        self, source: Source, table: str, extra: Sequence[str] = (), spare: Spare | None = None
    ) -> "MappedTable":
        """Read a source as this table. `extra` and `spare` name further headers to keep."""
        self.n_opened += 1
        name = sheet_name(source, f"the {table} frame")
        choices = [c for c in map(Choice.parse, self.settings.map) if c.applies(table, name)]
        named = {key(header) for header in (*extra, *(c.header for c in choices)) if header}

        def known(header: str) -> bool:
            return len(header) < 200 and (
                is_known(header, table) or not named.isdisjoint(header_keys(header))
            )

        sheet = read_sheet(
            source,
            name,
            Heading(known, partial(column_names, self.settings.columns, table, name)),
            self.settings.encoding,
            spare=(lambda head: head.columns) if table == "customers" else spare,
            usual=self.encodings,
        )
        check_header(sheet, table)
        layout = recognise(table, sheet.headers)
        chosen = chosen_columns(table, sheet.headers, choices)
        columns = map_columns(table, sheet.headers, layout, chosen)
        file_report = FileReport(
            table, name, sheet.encoding, layout.name, sheet.headers, columns, len(sheet.rows)
        )
        self.report.files.append(file_report)
        if sheet.undecoded:
            self.report.notes.append(
                f"{name}: a character that is not in {sheet.encoding}, such as a user-defined one, "
                f"may be wrong in {counted(len(sheet.undecoded), 'row')} ({some(sheet.undecoded)})."
            )
        telling = [h for n, h in enumerate(sheet.cells.columns) if not (n and spare) or known(h)]
        rows, cells = data_rows(sheet, telling, self.report)
        return MappedTable(self, file_report, layout, rows, cells, frozenset(chosen))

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
    chosen: frozenset[str]
    """The columns that `--map` has named or left out."""
    rounded_rows: set[int] = field(default_factory=set)
    """Those in which `ids` has found an id without its digits."""

    def __contains__(self, column: str) -> bool:
        return column in self.file_report.columns

    def headers(self, column: str) -> list[str]:
        return self.file_report.columns.get(column, [])

    def is_open(self, column: str) -> bool:
        """Whether a column is neither found nor left out on purpose."""
        return column not in self and column not in self.chosen

    def text(self, column: str) -> pl.Series:
        """A column as it was written, or all null if the table lacks it."""
        if column not in self:
            return pl.Series(dtype=pl.String).clear(len(self.rows))
        first, *others = (self.cells[header] for header in self.headers(column))
        if not others or column not in FIRST_FILLED:
            return first
        filled = (unless(cells, stripped(cells).is_null()) for cells in (first, *others))
        return pl.select(pl.coalesce(*filled, first)).to_series()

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

    def lack_of(self, *columns: str) -> str:
        """What to say of missing columns. Only the first has to be there."""
        first, *others = (option(column, "HEADER") for column in columns)
        cure = f", and if it has them, {' and '.join(others)}" if others else ""
        return (
            f"no header looks like {' or '.join(columns)}. The headers are "
            f"{shown_headers(self.file_report.headers)}. Add {first}{cure}. "
            "If those are no headers but the first row, name the columns with --columns A,B,C."
        )

    def require(self, column: str, *wanted: str) -> None:
        """Refuse a table without the column, and name the `wanted` ones that it lacks too."""
        if column not in self:
            raise self.refusal(self.lack_of(column, *filter(self.is_open, wanted)))

    def require_rows(self) -> None:
        if not len(self.rows):
            raise self.refusal("it has a header but no rows. Export it again, or leave it out.")

    def ids(self, column: str) -> dict[str, Categorical]:
        """The ids under each header of a column. Only a spare header may have many rounded ones.

        Give the rows to `without_rounded` afterwards.
        """
        found: dict[str, Categorical] = {}
        for header in self.headers(column):
            ids = Categorical.of(self.cells[header])
            plain = are_plain(ids.values)
            ids = ids if plain else ids.map(read_ids)
            if plain or not (lost := rounded(ids.values)).any():
                found[header] = ids
                continue
            rows = self.rows["row"].filter(ids.spread(lost))
            problem = (
                f"{counted(len(rows), 'id')} under {header} look like 9.78E+12 "
                f"(rows {some(rows)}). A spreadsheet has rounded them, and the digits are lost. "
                "Export again with that column formatted as text."
            )
            is_spare = any(len(other.values) for other in found.values())
            if len(rows) > _FEW_ROUNDED * ids.codes.count():
                if not is_spare:
                    raise self.refusal(problem)
            elif is_spare:
                found[header] = ids.map(lambda values: unless(values, rounded(values)))
            else:
                found[header] = ids
                self.rounded_rows.update(rows)
            self.note(problem)
        return found

    def without_rounded(self, rows: pl.DataFrame) -> pl.DataFrame:
        if not self.rounded_rows:
            return rows
        lost = pl.col("row").is_in(self.rounded_rows)
        return self.reader.report.drop(rows, lost, "id rounded by a spreadsheet")

    def numbers(
        self, column: str, *, vital: bool = True, spelt: Rewrite = lambda c: c
    ) -> pl.Series:
        """NaN where unreadable. A column that is not `vital` gets null there, and a note."""
        comma = any(shows_decimal_comma(self.text(name)) for name in _MEASURES if name in self)
        numbers = read_numbers(spelt(self.text(column)), comma)
        self._report(column, numbers.is_nan().fill_null(False), "number", vital, noted=not vital)
        return numbers if vital else numbers.fill_nan(None)

    def times(self, column: str, *, vital: bool = True) -> pl.Series:
        """Seconds, and null where blank or unreadable."""
        settings, learned = self.reader.settings, self.reader.learned
        offset = learned.get("utc_offset", settings.utc_offset)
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

    def lacks_days(self) -> bool:
        """Whether the events have no column of time, or only one with the time of day."""
        return all(map(self._is_clock, self.headers("time")))

    def _is_clock(self, header: str) -> bool:
        return self.cells[header].head(1000).str.contains(_CLOCK_ONLY).any()

    def _date_and_clock(self, column: str) -> pl.Series:
        """The first header's cells, joined with the time of day if that has a column of its own."""
        if column in FIRST_FILLED:
            return self.text(column)
        filled = [header for header in self.headers(column) if self.cells[header].count()]
        clocks = [header for header in filled if len(filled) > 1 and self._is_clock(header)]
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
