"""Significance: confidence intervals, paired t-tests and Holm's correction."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Values = NDArray[np.float64]
"""One value of a metric for each shopper."""

LEVEL = 0.05
"""The significance level of the tests. Confidence intervals cover 1 − LEVEL."""


@dataclass(frozen=True)
class Estimate:
    """A measured value and its 95% confidence interval."""

    mean: float
    low: float
    high: float

    @staticmethod
    def of(values: Values, least: float = 0.0, most: float = 1.0) -> "Estimate":
        """Return the mean of `values` and its confidence interval, from Student's t distribution.

        The interval is clipped to the metric's possible range, from `least` to `most`.
        """
        mean = float(values.mean()) if len(values) else 0.0
        if len(values) < 2:
            return Estimate(mean, least, most)
        margin = float(stats.t.ppf(1 - LEVEL / 2, len(values) - 1) * stats.sem(values))
        return Estimate(mean, max(mean - margin, least), min(mean + margin, most))


@dataclass(frozen=True)
class Comparison:
    """A paired t-test of the methods `a` and `b` on one metric."""

    a: str
    b: str
    metric: str
    difference: float
    """The mean over shoppers of method `a`'s score minus method `b`'s score."""
    p: float
    """The two-sided p-value."""
    p_holm: float
    """The p-value after Holm's correction for the number of pairs tested on this metric."""


def compare(values: Mapping[str, Values], metric: str) -> list[Comparison]:
    """Run a paired t-test on every pair of methods, given each method's per-shopper scores."""
    pairs = list(combinations(values, 2))
    raw = [paired_p(values[a], values[b]) for a, b in pairs]
    return [
        Comparison(a, b, metric, float((values[a] - values[b]).mean()), p, corrected)
        for (a, b), p, corrected in zip(pairs, raw, holm(raw), strict=True)
    ]


def paired_p(a: Values, b: Values) -> float:
    """Return the two-sided p-value of a paired t-test."""
    differences = a - b
    if len(differences) < 2 or not differences.any():
        return 1.0
    if differences.std() < 1e-12:
        # The t statistic is undefined when all the differences are equal, so use a sign test.
        return 0.5 ** (len(differences) - 1)
    return float(stats.ttest_rel(a, b).pvalue)


def holm(raw: list[float]) -> list[float]:
    """Correct p-values for multiple tests by Holm's method.

    The i-th smallest of m values is multiplied by m − i + 1, and raised if needed to keep the
    order.

    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(raw, kind="stable")
    corrected = np.empty(len(raw))
    corrected[order] = np.maximum.accumulate(np.sort(raw) * np.arange(len(raw), 0, -1))
    return np.minimum(corrected, 1).tolist()
