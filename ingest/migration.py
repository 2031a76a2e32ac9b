"""Estimate the records that models of older formats did not store.

A model of format 1 stored only its dataset, and a model of format 2 stored no variants. The rest of
each migration is in `core/storage/migrations/`, which cannot import `ingest`.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from ..core.arrays import NO_TIME
from ..core.data.dataset import Dataset
from ..core.data.events import Kind
from ..core.data.ids import Ids
from ..core.data.live_state import Variants
from .catalogue.facts import STATED, ready_facts
from .catalogue.variants import NO_VARIANTS
from .cells.categorical import Categorical
from .cells.identifiers import isbn_keys
from .conversion import catalogue_frame, table_frame, to_cells
from .events.lines import LINE, LINE_DEFAULTS, LOAN, NEW, RETURN, LineOrigin, Lines
from .events.titles import without_contacts
from .records import Records

_MEASURES = ("kind", "quantity", "rating", "seconds", "weight")
_NOT_IN_A_DATASET = ("statement", "reach", "variant", "title", "price")


def records_of_format_1(dataset: Dataset) -> Records:
    """Estimate the rows of a shop's original files from the dataset of an old saved model.

    Models saved in storage format 1 kept only the cleaned dataset, and an update needs the rows.
    """
    items, lines = catalogue_frame(dataset.items), _event_lines(dataset)
    titles = items.select(pl.when(~pl.col("listed")).then(pl.coalesce("^title$", None)))
    titles = Categorical.of(titles.to_series().cast(pl.String))
    lines = lines.with_named(
        variant=lines["item"].map(isbn_keys),
        title=without_contacts(Categorical(titles.values, lines["item"].spread(titles.codes))),
    )
    # Format 1 stored loans as purchases. Events with no orders and no returns are a library's.
    kind, in_a_shop = pl.col("kind"), (RETURN | pl.col("order").is_not_null()).any()
    frame = lines.frame.with_columns(
        statement=pl.lit(LineOrigin.MIGRATED.value),
        reach=pl.col("time").max().fill_null(NO_TIME),
        kind=pl.when(in_a_shop).then(kind).otherwise(kind.replace(Kind.PURCHASE.value, LOAN)),
    )
    listed = items["listed"]
    has_catalogue = listed.any() and not (items["available"] & ~listed).any()
    sold = np.zeros(len(items), bool)
    sold[dataset.events.item_index[dataset.events.quantity > 0]] = True
    # An unlisted item's title is now on its lines. Its availability is kept as a fact only if the
    # item would be offered by default, which is when it has sold and there is no catalogue.
    items = items.with_columns(
        pl.when("listed").then(pl.col("^title$")).name.keep(),
        available=pl.when(listed | (pl.Series(sold) & (not has_catalogue))).then("available"),
    )
    return Records(
        items=ready_facts(items),
        customers=table_frame(dataset.customers, "customer_id").filter("listed"),
        lines=lines.with_frame(frame.cast(LINE)),
        attributes=dataset.items.attributes,
        has_catalogue=has_catalogue,
        may_hold_woo_counters=True,
    )


def _event_lines(dataset: Dataset) -> Lines:
    """Convert a dataset's events back to the row format of a parsed file.

    The columns that a dataset does not keep, such as title and price, are left blank.
    """
    events = dataset.events
    ids = {
        "item": dataset.items.ids,
        "customer": dataset.customers.ids,
        "session": events.session_ids,
        "order": events.order_ids,
    }
    frame = pl.DataFrame(
        {
            **{name: pl.Series(events.columns[f"{name}_index"]).replace(-1, None) for name in ids},
            **{name: pl.Series(events.columns[name], nan_to_null=True) for name in _MEASURES},
            "time": pl.Series(events.time).replace(NO_TIME, None),
        }
    )
    frame = frame.with_columns(file=-1, row=0, cancelled=False, **dict.fromkeys(_NOT_IN_A_DATASET))
    frame = frame.with_columns(**LINE_DEFAULTS)
    names = {name: to_cells(texts) for name, texts in ids.items()}
    return Lines(frame.select(LINE.names()).cast(LINE), names)


def dropped_before_migration(lines: pl.DataFrame) -> pl.Series:
    """Return whether each newly read row is a cancelled sale that an old model had dropped.

    Models saved in storage format 1 kept no trace of cancelled sales, so reading an old export
    again would restore those sales. A file counts as an old export if it shares rows with the
    model, and has no event later than the model's last. If such a file has a dated sale that the
    model lacks, the sale is assumed to have been cancelled.
    """
    migrated = lines.filter(statement=LineOrigin.MIGRATED.value)
    end = migrated.select(pl.col("time").max()).item() or NO_TIME
    known = pl.col("key").is_in(pl.col("key").filter(~NEW).implode())
    shared = pl.col("key").is_in(migrated["key"].implode())
    in_old_export = pl.col("reach").le(end) & shared.any().over("statement")
    is_order_line = pl.col("order").is_not_null() & ~RETURN & ~pl.col("cancelled")
    dropped = NEW & in_old_export & is_order_line & ~known & (pl.col("time") < end)
    return lines.select(dropped.fill_null(value=False)).to_series()


def with_estimated_variants(records: Records, variants: Variants, item_ids: Ids) -> Records:
    """Give `records` the product variants, such as sizes, of a model that did not store any.

    `variants` were estimated from the products' alternative ids, and refer to products by position
    in `item_ids`. Each variant gets the stock of its product.
    """
    made_up = pl.DataFrame(
        {"item_id": [*item_ids.take(variants.items)], "ids": [*variants.ids]},
        NO_VARIANTS.select("item_id", "ids").schema,
    )
    stock = records.items.select(
        "item_id",
        in_stock=pl.coalesce("in_stock", "available"),
        in_stock_at=pl.coalesce(f"^{STATED}in_stock$", pl.lit(None, pl.Float64)),
        estimated=True,
    )
    estimated = pl.concat([NO_VARIANTS, made_up.join(stock, "item_id")], how="diagonal")
    return replace(records, variants=estimated)
