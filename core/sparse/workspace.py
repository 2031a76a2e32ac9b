"""Dense accumulators that each thread keeps, so that no request clears a cell for every item."""

from threading import local

import numpy as np

from ..arrays import Weights


class _Kept(local):
    table: Weights = np.zeros((4, 0), np.float32)


_kept = _Kept()


def workspace(n_columns: int) -> Weights:
    """Four rows of at least this many cells.

    A kernel finds the first two all zero, and must leave them so. The others may hold anything.
    """
    table = _kept.table
    if table.shape[1] < n_columns:
        table = _kept.table = np.zeros((4, n_columns), np.float32)
    return table
