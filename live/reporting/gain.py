"""The statistics of an experiment: the gain with its interval, and a check of the arms' sizes."""

from math import exp, sqrt

import numpy as np

from .figures import Gain

FEWEST_BUYERS = 30
"""The fewest buyers that each arm needs. With fewer, a confidence interval cannot be trusted."""
Z_95 = 1.959964
_Z_UNEVEN = 3.290527
"""Chance makes two arms differ from their expected sizes by this much once in 1,000 experiments."""


def relative_gain(usual: np.ndarray, control: np.ndarray) -> Gain | None:
    """Estimate how much more an A/B test's usual group spends or clicks than its control group.

    The usual group gets the normal recommendations. Each array has one value, such as revenue or
    orders, for every shopper of its group. The result is mean(usual) / mean(control) − 1, with a
    95% interval by the delta method. Returns None if too few values are above 0.
    """
    if min(np.count_nonzero(usual), np.count_nonzero(control)) < FEWEST_BUYERS:
        return None
    ratio = float(usual.mean() / control.mean())
    arms = usual, control
    spreads = [np.sort(arm).var(ddof=1) / arm.mean() ** 2 for arm in arms]
    # Use at least the pooled variance. A small arm's own variance is too low when it happens to
    # have no big spender.
    pooled = np.average(spreads, weights=[*map(len, arms)])
    small = min(map(len, arms)) < max(map(len, arms)) / 2
    spreads = np.maximum(spreads, pooled) if small else spreads
    error = sqrt(sum(spread / len(arm) for spread, arm in zip(spreads, arms, strict=True)))
    reach = exp(Z_95 * error)
    return {"estimate": ratio - 1, "low": ratio / reach - 1, "high": ratio * reach - 1}


def has_expected_sizes(n_usual: int, n_control: int, share: float) -> bool:
    """Tell whether the sizes of an A/B test's two groups match the planned split, within chance.

    `share` is the fraction of shoppers that the control group should have.

    >>> has_expected_sizes(5_000, 4_900, 0.5), has_expected_sizes(5_000, 4_500, 0.5)
    (True, False)
    """
    total = n_usual + n_control
    surplus = abs(n_control - share * total) - 0.5
    return surplus <= _Z_UNEVEN * sqrt(total * share * (1 - share))
