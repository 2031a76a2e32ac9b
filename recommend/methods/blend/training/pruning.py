"""Pruning by Optimal Brain Surgeon (Hassibi and Stork, 1993), a whole signal at a time.

Several signals model the same purchases in different ways. That helps some shops and not others,
and each signal slows every request. So training drops the signals that this shop does not need.
"""

from collections.abc import Sequence

import numpy as np

from .....core.arrays import Weights

OPTIONAL = ("regression", "nearest shoppers", "broad tastes")
"""The signals that may be pruned."""
MIN_PRUNING_REQUESTS = 1000
"""With fewer training requests nothing is pruned, since a signal could look useless by chance."""
TOLERANCE = 0.004
"""A signal is dropped only if that adds at most this much to the loss of an average request."""


def redundant(
    names: Sequence[str], weights: Weights, curvature: np.ndarray, n_requests: int
) -> list[str]:
    """Name the optional recommenders that the ranker can do without, the least useful first.

    Setting a recommender's weights w to zero and refitting the rest adds wᵀ · C⁻¹ · w / 2 to the
    training loss. C is its block of the inverse of `curvature`, the loss's Hessian.
    """
    places = np.arange(weights.size).reshape(len(weights), -1)
    left = {name: places[row] for row, name in enumerate(names) if name in OPTIONAL}
    flat = weights.ravel().astype(float)
    inverse = np.linalg.inv(curvature)
    dropped = []
    while left and n_requests >= MIN_PRUNING_REQUESTS:
        blocks = {name: np.linalg.inv(inverse[np.ix_(own, own)]) for name, own in left.items()}
        costs = {name: flat[own] @ blocks[name] @ flat[own] / 2 for name, own in left.items()}
        name = min(costs, key=costs.__getitem__)
        if costs[name] > TOLERANCE * n_requests:
            break
        own = left.pop(name)
        shift = inverse[:, own] @ blocks[name]
        flat, inverse = flat - shift @ flat[own], inverse - shift @ inverse[own]
        dropped.append(name)
    return dropped
