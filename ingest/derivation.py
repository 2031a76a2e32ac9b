"""Derive a shop's dataset from its records. A build and an update both use this one function."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ..core.arrays import Weights
from ..core.data.dataset import OTHER_IDS, Dataset
from ..core.data.live_state import Variant
from ..core.data.sale_details import SaleDetails
from ..core.errors import InputError
from .catalogue.facts import OFFERED, concluded
from .catalogue.id_resolution import SPELLINGS, Products, note_spellings, plainly_spelt, same_items
from .catalogue.non_products import CHARGE, listing, non_products
from .catalogue.variants import deciding_variants, stock_counts, with_variant_stock
from .cells.categorical import text_order
from .conversion import to_dataset
from .events.browsing import without_unknown_browsing
from .events.buyers import named_guests
from .events.free_gifts import free_gifts
from .events.gift_purchases import with_gifts_apart
from .events.history import current_lines
from .events.lines import NEW, Lines
from .events.sale_details import sale_details
from .events.statistics import bulk_notes, event_figures
from .events.titles import commonest_titles, is_harmless_id
from .records import Records
from .settings import IngestSettings
from .table.preview import add_preview
from .table.report import IngestReport


@dataclass(frozen=True)
class IngestResult:
    """The dataset read from a shop's files, with a report and the data that an update needs."""

    dataset: Dataset
    report: IngestReport
    settings: IngestSettings
    """The given settings, plus the date order, time zone and rating scale detected in the files.

    Use these settings for the shop's later files, which may have too few rows for detection.
    """
    records: Records
    """The records to store for the next update: everything that was read, except repeated rows."""
    sold_out: Sequence[str] = ()
    """The ids of the items that would be available if they were in stock."""
    variants: Mapping[str, Sequence[Variant]] = field(default_factory=dict)
    """By product id, the variants of each product that has several."""
    stock_counts: Weights = field(default_factory=lambda: np.zeros(0, np.float32))
    """Each item's units in stock, or NaN if unknown. It is empty if no count is known."""
    sale_details: SaleDetails = field(default_factory=SaleDetails.empty)
    """The order lines that the service needs to match later returns, if they were asked for."""


def derive(
    records: Records,
    settings: IngestSettings,
    report: IngestReport | None = None,
    *,
    with_sale_details: bool = False,
) -> IngestResult:
    """Compute the clean dataset from the rows of a shop's files, which `records` holds.

    This drops duplicates, merges the ids of one product, and decides which items are available.
    Pass the `report` of the files that were just read, and the rows dropped here are added to it.
    Ask for the sale details if the dataset is for a model that will take live events.
    """
    report = report or IngestReport()
    lines, spellings = _with_products(records, report)
    lines, _, to_store, unmerged = current_lines(lines, settings, report)
    details = sale_details(unmerged) if with_sale_details else SaleDetails.empty()
    del unmerged  # This is a second copy of every event.
    lines = without_unknown_browsing(with_gifts_apart(lines), records.items["item_id"])
    items = _with_spellings(_with_line_items(records, lines), spellings)
    items = with_variant_stock(items, records.variants)
    lines, items = _without_non_products(lines, items, settings, report)
    restocked = items.filter(~OFFERED, pl.col("on_sale").fill_null(value=True))
    restocked = restocked.with_columns(in_stock=True)
    if len(restocked):
        restocked = _offered(restocked, lines, records.has_catalogue)
    items = _offered(items, lines, records.has_catalogue)
    if not len(items):
        raise _nothing_left(report)
    gift = pl.col("item_id").is_in(free_gifts(lines, items, settings, report))
    items = items.with_columns(pl.col("available") & ~gift)
    sold_out = restocked.filter("available", ~gift)["item_id"].to_list() if len(restocked) else []
    customers = records.customers.filter(~named_guests(records.customers["customer_id"], settings))
    dataset = to_dataset(items, records.attributes, customers, lines)

    in_files = (lines.frame["row"] > 0).to_numpy()
    events = dataset.events if in_files.all() else dataset.events.take(in_files)
    report.figures = event_figures(events, dataset.items.listed)
    add_preview(report, records.lines, lines, items)
    report.notes += bulk_notes(events)
    kept = records.lines.frame
    kept = kept if len(to_store) == len(kept) else kept[to_store["index"]]
    kept = kept.with_columns(to_store.drop("index"))
    variants = deciding_variants(records.variants)
    ids = items["item_id"].gather(text_order(items["item_id"]))
    counts = stock_counts(records.items, records.variants, ids)
    return IngestResult(
        dataset,
        report,
        settings,
        records.with_lines(kept),
        sold_out,
        variants,
        (counts if counts.count() else counts.clear()).to_numpy(),
        details,
    )


