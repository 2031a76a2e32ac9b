"""Candidate generation: the union of every signal's best items, with all signals' values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....core.arrays import Indices, Weights
from ....core.runtime.jit import kernel
from ....core.sparse.top_k import dense_top_k
from ...base.graph import Graph
from ...base.query import Batch
from .signals import Signal

DEPTH = 60


@dataclass(frozen=True, eq=False)
class CandidateSet:
    indptr: Indices
    items: Indices
    """Query i's candidates are `items[indptr[i]:indptr[i + 1]]`, ascending."""
    values: Weights
    """Candidate by signal."""
    peaks: Weights
    """Query by signal: the highest value of any item that the shopper lacks, filters aside."""


def select_candidates(
    graph: Graph, signals: Sequence[Signal | None], batch: Batch, depths: Sequence[int]
) -> CandidateSet:
    """`depths` says for each query how many items each signal may put forward."""
    scores = np.zeros((len(signals), len(batch), graph.n_items), np.float32)
    for signal, table in zip(signals, scores, strict=True):
        if signal:
            signal.add_scores(graph, batch, table)
    batch.clear_barred(scores)
    table = scores.reshape(-1, graph.n_items)
    best, peaks = dense_top_k(table, np.tile(depths, len(signals)), batch.allowed)
    united = _unite(scores, best.indptr, best.indices)
    return CandidateSet(*united, peaks.reshape(scores.shape[:2]).T)


@kernel
def _unite(scores: Weights, bounds: Indices, best: Indices) -> tuple[Indices, Indices, Weights]:
    """Each query's distinct items among every signal's `best`, with all the signals' values."""
    n_signals, n_queries, n_items = scores.shape
    indptr, items = np.zeros(n_queries + 1, np.int32), np.empty(len(best), np.int32)
    values = np.empty((len(best), n_signals), np.float32)
    taken_by = np.full(n_items, -1, np.int32)
    for query in range(n_queries):
        first = last = indptr[query]
        for row in range(query, n_signals * n_queries, n_queries):
            for item in best[bounds[row] : bounds[row + 1]]:
                if taken_by[item] != query:
                    taken_by[item], items[last] = query, item
                    last += 1
        items[first:last].sort()
        for at in range(first, last):
            for signal in range(n_signals):
                values[at, signal] = max(scores[signal, query, items[at]], 0)
        indptr[query + 1] = last
    return indptr, items[: indptr[-1]], values[: indptr[-1]]
