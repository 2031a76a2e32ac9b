"""Retrieval: find each query's best items without scoring the whole catalogue.

A `LazyScores` stands for a query-by-item table of scores that is never computed in full. It can
propose each query's best items, and evaluate given items. The cost of both depends on the number of
the query's links, not on the number of items.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol, Self

import numpy as np

from ..arrays import Indices, Mask, Weights, require, within
from ..runtime.jit import kernel
from ..storage.serialisation import stored
from .kernels import (
    ALL_LINKS,
    best_of_index,
    best_of_product,
    product_at,
    profile_dots,
    unite_rows,
    workspace,
)
from .links import Links, Sets
from .top_k import ranked_cells

MAX_SCORED_WITHOUT_SEARCH = 500
"""If a filter leaves at most this many items, all of them are scored and no search is run."""


@dataclass(frozen=True, eq=False)
class Allowed:
    """The set of items that a search for recommendations may return.

    All of a model's requests without a filter share one instance. A request with a filter gets a
    smaller set from `narrowed`.

    >>> Allowed(np.array([True, True, False])).narrowed(np.array([False, True, True])).few.tolist()
    [1]
    """

    mask: Mask
    unfiltered: "Allowed | None" = None
    """The allowed items before any filter was applied, or None if there is no filter."""
    share: float = 1.0
    """The fraction of all items that pass the filter."""
    few: Indices | None = None
    """The allowed items' positions, if a filter left at most `MAX_SCORED_WITHOUT_SEARCH`."""

    def narrowed(self, passing: Mask) -> "Allowed":
        """Return a smaller set of recommendable items: only those that also pass a filter.

        `passing` is true for each item that passes the filter.
        """
        mask = self.mask & passing
        count = np.count_nonzero(mask)
        few = np.flatnonzero(mask).astype(np.int32) if count <= MAX_SCORED_WITHOUT_SEARCH else None
        return Allowed(mask, self.unfiltered or self, max(count, 1) / max(len(mask), 1), few)


TERMS_READ = 24
"""An index search uses this many of the heaviest terms in a query's profile."""
POSTINGS_READ = 48
"""An unfiltered index search reads at least this many items from each term's posting list."""
POSTINGS_KEPT = 1024
"""The longest posting list that is stored. A filtered search reads further down each list."""


class LazyScores(Protocol):
    """A query-by-item table of scores, of which only the requested parts are computed."""

    def propose(self, allowed: Allowed, barred: Sets, k: int, best: Indices) -> None:
        """Write each query's k highest-scoring `allowed` items into the query's row of `best`.

        A query is one request for recommendations. `barred` lists the items to leave out for each
        query. Items without a positive score are left out too.
        """
        ...

    def evaluate(self, items: Sets, values: Weights) -> None:
        """Compute the scores of chosen items, and write them into `values` in the same order.

        `items` lists the items to score for each query (one request for recommendations).
        """
        ...


class Product(NamedTuple):
    """The query-by-item scores `sources @ links`, computed only where they are needed.

    `sources` holds each query's weighted starting points, such as the items that a shopper bought.
    `links` holds the weight from each starting point to each item. An item scores 0 unless at least
    `min_sources` of the query's starting points lead to it.
    """

    sources: Links
    links: Links
    min_sources: int = 0

    def propose(self, allowed: Allowed, barred: Sets, k: int, best: Indices) -> None:
        left, right = self.sources.arrays, self.links.arrays
        space = workspace(self.links.n_columns)
        best_of_product(
            left, right, ALL_LINKS, self.min_sources, allowed.mask, barred, k, best, space
        )

    def evaluate(self, items: Sets, values: Weights) -> None:
        space = workspace(self.links.n_columns)
        product_at(self.sources.arrays, self.links.arrays, self.min_sources, items, values, space)


def written_out(scores: Links) -> Product:
    """Wrap a finished query-by-item score matrix, for code that asks for scores on demand.

    The result has the `LazyScores` interface, which finds a query's best items or scores given
    items.
    """
    return Product(_identity_matrix(scores.n_rows), scores)


@lru_cache(4)
def _identity_matrix(size: int) -> Links:
    return Links.picking(np.arange(size, dtype=np.int32), size)


@stored("vectors", "postings")
@dataclass(frozen=True, eq=False)
class InvertedIndex:
    """An inverted index: each item's term vector, and each term's list of its strongest items."""

    vectors: Links
    """Item-by-term weights."""
    postings: Links
    """Term-by-item impacts. Unlike in other `Links`, each row is sorted by falling weight."""

    @classmethod
    def of(cls, vectors: Links, boosts: np.ndarray | None = None) -> Self:
        """Build an inverted index from `vectors`, an item-by-term matrix of weights.

        Each term lists its best items, ranked by weight × the item's factor in `boosts`.
        """
        impacts = vectors.transposed()
        impacts = impacts if boosts is None else impacts.scaled(columns=boosts)
        indptr, cells = ranked_cells(impacts, POSTINGS_KEPT)
        items, weights = impacts.indices[cells], impacts.weights[cells]
        return cls(vectors, Links(indptr, items, weights, vectors.n_rows))

    def check(self) -> None:
        require(self.vectors.shape == self.postings.shape[::-1], "the index does not fit its items")


class IndexSearch(NamedTuple):
    """Query-by-item scores from an inverted index: dot products of query and item term vectors.

    A query's vector is its row of `history @ terms` (query-by-item times item-by-term). Candidates
    are the first items that the index lists for the query's highest-weighted terms, so the search
    is approximate. The candidates' scores are exact.
    """

    history: Links
    terms: Links
    """Item-by-term weights: the terms that each item of a history adds to the profile."""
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
    """Scores that are the same for every query, with the items sorted by score in advance."""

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
        """Each item's rank in the list `self.order`, from 0, or -1 if the item is not listed."""
        places = np.full(len(self.values), -1, np.int32)
        places[self.order] = np.arange(len(self.order))
        return places

    def check(self) -> None:
        require(within(self.order, 0, len(self.values)), "sorted items are out of bounds")


def retrieve(
    tables: Sequence[LazyScores | None], allowed: Allowed, barred: Sets, depths: Sequence[int]
) -> tuple[Sets, Weights]:
    """Collect candidate items from several score tables, and score them in every table.

    A query's candidates are the union of the best `depths[i]` items of each table i. If a filter
    leaves only a few items, the candidates are all those with a positive score. Returns each
    query's candidates in ascending order, and a table-by-candidate array of scores. A table that is
    None scores 0.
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
    """Fill each row of `best` with the first k items of `order` that the row may use.

    An item must be marked in `allowed`, and must not be among that row's `barred` items.
    """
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
