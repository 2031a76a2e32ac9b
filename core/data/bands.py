"""Soft binning: a number as links to the bands around it, so that near numbers share some."""

import numpy as np
from numpy.typing import NDArray

from ..sparse.links import Links

REACH = 2
"""A number's links fade to nothing this many bands away."""


def band_links(numbers: NDArray[np.float64], centres: NDArray[np.float64]) -> Links:
    """One row of unit length for each number, and an empty one for NaN."""
    bands = np.arange(len(centres))
    positions = np.interp(numbers, centres, bands)
    nearness = np.nan_to_num(1 - np.abs(positions[:, None] - bands) / REACH).clip(min=0)
    return Links.of(nearness).unit_rows()
