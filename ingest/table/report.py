"""The ingest report: what became of every row. It holds no customer's id or details."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import PurePath
from typing import Any

import polars as pl

from ..schema.mapping import aliases

SAMPLE = 5


@dataclass
class FileReport:
    """One file or frame. Rows read are always rows kept plus rows dropped."""

    table: str
    name: str
    encoding: str | None
    layout: str | None
    headers: Sequence[str]
    columns: dict[str, list[str]]
    """The headers that each column was read from."""
    read: int
    dropped: dict[str, int] = field(default_factory=dict)
    samples: dict[str, list[int]] = field(default_factory=dict)
    """The first row numbers for each reason."""

    @property
    def kept(self) -> int:
        return self.read - sum(self.dropped.values())

    @property
    def unread(self) -> list[str]:
        used = {header for headers in self.columns.values() for header in headers}
        return [header for header in self.headers if header not in used]


@dataclass
class IngestReport:
    files: list[FileReport] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Repairs and doubts, one sentence or two each."""
    figures: dict[str, Any] = field(default_factory=dict)
    """What the kept events amount to: customers, items, first and last time, guests, matches."""
    first_rows: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """A few events and items, as they were understood."""

    def drop(self, rows: pl.DataFrame, chosen: pl.Expr | pl.Series, reason: str) -> pl.DataFrame:
        """The rows that are not chosen. `file` is a position in `files`; `row` 0 is no file's."""
        mask = rows.select(chosen).to_series().fill_null(False)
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
        """Rows read, kept and dropped by reason, over all the files of one table."""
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
        """What `tuijian check --format json` prints."""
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
        """The columns as they were read, in the words of `--map`."""
        entries = []
        for file_report in self.files:
            alike = all(
                a.columns == file_report.columns for a in self.files if a.table == file_report.table
            )
            scope = file_report.table if alike else PurePath(file_report.name).name
            for column in aliases(file_report.table):
                entries += [f"{scope}:{column}={h}" for h in file_report.columns.get(column, [])]
        return list(dict.fromkeys(entries))
