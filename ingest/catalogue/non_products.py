"""Non-products: postage, fees, and whatever the user excludes."""

import polars as pl

from ...core.messages import some
from ..cells.categorical import unless
from ..cells.identifiers import isbn_keys, read_ids
from ..schema.word_lists import pattern
from ..table.reader import Reader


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
        note = f"Charges, not products (--keep overrides): {listing(charges, 30)}."
        reader.report.notes.append(note)
    reader.not_products |= dict.fromkeys(charges["item_id"], "charge, not a product")
    excluded = items["item_id"].filter(named(items, reader.settings.exclude))
    reader.not_products |= dict.fromkeys(excluded, "excluded")
    for reason in sorted(set(reader.not_products.values())):
        ids = [id_ for id_, why in reader.not_products.items() if why == reason]
        gone = items[on].filter(items["item_id"].is_in(ids))
        rows = reader.report.drop(rows, pl.col(on).is_in(gone.implode()), reason)
    return rows


def named(items: pl.DataFrame, names: tuple[str, ...]) -> pl.Series:
    """Which items the user named, by id or by title."""
    if not names:
        return pl.repeat(False, len(items), eager=True)
    given = pl.Series(names, dtype=pl.String)
    by_id = isbn_keys(items["item_id"]).is_in(isbn_keys(read_ids(given)).implode())
    by_title = items["title"].str.to_lowercase().is_in(given.str.to_lowercase().implode())
    return by_id | by_title.fill_null(False)


def listing(items: pl.DataFrame, most: int = 5) -> str:
    pairs = items.sort("item_id").select("item_id", "title").iter_rows()
    return some((id_ if title in (None, id_) else f"{title} ({id_})" for id_, title in pairs), most)
