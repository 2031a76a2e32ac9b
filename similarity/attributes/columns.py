"""Attribute similarity: symmetric, from 0 to 1, and one for each column."""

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
MIN_NUMERIC_SHARE = 0.9
NAMED = {
    "author": authors,
    "category": category_levels,
    "publisher": proper_names,
    "series": proper_names,
}
"""Columns that are always attributes and never numbers, and how each is split."""


def attribute_columns(table: Table) -> dict[str, Texts]:
    """The columns that rows are compared by, unless they are blank throughout."""
    names = sorted({*table.attributes, *NAMED} & set(table.columns))
    return {name: table.columns[name] for name in names if table.columns[name].filled.any()}


def attribute(name: str, cells: Texts, normaliser: Normaliser) -> Attribute:
    """One column, compared by nearness if it holds numbers and else by shared values."""
    centres = None if name in NAMED else band_centres(cells)
    return labelled(name, cells, normaliser) if centres is None else banded(cells, centres)


def labelled(name: str, cells: Texts, normaliser: Normaliser) -> Attribute:
    """similarity(j, k) = shared values / √(values of j · values of k)"""
    split = NAMED.get(name, plain_values)
    column = tabulate(cells, lambda cell: split(cell, normaliser))
    return replace(column, values=column.values.normalised())


def attributes_of(table: Table, normaliser: Normaliser) -> dict[str, Attribute]:
    columns = attribute_columns(table)
    return {name: attribute(name, cells, normaliser) for name, cells in columns.items()}


def read_numbers(cells: Texts) -> Numbers:
    """NaN where a cell holds no finite number."""
    strings = list(cells)
    numbers = {cell: _number(cell) for cell in set(strings)}
    return np.array([numbers[cell] for cell in strings], np.float64)


def band_centres(cells: Texts) -> Numbers | None:
    """Bands for a numeric column, or None for any other. Two values, as in 0 and 1, are labels.

    Bands are even on a logarithmic scale, since 100 is as far from 200 as 1,000 from 2,000. They
    span the usual values only, so one year given as 0 does not crowd the rest into one band.
    """
    numbers = read_numbers(cells)
    scale = np.arcsinh(numbers[~np.isnan(numbers)])
    if len(scale) < MIN_NUMERIC_SHARE * cells.filled.sum() or len(np.unique(scale)) < 3:
        return None
    low, high = np.quantile(scale, [0.1, 0.9])
    usual = scale[np.abs(scale - (low + high) / 2) <= 1.5 * (high - low)] if high > low else scale
    return np.sinh(np.linspace(usual.min(), usual.max(), N_BANDS))


def banded(cells: Texts, centres: Numbers) -> Attribute:
    """Link each number to the bands within reach, the nearest most strongly."""
    bands = np.arange(len(centres))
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
