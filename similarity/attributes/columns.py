"""Turn table columns into attributes, by which items or customers are compared.

Each column gives a symmetric similarity from 0 to 1. Text columns are compared by the values that
two rows share. Numeric columns are divided into bands (ranges of values), and each number links to
the bands around it, so that close numbers share some bands.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...core.data.dataset import Table
from ...core.data.ids import Ids
from ...core.data.layers import Attribute, band_links
from ...core.data.normaliser import Normaliser
from ...core.data.texts import Texts
from .names import authors, category_levels, plain_values, proper_names
from .vocabulary import tabulate

Numbers = NDArray[np.float64]

N_BANDS = 12
"""The number of bands into which a numeric column is divided."""
MIN_NUMERIC_SHARE = 0.9
"""A column is numeric if this share of its filled cells are numbers. The rest may say "unknown"."""
SPLITTERS = {
    "author": authors,
    "category": category_levels,
    "publisher": proper_names,
    "series": proper_names,
}
"""The columns that are always text attributes, each with the function that splits its cells."""


def attribute_columns(table: Table) -> dict[str, Texts]:
    """Return, by name, the columns used to compare rows, such as author or publisher.

    Columns that are entirely blank are left out.
    """
    names = sorted({*table.attributes, *SPLITTERS} & set(table.columns))
    return {name: table.columns[name] for name in names if table.columns[name].filled.any()}


def attribute(name: str, cells: Texts, normaliser: Normaliser) -> Attribute:
    """Encode one table column, such as price or publisher, so that its rows can be compared.

    A numeric column is divided into ranges of values, so that close numbers are similar. Any other
    column is compared by the values that two rows share.
    """
    if name not in SPLITTERS and (centres := band_centres(cells)) is not None:
        return banded(cells, centres)
    return labelled(name, cells, normaliser)


def labelled(name: str, cells: Texts, normaliser: Normaliser) -> Attribute:
    """Encode a text column so that two rows are similar if their cells share values.

    The column's `name` decides how a cell is split into values, such as several authors.

    similarity(j, k) = shared values / √(values of j · values of k)
    """
    split = SPLITTERS.get(name, plain_values)
    column = tabulate(cells, lambda cell: split(cell, normaliser))
    return replace(column, values=column.values.unit_rows())


def attributes_of(table: Table, normaliser: Normaliser) -> dict[str, Attribute]:
    """Encode each column that is used to compare a table's rows, such as publisher or age.

    Returns the encoded columns by name.
    """
    columns = attribute_columns(table)
    return {name: attribute(name, cells, normaliser) for name, cells in columns.items()}


def read_numbers(cells: Texts) -> Numbers:
    """Parse each cell as a number. A cell without a finite number gives NaN."""
    strings = list(cells)
    numbers = {cell: _number(cell) for cell in set(strings)}
    return np.array([numbers[cell] for cell in strings], np.float64)


def band_centres(cells: Texts) -> Numbers | None:
    """Divide a numeric column into bins and return their centres, or None if it is not numeric.

    A column with only two distinct numbers, such as 0 and 1, is not treated as numeric. Bins are
    evenly spaced on a logarithmic scale, so 100 is as far from 200 as 1,000 is from 2,000. They
    ignore outliers, so that one year given as 0 does not push all other years into one bin.
    """
    numbers = read_numbers(cells)
    scale = np.arcsinh(numbers[~np.isnan(numbers)])
    if len(scale) < MIN_NUMERIC_SHARE * cells.filled.sum() or len(np.unique(scale)) < 3:
        return None
    low, high = np.quantile(scale, [0.1, 0.9])
    usual = scale
    if high > low:
        middle = (low + high) / 2
        usual = scale[np.abs(scale - middle) <= 1.5 * (high - low)]
    return np.sinh(np.linspace(usual.min(), usual.max(), N_BANDS))


def banded(cells: Texts, centres: Numbers) -> Attribute:
    """Encode a numeric column so that rows with close numbers are similar.

    Each number is spread over the bins nearest to it. `centres` holds the centre of each bin.
    """
    bands = np.arange(len(centres))
    # Show enough decimals for neighbouring bands to have different names.
    decimals = max(0, 1 - math.ceil(math.log10(np.diff(centres).min() or 1)))
    return Attribute(
        Ids.of(f"{band:02}" for band in bands),
        Texts.of(f"≈{centre:.{decimals}f}" for centre in centres),
        band_links(read_numbers(cells), centres),
        centres,
    )


def _number(cell: str) -> float:
    try:
        number = float(cell)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan
