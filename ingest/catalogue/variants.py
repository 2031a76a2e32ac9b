"""Stock by variant: each size, colour or copy of a product keeps its own stock and listing."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from ...core.data.dataset import OTHER_IDS
from ...core.data.live_state import STOCK_FACTS, Variant, any_in_stock, units_in_stock
from ..cells.identifiers import isbn_keys

NO_VARIANTS = pl.DataFrame(
    schema={
        "item_id": pl.String,
        "ids": pl.String,
        "in_stock": pl.Boolean,
        "on_sale": pl.Boolean,
        "in_stock_at": pl.Float64,
        "on_sale_at": pl.Float64,
        "stock_count": pl.Float32,
        # Whether a migration made the variant up from the product's other ids.
        "estimated": pl.Boolean,
    }
)
"""A row for each variant: its product, and the fields of `Variant`."""

_Row = dict[str, Any]


def variant_rows(rows: pl.DataFrame, products: pl.DataFrame) -> pl.DataFrame:
    """Return the stock and sale status of each variant, such as a size, in a catalogue file's rows.

    The result has one row for each variant. `products` holds the same rows merged by product, and
    fills a variant's blanks. A result row with blank `ids` is about the whole product, or about its
    variants that have no id.
    """
    own = isbn_keys(rows["item_id"])
    keys = {
        name: own if rows[name].equals(rows["item_id"]) else isbn_keys(rows[name])
        for name in rows.columns
        if name.startswith(OTHER_IDS)
    }
    lines = [pl.when(key != own).then(f"{name}=" + key) for name, key in sorted(keys.items())]
    names_product = pl.any_horizontal("variant", *(key == own for key in keys.values()))
    rows = rows.select(
        "item_id",
        "variant",
        "on_sale",
        "stock_count",
        ids=pl.concat_str(pl.lit(None, pl.String), *lines, separator="\n", ignore_nulls=True),
        in_stock=pl.min_horizontal("in_stock", "available"),
        names_product=names_product.fill_null(value=False),
        described=pl.col("title").is_not_null().any().over("item_id"),
    )
    is_parent = ~pl.col("variant") & pl.col("variant").any().over("item_id")
    is_bare = (pl.col("ids") == "") & pl.col("in_stock").is_null()
    is_image_row = is_bare & (pl.col("ids") != "").any().over("item_id")
    variants = rows.filter(~is_parent, ~is_image_row).drop("variant")
    variants = variants.group_by("item_id", "ids").agg(pl.all().max())
    whole = products.select("item_id", *STOCK_FACTS)
    return variants.join(whole, "item_id", suffix="_of_product").select(
        *(name for name in variants.columns if name not in STOCK_FACTS),
        *(pl.coalesce(fact, f"{fact}_of_product") for fact in STOCK_FACTS),
    )


def with_file_variants(stored: pl.DataFrame, stated: pl.DataFrame) -> pl.DataFrame:
    """Update the stored stock and sale status of product variants, such as sizes, from a new file.

    `stated` is the result of `variant_rows` for that file. A blank cell changes nothing.
    """
    if not len(stored) and (stated["ids"] == "").all():
        return stored
    is_known = pl.col("item_id").is_in(stored["item_id"].implode())
    new = stated.filter(~is_known).filter((pl.col("ids") != "").any().over("item_id"))
    touched = pl.col("item_id").is_in(stated["item_id"].implode())
    old_rows = _rows_by_product(stored.filter(touched))
    updated = [
        row
        for item_id, rows in _rows_by_product(stated.filter(is_known)).items()
        for row in _updated(old_rows[item_id], rows)
    ]
    parts = [stored.filter(~touched), new, pl.DataFrame(updated, NO_VARIANTS.schema)]
    return pl.concat(parts, how="diagonal_relaxed").select(NO_VARIANTS.columns)


def _updated(variants: list[_Row], rows: list[_Row]) -> list[_Row]:
    """Update one product's stored variants, such as its sizes, from a catalogue file's `rows`.

    Return all the variants that the product has afterwards.
    """
    mentioned: list[_Row] = []
    added: list[_Row] = []
    for row in rows:
        targets = _named_by(row["ids"], variants) if row["ids"] or len(rows) > 1 else variants
        if not targets and not row["names_product"]:  # Such as the SKU of a parent product.
            targets = variants
        if not targets:
            added.append(row)
        filled = {name: row[name] for name in NO_VARIANTS.columns[2:-1] if row[name] is not None}
        for variant in targets:
            variant.update(filled)
        mentioned += targets
    # A file that describes a product, with at least as many variants as before, lists them all.
    if rows[0]["described"] and any(row["ids"] for row in rows):
        if variants[0]["estimated"] and len(rows) > 1:
            return rows
        if len(rows) >= len(variants):
            return [one for one in variants if one in mentioned] + added
    return variants + added


def _named_by(ids: str, variants: Sequence[_Row]) -> list[_Row]:
    """Return the product variants that have the identifiers in `ids`, such as a SKU and a barcode.

    `ids` has one `COLUMN=ID` on each line. Where `ids` and a variant both have a column, such as
    the SKU, their values must be equal. If they have no column in common, one equal value in any
    columns is enough.
    """
    given = _by_column(ids)
    found = []
    for variant in variants:
        known = _by_column(variant["ids"])
        shared = () if variant["estimated"] else given.keys() & known.keys()
        if shared:
            is_named = all(given[column] == known[column] for column in shared)
        else:
            is_named = given == known or not {*given.values()}.isdisjoint(known.values())
        if is_named:
            found.append(variant)
    return found


def _by_column(ids: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in ids.splitlines())


def _rows_by_product(frame: pl.DataFrame) -> dict[str, list[_Row]]:
    rows: dict[str, list[_Row]] = {}
    for row in frame.sort("item_id", "ids").iter_rows(named=True):
        rows.setdefault(row["item_id"], []).append(row)
    return rows


def variants_by_product(variants: pl.DataFrame) -> dict[str, list[Variant]]:
    """Convert a frame with one row for each product variant to `Variant` lists by product id."""
    by_product: dict[str, list[Variant]] = {}
    rows = variants.sort("item_id", "ids").select("item_id", *Variant._fields)
    for item_id, *fields in rows.iter_rows():
        by_product.setdefault(item_id, []).append(Variant(*fields))
    return by_product


def with_variants_replaced(
    variants: pl.DataFrame, by_product: Mapping[str, Iterable[Variant]]
) -> pl.DataFrame:
    """Replace the variant rows of each product in `by_product` with the variants given there."""
    schema = NO_VARIANTS.select("item_id", *Variant._fields).schema
    rows = [(item_id, *variant) for item_id, own in by_product.items() for variant in own]
    others = variants.filter(~pl.col("item_id").is_in([*by_product]))
    return pl.concat([others, pl.DataFrame(rows, schema, orient="row")], how="diagonal")


def deciding_variants(variants: pl.DataFrame) -> dict[str, list[Variant]]:
    """Return, by product id, the variants that must be kept to work out a product's stock.

    These are the variants of each product that has several, or whose only variant is not on sale.
    Any other product simply has the stock of its only variant.
    """
    is_several = pl.col("item_id").is_duplicated()
    return variants_by_product(variants.filter(is_several | ~pl.col("on_sale")))


def with_variant_stock(items: pl.DataFrame, variants: pl.DataFrame) -> pl.DataFrame:
    """Set the stock of each product that has variants from the stock of those variants."""
    if not len(variants):
        return items
    deciding = deciding_variants(variants)
    concluded = pl.DataFrame(
        {"item_id": [*deciding], "in_stock": [any_in_stock(own) for own in deciding.values()]},
        variants.select("item_id", "in_stock").schema,
    )
    single = variants.select(concluded.columns).join(concluded, "item_id", "anti")
    return items.update(pl.concat([concluded, single]), "item_id")


def stock_counts(items: pl.DataFrame, variants: pl.DataFrame, ids: pl.Series) -> pl.Series:
    """Return the units in stock of the products with these `ids`, summed over their variants."""
    counts = items.select(
        "item_id", pl.coalesce(pl.col("^stock_count$"), None).cast(pl.Float32).alias("stock_count")
    )
    variants = variants.filter(pl.col("stock_count").is_not_null().any().over("item_id"))
    deciding = deciding_variants(variants)
    summed = pl.DataFrame(
        {"item_id": [*deciding], "stock_count": [*map(units_in_stock, deciding.values())]},
        counts.schema,
    )
    counts = counts.update(
        variants.select(counts.columns).join(summed, "item_id", "anti"), "item_id"
    )
    counts = counts.update(summed, "item_id")
    return ids.to_frame("item_id").join(counts, "item_id", "left", maintain_order="left")[
        "stock_count"
    ]
