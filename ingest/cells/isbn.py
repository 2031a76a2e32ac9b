"""One key for all the spellings of an ISBN."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .categorical import where

_ISBN_10 = np.arange(10, 0, -1)
_ISBN_13 = np.array([1, 3] * 6 + [1])


def isbn_keys(ids: pl.Series) -> pl.Series:
    """Thirteen digits for each id whose check digit shows it to be an ISBN. Others stay.

    >>> isbn_keys(pl.Series(["0-306-40615-2", "306406152", "306406153"])).to_list()
    ['9780306406157', '9780306406157', '306406153']
    """
    bare = ids.str.to_uppercase().str.strip_prefix("ISBN").str.replace_all("[- :‐–]", "")
    short = bare.str.contains("^[0-9]{6,9}[0-9X]$") & (
        (bare.str.len_bytes() == 10) | (bare.str.len_bytes() == ids.str.len_bytes())
    )
    long = bare.str.contains("^97[89][0-9]{10}$") & (bare != ids)
    keys = where(where(bare, short, _from_ten), long, _from_thirteen)
    return pl.select(
        pl.when((short | long) & keys.is_not_null()).then(keys).otherwise(ids)
    ).to_series()


def _from_ten(ids: pl.Series) -> pl.Series:
    ids = ids.str.zfill(10)
    valid = np.minimum(_digits(ids, 10), 10) @ _ISBN_10 % 11 == 0
    stems = "978" + ids.str.head(9)
    checks = pl.Series(-(_digits(stems, 12) @ _ISBN_13[:12]) % 10).cast(pl.String)
    return (stems + checks).scatter(np.flatnonzero(~valid), None)


def _from_thirteen(ids: pl.Series) -> pl.Series:
    return ids.scatter(np.flatnonzero(_digits(ids, 13) @ _ISBN_13 % 10), None)


def _digits(ids: pl.Series, width: int) -> NDArray[np.uint8]:
    return np.frombuffer(ids.str.join("").item().encode(), np.uint8).reshape(-1, width) - ord("0")
