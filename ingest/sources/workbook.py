"""Excel files."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

import polars as pl

from ...core.errors import InputError
from . import limits
from .files import blocks
from .grid import HEAD_ROWS, Grid, Heading, Known, find_header, scientific

_NEW_ERROR = re.compile(rb"<v>#(?!DIV|NULL|NUM|REF|VALUE)[A-Z_]+(?:!|_DATA)</v>")


def read_workbook(data: bytes, name: str, tab: str | None, heading: Heading) -> Grid:
    """The named sheet of an Excel file, or else the one with the best header."""
    import fastexcel

    if "EncryptedPackage".encode("utf-16-le") in data:
        raise InputError(
            f"{name} is encrypted with a password. Open it in a spreadsheet, "
            "remove the password, and save it again."
        )
    try:
        if data.startswith(b"PK"):
            data = _with_old_errors(data) if _measure_workbook(data, name) else data
        book = fastexcel.read_excel(data)

        def load(tab: str, kind: Any = "string") -> pl.DataFrame:
            cells = book.load_sheet(tab, header_row=None, skip_rows=0, dtypes=kind).to_polars()
            return cells.rename({old: str(n) for n, old in enumerate(cells.columns)})

        if tab and tab not in book.sheet_names:
            raise InputError(f"{name}: no such sheet. It has {', '.join(book.sheet_names)}.")
        sheets = {tab: load(tab) for tab in ([tab] if tab else book.sheet_names)}
        tab = _best_sheet(sheets, name, heading.known)
        cells = _mark_rounded(sheets[tab], lambda: load(tab, "boolean"))
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError):
        raise InputError(
            f"{name} is damaged, or is not an Excel file. Export it again, or unzip it first."
        ) from None
    return Grid.of_cells(cells, heading)


def _best_sheet(sheets: dict[str, pl.DataFrame], name: str, known: Known) -> str:
    found = {
        tab: find_header(cells.head(HEAD_ROWS).fill_null("").rows(), known)
        for tab, cells in sheets.items()
    }
    best = max(score for score, _ in found.values())
    tabs = [tab for tab, (score, _) in found.items() if score[0] == best[0] and score[1]]
    if best[0] and len(tabs) > 1:
        raise InputError(
            f"{name}: the sheets {', '.join(tabs)} fit equally well. "
            f"Name each one that you mean, as in {name}#{tabs[0]}."
        )
    return (tabs or list(sheets))[0]


def _mark_rounded(cells: pl.DataFrame, numeric: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    """Show a number of more than 15 digits as the rounded number that it is.

    Read as booleans, only the cells that are stored as numbers have a value.
    """
    long = {name: cells[name].str.contains(r"^[0-9]{16,}$") for name in cells.columns}
    names = [name for name, found in long.items() if found.any()]
    if not names:
        return cells
    is_number = numeric()
    return cells.with_columns(
        pl.when(long[name] & is_number[name].is_not_null())
        .then(scientific(pl.col(name)))
        .otherwise(name)
        .alias(name)
        for name in names
    )


def _with_old_errors(data: bytes) -> bytes:
    """The reader gives up at an error that is newer than it is, such as #SPILL!."""
    with (
        zipfile.ZipFile(io.BytesIO(data)) as archive,
        zipfile.ZipFile(mended := io.BytesIO(), "w") as copy,
    ):
        for part in archive.namelist():
            copy.writestr(part, _NEW_ERROR.sub(b"<v>#VALUE!</v>", archive.read(part)))
    return mended.getvalue()


def _measure_workbook(data: bytes, name: str) -> bool:
    """Refuse one past the limits. Returns whether a cell holds one of Excel's newer errors."""
    new_errors = False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_size(name, sum(part.file_size for part in archive.infolist()))
        for part in archive.infolist():
            rows = columns = 0
            with archive.open(part) as stream:
                for block in blocks(stream):
                    if len(block) > 8 * limits.CELL_CHARACTERS and b"<" not in block:
                        raise limits.long_cell(name)
                    if "worksheets/" in part.filename:
                        last_row, last_column = _last_cell(block)
                        rows, columns = max(rows, last_row), max(columns, last_column)
                        limits.check_extent(name, rows, columns)
                        new_errors |= bool(_NEW_ERROR.search(block))
    return new_errors


def _last_cell(xml: bytes) -> tuple[int, int]:
    """The highest row and column numbers among the cells that hold something."""
    tags = pl.Series([xml.decode("latin-1")]).str.extract_all(r'<c r="[A-Z]+[0-9]+"[^>/]*>')[0]
    places = tags.str.split('"').list.get(1)
    letters = places.str.strip_chars_end("0123456789").unique()
    columns = (sum((ord(c) - 64) * 26**n for n, c in enumerate(text[::-1])) for text in letters)
    row = int(re.sub("[A-Z]", "", places[-1])) if len(places) else 0
    return row, max(columns, default=0)
