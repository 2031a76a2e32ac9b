"""Bring the scores of two methods to one scale, so that they can be added."""

import numpy as np

from ..core.arrays import Weights
from ..core.links import Links
from .query import Batch


def unit_factors(scores: Links, batch: Batch) -> Weights:
    """For each query, the factor that gives its best item a score of 1. Its own do not count."""
    factors = np.ones(len(batch), np.float32)
    for row, query in enumerate(batch.queries):
        items, values = scores.row(row)
        factors[row] /= values[~np.isin(items, query.items)].max(initial=0) or 1
    return factors
