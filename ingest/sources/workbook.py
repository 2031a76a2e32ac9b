"""Read Excel files."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable
from typing import Literal

import polars as pl

from ...core.errors import InputError
from . import limits
from .files import blocks
from .grid import HEAD_ROWS, Grid, Heading, Known, find_header, scientific

_NEW_ERROR = re.compile(rb"<v>#(?!DIV|NULL|NUM|REF|VALUE)[A-Z_]+(?:!|_DATA)</v>")


def read_workbook(data: bytes, name: str, tab: str | None, heading: Heading) -> Grid:
    """Read the worksheet named `tab`, or else the worksheet with the most known headers."""
    import fastexcel

    if "EncryptedPackage".encode("utf-16-le") in data:
        raise InputError(
            f"{name} is encrypted with a password. Open it in a spreadsheet, "
            "remove the password, and save it again."
        )
    try:
        is_xlsx = data.startswith(b"PK")
        if is_xlsx and _check_limits_and_find_new_errors(data, name):
            data = _with_old_errors(data)
        book = fastexcel.read_excel(data)

        def load(tab: str, kind: Literal["string", "boolean"] = "string") -> pl.DataFrame:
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
    """Return the name of the worksheet with the most known headers. A tie is an `InputError`."""
    scores = {}
    for tab, cells in sheets.items():
        scores[tab], _ = find_header(cells.head(HEAD_ROWS).fill_null("").rows(), known)
    most_known = max(score.n_known for score in scores.values())
    tabs = [tab for tab, score in scores.items() if score.n_known == most_known and score.n_filled]
    if most_known and len(tabs) > 1:
        raise InputError(
            f"{name}: the sheets {', '.join(tabs)} fit equally well. "
            f"Name each one that you mean, as in {name}#{tabs[0]}."
        )
    return tabs[0] if tabs else next(iter(sheets))


def _mark_rounded(cells: pl.DataFrame, numeric: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    """Rewrite numeric cells of over 15 digits in scientific notation, since Excel rounded them.

    Long ids stored as text are exact, and are kept. `numeric` loads the worksheet again with a
    value only in the cells that are stored as numbers.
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
    """Replace newer Excel errors such as #SPILL!, which fastexcel cannot read, with #VALUE!."""
    with (
        zipfile.ZipFile(io.BytesIO(data)) as archive,
        zipfile.ZipFile(mended := io.BytesIO(), "w") as copy,
    ):
        for part in archive.namelist():
            copy.writestr(part, _NEW_ERROR.sub(b"<v>#VALUE!</v>", archive.read(part)))
    return mended.getvalue()


def _check_limits_and_find_new_errors(data: bytes, name: str) -> bool:
    """Raise `InputError` if an xlsx file is over a size limit.

    Otherwise return whether any cell holds one of Excel's newer errors, such as #SPILL!.
    """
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
    """Return the highest row and column numbers of the filled cells in some worksheet XML."""
    tags = pl.Series([xml.decode("latin-1")]).str.extract_all(r'<c r="[A-Z]+[0-9]+"[^>/]*>')[0]
    addresses = tags.str.split('"').list.get(1)
    if not len(addresses):
        return 0, 0
    last_row = int(re.sub("[A-Z]", "", addresses[-1]))
    column_letters = addresses.str.strip_chars_end("0123456789").unique()
    return last_row, max(map(_column_number, column_letters))


def _column_number(letters: str) -> int:
    """Convert Excel's column letters to a number: A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number
