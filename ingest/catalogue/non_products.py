"""Find the items that are not products: postage, fees, and whatever the user excludes."""

import polars as pl

from ...core.messages import some
from ..cells.categorical import unless
from ..cells.identifiers import isbn_keys, read_ids
from ..schema.word_lists import pattern
from ..settings import IngestSettings

CHARGE = "charge, not a product"


def is_charge(titles: pl.Series) -> pl.Series:
    """Return whether each title names only a charge, such as postage or a fee.

    >>> is_charge(pl.Series(["Next Day Carriage", "補差價", "CARRIAGE LANTERN"])).to_list()
    [True, True, False]
    """
    charge = pattern("titles.charges")
    filler = rf"{charge}|{pattern('titles.qualifiers')}|[\p{{P}}\p{{S}}\s0-9]"
    wholly = unless(titles, ~titles.str.contains(f"^(?:{filler})+$"))
    return wholly.str.contains(charge).fill_null(value=False)


def non_products(items: pl.DataFrame, settings: IngestSettings) -> dict[str, pl.DataFrame]:
    """Find the items that are not products, such as postage, grouped by the reason to drop them.

    Items named in `--keep` are never returned. An item with an author or an ISBN is never taken for
    postage or a fee.
    """
    items = items.filter(~named(items, settings.keep))
    excluded = named(items, settings.exclude)
    charges = items.filter(is_charge(items["title"]) & ~excluded)
    charges = charges.filter(
        charges["author"].is_null() if "author" in items else True,
        ~isbn_keys(charges["item_id"]).str.contains("^97[89][0-9]{10}$"),
    )
    return {CHARGE: charges, "excluded": items.filter(excluded)}


def named(items: pl.DataFrame, names: tuple[str, ...]) -> pl.Series:
    """Return whether each item's id or title is among `names`."""
    if not names:
        return pl.repeat(value=False, n=len(items), eager=True)
    given = pl.Series(names, dtype=pl.String)
    by_id = isbn_keys(items["item_id"]).is_in(isbn_keys(read_ids(given)).implode())
    by_title = items["title"].str.to_lowercase().is_in(given.str.to_lowercase().implode())
    return by_id | by_title.fill_null(value=False)


def listing(items: pl.DataFrame, most: int = 5) -> str:
    """Format the first few items for a message, each as "title (id)"."""
    pairs = items.sort("item_id").select("item_id", "title").iter_rows()
    return some((id_ if title in (None, id_) else f"{title} ({id_})" for id_, title in pairs), most)
