"""Parse numbers as people write them, such as `NT$1,200`, `3本`, `(2)` and `12,5`."""

import polars as pl

from ..schema.word_lists import words
from .categorical import Rewrite, by_distinct, stripped, unless, where

_POINT = r"^-?(?:[0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]*)?(?:e[+-]?[0-9]+)?$"
"""A number with a decimal point, such as 1,200.5."""
_COMMA = r"^-?(?:[0-9]*|[1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,[0-9]*)?(?:e[+-]?[0-9]+)?$"
"""A number with a decimal comma, such as 1.200,5."""
_LARGEST = 1e30


def read_numbers(
    cells: pl.Series, decimal_comma: bool = False, spelt: Rewrite = lambda cells: cells
) -> pl.Series:
    """Parse a column as floats, with null for a blank cell and NaN for an unreadable cell.

    The whole column uses one decimal mark, point or comma: the mark that makes more values
    readable. If both marks fit equally, as for `1.200`, `decimal_comma` decides. The function
    `spelt` first rewrites the text of a column that is not all plain numbers.

    >>> read_numbers(pl.Series(["NT$1,200", "(2)", "３本", "n/a", "some"])).to_list()
    [1200.0, -2.0, 3.0, None, nan]
    """
    numbers = cells.cast(pl.Float64, strict=False)
    plain = numbers.null_count() == cells.null_count() and (numbers.abs() < _LARGEST).all()
    if plain and not decimal_comma:
        return numbers
    return by_distinct(cells, lambda values: _read_written(spelt(values), decimal_comma))


def without_currency(prices: pl.Series) -> pl.Series:
    """Remove what is written beside each price, as in `900 JPY`, `5元/斤` and `39起`.

    A range such as `100-200` gives its lower price.
    """
    prices = prices.str.replace(r"\s*(?:起|/\s*[^0-9]+)$", "")
    prices = prices.str.replace(r"([0-9])\s*[-~～]\s*[0-9][0-9.,]*(\D*)$", "$1$2")
    return prices.str.replace(r"^\s*[A-Z]{3}\s*([0-9])|([0-9])\s*[A-Z]{3}\s*$", "$1$2")


def shows_decimal_comma(cells: pl.Series) -> bool:
    """Return whether any of the first 1,000 cells has a decimal comma, as in `12,5`."""
    return cells.head(1000).str.contains(r"[0-9],[0-9]{1,2}(?:$|[^0-9,])").any()


def _read_written(cells: pl.Series, decimal_comma: bool) -> pl.Series:
    """Parse numbers that may have units, thousands separators or an accountant's minus sign."""
    cells = stripped(cells)
    units = "|".join(pl.escape_regex(unit) for unit in words("units"))
    text = (
        cells.str.normalize("NFKC")
        .str.to_lowercase()
        # The point in `NT.280` ends an abbreviation, and `280.-` has no cents.
        .str.replace(r"^(nt\$|[a-z]{2,3})\.|[.,]-$", "$1")
        .str.replace_all(rf"{units}|['’+]", "")
        .str.replace(r"^\((.*)\)$|^(.*)-$|^[−–-](.*)$", "-$1$2$3")
        .str.strip_chars()
        .str.replace(r"^-\s+", "-")
    )
    spaced = text.str.contains(r"^-?[0-9]{1,3}(?: [0-9]{3})+\b")
    text = where(text, spaced, lambda groups: groups.str.replace_all(" ", ""))
    point, comma = text.str.contains(_POINT), text.str.contains(_COMMA)
    if comma.sum() + decimal_comma > point.sum():
        text = unless(text, ~comma).str.replace_all(".", "", literal=True).str.replace(",", ".")
    else:
        text = unless(text, ~point).str.replace_all(",", "")
    numbers = text.cast(pl.Float64, strict=False)
    numbers = unless(numbers, numbers.abs() >= _LARGEST).fill_null(float("nan"))
    return unless(numbers, cells.is_null())
