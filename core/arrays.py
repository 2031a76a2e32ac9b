"""Type aliases for the arrays that pass between stages, and small operations on them."""

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]
Weights = NDArray[np.float32]
Mask = NDArray[np.bool_]
Times = NDArray[np.int64]
"""Seconds since 1970 on the shop's own clock, or `NO_TIME`."""

NO_TIME = int(np.iinfo(np.int64).min)
DAY = 86_400


def require(condition: object, fault: str) -> None:
    """State what loaded arrays must satisfy, since compiled kernels check nothing."""
    if not condition:
        raise ValueError(fault)


def within(positions: NDArray[np.integer], start: int, stop: int) -> bool:
    """Whether every position lies in [start, stop)."""
    return not len(positions) or bool(start <= positions.min() and positions.max() < stop)


def gather(values: NDArray, positions: NDArray[np.integer], missing: object) -> NDArray:
    """`values[positions]`, with `missing` where a position is -1."""
    return np.append(values, np.array([missing], values.dtype))[positions]


def ranks_within(groups: NDArray[np.integer], *keys: NDArray) -> Indices:
    """Each row's place in its group, from 0, by the first key, then the next. Groups must ascend.

    >>> ranks_within(np.array([0, 0, 0, 1]), np.array([5, 2, 9, 7])).tolist()
    [1, 0, 2, 0]
    """
    ranks = np.empty(len(groups), np.int32)
    ranks[np.lexsort((*keys[::-1], groups))] = np.arange(len(groups)) - groups.searchsorted(groups)
    return ranks
