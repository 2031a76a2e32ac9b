"""Size limits on input files.

The limits are far above the needs of a real shop. Readers check them early, so that a huge or
damaged file is rejected before it fills the memory.
"""

from ...core.errors import InputError

CELL_CHARACTERS = 1_000_000
COLUMNS = 1_000
UNPACKED_BYTES = 2_000_000_000
SPANNED_CELLS = 100_000_000
"""The limit on rows × columns of a worksheet or JSON file. Blank cells take memory too."""
DEPTH = 100
"""The limit on the levels of nesting in JSON or XML."""
RECORD_BYTES = 8_000_000
"""The limit on the size of one record of XML."""
SILENT_SECONDS = 30.0
DOWNLOAD_SECONDS = 600.0


def check_columns(name: str, count: int) -> None:
    """Raise `InputError` if the file called `name` has too many columns."""
    if count > COLUMNS:
        raise InputError(
            f"{name} has more than the limit of {COLUMNS:,} columns. "
            "Export fewer columns, with one row for each item or order line."
        )


def check_size(name: str, size: int) -> None:
    """Raise `InputError` if a file's decompressed `size`, in bytes, is over the limit."""
    if size > UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {UNPACKED_BYTES / 1e9:g} GB. "
            "Export fewer columns, or split the rows among several files."
        )


def check_extent(name: str, rows: int, columns: int) -> None:
    """Raise `InputError` if a table has too many columns, or too many cells including blanks."""
    check_columns(name, columns)
    if rows * columns > SPANNED_CELLS:
        raise InputError(
            f"{name} spans {rows:,} rows by {columns:,} columns, and the limit is "
            f"{SPANNED_CELLS:,} cells. Delete stray cells, or save it as CSV."
        )


def check_values(name: str, count: int) -> None:
    """Raise `InputError` if a JSON or XML file holds too many values."""
    if count > SPANNED_CELLS:
        raise InputError(
            f"{name} holds more than the limit of {SPANNED_CELLS:,} values. "
            "Export fewer fields, or save it as CSV."
        )


def check_record(name: str, size: int) -> None:
    """Raise `InputError` if one product or library record in an XML file is too large.

    `size` is the number of bytes that have been read without reaching the end of a record.
    """
    if size > RECORD_BYTES:
        raise InputError(
            f"{name} has no complete product or record within the limit of "
            f"{RECORD_BYTES / 1e6:g} MB. Check that it is a product feed or MARCXML."
        )


def check_depth(name: str, depth: int) -> None:
    if depth > DEPTH:
        raise too_deep(name)


def too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested deeper than the limit of {DEPTH} levels. Flatten it.")


def long_cell(place: str) -> InputError:
    """Return the error for a cell that is too long. `place` names the file or the row."""
    return InputError(
        f"{place} holds a cell longer than the limit of {CELL_CHARACTERS:,} characters. "
        "Shorten it, or look for a quotation mark that is never closed."
    )
