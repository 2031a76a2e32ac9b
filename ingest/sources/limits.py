"""The most that is read. Each limit is far above a real shop, and is checked before the work."""

from ...core.errors import InputError

CELL_CHARACTERS = 1_000_000
COLUMNS = 1_000
UNPACKED_BYTES = 2_000_000_000
SPANNED_CELLS = 100_000_000
"""A sheet's rows times its columns, or JSON's lines times its keys: blanks take memory too."""


def check_columns(name: str, count: int) -> None:
    if count > COLUMNS:
        raise InputError(
            f"{name} has more than the limit of {COLUMNS:,} columns. "
            "Export fewer columns, with one row for each item or order line."
        )


def check_size(name: str, size: int) -> None:
    if size > UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {UNPACKED_BYTES / 1e9:g} GB. "
            "Export fewer columns, or split the rows among several files."
        )


def check_extent(name: str, rows: int, columns: int) -> None:
    check_columns(name, columns)
    if rows * columns > SPANNED_CELLS:
        raise InputError(
            f"{name} spans {rows:,} rows by {columns:,} columns, and the limit is "
            f"{SPANNED_CELLS:,} cells. Delete stray cells, or save it as CSV."
        )


def long_cell(place: str) -> InputError:
    return InputError(
        f"{place} holds a cell longer than the limit of {CELL_CHARACTERS:,} characters. "
        "Shorten it, or look for a quotation mark that is never closed."
    )
