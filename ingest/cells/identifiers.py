"""Ids, without what spreadsheets and data frames do to them. `007` and `7` stay two ids."""

from decimal import Decimal

import polars as pl

from ...core.data.ids import EMAIL
from .categorical import by_distinct, each_distinct, stripped, where

_PLAIN = r"^[#A-Za-z0-9_-]*[1-9][A-Za-z0-9_-]*$"
_SCIENTIFIC = r"^[0-9](?:(?:[.,][0-9]+)?[eE]\+|[.,][0-9]+[eE])[0-9]{1,2}$"


def read_ids(cells: pl.Series) -> pl.Series:
    """
    >>> read_ids(pl.Series(["007", '="007"', "17850.0", " Ａ１ ", "NULL"])).to_list()
    ['007', '007', '17850', 'A1', None]
    """
    return where(cells, ~cells.str.contains(_PLAIN), lambda odd: by_distinct(odd, _mend))


def rounded(ids: pl.Series) -> pl.Series:
    """Which ids look like 9.78E+12, and so have lost their digits."""
    return ids.str.contains(_SCIENTIFIC).fill_null(False)


def _mend(ids: pl.Series) -> pl.Series:
    ids = stripped(ids).str.replace_all(r"[\s\p{Cc}]+", " ")
    ids = where(ids, ids.str.contains("^[ -~！-～]+$"), lambda wide: wide.str.normalize("NFKC"))
    ids = ids.str.replace("^['`]([0-9])", "$1")
    ids = where(ids, ids.str.contains(f"^{EMAIL}$"), lambda emails: emails.str.to_lowercase())
    grouped = ids.str.contains(r"^[1-9][0-9]{0,2}(,[0-9]{3})+(\.0+)?$")
    ids = where(ids, grouped, lambda numbers: numbers.str.replace_all(",", ""))
    ids = where(ids, rounded(ids), lambda numbers: each_distinct(numbers, _in_full, pl.String))
    # Among 1.1 and 1.10, an id of 1.0 means what it says.
    if ids.str.contains(r"^[0-9]+\.[0-9]*[1-9][0-9]*$").any():
        return ids
    return ids.str.replace(r"^(-?[0-9]+)\.0+$", "$1")


def _in_full(scientific: str) -> str:
    """Write the number out if every digit of it is there."""
    number = Decimal(scientific.replace(",", "."))
    complete = len(number.as_tuple().digits) > number.adjusted() < 15
    return str(int(number)) if complete and number == int(number) else scientific
