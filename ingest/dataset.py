"""Read a shop's files into new records, or add them to the records that a model has stored."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import polars as pl

from ..core.data.dataset import Catalogue
from ..core.errors import InputError
from .catalogue.facts import ready_facts
from .catalogue.files import listed_if_described, note_lack_of_text, with_items
from .catalogue.id_resolution import Products
from .catalogue.items import ItemFacts, read_items, require_columns
from .catalogue.product_feed import with_feed, with_previous_fetch
from .conversion import catalogue_frame
from .customers import read_customers
from .derivation import IngestResult, derive
from .events.files import with_events
from .events.woocommerce import read_user_ids, with_user_ids
from .opening import naming_all_faults, open_table, open_unless_empty, several
from .records import Memory, Records
from .schema.mapping import find_headers
from .settings import DEFAULTS, IngestSettings
from .sources.downloads import is_address
from .sources.files import Source
from .sources.sheets import sheet_name
from .table.reader import MappedTable, Reader
from .table.report import IngestReport


class FilesRead(NamedTuple):
    """The rows read from a shop's files, with the settings used and a report on the reading.

    Pass these fields to `derive` to compute the dataset.
    """

    records: Records
    settings: IngestSettings
    report: IngestReport


def read_dataset(
    items: Source | Catalogue | None = None,
    events: Source | Sequence[Source] = (),
    customers: Source | None = None,
    settings: IngestSettings = DEFAULTS,
) -> IngestResult:
    """Read a shop's tables into one checked dataset.

    >>> orders = pl.DataFrame({"會員編號": [42, 42], "貨號": ["007", "7"]})
    >>> dataset = read_dataset(events=orders).dataset
    >>> list(dataset.items.ids), list(dataset.customers.ids)
    (['007', '7'], ['42'])

    Args:
        items: The catalogue: a path, a data frame, or the `items` of an earlier dataset.
        events: One table of events or several. They keep the order of their files and rows.
        customers: Customers and their attributes.
        settings: The `[ingest]` settings.

    Returns:
        The `dataset`, a `report` of what became of every row, the `settings` for later files, and
        the `records` that the dataset was derived from.

    Raises:
        InputError: If a file cannot be read. The message names the cause and the cure.
    """
    return derive(*read_records(items, events, customers, settings))


def read_records(
    items: Source | Catalogue | None,
    events: Source | Sequence[Source],
    customers: Source | None,
    settings: IngestSettings,
    memory: Memory | None = None,
) -> FilesRead:
    """Read a shop's files for a full build, and return their rows, the settings and a report.

    The rows are not yet deduplicated. `memory` holds what earlier builds in the same model folder
    learned about their files, such as their timestamps.
    """
    memory = memory or Memory()
    reader = Reader(settings, earlier_encoding=memory.encoding)
    records = Records(has_catalogue=items is not None)
    if items is None and not several(events):
        raise InputError("There is nothing to read. Give --items, --events or both.")
    if isinstance(items, Catalogue):
        facts = catalogue_frame(items)
        records = Records(ready_facts(facts), attributes=items.attributes)
        records = replace(records, has_catalogue=bool(items.listed.any()))
    with naming_all_faults(
        reader, None if isinstance(items, Catalogue) else items, events, customers
    ):
        if items is not None and not isinstance(items, Catalogue):
            table = open_table(reader, items, "items")
            for name, option in ("attributes", "--attribute"), ("kept_columns", "--keep-column"):
                if name not in memory.options:
                    require_columns(table, getattr(settings, name), option)
            facts = read_items(table, Products(records.items))
            records, listed_at = with_items(records, table, facts, memory)
            table.require_rows()
            records = replace(records, listed_at=listed_at)
        records = _with_events(records, reader, events, records.items)
        records = _with_customers(records, reader, customers)
    if items is not None and not isinstance(items, Catalogue):
        note_lack_of_text(records.items, reader.report)
    if not isinstance(items, Catalogue) and "map" not in memory.options:
        reader.check_choices()
    return _finished(with_previous_fetch(records, memory.records), reader)


def read_changes(
    records: Records,
    catalogue: Catalogue,
    items: Source | None = None,
    events: Source | Sequence[Source] = (),
    customers: Source | None = None,
    settings: IngestSettings = DEFAULTS,
    file_times: dict[str, float] | None = None,
    earlier_encoding: str | None = None,
) -> FilesRead:
    """Read new files for a model update, and add their rows to the stored rows in `records`.

    `catalogue` is the model's current catalogue, which was computed from `records`. `file_times`
    gives the time of each catalogue file read before, by checksum. `earlier_encoding` is the
    `--encoding` of the model's build.
    """
    reader = Reader(settings, earlier_encoding=earlier_encoding, is_update=True)
    memory = Memory(records, {} if file_times is None else file_times)
    with naming_all_faults(reader, items, events, customers):
        if items is not None and (table := open_unless_empty(reader, items, "items")):
            facts = _changed_items(table, records, catalogue)
            records, _ = with_items(records, table, facts, memory)
        records = _with_events(records, reader, events, _known(records, catalogue))
        return _finished(_with_customers(records, reader, customers), reader)


def read_feed(
    records: Records,
    catalogue: Catalogue,
    address: str,
    settings: IngestSettings,
    earlier_encoding: str | None = None,
) -> FilesRead | None:
    """Download the product feed at the URL `address`, and apply its changes to the catalogue.

    `records` holds the stored rows of the shop's files, which are returned with the changes. Return
    None if the feed changes nothing. `catalogue` is the model's current catalogue, and
    `earlier_encoding` is the `--encoding` of the model's build.
    """
    if "://" in address and not is_address(address):
        raise InputError("Its address must start with https:// or http://.")
    reader = Reader(settings, earlier_encoding=earlier_encoding, is_update=True)
    table = open_table(reader, address, "items")
    table.require_rows()
    merged = with_feed(records, table, _changed_items(table, records, catalogue))
    return None if merged is records else _finished(merged, reader)


def _changed_items(table: MappedTable, records: Records, catalogue: Catalogue) -> ItemFacts:
    products, variants = read_items(table, Products(_known(records, catalogue)))
    return ItemFacts(listed_if_described(products, records, table), variants)


def _known(records: Records, catalogue: Catalogue) -> pl.DataFrame:
    """Return the stored catalogue rows, plus a row for each item that appears only in events."""
    unlisted = catalogue_frame(
        catalogue.aligned(catalogue.ids.take((~catalogue.listed).nonzero()[0]))
    )
    is_unlisted = pl.col("item_id").is_in(unlisted["item_id"].implode())
    listed = records.items.filter(~is_unlisted | "listed")
    return pl.concat([listed, unlisted.join(listed, "item_id", "anti")], how="diagonal")


def _with_events(
    records: Records, reader: Reader, events: Source | Sequence[Source], known: pl.DataFrame
) -> Records:
    """Add the events files' rows to `records`. A build needs at least one file that has rows."""
    opened = (open_unless_empty(reader, source, "events") for source in several(events))
    tables = filter(None, opened)
    if first := next(tables, None):
        return with_events(records, reader, chain([first], tables), known)
    if several(events) and not reader.is_update:
        name = sheet_name(several(events)[0], "the events frame")
        raise InputError(f"{name} has no rows. Export it again, or leave it out.")
    return records


