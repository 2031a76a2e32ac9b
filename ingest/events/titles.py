"""Take titles from order lines, for the items that are in no catalogue."""

import numpy as np
import polars as pl

from ...core.text.patterns import CONTACT
from ..cells.categorical import Categorical, unless, where
from .lines import SALE, Lines

_MAYBE_CONTACT = r"[@＠﹫號号]|(?:[0-9０-９][^A-Za-z0-9０-９]{0,3}){7}"
"""A quick test for possible contact details. Texts that fail it skip the slow full test."""


def has_contact(texts: pl.Series) -> pl.Series:
    """Return whether each text contains contact details, such as a phone number."""
    found = texts.str.contains(_MAYBE_CONTACT).fill_null(value=False)
    return where(
        found, found, lambda _: texts.filter(found).str.normalize("NFKC").str.contains(CONTACT)
    )


def is_harmless_id(ids: pl.Series) -> pl.Series:
    """Return whether each item id is free of contact details, such as a phone number.

    An id can hold such details when the file has no ids, and titles are used instead.
    """
    return ~has_contact(unless(ids, ids.str.contains("^[-A-Za-z0-9_]+$")))


def without_contacts(titles: Categorical) -> Categorical:
    """Blank the titles that contain contact details, so that they are neither stored nor shown."""
    return titles.map(lambda values: unless(values, has_contact(values)))


def commonest_titles(lines: Lines) -> pl.Series:
    """Return each item's most common title in the event rows, preferring the rows of paid sales."""
    paid = SALE & (pl.col("price") > 0).fill_null(value=True)
    titled = lines.frame.select("item", "title", paid=paid).drop_nulls()
    item, title = titled["item"].to_numpy(), titled["title"].to_numpy()
    best = np.full(len(lines["item"].values), -1, np.int32)
    best[item] = title
    # Only the few items with several titles need counting.
    disputed = np.zeros(len(best), bool)
    disputed[item[best[item] != title]] = True
    counts = titled.filter(disputed[item]).group_by("item", "title").agg(pl.sum("paid"), pl.len())
    spelt = pl.lit(lines["title"].values).gather("title")
    counts = counts.sort("paid", "len", spelt, descending=[True, True, False])
    winners = counts.unique("item", keep="first")
    best[winners["item"].to_numpy()] = winners["title"].to_numpy()
    return lines["title"].values.gather(pl.Series(best).replace(-1, None))
