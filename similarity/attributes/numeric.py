"""Compare numbers by nearness: each links to the bands around it, and near ones share some."""

import math

import numpy as np
from numpy.typing import NDArray

from ...core.data.bands import band_links
from ...core.data.ids import Ids
from ...core.data.layers import Attribute
from ...core.data.texts import Texts

Numbers = NDArray[np.float64]
N_BANDS = 12
MIN_NUMERIC_SHARE = 0.9
"""A few cells such as "unknown" do not make a column of ages into one of labels."""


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
