"""Open a shop's files as tables, and report what is wrong with all of them in one error."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import cast

from ..core.errors import InputError
from . import inspection
from .catalogue import unread_columns
from .sources.files import Source
from .sources.sheets import EmptyFileError, sheet_name
from .table.reader import MappedTable, Reader


def several(events: Source | Sequence[Source]) -> Sequence[Source]:
    """Return the event sources as a sequence, whether one source, several or None was given."""
    if events is None:
        return []
    if isinstance(events, list | tuple):
        return events
    return [cast(Source, events)]


def open_table(reader: Reader, source: Source, name: str) -> MappedTable:
    """Open a file as the table `name` and map its columns. Raise an error if any are missing."""
    if name == "events":
        table = reader.open(source, name, spare=inspection.worth_a_look)
        inspection.inspect(table)
    elif name == "items":
        table = reader.open(
            source, name, reader.settings.further_columns, unread_columns.worth_a_look
        )
        table.require("item_id", "title")
    else:
        table = reader.open(source, name)
        table.require("customer_id")
    return table


def open_unless_empty(reader: Reader, source: Source, name: str) -> MappedTable | None:
    """Open a file as `open_table` does. If the file has no rows, add a note and return None.

    A day without orders, refunds or new customers gives such a file.
    """
    with suppress(EmptyFileError):
        table = open_table(reader, source, name)
        if len(table.rows):
            return table
    reader.report.notes.append(f"{sheet_name(source, f'the {name} frame')}: it has no rows.")
    return None


@contextmanager
def naming_all_faults(
    reader: Reader,
    items: Source | None,
    events: Source | Sequence[Source],
    customers: Source | None,
) -> Iterator[None]:
    """Report the errors of all input files together, if the `with` block raises `InputError`.

    The files that `reader` has not opened yet are checked too, and one `InputError` lists each
    distinct cause.
    """
    try:
        yield
    except InputError as first:
        given = [
            (items, "items"),
            *((e, "events") for e in several(events)),
            (customers, "customers"),
        ]
        faults = {_cause(first): str(first)}
        given = [(source, name) for source, name in given if source is not None]
        for source, name in given[reader.n_opened :]:
            try:
                open_unless_empty(reader, source, name)
            except InputError as fault:
                # Report a cause once, even if twelve monthly files share it.
                faults.setdefault(_cause(fault), str(fault))
        raise InputError("\n".join(faults.values())) from None


def _cause(fault: InputError) -> str:
    """Return an error's message without the file name at its start."""
    return str(fault).partition(": ")[2] or str(fault)
