"""Catalogue facts: the newest non-blank value of each item and column, over all files so far.

Listing (`on_sale`) and stock (`in_stock`) are separate facts, so a file can change either alone. A
catalogue from a saved layer has only `available`, which applies until a file states `on_sale` or
`in_stock`.
"""

import polars as pl

from ...core.data.dataset import OTHER_IDS

NO_FACTS = pl.DataFrame(
    schema={
        "item_id": pl.String,
        "file": pl.Int32,
        "row": pl.UInt32,
        "listed": pl.Boolean,
        "on_sale": pl.Boolean,
        "in_stock": pl.Boolean,
        "available": pl.Boolean,
        "published": pl.Int64,
        "title": pl.String,
    }
)
STATED = "stated:"
"""The name prefix of a column that holds the time at which a file stated a fact. The time decides
between the file and a live change to the same fact."""
OFFERED = pl.coalesce(pl.min_horizontal("on_sale", "in_stock"), "available", True)
"""An expression for whether an item is both on sale and in stock. Unknown facts count as true."""


def ready_facts(items: pl.DataFrame) -> pl.DataFrame:
    """Add the standard catalogue columns to items that were not read from a shop's file.

    Such items come from a saved model, for example. They get file number -1 and row number 0.
    """
    no_place = {"file": pl.lit(-1, pl.Int32), "row": pl.lit(0, pl.UInt32)}
    return pl.concat([NO_FACTS, items.with_columns(**no_place)], how="diagonal")


def concluded(facts: pl.DataFrame) -> pl.DataFrame:
    """Add the column `available` to catalogue rows: whether the item is on sale and in stock.

    The columns that are no longer needed are dropped: `on_sale`, `in_stock`, `stock_count`, the
    file and row numbers, and the timestamps.
    """
    spent = "file", "row", "on_sale", "in_stock", "stock_count", f"^{STATED}.*$"
    return facts.with_columns(available=OFFERED).select(pl.exclude(spent))


def stamped(changes: pl.DataFrame, seconds: float) -> pl.DataFrame:
    """Record the time `seconds` for each non-blank value in catalogue rows, such as a price.

    Each column gets a timestamp column beside it, except ids, stock counts and bookkeeping columns.
    The times later decide whether a file's value or a change sent to the running service is newer.
    """
    own = ("item_id", "file", "row", "listed", "stock_count")
    facts = (name for name in changes.columns if name not in own and not name.startswith(OTHER_IDS))
    return changes.with_columns(
        pl.when(pl.col(name).is_not_null()).then(seconds).alias(STATED + name)
        for name in facts
        if changes[name].count()
    )


def changed(facts: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """Merge new catalogue rows (`changes`) into the stored rows (`facts`), by item id.

    Each non-blank cell replaces the stored value. An item's alternative ids, such as SKUs, are
    added to the stored ids instead, because old orders still use the old ids.
    """
    if not len(facts):
        return pl.concat([facts, changes], how="diagonal")
    both = pl.concat([changes, _without_ids_of(changes, facts)], how="diagonal")
    touched = pl.col("item_id").is_in(changes["item_id"].implode())
    other_ids = [name for name in both.columns if name.startswith(OTHER_IDS)]
    ids = pl.col(other_ids).drop_nulls().str.split("\n").explode().drop_nulls()
    merged = (
        both.filter(touched)
        .group_by("item_id")
        .agg(
            pl.exclude("listed", *other_ids).drop_nulls().first(),
            pl.col("listed").any(),
            ids.unique().sort().str.join("\n").replace("", None),
        )
    )
    return pl.concat([both.filter(~touched), merged], how="diagonal")


def _without_ids_of(changes: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    """Take a SKU away from its stored product if a newly read product now has that SKU.

    That happens when a shop changes a product's id and keeps its SKUs. `facts` holds the stored
    catalogue rows, which all stay, and `changes` holds the newly read rows.
    """
    new = changes.join(facts, "item_id", "anti")
    for name in {*new.columns} & {*facts.columns}:
        if name.startswith(OTHER_IDS) and new[name].count():
            moved = new[name].str.split("\n").explode().drop_nulls().implode()
            left = pl.col(name).str.split("\n").list.filter(~pl.element().is_in(moved))
            facts = facts.with_columns(left.list.join("\n").replace("", None))
    return facts
