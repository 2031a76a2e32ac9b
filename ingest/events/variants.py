"""Line matching: find a line again when a later file calls its item by another id."""

import polars as pl

from .lines import NEW, RETURN, Lines

_IN_ORDER = ["order", "kind", "returned"]
_LINE = [*_IN_ORDER, "variant"]


def matched_variants(lines: Lines) -> pl.Series:
    """Each row's variant, after earlier rows have taken the id that a new file gives their line.

    That happens within an order, between a row that only the new file has and one that it lacks,
    if they have one title under two items' ids, or if one names a product and the other a variant.
    """
    variants, frame = lines.frame["variant"], lines.frame
    in_several = pl.col("statement").min() < pl.col("statement").max()
    new_orders = frame.select(pl.col("order").filter(NEW).drop_nulls().unique()).to_series()
    rows = frame.with_row_index().with_columns(bare=lines.bare_variants(), returned=RETURN)
    rows = rows.filter(pl.col("order").is_in(new_orders.implode())).filter(in_several.over("order"))
    # An order whose statements all list the same lines has nothing to match.
    n_statements = pl.col("statement").n_unique()
    rows = rows.filter((n_statements.over(_LINE) < n_statements.over("order")).any().over("order"))
    for statement in rows.filter(NEW)["statement"].unique().sort():
        old, new = (rows.filter(side) for side in _before_and_at(statement))
        renamed = _renamed(old.join(new, _LINE, "anti"), new.join(old, _LINE, "anti"))
        rows = rows.update(renamed, on="index")
    return variants.clone().scatter(rows["index"], rows["variant"]) if len(rows) else variants


def _before_and_at(statement: int) -> tuple[pl.Expr, pl.Expr]:
    return pl.col("statement") < statement, pl.col("statement") == statement


def _renamed(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """The `index` of each old row that is a new row's line, with that row's `variant`."""
    product = [*_IN_ORDER, "item"]
    place = pl.int_range(pl.len()).over("statement", *product)
    old = old.sort("quantity", "variant").with_columns(place=place)
    new = new.sort("quantity", "variant").with_columns(place=place)
    pairs = (
        # A row for the product speaks for all its variants, and a variant for one product row.
        old.join(new.filter("bare"), product),
        old.filter("bare").join(new, [*product, "place"]),
        old.join(new, [*_IN_ORDER, "title"]).filter(pl.col("item") != pl.col("item_right")),
    )
    taken = {"variant": "variant_right", "bare": "bare_right"}
    found = pl.concat(pair.select("index", **taken).sort("variant") for pair in pairs)
    return found.unique("index", keep="first")
