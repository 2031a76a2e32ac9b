"""The commands that read a shop's files: `check`, `build` and `update`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ....core.messages import counted, some
from ...config import Config, save_section
from ..options import (
    CustomersFile,
    EventFiles,
    ItemsFile,
    LayerFolder,
    ModelFolder,
    OutputFormat,
    with_reading_options,
)
from ..output import Format, note, print_json, print_rows, say

if TYPE_CHECKING:
    from ....ingest import FileReport, IngestReport
    from ....recommend import Recommender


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
    """Show how the files would be read and which rows would be dropped, without building."""
    from ....ingest import read_dataset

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
    """Print a short report to standard error: one line for each file, then totals and notes."""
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
    if not rows or not figures["items"]:  # Every kept row may belong to an erased customer.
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


@with_reading_options
def build(
    out: Annotated[Path, Option(metavar="MODEL", help="The folder to save the model in.")],
    items: ItemsFile = None,
    events: EventFiles = None,
    customers: CustomersFile = None,
    product_layer: LayerFolder = None,
    prepare: Annotated[
        list[str] | None,
        Option(metavar="METHOD", help="Also store this method, to spare its first request."),
    ] = None,
    force: Annotated[
        bool,
        Option(
            "--force",
            help="Replace a far larger model or another shop's, or give up lost live events.",
        ),
    ] = False,
    *,
    config: Config,
) -> None:
    """Build a model from a catalogue, events, or both."""
    from ...operations.build import build

    shop = build(
        items,
        events or (),
        customers,
        out=out,
        product_layer=product_layer,
        force=force,
        config=config.amended("recommend", prepare=prepare),
        report=print_summary,
    )
    print_editors(shop)
    note(f"The goal event is a {shop.model.graph.goal}. To change it, set [recommend] goal.")
    example = shop.data.items.ids[shop.data.best_sellers(1)[0]]
    note(f"Saved version {shop.version} of {out}. Try: tuijian similar {out} {example}")


def print_editors(shop: "Recommender") -> None:
    """Print how many items the shop has blocked, and how many have pinned recommendations.

    A blocked item is never recommended. Pinned items come first in another item's "similar" list.
    Also print any ids in these rules that are not in the catalogue.
    """
    editors = shop.editors
    if editors.block or editors.pins:
        note(f"Items blocked: {len(editors.block):,}. Titles with pins: {len(editors.pins):,}.")
    if editors.boosts:
        note(f"Boosts: {some([boost.name for boost in editors.boosts], 10)}.")
    if unknown := editors.unknown(shop.data.items):
        note(f"Named under [editors], but not in the catalogue: {some(unknown, 10)}")


@with_reading_options
def update(
    model: ModelFolder,
    items: ItemsFile = None,
    events: EventFiles = None,
    customers: CustomersFile = None,
    *,
    config: Config,
) -> None:
    """Add new files, live events and blocked or pinned items to a model, without a full build."""
    from ....core.storage.artifact import Artifact
    from ...operations.update import update

    before = Artifact(model, "model").current()
    shop = update(model, items, events or (), customers, config=config, report=print_summary)
    print_editors(shop)
    if shop.version != before:
        note(f"Saved version {shop.version} of {model}.")
    elif config.editors.model_fields_set:
        note(f"Saved the blocks, pins and placements. {model} stays at version {shop.version}.")
    else:
        note(f"There are no files and no new live events, so {model} stays at version {before}.")
