"""Turn shoppers' histories into test visits, for tuning a method on held-out events."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.sparse.links import Links
from ..graph.graph import Graph
from .query import Query, query_of

LONGEST_VISIT = 10

HeldOutVisit = tuple[Query, Indices]
"""An anonymous query, and the held-out items that a good list would contain."""


def held_out_visits(
    graph: Graph, among: Mask, answers: Links, dated: bool, rng: np.random.Generator
) -> Iterator[HeldOutVisit]:
    """Yield a simulated visit, and the items it should predict, for each shopper marked in `among`.

    Both come from splitting the shopper's row of the shopper-by-item matrix `answers`. If `dated`,
    the latest fifth is to be predicted. Otherwise the split is random. The shoppers come in random
    order.
    """
    for one in rng.permutation(np.flatnonzero(among & (answers.degrees > 1))):
        items, favour = answers.row(one)
        order = rng.permutation(len(items))
        if dated:
            links = graph.purchases.indptr[one] + graph.purchases.row(one)[0].searchsorted(items)
            order = order[np.argsort(graph.times[links][order], kind="stable")]
            end = len(items) - max(len(items) // 5, 1)
        else:
            end = rng.integers(1, min(len(items), LONGEST_VISIT))
        head = order[:end][-LONGEST_VISIT:]
        visit = dict(zip(items[head].tolist(), favour[head].tolist(), strict=True))
        yield query_of(graph, visit=visit), np.sort(items[order[end:]])
