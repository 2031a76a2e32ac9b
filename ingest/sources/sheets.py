"""Read any file or data frame as a `Sheet`: named columns of text, with their row numbers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ...core.errors import InputError
from . import limits
from .delimited import Delimited
from .encodings import Text, decoded, not_text, to_utf8
from .files import FilePath, Source, is_path, name_of, read_bytes, suffix_of
from .frames import read_frame
from .grid import Grid, Heading
from .json_files import read_json
from .parquet import read_parquet
from .web_page import read_web_page
from .workbook import read_workbook

Spare = Callable[[pl.DataFrame], Sequence[str]]
"""A function that chooses extra columns to read, among those with unknown headers.

It is given the table's first rows, and returns headers.
"""

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'\s*((```|//).*\s*)?(\{\s*"|\[\s*[{\[]|\[\s*\]\s*$)')
"""The start of JSON, even after a comment or a code fence, so that the error is about JSON."""
_MARC = re.compile(rb"[0-9]{5}[ -~]{7}[0-9]{5}[ -~]{7}([0-9A-Za-z]{3}[0-9]{9})+\x1e")
_XML = re.compile(
    rb"\s*(<!--[^>]*>\s*)*<(\?xml|(\w+:)?(rss|feed|collection|record|products|items|OAI-PMH)[\s>])"
)
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf|gb|big5)([\w-]+)""", re.IGNORECASE)
"""XML's own statement of its encoding, unless that is an encoding that is detected anyway."""
_WEB_PAGE = re.compile(rb"(?i)\s*<(!doctype|!--|(html|head|meta|style|body|div|table)[\s>])")
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet", ".jsonl", ".ndjson", ".json")
_TABLES += (".xml", ".mrc", ".iso")
_FIRST_ROWS = 1000


class EmptyFileError(InputError):
    """A file holds nothing, not even a header, or is an API's empty list."""


@dataclass(frozen=True)
class Sheet:
    """A table read from a file or data frame, as named columns of text without the empty rows."""

    name: str
    encoding: str | None
    headers: Sequence[str]
    headerless: bool
    """True if the file has no header, so that `headers` is really its first row of data."""
    cells: pl.DataFrame
    """The requested columns and the first column, by header. A blank cell may hold spaces."""
    rows: pl.Series
    """Each row's number in the file, as the user sees it in a spreadsheet."""
    overflows: pl.Series
    """For each row, whether it has more cells than the header."""
    n_rows: int
    """The number of rows in the whole file, including the header and the empty rows."""
    layout: str | None
    """The entry of layouts.toml that applies, if the file's format has already shown that."""


def is_table(source: Source) -> bool:
    """Return whether a source is a data frame, or a path with a table extension such as `.csv`."""
    return not is_path(source) or suffix_of(_split_tab(source)[0]) in _TABLES


def sheet_name(source: Source, label: str) -> str:
    """Return the name to use in messages: a file's path, or `label` for a data frame."""
    return name_of(source) if is_path(source) else label


def read_sheet(
    source: Source,
    name: str,
    heading: Heading,
    encoding: str | None,
    *,
    spare: Spare | None = None,
    earlier_encoding: str | None = None,
) -> Sheet:
    """Read a file or data frame of any supported format as a table of text.

    Only the first column and the columns whose headers `heading` recognises are loaded. The
    function `spare` sees the first rows, and may choose more columns. `name` is used in messages.
    `earlier_encoding` is the `--encoding` of the model's build.
    """

    def collect(grid: Grid, found_encoding: str | None = None) -> Sheet:
        return _collect(grid, name, found_encoding, heading, spare)

    try:
        if not is_path(source):
            return collect(read_frame(source, name))
        path, tab = _split_tab(source)
        data = read_bytes(path, table=True)
        if data.startswith(_WORKBOOKS):
            return collect(read_workbook(data, name_of(path), tab, heading))
        if data.startswith(b"PAR1"):
            return collect(read_parquet(data, name))
        if _MARC.match(data):
            from .marc import read_marc

            return collect(*read_marc(data, name, encoding, earlier_encoding))
        if not encoding and (declared := _DECLARED.match(data)):
            encoding = declared[1].decode()
        text = to_utf8(data, name, encoding, earlier_encoding)
        del data
        return _read_text(text, name, heading, collect)
    except pl.exceptions.PolarsError as fault:
        cause = str(fault).partition("\n")[0][:100]
        raise InputError(f"{name} is damaged ({cause}). Export it again.") from None


