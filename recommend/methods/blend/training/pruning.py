"""Pruning by Optimal Brain Surgeon (Hassibi and Stork, 1993), a whole signal at a time.

Some signals look at the same purchases in another way. One shop gains much by that and another
nothing, and every request pays for each. So the ranker drops those that this shop can spare.
"""

from collections.abc import Sequence

import numpy as np

from .....core.arrays import Weights

OPTIONAL = ("regression", "nearest shoppers", "broad tastes")
MIN_REQUESTS = 1000
"""With fewer, a signal may only seem to earn nothing."""
TOLERANCE = 0.004
"""The most that dropping one signal may add to the loss, for each request."""


def redundant(
    names: Sequence[str], weights: Weights, curvature: np.ndarray, n_requests: int
) -> list[str]:
    """The optional signals that the others can stand in for, the cheapest to lose first.

    To set a signal's weights w to zero and fit the rest again adds wᵀ · C⁻¹ · w / 2 to the loss,
    where C is the signal's block of the inverse of the loss's curvature.
    """
    places = np.arange(weights.size).reshape(len(weights), -1)
    left = {name: places[row] for row, name in enumerate(names) if name in OPTIONAL}
    flat, inverse, dropped = weights.ravel().astype(float), np.linalg.inv(curvature), []
    while left and n_requests >= MIN_REQUESTS:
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
