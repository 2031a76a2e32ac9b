"""Columns of ids, and the ids whose digits a spreadsheet has rounded away."""

import polars as pl

from ...core.data.ids import PLAIN_ID, SCIENTIFIC, normalised_id
from ...core.data.isbn import ISBN_LIKE, isbn_key
from .categorical import by_distinct, stripped, where


def read_ids(cells: pl.Series) -> pl.Series:
    """A column of ids, each normalised, with null for every way of writing a blank.

    >>> read_ids(pl.Series(["007", '="007"', "17850.0", " Ａ１ ", "NULL"])).to_list()
    ['007', '007', '17850', 'A1', None]
    """
    return where(cells, ~cells.str.contains(PLAIN_ID), lambda odd: by_distinct(odd, _mend))


def are_plain(ids: pl.Series) -> bool:
    """Whether no id needs mending, is blank or is rounded."""
    return ids.str.contains(PLAIN_ID).all()


def isbn_keys(ids: pl.Series) -> pl.Series:
    """The `isbn_key` of each id."""
    spelt = ~ids.str.contains("^[0-9]{11,}$")
    spelt = spelt & ids.str.contains(ISBN_LIKE) if spelt.any() else spelt
    return where(ids, spelt, lambda some: pl.Series([*map(isbn_key, some)], dtype=pl.String))


def rounded(ids: pl.Series) -> pl.Series:
    """Which ids look like 9.78E+12, and so have lost their digits."""
    return ids.str.contains(SCIENTIFIC).fill_null(False)


def _mend(ids: pl.Series) -> pl.Series:
    decimals = ids.str.contains(r"^\s*[0-9]+\.[0-9]*[1-9][0-9]*\s*$").any()
    mended = [normalised_id(id_, decimals) for id_ in ids.to_list()]
    return stripped(pl.Series(mended, dtype=pl.String))
