"""Ranking: each query's scored items that pass the filters, best first."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ...core.sparse.top_k import ranked_cells
from ..scoring.query import Batch
from ..scoring.scorer import Scores
from .entry import Entry

GROWTH = 8


class Ranking:
    """Only the head of each row is sorted, and more of it if a list asks for more.

    Of two equal scores, the earlier item id wins. Without `fill`, what a method scored for nothing
    of the shopper's is left out.
    """

    def __init__(self, scores: Scores, batch: Batch, fill: bool) -> None:
        if not fill and scores.impersonal is not None:
            scores = replace(scores, links=scores.links.where(~scores.impersonal), impersonal=None)
        self._scores, self._batch = scores, batch
        self._sort(batch.length + batch.length // 2 + 1)

    def entries(self, row: int) -> Iterator[Entry]:
        given, blank = 0, self._batch.queries[row].blank
        while not (blank and self._scores.needs_a_shopper):
            cells = range(self._bounds[row], self._bounds[row + 1])
            items, values, impersonal, depth = *self._columns, self._depth
            for cell in islice(cells, given, None):
                yield Entry(items[cell], values[cell], impersonal[cell] if impersonal else blank)
            if (given := len(cells)) < depth:
                return
            self._sort(GROWTH * depth)

    def _sort(self, depth: int) -> None:
        links, impersonal, batch = self._scores.links, self._scores.impersonal, self._batch
        indptr, cells = ranked_cells(links, depth, batch.allowed.mask, batch.barred)
        self._depth, self._bounds = depth, indptr.tolist()
        self._columns = (
            links.indices.take(cells).tolist(),
            links.weights.take(cells).tolist(),
            None if impersonal is None else impersonal.take(cells).tolist(),
        )
