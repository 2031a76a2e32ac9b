"""Open an input table, match its headers to Tuijian's columns, and parse those columns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import polars as pl

from ...core.errors import InputError
from ...core.messages import counted, some
from ...core.runtime.parallel import together
from ..cells.categorical import Categorical, Rewrite, stripped, unless
from ..cells.dates import read_dates
from ..cells.identifiers import are_placeholders, are_plain, read_ids, rounded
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
from ..sources.files import Source, on_disk
from ..sources.grid import Heading
from ..sources.sheets import Sheet, Spare, read_sheet, sheet_name
from .messages import check_header, masked, option, shown_headers
from .non_data import data_rows
from .report import FileReport, IngestReport

_MEASURES = ("price", "sale_price", "revenue", "quantity", "rating", "seconds", "weight")
_SMALL_UPDATE = 1000
_FEW_ROUNDED = 0.05
"""The largest share of rounded ids that is handled by dropping their rows.

A larger share means that a spreadsheet damaged the whole column, so the file is rejected.
"""
_CLOCK_ONLY = r"(?i)^\s*(1899-12-3[01] |[上下]午 ?)?[0-9]{1,2}:[0-9:. ]+([ap]m)?\s*$"


@dataclass
class Reader:
    """Opens the input files of one run, and holds their shared settings and report."""

    settings: IngestSettings
    report: IngestReport = field(default_factory=IngestReport)
    learned: dict[str, Any] = field(default_factory=dict)
    """Settings that were detected from the files, such as the order of day and month."""
    earlier_encoding: str | None = None
    """The `--encoding` that the model's build was given."""
    is_update: bool = False
    n_opened: int = 0
    """The number of calls to `open`, including calls that failed."""
    user_ids: list[pl.DataFrame] = field(default_factory=list)
    """The WooCommerce tables that translate customer counters into user ids."""
    files_with_counters: list[int] = field(default_factory=list)
    """The numbers of the files whose customer ids are such counters."""

    def open(
        self, source: Source, table: str, extra: Sequence[str] = (), spare: Spare | None = None
    ) -> "MappedTable":
        """Read a file or data frame, and match its headers to the columns of `table`.

        `table` is `items`, `events` or `customers`. Columns with unknown headers are skipped,
        except for the headers in `extra` and any that the function `spare` chooses.
        """
        self.n_opened += 1
        name = sheet_name(source, f"the {table} frame")
        choices = [c for c in map(Choice.parse, self.settings.map) if c.applies(table, name)]
        named = {key(header) for header in (*extra, *(c.header for c in choices)) if header}

        def known(header: str) -> bool:
            return len(header) < 200 and (
                is_known(header, table) or not named.isdisjoint(header_keys(header))
            )

        source = on_disk(source)
        sheet = read_sheet(
            source,
            name,
            Heading(known, partial(column_names, self.settings.columns, table, name)),
            self.settings.encoding,
            spare=(lambda head: head.columns) if table == "customers" else spare,
            earlier_encoding=self.earlier_encoding,
        )
        check_header(sheet, table)
        layout = recognise(table, sheet.headers, sheet.layout)
        if layout.name and layout.table != table:
            raise InputError(f"{name} holds {layout.name}. Give it to --{layout.table}.")
        chosen = chosen_columns(table, sheet.headers, choices)
        columns = _mapped(sheet, table, layout, chosen)
        file_report = FileReport(
            table, name, sheet.encoding, layout.name, sheet.headers, columns, len(sheet.rows)
        )
        self.report.files.append(file_report)
        checked_headers = sheet.cells.columns
        if spare:
            first, *others = checked_headers
            checked_headers = [first, *filter(known, others)]
        rows, cells = data_rows(sheet, checked_headers, self.report, layout.second_header)
        return MappedTable(self, source, file_report, layout, rows, cells, frozenset(chosen))

    def check_choices(self) -> None:
        """Raise `InputError` if a `--map` option names a header that no file in its scope has."""
        for choice in map(Choice.parse, self.settings.map):
            files = [file for file in self.report.files if choice.applies(file.table, file.name)]
            if not files and choice.scope not in ("", *TABLES):
                self.report.notes.append(f"--map {choice} names none of these files.")
            found = any(find_headers(file_report.headers, [choice.header]) for file_report in files)
            if files and choice.header and not found:
                raise InputError(
                    f"--map {choice}: {files[0].name} has no such header. "
                    f"It has {shown_headers(files[0].headers)}."
                )


