"""`tuijian check`, and the short form of its report that `build` and `update` print."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ....core.messages import counted
from ...config import Config
from ..options import CustomersFile, EventFiles, ItemsFile, OutputFormat, with_reading_options
from ..output import Format, note, print_json, print_rows, say

if TYPE_CHECKING:
    from ....ingest import FileReport, IngestReport


@with_reading_options
def check(
    items: ItemsFile = None,
    events: EventFiles = None,
    customers: CustomersFile = None,
    save: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the mapping and these options to a settings file."),
    ] = None,
    format: OutputFormat = Format.TABLE,
    *,
    config: Config,
) -> None:
    """Show how the files are read and what becomes of every row, without building."""
    from ....ingest import read_dataset
    from ...config import save_section

    settings = config.ingest
    reading = read_dataset(items, events or (), customers, settings)
    report = reading.report
    if format is Format.JSON:
        print_json(report.to_dict())
    elif format is Format.CSV:
        print_rows(_fates(report), ("file", "fate", "rows", "first_rows"), format)
    else:
        for line in _report(report):
            say(line)
        _print_first_rows(report)
    if save:
        unread = [choice for choice in settings.map if choice.endswith("=")]
        mapped = reading.settings.overridden(map=[*report.mapping(), *unread])
        save_section(save, "ingest", mapped)
        note(f"Saved to {save}. Give it to any command with --config {save}.")


def print_summary(report: "IngestReport") -> None:
    """One line for each file, then the events in figures and the notes, on standard error."""
    for file_report in report.files:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in file_report.dropped.items())
        line = f"{_heading(file_report)}: {_balance(file_report)}"
        note(f"{line} ({reasons})" if reasons else line)
    for line in (*_figures(report), *report.notes):
        note(line)


def _report(report: "IngestReport") -> Iterator[str]:
    for file_report in report.files:
        yield _heading(file_report)
        for column, headers in file_report.columns.items():
            yield f"  {column:<12} ← {', '.join(headers)}"
        if file_report.unread:
            yield f"  not read: {', '.join(file_report.unread)}"
        yield f"  {_balance(file_report)}"
        for reason, count in file_report.dropped.items():
            rows = ", ".join(map(str, file_report.samples[reason]))
            more = ", …" if count > len(file_report.samples[reason]) else ""
            yield f"  {count:>10,}  {reason} ({'rows' if count > 1 else 'row'} {rows}{more})"
        yield ""
    yield from _figures(report)
    yield from report.notes


def _print_first_rows(report: "IngestReport") -> None:
    for table, rows in report.first_rows.items():
        if rows:
            say(f"\nThe first {table}, as they were understood:")
            print_rows(rows, [name for name in rows[0] if any(r[name] is not None for r in rows)])


def _heading(file_report: "FileReport") -> str:
    facts = (file_report.layout or file_report.table, file_report.encoding)
    return f"{file_report.name} ({', '.join(filter(None, facts))})"


def _balance(file_report: "FileReport") -> str:
    dropped = file_report.read - file_report.kept
    return (
        f"{counted(file_report.read, 'row')} read = {file_report.kept:,} kept + {dropped:,} dropped"
    )


def _figures(report: "IngestReport") -> Iterator[str]:
    figures, rows = report.figures, report.totals("events")["kept"]
    if not rows or not figures["items"]:  # All that were kept may be forgotten customers'.
        return
    counts = [(name, figures[name]) for name in ("customers", "orders", "sessions", "items")]
    dates = "no dates"
    if figures["first_time"]:
        dates = f"from {figures['first_time'][:10]} to {figures['last_time'][:10]}"
    listed = ", ".join(f"{name} {count:,}" for name, count in counts if count)
    yield f"Events: {listed}; {dates}; {figures['guest_rows'] / rows:.1%} of rows by guests."
    yield f"Kinds: {', '.join(f'{kind} {n:,}' for kind, n in figures['kinds'].items())}."
    if figures["rows_in_catalogue"]:
        orders = f"{figures['orders_in_catalogue']:,} of {figures['orders']:,} orders wholly, "
        yield (
            f"In the catalogue: {figures['rows_in_catalogue']:,} of {rows:,} rows, "
            + (orders if figures["orders"] else "")
            + f"{figures['items_in_catalogue']:,} of {figures['items']:,} items."
        )


def _fates(report: "IngestReport") -> Iterator[dict[str, Any]]:
    for file_report in report.files:
        for fate, rows in {"kept": file_report.kept, **file_report.dropped}.items():
            first_rows = file_report.samples.get(fate)
            yield {"file": file_report.name, "fate": fate, "rows": rows, "first_rows": first_rows}
