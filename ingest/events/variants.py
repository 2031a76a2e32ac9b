"""Match an order line across files when a later file uses another id for its item."""

import polars as pl

from .lines import NEW, RETURN, Lines

_IN_ORDER = ["order", "kind", "returned"]
_LINE = [*_IN_ORDER, "variant"]


def matched_variants(lines: Lines) -> pl.Series:
    """Return each event row's variant id (such as a SKU), updated to the id that a new file uses.

    Two exports can give one order line different ids, and would then count it twice.

    Within one order, an earlier row that the new file lacks is matched to a row that only the new
    file has. The two rows match if they have the same title under different item ids, or if one
    names a product and the other names a variant of that product.
    """
    variants, frame = lines.frame["variant"], lines.frame
    in_several = pl.col("statement").min() < pl.col("statement").max()
    new_orders = frame.select(pl.col("order").filter(NEW).drop_nulls().unique()).to_series()
    rows = frame.with_row_index().with_columns(bare=lines.bare_variants(), returned=RETURN)
    rows = rows.filter(pl.col("order").is_in(new_orders.implode())).filter(in_several.over("order"))
    # Skip the orders for which every file lists the same lines.
    n_statements = pl.col("statement").n_unique()
    rows = rows.filter((n_statements.over(_LINE) < n_statements.over("order")).any().over("order"))
    for statement in rows.filter(NEW)["statement"].unique().sort():
        old = rows.filter(pl.col("statement") < statement)
        new = rows.filter(pl.col("statement") == statement)
        renamed = _renamed(old.join(new, _LINE, "anti"), new.join(old, _LINE, "anti"))
        rows = rows.update(renamed, on="index")
    return variants.clone().scatter(rows["index"], rows["variant"]) if len(rows) else variants


def _renamed(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Find the order lines that a new export lists under another item id than an earlier one did.

    Returns a frame with the `index` of each such row of `old`, and its id in `new` as `variant`.
    The column `bare` says whether that id names a whole product, and not one size or colour.
    """
    product = [*_IN_ORDER, "item"]
    place = pl.int_range(pl.len()).over("statement", *product)
    old = old.sort("quantity", "variant").with_columns(place=place)
    new = new.sort("quantity", "variant").with_columns(place=place)
    pairs = (
        # A new product row matches all its old variants. A new variant matches one old product row.
        old.join(new.filter("bare"), product),
        old.filter("bare").join(new, [*product, "place"]),
        old.join(new, [*_IN_ORDER, "title"]).filter(pl.col("item") != pl.col("item_right")),
    )
    taken = {"variant": "variant_right", "bare": "bare_right"}
    found = pl.concat(pair.select("index", **taken).sort("variant") for pair in pairs)
    return found.unique("index", keep="first")
