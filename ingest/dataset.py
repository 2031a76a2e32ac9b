"""Read a shop's files into new records, or add them to the records that a model has stored."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

import polars as pl

from ..core.data.dataset import TEXT_FIELDS, Catalogue
from ..core.errors import InputError
from ..core.messages import counted, some
from .catalogue.facts import changed, ready_facts
from .catalogue.freshness import stamped_facts, stamped_variants, stated_at
from .catalogue.id_resolution import Products
from .catalogue.items import ItemFacts, extra_columns, read_items, require_columns
from .catalogue.variants import with_file_variants
from .conversion import catalogue_frame
from .customers import read_customers
from .derivation import IngestResult, derive
from .events.lines import Lines
from .events.parsing import read_events
from .events.ratings import with_rating_shares
from .events.woocommerce import read_statuses, read_user_ids, with_statuses, with_user_ids
from .inspection import inspect, worth_a_look
from .records import Records
from .schema.mapping import find_headers
from .settings import DEFAULTS, IngestSettings
from .sources.encodings import UNICODE
from .sources.files import Source
from .table.messages import shown_headers
from .table.reader import MappedTable, Reader
from .table.report import IngestReport

_MIN_IDS_TO_REQUIRE_MATCH = 20
"""An update's file with this many item ids is refused if none of them is in the catalogue."""


class FilesRead(NamedTuple):
    """The rows read from a shop's files, with the settings used and a report on the reading.

    Pass these fields to `derive` to compute the dataset.
    """

    records: Records
    settings: IngestSettings
    report: IngestReport


@dataclass(frozen=True)
class Memory:
    """The rows, file times and setting names that a model keeps from its earlier input files."""

    records: Records = field(default_factory=Records)
    """The records of the current version."""
    file_times: dict[str, float] = field(default_factory=dict)
    """For each catalogue file's checksum, the time at which its facts were true. Reading a
    catalogue adds an entry."""
    options: frozenset[str] = frozenset()
    """The names of the settings kept from an earlier build. The columns that these settings name
    may be absent from new files."""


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
    learned about their files, such as encodings and timestamps.
    """
    memory = memory or Memory()
    reader = Reader(settings, encodings=memory.records.encodings)
    records = Records(has_catalogue=items is not None)
    if items is None and not several(events):
        raise InputError("There is nothing to read. Give --items, --events or both.")
    if isinstance(items, Catalogue):
        facts = catalogue_frame(items)
        records = Records(ready_facts(facts), attributes=items.attributes)
        records = replace(records, has_catalogue=bool(items.listed.any()))
    with _naming_all_faults(
        reader, None if isinstance(items, Catalogue) else items, events, customers
    ):
        if items is not None and not isinstance(items, Catalogue):
            table = _open(reader, items, "items")
            for name, option in ("attributes", "--attribute"), ("kept_columns", "--keep-column"):
                if name not in memory.options:
                    require_columns(table, getattr(settings, name), option)
            facts = read_items(table, Products(records.items))
            records, listed_at = _with_items(records, table, facts, items, memory)
            table.require_rows()
            records = replace(records, listed_at=listed_at)
        records = _with_events(records, reader, events, records.items, updating=False)
        records = _with_customers(records, reader, customers)
    if items is not None and not isinstance(items, Catalogue):
        _note_lack_of_text(records.items, reader.report)
    if not isinstance(items, Catalogue) and "map" not in memory.options:
        reader.check_choices()
    return _finished(records, reader)


def read_changes(
    records: Records,
    catalogue: Catalogue,
    items: Source | None = None,
    events: Source | Sequence[Source] = (),
    customers: Source | None = None,
    settings: IngestSettings = DEFAULTS,
    file_times: dict[str, float] | None = None,
) -> FilesRead:
    """Read new files for a model update, and add their rows to the stored rows in `records`.

    `catalogue` is the model's current catalogue, which was computed from `records`. `file_times`
    gives the time of each catalogue file read before, by checksum.
    """
    reader = Reader(settings, encodings=records.encodings)
    memory = Memory(records, {} if file_times is None else file_times)
    unlisted = catalogue_frame(
        catalogue.aligned(catalogue.ids.take((~catalogue.listed).nonzero()[0]))
    )

    def known(facts: pl.DataFrame) -> pl.DataFrame:
        listed = facts.filter(~pl.col("item_id").is_in(unlisted["item_id"].implode()) | "listed")
        return pl.concat([listed, unlisted.join(listed, "item_id", "anti")], how="diagonal")

    with _naming_all_faults(reader, items, events, customers):
        if items is not None:
            table = _open(reader, items, "items")
            products, variants = read_items(table, Products(known(records.items)))
            facts = ItemFacts(_listed_if_described(products, records, table), variants)
            records, _ = _with_items(records, table, facts, items, memory)
        records = _with_events(records, reader, events, known(records.items), updating=True)
        return _finished(_with_customers(records, reader, customers), reader)


def several(events: Source | Sequence[Source]) -> Sequence[Source]:
    """Return the event sources as a sequence, whether one source, several or None was given."""
    if events is None:
        return []
    if isinstance(events, list | tuple):
        return events
    return [cast(Source, events)]


def _open(reader: Reader, source: Source, name: str) -> MappedTable:
    """Open a file as the table `name` and map its columns. Raise an error if any are missing."""
    if name == "events":
        table = reader.open(source, name, spare=worth_a_look)
        inspect(table)
    elif name == "items":
        table = reader.open(source, name, reader.settings.further_columns)
        table.require("item_id", "title")
    else:
        table = reader.open(source, name)
        table.require("customer_id")
    return table


@contextmanager
def _naming_all_faults(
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
                _open(reader, source, name)
            except InputError as fault:
                # Report a cause once, even if twelve monthly files share it.
                faults.setdefault(_cause(fault), str(fault))
        raise InputError("\n".join(faults.values())) from None


def _cause(fault: InputError) -> str:
    """Return an error's message without the file name at its start."""
    return str(fault).partition(": ")[2] or str(fault)


