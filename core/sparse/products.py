"""Products of sparse matrices: whole into a dense table, or only at chosen pairs of rows."""

import numpy as np

from ..arrays import Weights
from .kernels import add_product
from .links import Links


def spread(sources: Links, links: Links, scores: Weights | None = None) -> Weights:
    """`sources @ links` as a dense table, added into `scores` if that is given.

    >>> spread(Links.of([[1, 2]]), Links.of([[0, 1, 0.5], [0, 0, 0.25]])).tolist()
    [[0.0, 1.0, 1.0]]
    """
    shape = sources.n_rows, links.n_columns
    scores = np.zeros(shape, np.float32) if scores is None else scores
    if sources.n_columns != links.n_rows or scores.shape != shape:
        raise ValueError(f"cannot spread {sources.shape} over {links.shape} into {scores.shape}")
    add_product(sources.arrays, links.arrays, scores)
    return scores
