"""Postage, fees and other lines that are no products, and gifts that nobody chose."""

import polars as pl

from .accounts import counted, some
from .cells.identifiers import read_ids
from .cells.isbn import isbn_keys
from .tables import Reader
from .vocabulary import pattern

_FEWEST_ORDERS = 20


def is_charge(titles: pl.Series) -> pl.Series:
    """
    >>> is_charge(pl.Series(["Next Day Carriage", "補差價", "CARRIAGE LANTERN"])).to_list()
    [True, True, False]
    """
    charge = pattern("titles.charges")
    filler = rf"{charge}|{pattern('titles.qualifiers')}|[\p{{P}}\p{{S}}\s0-9]"
    return (titles.str.contains(charge) & titles.str.contains(f"^(?:{filler})+$")).fill_null(False)


def without_charges(rows: pl.DataFrame, items: pl.DataFrame, reader: Reader) -> pl.DataFrame:
    """The rows whose item is a product. `items` has the `item_id` and `title` of each.

    An item with an author or an ISBN is a book, whatever it is called.
    """
    charges = items.filter(is_charge(items["title"]))
    charges = charges.filter(
        charges["author"].is_null() if "author" in items else True,
        ~isbn_keys(charges["item_id"]).str.contains("^97[89][0-9]{10}$"),
        ~charges["item_id"].is_in(list(reader.not_products)),
        ~named(charges, reader.settings.keep),
    )
    if len(charges):
        note = f"Charges, not products (--keep overrides): {_listing(charges, 30)}."
        reader.accounts.notes.append(note)
    reader.not_products |= dict.fromkeys(charges["item_id"], "charge, not a product")
    excluded = items["item_id"].filter(named(items, reader.settings.exclude))
    reader.not_products |= dict.fromkeys(excluded, "excluded")
    for reason in sorted(set(reader.not_products.values())):
        ids = [id_ for id_, why in reader.not_products.items() if why == reason]
        rows = reader.accounts.drop(rows, pl.col("item_id").is_in(ids), reason)
    return rows


def named(items: pl.DataFrame, names: tuple[str, ...]) -> pl.Series:
    """Which items the user named, by id or by title."""
    if not names:
        return pl.repeat(False, len(items), eager=True)
    given = pl.Series(names, dtype=pl.String)
    by_id = isbn_keys(items["item_id"]).is_in(isbn_keys(read_ids(given)).implode())
    by_title = items["title"].str.to_lowercase().is_in(given.str.to_lowercase().implode())
    return by_id | by_title.fill_null(False)


def free_gifts(sales: pl.DataFrame, items: pl.DataFrame, reader: Reader) -> pl.Series:
    """The ids of items that are in most orders and cost nothing. Popularity alone is only noted.

    `sales` has `item_id`, `basket` and `price`.
    """
    baskets = sales["basket"].n_unique()
    lines = sales["item_id"].value_counts(name="lines").filter(pl.col("lines") * 2 > baskets)
    if baskets < _FEWEST_ORDERS or not len(lines):
        return items["item_id"].clear()
    common = (
        sales.filter(pl.col("item_id").is_in(lines["item_id"].implode()))
        .group_by(pl.col("item_id").cast(pl.String))
        .agg(share=pl.col("basket").n_unique() / baskets, paid=pl.col("price").median())
        .filter(pl.col("share") > 0.5)
        .join(items, "item_id")
    )
    paid = common["paid"] if (sales["price"] > 0).any() else common["paid"].clear(len(common))
    if "price" in items and (items["price"] != "0").any():
        paid = paid.fill_null(common["price"].cast(pl.Float64))
    free = (paid == 0) | (paid.is_null() & common["title"].str.contains(pattern("titles.gifts")))
    free = free.fill_null(False) & ~named(common, reader.settings.keep)
    if free.any():
        reader.accounts.notes.append(
            "Free and in most orders, so never offered (--keep overrides): "
            f"{_listing(common.filter(free))}."
        )
    if not free.all():
        reader.accounts.notes.append(
            f"In most of the {counted(baskets, 'order')}: {_listing(common.filter(~free))}. "
            "If that is a gift, leave it out with --exclude."
        )
    return common["item_id"].filter(free)


def _listing(items: pl.DataFrame, most: int = 5) -> str:
    pairs = items.sort("item_id").select("item_id", "title").iter_rows()
    return some((id_ if title in (None, id_) else f"{title} ({id_})" for id_, title in pairs), most)
