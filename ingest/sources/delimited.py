"""Read delimited text: CSV, TSV, and the `::` format of MovieLens."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import polars as pl

from ...core.errors import InputError
from . import limits
from .grid import HEAD_ROWS, Grid, Header, Heading, find_header

_SEPARATORS = ",\t;|"
_HEAD_BYTES = 1 << 18


@dataclass(frozen=True)
class Delimited:
    """The UTF-8 content of a CSV-like file, with the file's name and its separator."""

    text: bytes
    name: str
    separator: str

    @classmethod
    def of(cls, text: bytes, name: str, heading: Heading) -> Self:
        """Detect the separator of a file.

        Prefer the separator that gives the most known headers, then rows of equal length, then the
        most columns. A file separated by `::` is rewritten as CSV.
        """
        lines = text[:_HEAD_BYTES].strip().split(b"\n")[:HEAD_ROWS]
        if b"::" in lines[0] and len({line.count(b"::") for line in lines}) == 1:
            cells = text.strip().replace(b"\r", b"").replace(b'"', b'""').replace(b"::", b'","')
            return cls(b'"%b"' % cells.replace(b"\n", b'"\n"'), name, ",")

        def known(header: str) -> bool:
            # Punctuation is ignored in a header, so a whole line such as `id,goods` may look known.
            return heading.known(header) and not re.search(f"[{_SEPARATORS}][^)）]*$", header)

        def fitness(file: Self) -> tuple[int, bool, int]:
            rows = file._first_rows()
            score, _ = find_header(rows, known)
            equal_lengths = len({len(row) for row in rows if row}) == 1
            return score.n_known, score.n_filled > 1 and equal_lengths, score.n_filled

        return max((cls(text, name, separator) for separator in _SEPARATORS), key=fitness)

    def grid(self, heading: Heading) -> Grid:
        """Find the header, and return it with a lazy Polars scan of the rows below."""
        header = Header.among(self._first_rows(), heading)
        limits.check_columns(self.name, len(header.names))
        body = pl.scan_csv(
            self.text,
            has_header=False,
            separator=self.separator,
            schema={str(n): pl.String for n in range(len(header.names) + 1)},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
        )
        return Grid(header, body.slice(header.end))

    def misread(self, header: Sequence[str], n_rows: int) -> bool:
        """Return whether irregular quotation marks may have made Polars misread the file.

        `n_rows` is the number of rows that Polars found. When in doubt, count the rows again with
        Python's `csv` module.
        """
        text, separator = self.text, self.separator
        if b'"' not in text:
            return False
        spaced = f'{separator} "'.encode() in text[:_HEAD_BYTES]
        if spaced and f"{separator} ".join(header).encode() in text:
            return True
        if n_rows >= text.count(b"\n") and not self._has_backslashed_quotes():
            return False
        try:
            return sum(1 for _ in self._records(strict=True)) != n_rows
        except csv.Error:
            return True

    def requoted(self) -> Self:
        r"""Rewrite the file as strict CSV, which Polars can read.

        This repairs a bare quote as in `12" ruler`, a space before a quote, and MySQL's `\"`. It
        also reads a tab-separated file that quotes no cells, so that each quote is part of a text.
        """
        try:
            return self._rewritten()
        except InputError:
            if self._has_one_row_of_tabs_per_line():
                return replace(self, text=re.sub(rb"[^\t\r\n]+", _quoted, self.text))
            if not self._has_backslashed_quotes():
                raise
        doubled = re.sub(rb'\\(["\\])', lambda m: b'""' if m[1] == b'"' else m[1], self.text)
        return replace(self, text=doubled)._rewritten()

    def _has_one_row_of_tabs_per_line(self) -> bool:
        counts = {line.count(b"\t") for line in self.text.splitlines() if line.strip()}
        return self.separator == "\t" and len(counts) == 1 and not self._has_backslashed_quotes()

    def _has_backslashed_quotes(self) -> bool:
        # Searching for one byte is much faster than searching for two, so try that first.
        return b"\\" in self.text and b'\\"' in self.text

    def _rewritten(self) -> Self:
        """Parse the file with Python's `csv` module, and write it again with standard quoting."""
        strict, row = io.StringIO(), 1
        writer = csv.writer(strict, delimiter=self.separator, lineterminator="\n")
        try:
            for record in self._records(strict=True):
                writer.writerow(record)
                row += 1
        except csv.Error as fault:
            if "limit" in str(fault):
                raise limits.long_cell(f"{self.name}: row {row}") from None
            raise InputError(
                f"{self.name}: row {row} has a quotation mark that does not close its cell. "
                'Put the whole cell in quotes, and write each " inside it as "".'
            ) from None
        return replace(self, text=strict.getvalue().encode())

    def _first_rows(self) -> list[list[str]]:
        return list(islice(replace(self, text=self.text[:_HEAD_BYTES])._records(), HEAD_ROWS))

    def _records(self, strict: bool = False) -> Iterator[list[str]]:
        """Iterate over the rows with Python's `csv` module.

        With `strict`, bad quoting is an error.
        """
        csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
        lines = io.TextIOWrapper(io.BytesIO(self.text), "utf-8", "replace", newline="")
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)


def _quoted(cell: re.Match[bytes]) -> bytes:
    return b'"%b"' % cell[0].replace(b'"', b'""')
