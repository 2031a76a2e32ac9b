"""Inspect one events table, and report all its missing or ambiguous columns in one error."""

from collections.abc import Iterator

import polars as pl

from ...core.data.event_words import event_kind
from ..events.kinds import unknown_events
from ..schema.column_names import SKIPPED
from ..schema.header_parts import mentions
from ..schema.mapping import aliases, find_headers, is_id, is_vague, recognise
from ..table.reader import MappedTable
from .action_columns import FEW_VALUES, find_actions, is_bystander, is_hinted, unmap_unsure_event
from .date_columns import find_time, is_date
from .evidence import remember, remembered, repeats_of

_WHO = ("customer_id", "session_id", "order_id")


def worth_a_look(head: pl.DataFrame) -> list[str]:
    """Return the headers whose first rows suggest that they hold dates, actions or ratings."""
    explained = recognise("events", head.columns).name

    def could_be_actions(cells: pl.Series) -> bool:
        if is_bystander(cells.name):
            return any(map(event_kind, cells.unique().drop_nulls().sort().head(FEW_VALUES)))
        return is_hinted(cells.name) or cells.n_unique() <= 2 * FEW_VALUES

    return [
        cells.name
        for cells in head
        if is_id(cells.name)
        or mentions(cells.name, "headers.times")
        or is_date(cells.name, cells).any()
        or (not explained and could_be_actions(cells))
    ]


def inspect(table: MappedTable) -> None:
    """Identify an events table's unrecognised columns, such as dates, by looking at their values.

    Raise `InputError` if a column may matter and its meaning stays unclear.
    """
    has_lines = not (table.layout.orders_only or table.layout.user_ids)
    if has_lines:
        table.refuse(_problems(table))


def _problems(table: MappedTable) -> Iterator[str]:
    if "event" in table and "event" not in (*table.chosen, *table.layout.columns):
        unmap_unsure_event(table)
    doubts = []
    if "time" not in table.chosen and table.lacks_days():
        doubts += find_time(table, _unread(table))
    if not table.layout.name:
        doubts += find_actions(table, _unread(table))
    doubts += unknown_events(table)
    _drop_headlines(table)
    no_item = "item_id" not in table and "title" not in table
    missing = ["item_id"] if no_item else []
    if (no_item or doubts) and all(map(table.is_open, _WHO)) and table.file_report.unread:
        missing.append("customer_id")
    if no_item and table.is_open("time") and not doubts:
        missing.append("time")
    if missing:
        yield table.lack_of(*missing)
    yield from doubts


def _unread(table: MappedTable) -> list[str]:
    """Return the headers of an events file that are not in use, and whose values are worth a look.

    Leave out the columns that the user skipped, and headers that clearly name a standard column.
    """
    names = [name for listed in aliases("events").values() for name in listed]
    unread = [header for header in table.file_report.unread if header in table.cells]
    unread = [header for header in unread if not header.startswith(SKIPPED)]
    return [h for h in unread if (is_vague(h) or not find_headers([h], names))]


def _drop_headlines(table: MappedTable) -> None:
    """Unmap the title column of a ratings table if it holds review headlines, not item titles."""
    if "title" in table.chosen or not all(c in table for c in ("rating", "title", "item_id")):
        return
    header = table.headers("title")[0]
    if "order_id" in table or not find_headers([header], ["title", "標題", "description"]):
        return
    steady, varying = repeats_of(table, header, "item_id")
    has_reviews = any(mentions(other, "headers.reviews") for other in table.file_report.unread)
    if remembered(table, header) == "" or (varying > steady if steady or varying else has_reviews):
        del table.file_report.columns["title"]
        remember(table, header, "")
        table.note(f"{header} holds the headlines of reviews, so it names no item.")
