"""Any source to one sheet: named columns of text, with the row numbers that the user sees."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from ...core.errors import InputError
from . import limits
from .delimited import Delimited
from .encodings import Text, not_text, to_utf8
from .files import Source, is_path, name_of, read_bytes, suffix_of
from .frames import read_frame
from .grid import Grid, Heading
from .json_lines import read_json
from .parquet import read_parquet
from .web_page import read_web_page
from .workbook import read_workbook

Spare = Callable[[pl.DataFrame], Sequence[str]]
"""Picks, by their first rows, which of the columns with unknown headers to read as well."""

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'\s*(\{\s*"|\[\s*\{)')
_WEB_PAGE = re.compile(rb"(?i)\s*<(!doctype|\?xml|!--|(html|head|meta|style|body|div|table)[\s>])")
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet", ".jsonl", ".ndjson", ".json")
_FIRST_ROWS = 1000


@dataclass(frozen=True)
class Sheet:
    """Empty rows are left out."""

    name: str
    encoding: str | None
    headers: Sequence[str]
    headerless: bool
    """Whether the headers are only a row of data."""
    cells: pl.DataFrame
    """The columns that were asked for and the first, by header. Blank cells may hold spaces."""
    rows: pl.Series
    overflows: pl.Series
    """Whether a row has more cells than the header."""
    n_rows: int
    """Of the whole file, with the header and the empty ones."""
    undecoded: Sequence[int] = field(default_factory=list)
    """The rows with a character that the encoding lacks."""


def is_table(source: Source) -> bool:
    return not is_path(source) or suffix_of(_split_tab(source)[0]) in _TABLES


def sheet_name(source: Source, label: str) -> str:
    """`label` names a frame."""
    return name_of(source) if is_path(source) else label


def read_sheet(
    source: Source,
    name: str,
    heading: Heading,
    encoding: str | None,
    *,
    spare: Spare | None = None,
    usual: Sequence[str] = (),
) -> Sheet:
    """Read the columns whose headers are known, and the `spare` ones.

    `usual` are the encodings of the shop's earlier files.
    """

    def collect(grid: Grid, text: Text | None = None) -> Sheet:
        return _collect(grid, name, text, heading, spare)

    try:
        if not is_path(source):
            return collect(read_frame(source, name))
        path, tab = _split_tab(source)
        data = read_bytes(path, table=True)
        if data.startswith(_WORKBOOKS):
            return collect(read_workbook(data, name_of(path), tab, heading))
        if data.startswith(b"PAR1"):
            return collect(read_parquet(data, name))
        text = to_utf8(data, name, encoding, usual)
        del data
        return _read_text(text, name, heading, collect)
    except pl.exceptions.PolarsError as fault:
        cause = str(fault).partition("\n")[0][:100]
        raise InputError(f"{name} is damaged ({cause}). Export it again.") from None


def _read_text(
    text: Text, name: str, heading: Heading, collect: Callable[[Grid, Text], Sheet]
) -> Sheet:
    def checked() -> Text:
        """Polars checks UTF-8 as it goes, which spares a sound file a pass of its own."""
        return to_utf8(text.data, name, "utf-8") if text.encoding == "utf-8" else text

    if not re.search(rb"[^\s,;|]", text.data):
        raise _empty(name)
    if text.data[:16].count(0) > 1:  # UTF-16 without a byte-order mark passes for other text.
        raise not_text(name, text.encoding)
    if _JSON.match(text.data):
        text = checked()
        return collect(read_json(text.data, name), text)
    if _WEB_PAGE.match(text.data):
        text = checked()
        return collect(read_web_page(text.data, name, heading), text)
    file = Delimited.of(text.data, name, heading)
    try:
        sheet = collect(grid := file.grid(heading), text)
        if not file.misread(grid.header.names, sheet.n_rows):
            return sheet
    except pl.exceptions.ComputeError:
        pass
    return collect(file.requoted().grid(heading), checked())


def _split_tab(path: Source) -> tuple[Source, str | None]:
    """`orders.xlsx#March` names one sheet of a workbook."""
    named = re.fullmatch(r"(.+\.xls[xm]?)#(.+)", str(path), re.IGNORECASE)
    return (named[1], named[2]) if named and not Path(path).exists() else (path, None)


def _collect(
    grid: Grid, name: str, text: Text | None, heading: Heading, spare: Spare | None
) -> Sheet:
    headers = _distinct([" ".join(header.split()) for header in grid.header.names])
    if not any(grid.header.names):
        raise _empty(name)
    beyond = grid.body.collect_schema().names()[len(headers) :]
    places = {str(n): header for n, header in enumerate(headers)}
    wanted = {headers[0], *filter(heading.known, headers)}
    if spare and len(wanted) < len(headers):
        wanted.update(spare(grid.body.head(_FIRST_ROWS).select(*places).rename(places).collect()))
    kept = {place: header for place, header in places.items() if header in wanted}
    table = grid.body.select(
        *kept,
        longest=pl.max_horizontal(pl.all().str.len_bytes()),
        filled=pl.any_horizontal(pl.exclude(list(kept)[1:]) >= "!").fill_null(False),
        overflows=pl.col(beyond[0]).str.contains(r"\S").fill_null(False) if beyond else False,
    ).collect(engine="streaming")
    table, n_rows = table.with_row_index("row", grid.first_row), grid.header.end + len(table)
    if (table["longest"] > limits.CELL_CHARACTERS).any():
        too_long = _rows_with(grid, pl.all().str.len_chars() > limits.CELL_CHARACTERS)
        if too_long:
            raise limits.long_cell(f"{name}: row {too_long[0]}")
    doubtful = table.filter(~pl.col("filled"))
    empty = doubtful.filter(~pl.any_horizontal(pl.col(*kept).str.contains(r"\S").fill_null(False)))
    if len(empty):
        table = table.filter(~pl.col("row").is_in(empty["row"].implode()))
    stand_ins = list(text.stand_ins) if text else []
    return Sheet(
        name,
        text.encoding if text else None,
        headers,
        grid.header.is_data,
        table.select(*kept).rename(kept),
        table["row"],
        table["overflows"],
        n_rows,
        _rows_with(grid, pl.all().str.contains_any(stand_ins)) if stand_ins else [],
    )


def _rows_with(grid: Grid, cells: pl.Expr) -> list[int]:
    rows = grid.body.select(pl.any_horizontal(cells).arg_true()).collect().to_series()
    return (rows + grid.first_row).to_list()


def _distinct(headers: Sequence[str]) -> list[str]:
    """Number the headers that are blank or repeated, or that Polars would take for a pattern."""
    return [
        f"{header} #{n + 1}".strip()
        if header in headers[:n] or re.fullmatch(r"\*?|\^.*\$", header)
        else header
        for n, header in enumerate(headers)
    ]


def _empty(name: str) -> InputError:
    return InputError(f"{name} is empty. Export it again, or leave it out.")
