"""Retrieval: a table of scores, query by item, that is never written out.

A `LazyScores` gives each query's best items, and its values for given items. Both cost what the
query's links cost, however many items there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np

from ..arrays import Indices, Mask, Weights, require, within
from ..runtime.jit import kernel
from ..storage.serialisation import stored
from .allowed import Allowed
from .kernels import WHOLE, best_of_index, best_of_product, product_at, profile_dots, unite_rows
from .links import Links, Sets
from .top_k import ranked_cells
from .workspace import workspace

TERMS_READ = 24
POSTINGS_READ = 48
POSTINGS_KEPT = 1024
"""A filter passes only some postings, so more are read, up to this many of each list."""


class LazyScores(Protocol):
    def propose(self, allowed: Allowed, barred: Sets, k: int, best: Indices) -> None:
        """Write each query's k best items with a positive score into its row of `best`."""
        ...

    def evaluate(self, items: Sets, values: Weights) -> None:
        """Write the scores of each query's items into `values`."""
        ...


class Product(NamedTuple):
    """`sources @ links`, in the cells that `min_sources` of a query's sources link to."""

    sources: Links
    links: Links
    min_sources: int = 0

    def propose(self, allowed: Allowed, barred: Sets, k: int, best: Indices) -> None:
        (sources, links, least), space = self, workspace(self.links.n_columns)
        best_of_product(
            sources.arrays, links.arrays, WHOLE, least, allowed.mask, barred, k, best, space
        )

    def evaluate(self, items: Sets, values: Weights) -> None:
        (sources, links, least), space = self, workspace(self.links.n_columns)
        product_at(sources.arrays, links.arrays, least, items, values, space)


def written_out(scores: Links) -> Product:
    """A table that is known already, with a row for each query."""
    return Product(Links.picking(np.arange(scores.n_rows, dtype=np.int32), scores.n_rows), scores)


@stored("vectors", "postings")
@dataclass(frozen=True, eq=False)
class InvertedIndex:
    """Items' vectors, with an impact-ordered and capped posting list for each term."""

    vectors: Links
    """Item to term."""
    postings: Links
    """Term to item, weighted by impact. Unlike other links, each row has its highest first."""

    @classmethod
    def of(cls, vectors: Links, boosts: np.ndarray | None = None) -> Self:
        """A posting's impact is its weight, times its item's boost."""
        impacts = vectors.transposed()
        impacts = impacts if boosts is None else impacts.scaled(columns=boosts)
        indptr, cells = ranked_cells(impacts, POSTINGS_KEPT)
        items, weights = impacts.indices[cells], impacts.weights[cells]
        return cls(vectors, Links(indptr, items, weights, vectors.n_rows))

    def check(self) -> None:
        require(self.vectors.shape == self.postings.shape[::-1], "the index does not fit its items")


class IndexSearch(NamedTuple):
    """The dot product of each item's vector with the query's profile, `history @ terms`.

    Items are proposed from the heads of the posting lists of the profile's heaviest terms.
    """

    history: Links
    terms: Links
    """Item to the terms that it adds to a profile."""
    inverted: InvertedIndex

    def propose(self, allowed: Allowed, barred: Sets, k: int, best: Indices) -> None:
        postings = self.inverted.postings
        read = int(max(POSTINGS_READ, k) / allowed.share)
        links = self.history.arrays, self.terms.arrays, postings.arrays
        space = workspace(max(postings.n_columns, self.terms.n_columns))
        best_of_index(*links, TERMS_READ, read, allowed.mask, barred, k, best, space)

    def evaluate(self, items: Sets, values: Weights) -> None:
        links = self.history.arrays, self.terms.arrays, self.inverted.vectors.arrays
        profile_dots(*links, items, values, workspace(self.terms.n_columns))


@stored("values", "order")
@dataclass(frozen=True, eq=False)
class Presorted:
    """The same score for every query, with the items sorted ahead."""

    values: Weights
    order: Indices
    """The items that may be proposed, best first."""

    def propose(self, allowed: Allowed, barred: Sets, k: int, best: Indices) -> None:
        order = self.order
        if allowed.few is not None:
            places = np.sort(self._places[allowed.few])
            order = order[places[places >= 0]]
        _first_allowed(order, allowed.mask, barred, k, best, workspace(len(self.values)))

    def evaluate(self, items: Sets, values: Weights) -> None:
        values[:] = self.values.take(items[1])

    @cached_property
    def _places(self) -> Indices:
        places = np.full(len(self.values), -1, np.int32)
        places[self.order] = np.arange(len(self.order))
        return places

    def check(self) -> None:
        require(within(self.order, 0, len(self.values)), "sorted items are out of bounds")


def retrieve(
    tables: Sequence[LazyScores | None], allowed: Allowed, barred: Sets, depths: Sequence[int]
) -> tuple[Sets, Weights]:
    """Each query's candidates, ascending, and their values as table by candidate.

    The candidates are the union of every table's best, to its depth, or all that a narrow filter
    leaves. A table of None is all zero.
    """
    n_queries, space = len(barred[0]) - 1, workspace(len(allowed.mask))
    if allowed.few is None:
        best = np.full((len(tables), n_queries, max(depths, default=0)), -1, np.int32)
        for place, table in enumerate(tables):
            if table is not None:
                table.propose(allowed, barred, depths[place], best[place])
    else:
        best = np.full((1, n_queries, len(allowed.few)), -1, np.int32)
        _first_allowed(allowed.few, allowed.mask, barred, len(allowed.few), best[0], space)
    indptr, items = candidates = unite_rows(best, space)
    values = np.zeros((len(tables), len(items)), np.float32)
    for place, table in enumerate(tables):
        if table is not None:
            table.evaluate(candidates, values[place])
    if allowed.few is None:
        return candidates, values
    reached = (values > 0).any(axis=0)
    indptr = np.append(0, np.cumsum(reached))[indptr].astype(np.int32)
    return (indptr, items[reached]), values.compress(reached, axis=1)


@kernel
def _first_allowed(
    order: Indices, allowed: Mask, barred: Sets, k: int, best: Indices, space: Weights
) -> None:
    is_barred = space[1]
    for row in range(len(best)):
        own, count = barred[1][barred[0][row] : barred[0][row + 1]], 0
        for item in own:
            is_barred[item] = 1
        for item in order:
            if count == k:
                break
            if allowed[item] and not is_barred[item]:
                best[row, count] = item
                count += 1
        for item in own:
            is_barred[item] = 0
