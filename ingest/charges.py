"""Postage, fees and other lines that are no products, and gifts that nobody chose."""

import numpy as np
import polars as pl

from ..core.messages import counted, some
from .cells.distinct import unless
from .cells.identifiers import read_ids
from .cells.isbn import isbn_keys
from .lines import SALE, Lines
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
    wholly = unless(titles, ~titles.str.contains(f"^(?:{filler})+$"))
    return wholly.str.contains(charge).fill_null(False)


def without_charges(
    rows: pl.DataFrame, items: pl.DataFrame, on: str, reader: Reader
) -> pl.DataFrame:
    """The rows whose item is a product. `items` has its id and title, and is joined `on`.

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
        gone = items[on].filter(items["item_id"].is_in(ids))
        rows = reader.accounts.drop(rows, pl.col(on).is_in(gone.implode()), reason)
    return rows


def named(items: pl.DataFrame, names: tuple[str, ...]) -> pl.Series:
    """Which items the user named, by id or by title."""
    if not names:
        return pl.repeat(False, len(items), eager=True)
    given = pl.Series(names, dtype=pl.String)
    by_id = isbn_keys(items["item_id"]).is_in(isbn_keys(read_ids(given)).implode())
    by_title = items["title"].str.to_lowercase().is_in(given.str.to_lowercase().implode())
    return by_id | by_title.fill_null(False)


def free_gifts(lines: Lines, items: pl.DataFrame, reader: Reader) -> list[str]:
    """The ids of items that are in most orders and cost nothing. Popularity alone is only noted."""
    sales = lines.with_frame(lines.frame.filter(SALE & pl.col("order").is_not_null()))
    baskets = int(np.count_nonzero(sales["order"].counts()))
    frequent = np.flatnonzero(sales["item"].counts() * 2 > baskets)
    if baskets < _FEWEST_ORDERS or not len(frequent):
        return []
    common = (
        sales.frame.filter(pl.col("item").is_in(frequent.tolist()))
        .group_by("item")
        .agg(share=pl.col("order").n_unique() / baskets, paid=pl.col("price").median())
        .filter(pl.col("share") > 0.5)
        .select("paid", item_id=pl.lit(lines["item"].values).gather("item"))
        .join(items, "item_id")
    )
    paid = common["paid"] if (sales.frame["price"] > 0).any() else common["paid"].clear(len(common))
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
    return common["item_id"].filter(free).to_list()


def _listing(items: pl.DataFrame, most: int = 5) -> str:
    pairs = items.sort("item_id").select("item_id", "title").iter_rows()
    return some((id_ if title in (None, id_) else f"{title} ({id_})" for id_, title in pairs), most)
