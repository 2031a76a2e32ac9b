"""Normalise columns of ids, and detect long ids that a spreadsheet has rounded."""

import polars as pl

from ...core.data.ids import PLAIN_ID, SCIENTIFIC, normalised_id
from ...core.data.isbn import ISBN_LIKE, isbn_key
from ..schema.word_lists import words
from .categorical import by_distinct, stripped, where


def read_ids(cells: pl.Series) -> pl.Series:
    """Normalise a column of ids, and turn blanks such as `NULL` into null.

    >>> read_ids(pl.Series(["007", '="007"', "17850.0", " Ａ１ ", "NULL"])).to_list()
    ['007', '007', '17850', 'A1', None]
    """
    return where(cells, ~cells.str.contains(PLAIN_ID), lambda odd: by_distinct(odd, _normalise_ids))


def are_plain(ids: pl.Series) -> bool:
    """Return whether all the ids can be used as written: none is blank, rounded or oddly spelt."""
    return ids.str.contains(PLAIN_ID).all()


def are_placeholders(ids: pl.Series) -> pl.Series:
    """Return a mask of the cells, such as `NA` or `0`, that may stand for a missing id."""
    spellings = [spelt for word in words("no_id") for spelt in (word, word.upper(), word.title())]
    return ids.is_in(spellings).fill_null(value=False)


def isbn_keys(ids: pl.Series) -> pl.Series:
    """Rewrite each ISBN in one standard form, so that its spellings match. Keep other ids."""
    # An id of 11 or more bare digits needs no rewriting, so the slower pattern is often skipped.
    to_rewrite = ~ids.str.contains("^[0-9]{11,}$")
    if to_rewrite.any():
        to_rewrite = to_rewrite & ids.str.contains(ISBN_LIKE)
    if to_rewrite.any():
        to_rewrite = to_rewrite & ~_fails_check_digit(ids)
    return where(ids, to_rewrite, lambda isbns: pl.Series([*map(isbn_key, isbns)], dtype=pl.String))


def _fails_check_digit(ids: pl.Series) -> pl.Series:
    """Return whether each id is a number of up to ten digits that fails the ISBN-10 checksum.

    This fast test rules out most numeric ids before the slower ISBN parser sees them.
    """
    rest = ids.cast(pl.UInt64, strict=False).fill_null(0).to_numpy()
    weighted_sum = 0
    for weight in range(1, 11):
        rest, digit = divmod(rest, 10)
        weighted_sum += weight * digit
    return pl.Series((rest == 0) & (weighted_sum % 11 != 0))


def rounded(ids: pl.Series) -> pl.Series:
    """Return a mask of the ids that a spreadsheet has rounded to a form such as 9.78E+12."""
    return ids.str.contains(SCIENTIFIC).fill_null(value=False)


def _normalise_ids(ids: pl.Series) -> pl.Series:
    decimals = ids.str.contains(r"^\s*[0-9]+\.[0-9]*[1-9][0-9]*\s*$").any()
    mended = [normalised_id(id_, decimals) for id_ in ids.to_list()]
    return stripped(pl.Series(mended, dtype=pl.String))