def _mapped(
    sheet: Sheet, table: str, layout: Layout, chosen: dict[str, list[str]]
) -> dict[str, list[str]]:
    """Decide which of a file's headers hold each standard column, such as `item_id`.

    If the column found for `item_id` holds only placeholders such as `NA`, use another column of
    item ids if there is one. A header that the user chose, in `chosen`, is always kept.
    """
    columns = map_columns(table, sheet.headers, layout, chosen)

    def is_empty(cells: pl.Series) -> bool:
        ids = cells.drop_nulls()
        return len(ids) > 1 and are_placeholders(ids.head(1)).all() and are_placeholders(ids).all()

    empty = [header for header in columns.get("item_id", []) if is_empty(sheet.cells[header])]
    if not empty or "item_id" in chosen:
        return columns
    others = map_columns(table, [h for h in sheet.headers if h not in empty], layout, chosen)
    return others if "item_id" in others else columns


@dataclass(frozen=True)
class MappedTable:
    """An input table whose headers are matched to Tuijian's columns, such as `item_id`.

    Its methods parse a column as ids, numbers or times, and report the cells that cannot be parsed.
    """

    reader: Reader
    source: Source
    """The file or frame that was read. For an address, this is the downloaded file."""
    file_report: FileReport
    layout: Layout
    rows: pl.DataFrame
    """The `file` and `row` number of each row, which `IngestReport.drop` needs."""
    cells: pl.DataFrame
    chosen: frozenset[str]
    """The columns that the user mapped or left out with `--map`."""
    rounded_rows: set[int] = field(default_factory=set)
    """The numbers of the rows in which `ids` found an id rounded by a spreadsheet."""

    def __contains__(self, column: str) -> bool:
        return column in self.file_report.columns

    def headers(self, column: str) -> list[str]:
        """Return the file's headers that are mapped to `column`, best match first."""
        return self.file_report.columns.get(column, [])

    def is_open(self, column: str) -> bool:
        """Return whether a standard column, such as `time`, has yet to be found in this file.

        It is False if a header is already mapped to `column`, or if the user turned it off with
        `--map`.
        """
        return column not in self and column not in self.chosen

    def text(self, column: str) -> pl.Series:
        """Return a column's raw text, or all nulls if the table lacks the column.

        If a catalogue column such as the title has several headers, take each row's first filled
        cell.
        """
        if column not in self:
            return pl.Series(dtype=pl.String).clear(len(self.rows))
        first, *others = (self.cells[header] for header in self.headers(column))
        if not others or column not in FIRST_FILLED:
            return first
        filled = (unless(cells, stripped(cells).is_null()) for cells in (first, *others))
        return pl.select(pl.coalesce(*filled, first)).to_series()

    def note(self, message: str) -> None:
        """Add a note to the ingest report, prefixed with this file's name."""
        self.reader.report.notes.append(f"{self.file_report.name}: {message}")

    def refusal(self, message: str) -> InputError:
        """Return an `InputError` whose message is prefixed with this file's name."""
        return InputError(f"{self.file_report.name}: {message}")

    def refuse(self, *problems: Iterable[str]) -> None:
        """Raise one `InputError` that lists all the problems that some checks found, if any."""
        if messages := [message for found in problems for message in found]:
            raise self.refusal("\n  ".join(messages))

    @property
    def is_small_update(self) -> bool:
        """Whether this file belongs to a model update and has only a few rows.

        Such a file is too short for the checks that look for a wrongly chosen column.
        """
        return self.reader.is_update and len(self.rows) < _SMALL_UPDATE

    def read_together(self, *readers: Callable[["MappedTable"], Any]) -> list[Any]:
        """Call several functions on this table in parallel threads, and return their results.

        Each function gets its own copy of the notes, the column mapping and the detected settings.
        The copies are merged in order afterwards, so the outcome does not depend on timing.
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
        """Return a message that says the columns are missing, and how to map them.

        The message presents the first column as required and the other columns as optional.
        """
        first, *others = (option(column, "HEADER") for column in columns)
        cure = f", and if it has them, {' and '.join(others)}" if others else ""
        return (
            f"no header looks like {' or '.join(columns)}. The headers are "
            f"{shown_headers(self.file_report.headers)}. Add {first}{cure}. "
            "If those are no headers but the first row, name the columns with --columns A,B,C."
        )

    def require(self, column: str, *wanted: str) -> None:
        """Raise `InputError` if the table lacks `column`.

        The message also mentions any of the optional `wanted` columns that are missing.
        """
        if column not in self:
            raise self.refusal(self.lack_of(column, *filter(self.is_open, wanted)))

    def require_rows(self) -> None:
        """Raise `InputError` if the table has no data rows."""
        if not len(self.rows):
            raise self.refusal("it has a header but no rows. Export it again, or leave it out.")

    def ids(self, column: str) -> dict[str, Categorical]:
        """Parse an id column such as `item_id`, and return the ids under each header mapped to it.

        Ids that a spreadsheet has rounded, such as 9.78E+12, are reported. Under the main header,
        many rounded ids raise `InputError`. If there are only a few, their rows are noted for
        `without_rounded` to drop. Under any other header, a few rounded ids become null, and many
        cause that header to be skipped.
        """
        found: dict[str, Categorical] = {}
        for header in self.headers(column):
            ids = Categorical.of(self.cells[header])
            plain = are_plain(ids.values)
            if not plain:
                ids = ids.map(read_ids)
            if plain or not rounded(ids.values).any():
                found[header] = ids
                continue
            rows = self.rows["row"].filter(ids.spread(rounded(ids.values)))
            problem = (
                f"{counted(len(rows), 'id')} under {header} look like 9.78E+12 "
                f"(rows {some(rows)}). A spreadsheet has rounded them, and the digits are lost. "
                "Export again with that column formatted as text."
            )
            is_secondary = any(len(other.values) for other in found.values())
            if len(rows) > _FEW_ROUNDED * ids.codes.count():
                if not is_secondary:
                    raise self.refusal(problem)
            elif is_secondary:
                found[header] = ids.map(lambda values: unless(values, rounded(values)))
            else:
                found[header] = ids
                self.rounded_rows.update(rows)
            self.note(problem)
        return found

    def without_rounded(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Drop the rows whose id a spreadsheet has rounded, as in 9.78E+12, and count them.

        The count goes in the report. The method `ids` finds those rows, so call `ids` first.
        """
        if not self.rounded_rows:
            return rows
        lost = pl.col("row").is_in(self.rounded_rows)
        return self.reader.report.drop(rows, lost, "id rounded by a spreadsheet")

    def numbers(
        self, column: str, *, vital: bool = True, spelt: Rewrite = lambda c: c
    ) -> pl.Series:
        """Parse a column as floats. The function `spelt` can rewrite the cells' text first.

        If `vital` is true, an unreadable cell becomes NaN, and `InputError` is raised if most cells
        are unreadable. Otherwise an unreadable cell becomes null and is noted in the report.
        """
        comma = any(shows_decimal_comma(self.text(name)) for name in _MEASURES if name in self)
        numbers = read_numbers(self.text(column), comma, spelt)
        self._report_unreadable(
            column, numbers.is_nan().fill_null(value=False), "number", vital, noted=not vital
        )
        return numbers if vital else numbers.fill_nan(None)

    def times(self, column: str, *, vital: bool = True) -> pl.Series:
        """Parse a column as times in seconds, with null for a blank or unreadable cell.

        If `vital` is true, raise `InputError` if most cells are unreadable. The detected order of
        day and month and the UTC offset are then also saved for later files.
        """
        settings, learned = self.reader.settings, self.reader.learned
        offset = learned.get("utc_offset", settings.utc_offset)
        try:
            dates = read_dates(self._date_and_clock(column), settings.date_order, offset)
        except InputError as fault:
            raise self.refusal(f"under {self.headers(column)[0]}, {fault}") from None
        self._report_unreadable(column, dates.unreadable, "date", vital, noted=True)
        if vital:
            settled = {
                "date_order": settings.date_order or dates.order,
                "utc_offset": dates.utc_offset,
            }
            learned |= {name: value for name, value in settled.items() if value is not None}
        return dates.seconds

    def lacks_days(self) -> bool:
        """Return whether the table has no dates: no time column, or only times of day."""
        return all(map(self._is_clock, self.headers("time")))

    def _is_clock(self, header: str) -> bool:
        """Return whether a column holds times of day without dates, such as `14:30`."""
        return self.cells[header].head(1000).str.contains(_CLOCK_ONLY).any()

    def _date_and_clock(self, column: str) -> pl.Series:
        """Return a date column's text, joined with the time of day if that is a separate column."""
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

    def _report_unreadable(
        self, column: str, bad: pl.Series, kind: str, vital: bool, noted: bool
    ) -> None:
        """Report the cells, marked in `bad`, that could not be parsed as a number or a date.

        Raise `InputError` if the column is `vital` and most cells are bad. Otherwise add a note if
        `noted` is true.
        """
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
