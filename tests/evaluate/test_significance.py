import numpy as np
import pytest
from scipy import stats

from tuijian.evaluate import Estimate
from tuijian.evaluate.significance import compare, holm, paired_p


@pytest.mark.parametrize("n", [5, 40, 2000])
def test_p_and_interval_agree_with_scipy(n):
    a, b = np.random.default_rng(n).uniform(0.3, 0.7, (2, n))
    assert paired_p(a, b) == pytest.approx(stats.ttest_rel(a, b).pvalue)
    estimate = Estimate.of(a)
    assert (estimate.low, estimate.high) == pytest.approx(
        tuple(stats.ttest_1samp(a, 0).confidence_interval())
    )


def test_equal_scores_or_one_shopper_prove_nothing():
    assert paired_p(np.ones(9), np.ones(9)) == 1
    assert paired_p(np.ones(1), np.zeros(1)) == 1
    assert Estimate.of(np.array([0.5])) == Estimate(0.5, 0, 1)


def test_three_equal_wins_could_be_chance():
    assert paired_p(np.full(3, 0.1), np.zeros(3)) == 0.25


def test_holm_multiplies_by_the_tests_left_and_keeps_the_order():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert holm([0.6, 0.7]) == [1, 1]


def test_nine_configurations_give_36_tests():
    values = dict(zip("abcdefghi", np.random.default_rng(0).random((9, 30)), strict=True))
    tests = compare(values, "recall")
    assert len({frozenset((test.a, test.b)) for test in tests}) == len(tests) == 36
    best = min(tests, key=lambda test: test.p)
    assert best.p_holm == pytest.approx(min(36 * best.p, 1))
    assert tests[0].difference == pytest.approx(values["a"].mean() - values["b"].mean())
