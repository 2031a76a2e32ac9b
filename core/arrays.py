"""Names for the arrays that pass between stages."""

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
