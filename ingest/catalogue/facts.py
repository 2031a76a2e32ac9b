"""Catalogue facts: the newest filled cell of each item and column, over all the files so far.

Listing (`on_sale`) and stock (`in_stock`) are two facts, and a statement of one leaves the other.
`available` is the conclusion that a ready catalogue came with. It holds until either is stated.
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
"""Starts the name of a column that says when a file stated a fact, where a live change has too."""
OFFERED = pl.coalesce(pl.min_horizontal("on_sale", "in_stock"), "available", True)
"""Whether the facts let an item be offered."""


def ready_facts(items: pl.DataFrame) -> pl.DataFrame:
    """The facts in a frame that no file being read holds, such as a saved layer's catalogue."""
    no_place = {"file": pl.lit(-1, pl.Int32), "row": pl.lit(0, pl.UInt32)}
    return pl.concat([NO_FACTS, items.with_columns(**no_place)], how="diagonal")


def concluded(facts: pl.DataFrame) -> pl.DataFrame:
    """The facts as a catalogue has them: with one column for availability."""
    spent = "file", "row", "on_sale", "in_stock", "stock_count", f"^{STATED}.*$"
    return facts.with_columns(available=OFFERED).select(pl.exclude(spent))


def stamped(changes: pl.DataFrame, seconds: float) -> pl.DataFrame:
    """With this time beside each filled cell that a live change could contest."""
    own = ("item_id", "file", "row", "listed", "stock_count")
    facts = (name for name in changes.columns if name not in own and not name.startswith(OTHER_IDS))
    return changes.with_columns(
        pl.when(pl.col(name).is_not_null()).then(seconds).alias(STATED + name)
        for name in facts
        if changes[name].count()
    )


def changed(facts: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """Filled cells replace the stored ones. Other ids are added: old orders still use them."""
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
    """A SKU that a file gives to a new item, as when a product is renamed, leaves its old one."""
    new = changes.join(facts, "item_id", "anti")
    for name in {*new.columns} & {*facts.columns}:
        if name.startswith(OTHER_IDS) and new[name].count():
            moved = new[name].str.split("\n").explode().drop_nulls().implode()
            left = pl.col(name).str.split("\n").list.filter(~pl.element().is_in(moved))
            facts = facts.with_columns(left.list.join("\n").replace("", None))
    return facts