def _with_products(records: Records, report: IngestReport) -> tuple[Lines, pl.DataFrame]:
    """Return the event rows, with each item id, such as a SKU, replaced by its product's id.

    Also return the pairs of ids that were merged as two spellings of one product.
    """
    lines, facts = records.lines, records.items
    known = facts["item_id"].implode()
    if lines["item"].values.is_in(known).all():
        return lines, pl.DataFrame()
    if any(name.startswith(OTHER_IDS) for name in facts.columns):
        products = Products(facts)
        resolved = lines["item"].map(
            lambda ids: ids.zip_with(ids.is_in(known), products.by_other_id(ids).fill_null(ids))
        )
        lines = lines.with_named(item=resolved)
    if plainly_spelt(pl.concat([facts["item_id"], lines["item"].values])):
        return lines, pl.DataFrame()
    since = lines.frame.group_by("item").agg(since=pl.col("statement").min(), new=NEW.any())
    unknown = (
        pl.DataFrame({"item_id": lines["item"].values, "title": commonest_titles(lines)})
        .with_row_index("item")
        .join(since, "item")
        .filter(~pl.col("item_id").is_in(known))
    )
    spellings = same_items(pl.concat([facts.select("item_id", "title"), unknown], how="diagonal"))
    note_spellings(spellings.join(unknown.filter("new"), "item_id", "semi"), report)
    if len(spellings):
        lines = lines.with_named(item=lines["item"].map(lambda ids: ids.replace(*spellings)))
    return lines, spellings


def _with_line_items(records: Records, lines: Lines) -> pl.DataFrame:
    """Return the catalogue's items, plus a row for each item that appears only in the events.

    The added rows have `listed` set to false. An item outside the catalogue that has no title gets
    its most common title in the events.
    """
    facts, ids = records.items, lines["item"].values
    others = ids.filter(~ids.is_in(facts["item_id"].implode())).to_frame("item_id")
    items = pl.concat([facts, others.with_columns(listed=False)], how="diagonal")
    nameless = items["title"].is_null() & ~(items["listed"] & records.has_catalogue)
    if not nameless.any() or not len(lines["title"].values):
        return items
    titles = pl.col("item_id").replace_strict(ids, commonest_titles(lines), default=None)
    return items.with_columns(title=pl.when(nameless).then(titles).otherwise("title"))


def _with_spellings(items: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Add a column to `items` that lists the other spellings of each product's id.

    `pairs` has a spelling, such as an ISBN with hyphens, in `item_id`, and the product's id in
    `product`. The spellings are stored so that requests and later files can use them.
    """
    if not len(pairs):
        return items
    joined = pairs.group_by("product").agg(pl.col("item_id").sort().str.join("\n"))
    added = pl.col("item_id").replace_strict(*joined, default=None)
    both = pl.concat_str(pl.col(f"^{SPELLINGS}$"), added, separator="\n", ignore_nulls=True)
    return items.with_columns(both.replace("", None).alias(SPELLINGS))


def _without_non_products(
    lines: Lines, items: pl.DataFrame, settings: IngestSettings, report: IngestReport
) -> tuple[Lines, pl.DataFrame]:
    """Drop charges, such as postage, and excluded items from the events and the catalogue."""
    frame, ids = lines.frame, lines["item"].values
    for reason, dropped in non_products(items, settings).items():
        if not len(dropped):
            continue
        gone = dropped["item_id"].implode()
        frame = report.drop(
            frame, pl.col("item").is_in(ids.is_in(gone).arg_true().implode()), reason
        )
        items = report.drop(items, pl.col("item_id").is_in(gone), reason)
        if reason == CHARGE and any(CHARGE in file.dropped for file in report.files):
            report.notes.append(
                f"Charges, not products (--keep overrides): {listing(dropped, 30)}."
            )
    return lines.with_frame(frame), items


def _offered(items: pl.DataFrame, lines: Lines, has_catalogue: bool) -> pl.DataFrame:
    """Keep the items that are in the catalogue or have events, and mark which may be recommended.

    The mark is the column `available`. An item must be on sale, in stock and in the catalogue. If
    the shop gave no catalogue, it is enough that the item has sold and is not marked unavailable.
    """

    def among(chosen: pl.Series) -> pl.Expr:
        found = np.zeros(len(lines["item"].values), bool)
        found[chosen.to_numpy()] = True
        return pl.col("item_id").is_in(lines["item"].values.filter(found).implode())

    codes, listed = lines.frame["item"], pl.col("listed")
    items = concluded(items).filter(listed | among(codes))
    if has_catalogue:
        return items.with_columns(pl.col("available") & listed)
    # A title that serves as an id cannot be cleaned, so an id with contact details is not offered.
    harmless = is_harmless_id(items["item_id"])
    positive = lines.frame["quantity"] > 0
    sold = pl.lit(value=True) if positive.all() else among(codes.filter(positive))
    return items.with_columns(pl.col("available") & (listed | (sold & harmless)))


def _nothing_left(report: IngestReport) -> InputError:
    if not report.files:
        return InputError("No item would be left in the model. Build a new one in its place.")
    file = report.files[0]
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in file.dropped.items())
    return InputError(f"{file.name}: every row was dropped ({reasons}). Check the export.")
