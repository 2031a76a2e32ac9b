"""Any source to one sheet: named columns of text, with the row numbers that the user sees."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ...core.errors import InputError
from . import limits
from .delimited import read_delimited, requoted
from .files import Source, is_path, name_of, not_text, read_bytes, suffix_of, to_utf8
from .frames import read_frame
from .grid import Grid, Known
from .workbook import read_workbook

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_LINES = re.compile(rb'\s*\{\s*"')
_JSON = re.compile(rb"\s*\[\s*\{")
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet", ".jsonl", ".ndjson", ".json")


@dataclass(frozen=True)
class Sheet:
    """Empty rows are left out."""

    name: str
    encoding: str | None
    headers: Sequence[str]
    cells: pl.DataFrame
    """The columns that were asked for and the first, by header. Blank cells may hold spaces."""
    rows: pl.Series
    overflows: pl.Series
    """Whether a row has more cells than the header."""


def is_table(source: Source) -> bool:
    return not is_path(source) or suffix_of(_split_tab(source)[0]) in _TABLES


def read_sheet(
    source: Source,
    label: str,
    known: Known,
    encoding: str | None,
    *,
    whole: bool = False,
    usual: Sequence[str] = (),
) -> Sheet:
    """Read the columns whose headers are `known`, or with `whole` all.

    `label` names a frame. `usual` are the encodings of the shop's earlier files.
    """
    name = name_of(source) if is_path(source) else label

    def collect(grid: Grid, encoding: str | None = None) -> Sheet:
        return _collect(grid, name, encoding, (lambda _: True) if whole else known)

    try:
        if not is_path(source):
            return collect(read_frame(source, name))
        path, tab = _split_tab(source)
        data = read_bytes(path, table=True)
        if data.startswith(_WORKBOOKS):
            return collect(read_workbook(data, name_of(path), tab, known))
        if data.startswith(b"PAR1"):
            return collect(read_frame(pl.scan_parquet(data), name))
        data, encoding = to_utf8(data, name, encoding, usual)
        if not re.search(rb"[^\s,;|]", data):
            raise _empty(name)
        if data[:16].count(0) > 1:  # UTF-16 without a byte-order mark passes for other text.
            raise not_text(name, encoding)
        if _JSON_LINES.match(data):
            return collect(
                read_frame(pl.read_ndjson(data, infer_schema_length=None), name), encoding
            )
        if _JSON.match(data):
            return collect(read_frame(pl.read_json(data, infer_schema_length=None), name), encoding)
        try:
            return collect(read_delimited(data, name, known), encoding)
        except pl.exceptions.ComputeError:
            return collect(read_delimited(requoted(data, name, known), name, known), encoding)
    except pl.exceptions.PolarsError as fault:
        cause = str(fault).partition("\n")[0][:100]
        raise InputError(f"{name} is damaged ({cause}). Export it again.") from None


def _split_tab(path: Source) -> tuple[Source, str | None]:
    """`orders.xlsx#March` names one sheet of a workbook."""
    named = re.fullmatch(r"(.+\.xls[xm]?)#(.+)", str(path), re.IGNORECASE)
    return (named[1], named[2]) if named and not Path(path).exists() else (path, None)


def _collect(grid: Grid, name: str, encoding: str | None, wanted: Known) -> Sheet:
    headers = _distinct([" ".join(header.split()) for header in grid.header])
    if not any(grid.header):
        raise _empty(name)
    places = grid.body.collect_schema().names()
    kept = {str(n): header for n, header in enumerate(headers) if not n or wanted(header)}
    spare = places[len(headers) :]
    table = grid.body.select(
        *kept,
        longest=pl.max_horizontal(pl.all().str.len_bytes()),
        filled=pl.any_horizontal(pl.all() >= "!").fill_null(False),
        overflows=pl.col(spare[0]).str.contains(r"\S").fill_null(False) if spare else False,
    ).collect(engine="streaming")
    table = table.with_row_index("row", grid.first_row)
    if (table["longest"] > limits.CELL_CHARACTERS).any():
        _check_lengths(grid, name)
    if not table["filled"].all():
        table = table.filter(pl.any_horizontal("filled", pl.col(*kept).str.contains(r"\S")))
    cells = table.select(*kept).rename(kept)
    return Sheet(name, encoding, headers, cells, table["row"], table["overflows"])


def _check_lengths(grid: Grid, name: str) -> None:
    too_long = pl.any_horizontal(pl.all().str.len_chars() > limits.CELL_CHARACTERS)
    rows = grid.body.select(too_long.arg_true()).collect().to_series()
    if len(rows):
        raise limits.long_cell(f"{name}: row {rows[0] + grid.first_row}")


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
