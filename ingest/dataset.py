"""A shop's tables to one dataset, either afresh or as changes to a stored one."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ..core.data.dataset import OTHER_IDS, Catalogue, Dataset
from ..core.errors import InputError
from ..core.messages import counted, some
from .catalogue.id_resolution import Products
from .catalogue.items import NO_ITEMS, extra_columns, read_items, require_columns
from .catalogue.non_products import named
from .conversion import catalogue_frame, stored_lines, table_frame, to_dataset
from .customers import NO_CUSTOMERS, read_customers
from .events.gifts import free_gifts
from .events.lines import Lines
from .events.merging import read_history
from .events.statistics import bulk_notes, event_figures
from .settings import DEFAULTS, IngestSettings
from .sources.files import Source
from .table.reader import Reader
from .table.report import IngestReport


@dataclass(frozen=True)
class IngestResult:
    dataset: Dataset
    report: IngestReport
    settings: IngestSettings
    """The given ones, with the date order, clock and rating scale that the files settled.

    Read later files of the same shop with these: one day's rows may not show them.
    """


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
        The `dataset`, a `report` of what became of every row, and the `settings` for later files.

    Raises:
        InputError: If a file cannot be read. The message names the cause and the cure.
    """
    reader, sources = Reader(settings), _several(events)
    if items is None and not sources:
        raise InputError("There is nothing to read. Give --items, --events or both.")
    if isinstance(items, Catalogue):
        catalogue, attributes = catalogue_frame(items), items.attributes
    elif items is None:
        catalogue, attributes = NO_ITEMS, ()
    else:
        table = reader.open(items, "items", settings.attributes)
        require_columns(table, settings.attributes, "--attribute")
        catalogue = read_items(table, Products(NO_ITEMS)).drop("file", "row")
        table.require_rows()
        attributes = tuple(extra_columns(table, settings.attributes))
    lines, catalogue = read_history(reader, sources, catalogue)
    people = NO_CUSTOMERS
    if customers is not None:
        table = reader.open(customers, "customers")
        people = read_customers(table, lines["customer"].values)
    if not isinstance(items, Catalogue):
        reader.check_choices()
    if not len(catalogue):
        raise _nothing_left(reader.report)
    return _assembled(reader, catalogue, attributes, people, lines)


def read_changes(
    dataset: Dataset,
    items: Source | None = None,
    events: Source | Sequence[Source] = (),
    settings: IngestSettings = DEFAULTS,
) -> IngestResult:
    """The dataset with new or changed items and new events. The report is of the new files.

    Only the cells that `items` fills are changed. Stored events count as the oldest export, so a
    file that was read before changes nothing, and a newer cancellation removes its stored lines.
    """
    reader = Reader(settings)
    catalogue, attributes = catalogue_frame(dataset.items), dataset.items.attributes
    if items is not None:
        table = reader.open(items, "items", settings.attributes)
        changes = read_items(table, Products(catalogue)).drop("file", "row")
        untitled = changes.filter(pl.col("title").is_null()).join(catalogue, "item_id", "anti")
        if len(untitled):
            table.note(
                f"added {counted(len(untitled), 'new item')} with no title: "
                f"{some(untitled['item_id'].sort())}. If you meant to change stored items, spell "
                f"the ids as the model does: {some(catalogue['item_id'].head(3))}."
            )
        catalogue = _changed(catalogue, changes)
        attributes += tuple(extra_columns(table, settings.attributes))
    lines, catalogue = read_history(reader, _several(events), catalogue, stored_lines(dataset))
    people = table_frame(dataset.customers, "customer_id").filter("listed")
    return _assembled(reader, catalogue, attributes, people, lines)


def _several(events: Source | Sequence[Source]) -> Sequence[Source]:
    return events if isinstance(events, list | tuple) else [] if events is None else [events]


def _changed(items: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """Filled cells replace the stored ones. Other ids are added: old orders still use them."""
    # An item that was held back only for not being listed is now for sale, unless the row says no.
    held_back = ~pl.col("listed") & pl.col("item_id").is_in(changes["item_id"].implode())
    items = items.with_columns(pl.col("available") | held_back)
    both = pl.concat([changes, items], how="diagonal")
    touched = pl.col("item_id").is_in(changes["item_id"].implode())
    other_ids = [name for name in both.columns if name.startswith(OTHER_IDS)]
    ids = pl.col(other_ids).drop_nulls().str.split("\n").explode().drop_nulls()
    merged = (
        both.filter(touched)
        .group_by("item_id")
        .agg(
            pl.exclude(other_ids).drop_nulls().first(),
            ids.unique().sort().str.join("\n").replace("", None),
        )
    )
    return pl.concat([both.filter(~touched), merged], how="diagonal")


def _assembled(
    reader: Reader,
    items: pl.DataFrame,
    attributes: Sequence[str],
    customers: pl.DataFrame,
    lines: Lines,
) -> IngestResult:
    gift = pl.col("item_id").is_in(free_gifts(lines, items, reader))
    # A catalogue that came ready may still hold what the settings exclude.
    held_back = gift | named(items, reader.settings.exclude)
    items = items.with_columns(pl.col("available").fill_null(True) & ~held_back)
    dataset = to_dataset(items, attributes, customers, lines)
    in_files = (lines.frame["row"] > 0).to_numpy()
    events = dataset.events if in_files.all() else dataset.events.take(in_files)
    reader.report.figures = event_figures(events, dataset.items.listed)
    reader.report.notes += bulk_notes(events)
    return IngestResult(dataset, reader.report, reader.settings.overridden(**reader.learned))


def _nothing_left(report: IngestReport) -> InputError:
    file_report = report.files[0]
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in file_report.dropped.items())
    return InputError(f"{file_report.name}: every row was dropped ({reasons}). Check the export.")
