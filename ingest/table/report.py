"""The ingest report: how many rows of each file were kept or dropped, and why.

The report never holds a customer's id or details.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import PurePath
from typing import Any

import polars as pl

from ..schema.mapping import aliases

SAMPLE = 5
"""The number of example rows that the report shows."""


@dataclass
class FileReport:
    """How one file or data frame was read: its column mapping, and the rows that were dropped."""

    table: str
    name: str
    encoding: str | None
    layout: str | None
    headers: Sequence[str]
    columns: dict[str, list[str]]
    """For each of Tuijian's columns, the file's headers that it was read from."""
    read: int
    """The number of data rows read, which equals the rows kept plus the rows dropped."""
    dropped: dict[str, int] = field(default_factory=dict)
    """The number of rows dropped for each reason."""
    samples: dict[str, list[int]] = field(default_factory=dict)
    """The first few row numbers that were dropped for each reason."""

    @property
    def kept(self) -> int:
        return self.read - sum(self.dropped.values())

    @property
    def unread(self) -> list[str]:
        """The file's headers that are not mapped to any column."""
        used = {header for headers in self.columns.values() for header in headers}
        return [header for header in self.headers if header not in used]


@dataclass
class IngestReport:
    """How all the input files were read: a report per file, warnings, totals and sample rows."""

    files: list[FileReport] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Messages for the user about repairs that were made and data that looks doubtful."""
    figures: dict[str, Any] = field(default_factory=dict)
    """Statistics of the kept events, such as the numbers of customers and guests."""
    first_rows: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """The first few events and items after parsing, for the user to check."""

    def drop(self, rows: pl.DataFrame, chosen: pl.Expr | pl.Series, reason: str) -> pl.DataFrame:
        """Remove the rows where `chosen` is true, count them under `reason`, and return the rest.

        `rows` needs two columns: `file`, an index into `files`, and `row`, the row number. A row
        numbered 0 did not come from these files, and is removed without being counted.
        """
        mask = rows.select(chosen).to_series().fill_null(value=False)
        if not mask.any():
            return rows
        gone = rows.select("file", "row").filter(mask).filter(pl.col("row") > 0)
        for (file,), part in gone.group_by("file"):
            file_report = self.files[file]
            file_report.dropped[reason] = file_report.dropped.get(reason, 0) + len(part)
            first = [*file_report.samples.get(reason, []), *part["row"].sort().head(SAMPLE)]
            file_report.samples[reason] = sorted(first)[:SAMPLE]
        return rows.filter(~mask)

    def totals(self, table: str) -> dict[str, Any]:
        """Count the rows that were read, kept and dropped in all the files of one kind.

        `table` is the kind: "items", "events" or "customers". Dropped rows are counted by reason,
        such as "cancelled".
        """
        files = [file_report for file_report in self.files if file_report.table == table]
        reasons = dict.fromkeys(reason for file_report in files for reason in file_report.dropped)
        return {
            "read": sum(file_report.read for file_report in files),
            "kept": sum(file_report.kept for file_report in files),
            "dropped": {
                r: sum(file_report.dropped.get(r, 0) for file_report in files) for r in reasons
            },
        }

    def to_dict(self) -> dict[str, Any]:
        """Return the report as the JSON object that `tuijian check --format json` prints."""
        return {
            "items": self.totals("items"),
            "events": self.totals("events") | self.figures,
            "customers": self.totals("customers"),
            "files": [
                asdict(file_report) | {"kept": file_report.kept} for file_report in self.files
            ],
            "first_rows": self.first_rows,
            "notes": self.notes,
        }

    def mapping(self) -> list[str]:
        """Return the column mapping that was used, as values for the `--map` option."""
        entries = []
        for file_report in self.files:
            same_table = [other for other in self.files if other.table == file_report.table]
            alike = all(other.columns == file_report.columns for other in same_table)
            scope = file_report.table if alike else PurePath(file_report.name).name
            for column in aliases(file_report.table):
                entries += [f"{scope}:{column}={h}" for h in file_report.columns.get(column, [])]
        return list(dict.fromkeys(entries))
