"""Score normalisation: two methods' scores at unit length, so that they can be added."""

import numpy as np

from ...core.arrays import Weights
from ...core.sparse.links import Links
from ..base.query import Batch


def unit_factors(scores: Links, batch: Batch) -> Weights:
    """For each query, the factor that gives its scores unit length. Its own items do not count."""
    factors = np.ones(len(batch), np.float32)
    for row, query in enumerate(batch.queries):
        items, values = scores.row(row)
        factors[row] /= (
            np.sqrt(np.square(values[~np.isin(items, query.items)], dtype=float).sum()) or 1
        )
    return factors
