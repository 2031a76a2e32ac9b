"""Find the product that each row of a catalogue belongs to, if the row is a variant of one."""

from collections.abc import Iterator

import polars as pl

from ..cells.categorical import Categorical, unless
from ..cells.identifiers import read_ids
from ..schema.word_lists import words
from ..table.reader import MappedTable
from .id_resolution import Products


def product_ids(table: MappedTable, ids: dict[str, pl.Series], known: Products) -> pl.DataFrame:
    """Work out each catalogue row's product id, and whether the row is a variant, such as a size.

    Return them as the columns `item_id` and `variant`. `ids` holds the file's id columns by header,
    and the first that is nearly always filled is used. A variant gets its parent product's id.
    """
    fullest = max((cells.count() for cells in ids.values()), default=0)
    headers = sorted(ids, key=lambda header: ids[header].count() < 0.9 * fullest)
    table.file_report.columns["item_id"] = headers or table.headers("item_id")
    blank = Categorical.blank(len(table.rows)).cells
    columns = {header: ids[header] for header in headers} or {"": blank}
    main_header, main = next(iter(columns.items()))
    match = known.match({main_header: Categorical.of(main)})[0]
    own = pl.select(pl.coalesce(match.ids.cells, *columns.values())).to_series()
    parents = read_ids(table.text("parent")).replace("0", None)
    if "variants" in table:
        parents = parents.fill_null(_named_as_variants(table, main))
    is_marked = table.text("row_type").str.to_lowercase().is_in(words("variant_rows"))
    is_variant = parents.is_not_null() | is_marked.fill_null(value=False)
    if not parents.count():
        return pl.DataFrame({"item_id": own, "variant": is_variant})
    # WooCommerce names a parent by its SKU, or by `id:` and its number.
    in_file = {f"id:{id_}": product for id_, product in zip(main, own, strict=True)}
    for cells in columns.values():
        in_file |= zip(cells, own, strict=True)
    rows = pl.DataFrame(
        {
            "parent": parents.str.strip_prefix("id:"),
            "in_file": pl.Series([one and in_file.get(one) for one in parents], dtype=pl.String),
            "stored": known.by_other_id(parents),
            "own_stored": unless(own, ~match.found),
        }
    )
    # A parent need not have a row, as a feed's item_group_id has none. If the model already knows
    # the parent's variants under another product, they stay with that product.
    parent = pl.col("parent")
    of_siblings = pl.when(parent.is_not_null()).then(pl.col("own_stored").min().over("parent"))
    is_stored = parent.is_in(known.items["item_id"].implode())
    product = pl.coalesce(
        "in_file", pl.when(is_stored).then(parent), "stored", of_siblings, parent, own
    )
    return rows.select(item_id=product, variant=is_variant)


def with_id_of_product_above(ids: dict[str, pl.Series], titles: pl.Series) -> dict[str, pl.Series]:
    """Give each row without a title the product id of the last row above it that has a title.

    `ids` holds the file's id columns by header, and the first column has the products' ids.
    """
    if not ids:
        return ids
    header, cells = next(iter(ids.items()))
    is_untitled = titles.fill_null("").str.strip_chars() == ""
    return ids | {header: unless(cells, is_untitled).forward_fill().fill_null(cells)}


def clashing_groups(table: MappedTable, rows: pl.DataFrame) -> Iterator[str]:
    """Yield an error message if a feed's `item_group_id` is also the `id` of an unrelated product.

    In a product feed, the variants of one product, such as its sizes, share an `item_group_id`.
    That id may rightly be the `id` of a row for the product as a whole. A row counts as that
    product if the first two characters of its title appear in the title of any of the variants.
    """
    if table.layout.name != "Product feed":
        return
    titles = rows.select("item_id", "variant", pl.col("title").str.to_lowercase()).drop_nulls()
    pairs = titles.filter("variant").join(titles.filter(~pl.col("variant")), "item_id")
    is_related = pl.col("title").str.contains(pl.col("title_right").str.head(2), literal=True)
    clashes = pairs.group_by("item_id").agg(related=is_related.any()).filter(~pl.col("related"))
    if len(clashes):
        yield (
            f"{clashes['item_id'].min()} is both a product's id and the item_group_id of other "
            "products. Give the groups ids of their own, or add --map parent= to ignore the groups."
        )


def _named_as_variants(table: MappedTable, ids: pl.Series) -> pl.Series:
    """Return the id of each row's parent product in a Magento export, or null if it has none.

    Magento lists the variants in the parent's row, as `sku=A,size=S|…`. `ids` holds each row's id.
    """
    listed = table.text("variants").str.extract_all(r"(?:^|[|,])sku=[^,|]+")
    pairs = pl.DataFrame({"parent": ids, "id": listed}).explode("id").drop_nulls().sort("parent")
    pairs = pairs.with_columns(id=read_ids(pairs["id"].str.replace("^.?sku=", "")))
    pairs = pairs.unique("id", keep="first")
    return ids.to_frame("id").join(pairs, "id", "left", maintain_order="left")["parent"]