def _note_lack_of_text(items: pl.DataFrame, report: IngestReport) -> None:
    if not any(items[name].count() for name in TEXT_FIELDS):
        name, unread = report.files[0].name, shown_headers(report.files[0].unread)
        cure = f" If one of {unread} holds it, add --map title=HEADER or --map description=HEADER."
        report.notes.append(
            f"{name}: the catalogue has no text, such as a title or a description, so items "
            f"cannot be compared by their words.{cure if unread else ''}"
        )


def _with_items(
    records: Records, table: MappedTable, facts: ItemFacts, source: Source, memory: Memory
) -> tuple[Records, float]:
    """Merge the products and variants read from a catalogue file into the stored rows.

    Return the new `Records`, and the time in seconds at which the file's values were current.
    """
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


def _listed_if_described(
    changes: pl.DataFrame, records: Records, table: MappedTable
) -> pl.DataFrame:
    """Count a newly read item as part of the catalogue only if it has a title or a description.

    The answer goes in the column `listed` of `changes`. This stops a file of prices or stock from
    adding nameless items to the catalogue. The rule is skipped for a shop whose items have no
    titles at all.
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


def _with_events(
    records: Records,
    reader: Reader,
    events: Source | Sequence[Source],
    known: pl.DataFrame,
    updating: bool,
) -> Records:
    if not several(events):
        return records
    products, stored = Products(known), records.lines
    parts = [stored] if len(stored.frame) else []
    statuses, warnings = [], []
    last = stored.frame.select(pl.col("statement").max()).item() or 0
    for statement, source in enumerate(several(events), start=last + 1):
        table = _open(reader, source, "events")
        if table.layout.statuses_only:
            statuses.append(read_statuses(table))
            continue
        if table.layout.user_ids:
            reader.report.drop(table.rows, pl.col("row") > 0, "a customer's id, not a line")
            reader.user_ids.append(read_user_ids(table))
            continue
        if table.layout.counters and "customer_id" not in table.chosen:
            reader.files_with_counters.append(len(reader.report.files) - 1)
        lacking = (lack for name, lack in table.layout.lacks.items() if name not in table)
        warnings += [f"{table.file_report.name}: {lack}" for lack in lacking]
        lines = read_events(table, products)
        if not updating:
            table.require_rows()
        min_ids = _MIN_IDS_TO_REQUIRE_MATCH if updating else 1
        if records.has_catalogue and len(lines["item"].values) >= min_ids:
            _require_a_match(table, lines, known)
        parts.append(
            lines.with_frame(lines.frame.with_columns(statement=pl.lit(statement, pl.Int32)))
        )
    if not parts:
        raise InputError(
            f"{reader.report.files[-1].name} holds no order lines. "
            "Give --events those too, which are in wc_order_product_lookup."
        )
    if not statuses:
        reader.report.notes += warnings
    lines = with_statuses(Lines.joined(parts), statuses, reader.report)
    return replace(records, lines=lines.with_frame(with_rating_shares(lines.frame, reader)))


def _require_a_match(table: MappedTable, lines: Lines, items: pl.DataFrame) -> None:
    """Raise an error if none of the item ids in an events file is in the catalogue."""
    listed, ids = items["item_id"].filter(items["listed"]), lines["item"].values
    shared = ids.str.to_uppercase().is_in(items["item_id"].str.to_uppercase().implode())
    if shared.any() or not len(listed):
        return
    header = (table.headers("item_id") or table.headers("title"))[0]
    raise table.refusal(
        f"no id under {header} is in the catalogue. The events name "
        f"{some(ids.sort())}; the catalogue has {some(listed.sort())}. "
        "Name the columns that hold the same ids, with --map FILE:item_id=HEADER."
    )


def _with_customers(records: Records, reader: Reader, source: Source | None) -> Records:
    """Add a customers file to the records. Each non-blank cell replaces the stored value."""
    if source is None:
        return records
    table = _open(reader, source, "customers")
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

    WooCommerce's customer numbers are converted to user ids. The encodings and settings that were
    detected, such as the date order, are stored for later updates.
    """
    found = {*records.encodings, *(file.encoding for file in reader.report.files if file.encoding)}
    records = with_user_ids(records, reader)
    records = replace(records, encodings=tuple(sorted(found - {*UNICODE})))
    given = reader.settings
    learned = {
        name for name in ("date_order", "utc_offset", "rating_scale") if name in reader.learned
    }
    learned = {name for name in learned if getattr(given, name) is None}.union(given.learned)
    settings = given.overridden(**reader.learned, learned=sorted(learned))
    return FilesRead(records, settings, reader.report)
