"""Sparse times sparse into a dense table: send amounts along links and add up what arrives."""

import numpy as np

from ..arrays import Weights
from ..runtime.jit import kernel
from .links import Arrays, Links


def spread(sources: Links, links: Links, scores: Weights) -> None:
    """scores += sources @ links"""
    if sources.n_columns != links.n_rows or scores.shape != (sources.n_rows, links.n_columns):
        raise ValueError(f"cannot spread {sources.shape} over {links.shape} into {scores.shape}")
    _spread(sources.arrays, links.arrays, scores)


@kernel
def _spread(sources: Arrays, links: Arrays, scores: Weights) -> None:
    source_indptr, source_indices, amounts = sources
    indptr, indices, weights = links
    for row in range(len(scores)):
        sums = scores[row]
        for cell in range(source_indptr[row], source_indptr[row + 1]):
            source, amount = source_indices[cell], amounts[cell]
            for link in range(np.uint64(indptr[source]), np.uint64(indptr[source + 1])):
                sums[np.uint32(indices[link])] += amount * weights[link]
