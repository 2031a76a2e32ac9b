"""Products of sparse matrices: dense results, chosen dot products, and minimum-support tests."""

from typing import NamedTuple

import numpy as np

from ..arrays import Indices, Mask, Weights
from .kernels import add_product, product_at, profile_dots, workspace
from .links import Arrays, Links, Sets


def spread(sources: Links, links: Links, scores: Weights | None = None) -> Weights:
    """Return `sources @ links` as a dense array. If `scores` is given, add into it in place.

    >>> spread(Links.of([[1, 2]]), Links.of([[0, 1, 0.5], [0, 0, 0.25]])).tolist()
    [[0.0, 1.0, 1.0]]
    """
    shape = sources.n_rows, links.n_columns
    scores = np.zeros(shape, np.float32) if scores is None else scores
    if sources.n_columns != links.n_rows or scores.shape != shape:
        raise ValueError(f"cannot spread {sources.shape} over {links.shape} into {scores.shape}")
    add_product(sources.arrays, links.arrays, scores)
    return scores


def dot_products(sources: Links, targets: Links, pairs: Links) -> Weights:
    """Return the dot product of `sources[j]` and `targets[k]` for each cell (j, k) of `pairs`.

    Only the cells that the sparse matrix `pairs` stores are computed, in their stored order.
    """
    every_row = Links.picking(np.arange(pairs.n_rows, dtype=np.int32), sources.n_rows)
    return _dots(every_row, sources, targets, (pairs.indptr, pairs.indices))


def dot_table(vectors: Links, ones: Indices, others: Indices) -> Weights:
    """Return a dense table of dot products between two lists of rows of `vectors`.

    Cell (i, j) is the dot product of rows `ones[i]` and `others[j]`.
    """
    chosen = Links.picking(others, vectors.n_rows)
    pairs = chosen.indptr * np.int32(len(ones)), np.tile(ones, len(others))
    return _dots(chosen, vectors, vectors, pairs).reshape(len(others), len(ones)).T


def _dots(chosen: Links, sources: Links, targets: Links, pairs: Sets) -> Weights:
    """Return dot products between rows of `chosen @ sources` and rows of `targets`.

    For each row of `chosen @ sources`, `pairs` lists the rows of `targets` to multiply it with.
    """
    dots, space = np.empty(len(pairs[1]), np.float32), workspace(sources.n_columns)
    profile_dots(chosen.arrays, sources.arrays, targets.arrays, pairs, dots, space)
    return dots


class Support(NamedTuple):
    """A minimum-support test, such as "at least two shoppers bought both items".

    A link j → k passes if at least `least` different paths j → m → k exist, where j → m is a link
    in `left` and m → k is a link in `right`.

    >>> bought = Links.of([[1, 1, 0], [1, 1, 1]])
    >>> Support.of(bought.T, bought, 2).holds_for(Links.of([[0, 1, 1]])).tolist()
    [True, False]
    """

    left: Arrays
    right: Arrays
    least: int
    """The number of paths that a link needs. 0 switches the test off."""

    @staticmethod
    def of(left: Links, right: Links, least: int) -> "Support":
        """Create a test that a pair (j, k) is joined by at least `least` paths j → m → k.

        A path needs an entry at both `left[j, m]` and `right[m, k]`. For example, m is a shopper
        who bought items j and k. A `least` of 1 or less switches the test off, so every pair
        passes.
        """
        return Support(left.arrays, right.arrays, least if least > 1 else 0)

    def holds_for(self, links: Links) -> Mask:
        """Mark the item pairs (j, k) in `links` that enough data supports, such as shared buyers.

        A pair passes if at least `self.least` indices m have both `self.left[j, m]` and
        `self.right[m, k]` stored. For example, m is a shopper who bought both items.
        """
        counts = np.zeros(links.n_links, np.float32)
        if self.least:
            # With every weight set to 1, the product counts the paths.
            left, right = _with_weights_of_one(self.left), _with_weights_of_one(self.right)
            product_at(left, right, 0, links.arrays[:2], counts, workspace(links.n_columns))
        return counts >= self.least


def _with_weights_of_one(links: Arrays) -> Arrays:
    indptr, indices, weights = links
    return indptr, indices, np.ones_like(weights)


NO_SUPPORT = Support.of(Links.empty(0, 0), Links.empty(0, 0), 0)
"""The minimum-support test that every link passes."""
