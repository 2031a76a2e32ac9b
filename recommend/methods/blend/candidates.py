"""Candidate generation: the union of every signal's best items, with all signals' values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....core.arrays import Indices, Weights
from ....core.runtime.jit import kernel
from ....core.sparse.retrieval import retrieve
from ...base.graph import Graph
from ...base.query import Batch
from .signals import Signal
from .signals.popularity import ItemPrior

DEPTH = 24
"""The fewest items that a signal puts forward."""
SPARE = 20
"""For a longer list it gives as many again as the list holds, up to this many more."""
RECENT_DEPTH = 60
"""For newness and recent sales, which alone reach the items of the moment."""


class CandidateSet(NamedTuple):
    indptr: Indices
    items: Indices
    """Query i's candidates are `items[indptr[i]:indptr[i + 1]]`, ascending."""
    values: Weights
    """Signal by candidate."""
    peaks: Weights
    """Signal by query: the highest value among the candidates of a request without filters."""


def select_candidates(graph: Graph, signals: Sequence[Signal | None], batch: Batch) -> CandidateSet:
    """A signal of None is always 0."""
    tables = [None if signal is None else signal.scores(graph, batch) for signal in signals]
    allowed, wanted = batch.allowed, batch.length + min(batch.length, SPARE)
    usual, recent = (min(max(least, wanted), graph.n_items) for least in (DEPTH, RECENT_DEPTH))
    depths = [recent if isinstance(one, ItemPrior) and one.is_recent else usual for one in signals]
    # Peaks are taken before the filter, so that it changes no score.
    (indptr, items), values = retrieve(tables, allowed.unfiltered or allowed, batch.barred, depths)
    peaks = _peaks(indptr, values)
    if allowed.unfiltered:
        (indptr, items), values = retrieve(tables, allowed, batch.barred, depths)
    return CandidateSet(indptr, items, values, peaks)


@kernel
def _peaks(indptr: Indices, values: Weights) -> Weights:
    """Positive floats sort like their bits, and a maximum of integers takes vector instructions."""
    peaks = np.zeros((len(values), len(indptr) - 1), np.float32)
    for signal in range(len(values)):
        bits, highest = values[signal].view(np.int32), peaks[signal].view(np.int32)
        for row in range(len(indptr) - 1):
            peak = np.int32(0)
            for cell in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                peak = max(peak, bits[cell])
            highest[row] = peak
    return peaks
