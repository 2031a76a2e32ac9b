"""Candidate generation: collect every signal's best items, and score them with all signals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....core.arrays import Indices, Weights
from ....core.runtime.jit import kernel
from ....core.sparse.retrieval import retrieve
from ...graph.graph import Graph
from ...scoring.query import Batch
from .signals import Signal
from .signals.popularity import ItemPrior

MIN_PROPOSED = 20
"""The smallest number of candidates that each signal is asked for."""
MAX_EXTRA_PROPOSED = 20
"""A signal is asked for twice the list's length, but at most this many more than the length."""
MIN_PROPOSED_RECENT = 60
"""The minimum for the newness and recent-sales signals, as no others find trending items."""


class CandidateSet(NamedTuple):
    """The items that might be recommended to several shoppers, with their scores.

    Each candidate has one score from each signal (a simple recommender, such as "same author").
    """

    indptr: Indices
    items: Indices
    """Query i's candidates are `items[indptr[i]:indptr[i + 1]]`, ascending."""
    values: Weights
    """The signals' scores, with the shape (signal, candidate)."""
    peaks: Weights
    """Each signal's highest score before any filter, with the shape (signal, query)."""


def select_candidates(graph: Graph, signals: Sequence[Signal | None], batch: Batch) -> CandidateSet:
    """Collect the best items of each simple recommender in `signals`, for each shopper in `batch`.

    Every recommender then scores all of these candidates. One that is None proposes nothing and
    scores 0.
    """
    tables = [None if signal is None else signal.scores(graph, batch) for signal in signals]
    allowed = batch.allowed
    wanted = batch.length + min(batch.length, MAX_EXTRA_PROPOSED)
    usual = min(max(wanted, MIN_PROPOSED), graph.n_items)
    recent = min(max(wanted, MIN_PROPOSED_RECENT), graph.n_items)
    depths = [recent if isinstance(one, ItemPrior) and one.is_recent else usual for one in signals]
    # The peaks come from the unfiltered candidates, so that a filter changes no item's score.
    (indptr, items), values = retrieve(tables, allowed.unfiltered or allowed, batch.barred, depths)
    peaks = _peaks(indptr, values)
    if allowed.unfiltered:
        (indptr, items), values = retrieve(tables, allowed, batch.barred, depths)
    return CandidateSet(indptr, items, values, peaks)


@kernel
def _peaks(indptr: Indices, values: Weights) -> Weights:
    """Return the highest positive value in each segment of each row of `values`, or 0 if none.

    A row holds one recommender's scores, and `indptr` divides it into a segment for each shopper.

    Compares the floats' bits as integers, which gives the same order for positive floats and lets
    the loop use vector instructions.
    """
    peaks = np.zeros((len(values), len(indptr) - 1), np.float32)
    for signal in range(len(values)):
        bits, highest = values[signal].view(np.int32), peaks[signal].view(np.int32)
        for row in range(len(indptr) - 1):
            peak = np.int32(0)
            for cell in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                peak = max(peak, bits[cell])
            highest[row] = peak
    return peaks
