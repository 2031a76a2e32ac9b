"""CSV and TSV."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import polars as pl

from ...core.errors import InputError
from . import limits
from .files import not_text
from .grid import HEAD_ROWS, Grid, Known, find_header

_SEPARATORS = ",\t;|"
_HEAD_BYTES = 1 << 18


def read_delimited(text: bytes, name: str, known: Known) -> Grid:
    separator, rows = _head(text, known)
    position = find_header(rows, known)[1]
    header = rows[position] if rows else []
    limits.check_columns(name, len(header))
    if (
        f'{separator} "'.encode() in text[:_HEAD_BYTES]
        and f"{separator} ".join(header).encode() in text
    ):
        text = requoted(text, name, known)
    body = pl.scan_csv(
        text,
        has_header=False,
        separator=separator,
        schema={str(n): pl.String for n in range(len(header) + 1)},
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
    )
    return Grid(header, body.slice(position + 1), position + 2)


def requoted(text: bytes, name: str, known: Known) -> bytes:
    """Text as people type it, with `12" ruler` or a space before a quote, as strict CSV."""
    separator, _ = _head(text, known)
    strict, row = io.StringIO(), 1
    writer = csv.writer(strict, delimiter=separator, lineterminator="\n")
    try:
        for record in _records(text, separator, strict=True):
            writer.writerow(record)
            row += 1
    except UnicodeError:
        raise not_text(name) from None
    except csv.Error as fault:
        if "limit" in str(fault):
            raise limits.long_cell(f"{name}: row {row}") from None
        raise InputError(
            f"{name}: row {row} has a quotation mark that does not close its cell. "
            'Put the whole cell in quotes, and write each " inside it as "".'
        ) from None
    return strict.getvalue().encode()


def _head(text: bytes, known: Known) -> tuple[str, list[list[str]]]:
    """The separator under which the header makes most sense, and the first rows."""
    heads = [(s, list(islice(_records(text[:_HEAD_BYTES], s), HEAD_ROWS))) for s in _SEPARATORS]
    return max(heads, key=lambda head: find_header(head[1], known)[0])


def _records(text: bytes, separator: str, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    lines = io.TextIOWrapper(
        io.BytesIO(text), "utf-8", "strict" if strict else "replace", newline=""
    )
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
