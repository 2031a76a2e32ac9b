"""`tuijian check`, and the short form of its report that `build` and `update` print."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ....core.messages import counted
from ..options import (
    Config,
    CustomersFile,
    EventFiles,
    ItemsFile,
    OutputFormat,
    with_reading_options,
)
from ..output import Format, note, print_json, print_rows, say

if TYPE_CHECKING:
    from ....ingest import Account, Accounts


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
    config: Config = None,
) -> None:
    """Show how the files are read and what becomes of every row, without building."""
    from ....ingest import IngestSettings, read_dataset
    from ...config import save_section, section

    settings = section(config, "ingest", IngestSettings)
    reading = read_dataset(items, events or (), customers, settings)
    accounts = reading.accounts
    if format is Format.JSON:
        print_json(accounts.to_dict())
    elif format is Format.CSV:
        print_rows(_fates(accounts), ("file", "fate", "rows", "first_rows"), format)
    else:
        for line in _report(accounts):
            say(line)
    if save:
        unread = [choice for choice in settings.map if choice.endswith("=")]
        mapped = reading.settings.overridden(map=[*accounts.mapping(), *unread])
        save_section(save, "ingest", mapped)
        note(f"Saved to {save}. Give it to any command with --config {save}.")


def print_summary(accounts: "Accounts") -> None:
    """One line for each file, then the events in figures and the notes, on standard error."""
    for account in accounts.files:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in account.dropped.items())
        note(f"{_heading(account)}: {_balance(account)}" + f" ({reasons})" * bool(reasons))
    for line in (*_figures(accounts), *accounts.notes):
        note(line)


def _report(accounts: "Accounts") -> Iterator[str]:
    for account in accounts.files:
        yield _heading(account)
        for column, headers in account.columns.items():
            yield f"  {column:<12} ← {', '.join(headers)}"
        if account.unread:
            yield f"  not read: {', '.join(account.unread)}"
        yield f"  {_balance(account)}"
        for reason, count in account.dropped.items():
            rows = ", ".join(map(str, account.samples[reason]))
            more = ", …" * (count > len(account.samples[reason]))
            yield f"  {count:>10,}  {reason} (row{'s' * (count > 1)} {rows}{more})"
        yield ""
    yield from _figures(accounts)
    yield from accounts.notes


def _heading(account: "Account") -> str:
    facts = (account.layout or account.table, account.encoding)
    return f"{account.name} ({', '.join(filter(None, facts))})"


def _balance(account: "Account") -> str:
    dropped = account.read - account.kept
    return f"{counted(account.read, 'row')} read = {account.kept:,} kept + {dropped:,} dropped"


def _figures(accounts: "Accounts") -> Iterator[str]:
    figures, rows = accounts.figures, accounts.totals("events")["kept"]
    if not rows:
        return
    counts = [
        (name, figures[name]) for name in ("customers", "orders", "sessions", "items", "returns")
    ]
    dates = "no dates"
    if figures["first_time"]:
        dates = f"from {figures['first_time'][:10]} to {figures['last_time'][:10]}"
    listed = ", ".join(f"{name} {count:,}" for name, count in counts if count)
    yield f"Events: {listed}; {dates}; {figures['guest_rows'] / rows:.1%} of rows by guests."
    if figures["rows_in_catalogue"]:
        orders = f"{figures['orders_in_catalogue']:,} of {figures['orders']:,} orders wholly, "
        yield (
            f"In the catalogue: {figures['rows_in_catalogue']:,} of {rows:,} rows, "
            + orders * bool(figures["orders"])
            + f"{figures['items_in_catalogue']:,} of {figures['items']:,} items."
        )


def _fates(accounts: "Accounts") -> Iterator[dict[str, Any]]:
    for account in accounts.files:
        for fate, rows in {"kept": account.kept, **account.dropped}.items():
            first_rows = account.samples.get(fate)
            yield {"file": account.name, "fate": fate, "rows": rows, "first_rows": first_rows}
