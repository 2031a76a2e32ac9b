"""Type aliases for the arrays that pass between stages, and small operations on them."""

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]
Weights = NDArray[np.float32]
Mask = NDArray[np.bool_]
Times = NDArray[np.int64]
"""Seconds since 1970 in the shop's local time, or `NO_TIME` where the time is unknown."""

NO_TIME = int(np.iinfo(np.int64).min)
DAY = 86_400


def require(condition: object, fault: str) -> None:
    """Raise `ValueError(fault)` if the condition is false.

    Use this to validate loaded arrays, because compiled kernels do not check array bounds.
    """
    if not condition:
        raise ValueError(fault)


def within(positions: NDArray[np.integer], start: int, stop: int) -> bool:
    """Return whether every position is at least `start` and less than `stop`."""
    return not len(positions) or bool(start <= positions.min() and positions.max() < stop)


def gather(values: NDArray, positions: NDArray[np.integer], missing: object) -> NDArray:
    """Return `values[positions]`, with `missing` wherever a position is -1."""
    return np.append(values, np.array([missing], values.dtype))[positions]


def ranks_within(groups: NDArray[np.integer], *keys: NDArray) -> Indices:
    """Return each row's rank within its group, counting from 0.

    Rows are ranked by the first key, and ties by the next key. `groups` must be sorted.

    >>> ranks_within(np.array([0, 0, 0, 1]), np.array([5, 2, 9, 7])).tolist()
    [1, 0, 2, 0]
    """
    order = np.lexsort((*reversed(keys), groups))
    group_starts = groups.searchsorted(groups)
    ranks = np.empty(len(groups), np.int32)
    ranks[order] = np.arange(len(groups)) - group_starts
    return ranks
