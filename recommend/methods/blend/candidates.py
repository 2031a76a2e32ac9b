"""Each query's candidates: the union of every signal's best items, with what all signals say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Indices, Mask, Weights
from ....core.runtime.jit import kernel
from ...base.graph import Graph
from ...base.query import Batch
from .signals import Signal

DEPTH = 60
_BLOCK = 64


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
    return best_of(scores, batch, depths)


def best_of(scores: Weights, batch: Batch, depths: Sequence[int]) -> CandidateSet:
    """The shortlist of a table by signal, query and item, which this alters."""
    bounds = np.cumsum([0, *map(len, batch.barred)])
    barred = np.concatenate(batch.barred).astype(np.int32)
    return CandidateSet(
        *_select(scores, batch.allowed, bounds, barred, np.minimum(depths, scores.shape[2]))
    )


@kernel
def _select(
    scores: Weights,
    allowed: Mask,
    bounds: NDArray[np.int64],
    barred: Indices,
    depths: NDArray[np.int64],
) -> tuple[Indices, Indices, Weights, Weights]:
    n_signals, n_queries, n_items = scores.shape
    indptr = np.zeros(n_queries + 1, np.int32)
    items = np.empty(np.minimum(n_signals * depths, n_items).sum(), np.int32)
    values = np.empty((len(items), n_signals), np.float32)
    peaks = np.zeros((n_queries, n_signals), np.float32)
    found = np.empty(n_signals * depths.max(), np.int32)
    for query in range(n_queries):
        n_found, depth = 0, depths[query]
        for signal in range(n_signals if depth else 0):
            row = scores[signal, query]
            row[barred[bounds[query] : bounds[query + 1]]] = 0
            count, peak = _best(row.view(np.int32), allowed, found[n_found : n_found + depth])
            peaks.view(np.int32)[query, signal] = peak
            n_found += count
        at = indptr[query]
        for item in np.unique(found[:n_found]):
            items[at] = item
            for signal in range(n_signals):
                values[at, signal] = max(scores[signal, query, item], 0)
            at += 1
        indptr[query + 1] = at
    return indptr, items[: indptr[-1]], values[: indptr[-1]], peaks


@kernel
def _best(bits: Indices, allowed: Mask, found: Indices) -> tuple[int, int]:
    """Fill `found` with the best allowed items. Returns their number, and the highest bits of all.

    Positive floats sort like their bits. A heap holds the best so far with the weakest on top,
    and a block whose maximum cannot enter it is passed over at the speed of vector instructions.
    """
    heap = np.zeros(len(found) + 1, np.int64)
    heap[-1] = np.iinfo(np.int64).max
    peak = floor = 0
    for start in range(0, len(bits), _BLOCK):
        block = bits[start : start + _BLOCK]
        highest = np.int32(0)
        for i in range(len(block)):
            highest = max(highest, block[i])
        peak = max(peak, highest)
        if highest <= floor:
            continue
        for i in range(len(block)):
            if block[i] > floor and allowed[start + i]:
                _replace_top(heap, int(np.int64(block[i]) << 32) | (0xFFFFFFFF - start - i))
                floor = heap[0] >> 32
    count = 0
    for key in heap[:-1]:
        if key:
            found[count] = 0xFFFFFFFF - (key & 0xFFFFFFFF)
            count += 1
    return count, int(peak)


@kernel
def _replace_top(heap: NDArray[np.int64], key: int) -> None:
    """The heap's last cell is a sentinel that is larger than any key."""
    at, child = 0, 1
    while child < len(heap) - 1:
        child += heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = key
