"""Read a shop's files into its records: afresh, or on top of the records that a model keeps."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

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

Reading = tuple[Records, IngestSettings, IngestReport]
"""The arguments of `derive`."""

_TOO_MANY_STRANGERS = 20
"""An update may name a few unknown items and no known one. A build may not."""


@dataclass(frozen=True)
class Memory:
    """What a model's folder remembers of the files that it has read before."""

    records: Records = field(default_factory=Records)
    """The records of the current version."""
    file_times: dict[str, float] = field(default_factory=dict)
    """By checksum, the time that each catalogue file spoke for. Reading a catalogue adds to it."""
    options: frozenset[str] = frozenset()
    """The settings that come from an earlier build. New files need not have their columns."""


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
) -> Reading:
    """Read a build's files into new records. `memory` is that of the folder being built into."""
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
) -> Reading:
    """The records with an update's files added. `catalogue` is the one last derived from them."""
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
    """One table of events, several or none, as a list."""
    return events if isinstance(events, list | tuple) else [] if events is None else [events]


def _open(reader: Reader, source: Source, name: str) -> MappedTable:
    """A table whose columns are known. Otherwise it is refused, with all that it lacks."""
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
    """When one file is refused, look at the later ones too, so that one message covers them."""
    try:
        yield
    except InputError as first:
        given = [
            (items, "items"),
            *((e, "events") for e in several(events)),
            (customers, "customers"),
        ]
        faults = {str(first).partition(": ")[2] or str(first): str(first)}
        for source, name in [pair for pair in given if pair[0] is not None][reader.n_opened :]:
            try:
                _open(reader, source, name)
            except InputError as fault:
                # A year of monthly files with the same fault needs saying once.
                faults.setdefault(str(fault).partition(": ")[2] or str(fault), str(fault))
        raise InputError("\n".join(faults.values())) from None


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
    """Add a catalogue file's facts to the records. Also return the time it speaks for."""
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
    """A file of prices or stock lists nothing new, where the shop's items have titles."""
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
        if records.has_catalogue and len(lines["item"].values) >= (
            _TOO_MANY_STRANGERS if updating else 1
        ):
            _require_a_match(table, lines, known)
        parts.append(
            lines.with_frame(lines.frame.with_columns(statement=pl.lit(statement, pl.Int32)))
        )
    if not parts:
        raise InputError(
            f"{reader.report.files[-1].name} holds no order lines. "
            "Give --events those too, which are in wc_order_product_lookup."
        )
    reader.report.notes += [] if statuses else warnings
    lines = with_statuses(Lines.joined(parts), statuses, reader.report)
    return replace(records, lines=lines.with_frame(with_rating_shares(lines.frame, reader)))


def _require_a_match(table: MappedTable, lines: Lines, items: pl.DataFrame) -> None:
    """Refuse events that share no id with the catalogue."""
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
    """Filled cells replace the stored ones."""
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


def _finished(records: Records, reader: Reader) -> Reading:
    found = {*records.encodings, *(file.encoding for file in reader.report.files if file.encoding)}
    records = with_user_ids(records, reader)
    records = replace(records, encodings=tuple(sorted(found - {*UNICODE})))
    given = reader.settings
    learned = {
        name for name in ("date_order", "utc_offset", "rating_scale") if name in reader.learned
    }
    learned = {name for name in learned if getattr(given, name) is None}.union(given.learned)
    return records, given.overridden(**reader.learned, learned=sorted(learned)), reader.report