def _read_text(
    text: Text, name: str, heading: Heading, collect: Callable[[Grid, str], Sheet]
) -> Sheet:
    """Read decoded text as JSON, XML, an HTML table or CSV, depending on how the text starts."""
    if not re.search(rb"[^\s,;|]", text.data):
        raise _empty_file_error(name)
    # NUL bytes suggest UTF-16 without a byte-order mark, which was decoded as something else.
    if text.data[:16].count(0) > 1:
        raise not_text(name, text.encoding)
    if _JSON.match(text.data):
        return collect(read_json(text.data, name, heading), text.encoding)
    is_xml = _XML.match(text.data)
    if is_xml and not re.search(rb"(?i)<html[\s>]", text.data[:400]):
        from .xml_files import read_xml

        return collect(read_xml(text.data, name, heading), text.encoding)
    if is_xml or _WEB_PAGE.match(text.data):
        page = decoded(text.data, name, "utf-8")
        return collect(read_web_page(page, name, heading), text.encoding)
    file = Delimited.of(text.data, name, heading)
    try:
        grid = file.grid(heading)
        sheet = collect(grid, text.encoding)
        if not file.misread(grid.header.names, sheet.n_rows):
            return sheet
    except pl.exceptions.ComputeError:
        pass  # The quoting or the encoding is faulty. The slower path below repairs or reports it.
    decoded(text.data, name, "utf-8")
    return collect(file.requoted().grid(heading), text.encoding)


def _split_tab(path: FilePath) -> tuple[FilePath, str | None]:
    """Split `orders.xlsx#March` into the workbook's path and the worksheet's name, if any."""
    named = re.fullmatch(r"(.+\.xls[xm]?)#(.+)", str(path), re.IGNORECASE)
    if named and not Path(path).exists():
        return named[1], named[2]
    return path, None


def _collect(
    grid: Grid, name: str, encoding: str | None, heading: Heading, spare: Spare | None
) -> Sheet:
    """Load a lazily scanned table into memory, drop its empty rows, and reject overlong cells.

    Only these columns are loaded: the first, those whose headers `heading` recognises, and those
    that the function `spare` chooses after seeing the first rows.
    """
    headers = _unique_headers([" ".join(header.split()) for header in grid.header.names])
    if not any(grid.header.names):
        raise _empty_file_error(name)
    beyond = grid.body.collect_schema().names()[len(headers) :]
    places = {str(n): header for n, header in enumerate(headers)}
    wanted = {headers[0], *filter(heading.known, headers)}
    if spare and len(wanted) < len(headers):
        wanted.update(spare(grid.body.head(_FIRST_ROWS).select(*places).rename(places).collect()))
    kept = {place: header for place, header in places.items() if header in wanted}
    # `filled` is a quick test for a visible character. Rows that fail it are checked again below.
    table = grid.body.select(
        *kept,
        longest=pl.max_horizontal(pl.all().str.len_bytes()),
        filled=pl.any_horizontal(pl.exclude(list(kept)[1:]) >= "!").fill_null(value=False),
        overflows=pl.col(beyond[0]).str.contains(r"\S").fill_null(value=False) if beyond else False,
    ).collect(engine="streaming")
    n_rows = grid.header.end + len(table)
    table = table.with_row_index("row", grid.first_row)
    if (table["longest"] > limits.CELL_CHARACTERS).any():
        too_long = _rows_with(grid, pl.all().str.len_chars() > limits.CELL_CHARACTERS)
        if too_long:
            raise limits.long_cell(f"{name}: row {too_long[0]}")
    doubtful = table.filter(~pl.col("filled"))
    empty = doubtful.filter(
        ~pl.any_horizontal(pl.col(*kept).str.contains(r"\S").fill_null(value=False))
    )
    if len(empty):
        table = table.filter(~pl.col("row").is_in(empty["row"].implode()))
    return Sheet(
        name=name,
        encoding=encoding,
        headers=headers,
        headerless=grid.header.is_data,
        cells=table.select(*kept).rename(kept),
        rows=table["row"],
        overflows=table["overflows"],
        n_rows=n_rows,
        layout=grid.layout,
    )


def _rows_with(grid: Grid, cells: pl.Expr) -> list[int]:
    """Return the numbers of the rows in which the condition `cells` is true for any cell."""
    rows = grid.body.select(pl.any_horizontal(cells).arg_true()).collect().to_series()
    return (rows + grid.first_row).to_list()


def _unique_headers(headers: Sequence[str]) -> list[str]:
    """Append the column number, as in `price #4`, to each blank or repeated header.

    Do the same to a header such as `*`, which Polars would treat as a pattern.
    """
    return [
        f"{header} #{n + 1}".strip()
        if header in headers[:n] or re.fullmatch(r"\*?|\^.*\$", header)
        else header
        for n, header in enumerate(headers)
    ]


def _empty_file_error(name: str) -> EmptyFileError:
    return EmptyFileError(f"{name} is empty. Export it again, or leave it out.")