def _with_customers(records: Records, reader: Reader, source: Source | None) -> Records:
    """Merge a customers file into the stored customers in `records`, by customer id.

    Each non-blank cell replaces the stored value.
    """
    if source is None or not (table := open_unless_empty(reader, source, "customers")):
        return records
    if table.layout.user_ids:
        reader.user_ids.append(read_user_ids(table))
        records = with_user_ids(records, reader)
        reader.files_with_counters.clear()
        counter = find_headers(table.cells.columns, ["customer_id"])
        table = replace(table, cells=table.cells.drop(counter))
    rows = read_customers(table, records.lines["customer"].values)
    if len(records.customers):
        both = pl.concat([rows, records.customers], how="diagonal")
        rows = both.group_by("customer_id").agg(pl.all().drop_nulls().first())
    return replace(records, customers=rows)


def _finished(records: Records, reader: Reader) -> FilesRead:
    """Finish reading a shop's files, and return the rows, the settings and the report.

    WooCommerce's customer numbers are converted to user ids. The settings that were
    detected, such as the date order, are stored for later updates.
    """
    records = with_user_ids(records, reader)
    given = reader.settings
    learned = {
        name for name in ("date_order", "utc_offset", "rating_scale") if name in reader.learned
    }
    learned = {name for name in learned if getattr(given, name) is None}.union(given.learned)
    settings = given.overridden(**reader.learned, learned=sorted(learned))
    return FilesRead(records, settings, reader.report)
