"""Add the products and variants of a catalogue file to a shop's records."""

from dataclasses import replace

import polars as pl

from ...core.data.dataset import TEXT_FIELDS
from ...core.messages import counted, some
from ..records import Memory, Records
from ..table.messages import shown_headers
from ..table.reader import MappedTable
from ..table.report import IngestReport
from .facts import changed
from .freshness import stamped_facts, stamped_variants, stated_at
from .items import ItemFacts, extra_columns
from .variants import with_file_variants


def note_lack_of_text(items: pl.DataFrame, report: IngestReport) -> None:
    if not any(items[name].count() for name in TEXT_FIELDS):
        name, unread = report.files[0].name, shown_headers(report.files[0].unread)
        cure = f" If one of {unread} holds it, add --map title=HEADER or --map description=HEADER."
        report.notes.append(
            f"{name}: the catalogue has no text, such as a title or a description, so items "
            f"cannot be compared by their words.{cure if unread else ''}"
        )


def with_items(
    records: Records, table: MappedTable, facts: ItemFacts, memory: Memory
) -> tuple[Records, float]:
    """Merge the products and variants read from a catalogue file into the stored rows.

    Return the new `Records`, and the time in seconds at which the file's values were current.
    """
    source = table.source
    seconds = stated_at(source, memory.file_times)
    products = stamped_facts(facts.products, memory.records.items, source, seconds)
    variants = stamped_variants(facts.variants, memory.records.variants, source, seconds)
    extra = extra_columns(table, table.reader.settings.attributes)
    records = replace(
        records,
        items=changed(records.items, products),
        variants=with_file_variants(records.variants, variants),
        attributes=tuple(dict.fromkeys((*records.attributes, *extra))),
    )
    return records, seconds


def listed_if_described(
    changes: pl.DataFrame, records: Records, table: MappedTable
) -> pl.DataFrame:
    """Set the column `listed`, which says whether each newly read item joins the catalogue.

    An item in `changes` joins only if it has a title or a description, so a file of prices or stock
    adds no nameless items. The rule is skipped for a shop whose items have no titles at all.
    """
    if not (records.items["title"].count() or len(records.lines["title"].values)):
        return changes
    changes = changes.with_columns(listed=pl.any_horizontal(pl.col(TEXT_FIELDS[:2]).is_not_null()))
    listed = records.items.filter("listed")
    untitled = changes.filter(~pl.col("listed")).join(listed, "item_id", "anti")["item_id"]
    if len(untitled) and records.has_catalogue:
        table.note(
            f"not offered until a file gives a title: {counted(len(untitled), 'item')} that the "
            f"catalogue lacks ({some(untitled.sort())}). If you meant to change stored items, "
            f"spell the ids as the model does: {some(listed['item_id'].head(3))}."
        )
    return changes
