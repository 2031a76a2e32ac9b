"""Held-out visits: a shopper's history as an anonymous request, and the items it should find."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.sparse.links import Links
from .graph import Graph
from .query import Query, query_of

LONGEST_VISIT = 10

Request = tuple[Query, Indices]
"""A query, and the items that would have been right."""


def held_out_visits(
    graph: Graph, among: Mask, answers: Links, dated: bool, rng: np.random.Generator
) -> Iterator[Request]:
    """The rows of `answers` that `among` marks, each as a visit, in random order.

    If `dated`, the start of a history predicts its end. Otherwise a few items predict the rest.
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
