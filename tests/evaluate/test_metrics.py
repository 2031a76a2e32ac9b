from math import log2, sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.evaluate import score_lists
from tuijian.evaluate.metrics import accuracy, coverage, novelty, overlap

ITEMS = st.sampled_from("ABCDEFGH")


def plain_scores(items, wanted, k):
    ranks = [rank for rank, item in enumerate(items, 1) if item in wanted]
    ideal = sum(1 / log2(rank + 1) for rank in range(1, min(k, len(wanted)) + 1))
    return {
        "precision": len(ranks) / k,
        "recall": len(ranks) / len(wanted),
        "ndcg": sum(1 / log2(rank + 1) for rank in ranks) / ideal,
        "map": sum(n / rank for n, rank in enumerate(ranks, 1)) / min(k, len(wanted)),
        "mrr": 1 / ranks[0] if ranks else 0,
        "hit_rate": 1 if ranks else 0,
    }


@given(
    st.lists(st.tuples(st.lists(ITEMS, unique=True), st.sets(ITEMS, min_size=1)), min_size=1),
    st.integers(1, 9),
)
def test_accuracy_equals_the_plain_formulas(cases, k):
    values = accuracy([items[:k] for items, _ in cases], [wanted for _, wanted in cases], k)
    for row, (items, wanted) in enumerate(cases):
        found = {metric: column[row] for metric, column in values.items()}
        assert found == pytest.approx(plain_scores(items[:k], wanted, k))


def test_the_papers_precision_divides_by_the_length_of_the_list():
    values = accuracy([["A", "B"], []], [{"A"}, {"A"}], 50, by_length=True)
    assert values["precision"].tolist() == [0.5, 0]


def test_a_shopper_without_a_list_scores_zero_and_a_stranger_does_not_count():
    scores = score_lists({"ann": ["A"], "stranger": ["A"]}, {"ann": ["A"], "bo": ["A"]})
    assert scores["ndcg"].mean == 0.5


def test_repeating_an_item_earns_nothing():
    assert score_lists({1: ["A", "A", "A"]}, {1: ["A", "B"]}, k=3)["recall"].mean == 0.5


def test_numbers_and_text_are_the_same_ids_but_leading_zeros_matter():
    scores = score_lists({42: [7, 8]}, {"42": ["007", "8"]}, k=2)
    assert (scores["recall"].mean, scores["mrr"].mean) == (0.5, 0.5)


def test_coverage_counts_distinct_items_on_offer_with_a_jackknife_interval():
    offered = {*"ABCD", *map(str, range(16))}
    estimate = coverage([["A", "B"], ["A"], ["A", "C", "D", "?"]], offered)
    # Without each list in turn, 3, 4 and 2 items are left.
    margin = 1.959964 * sqrt(2 / 3 * (0 + 1 + 1)) / 20
    assert (estimate.mean, estimate.high) == pytest.approx((0.2, 0.2 + margin))


def test_novelty_is_in_bits_and_leaves_empty_lists_out():
    # Of 7 shoppers, all have A (0 bits), one has B (2 bits) and none has C (3 bits).
    assert novelty([["A", "B"], ["C"], []], {"A": 7, "B": 1}, 7).mean == pytest.approx(2)


def test_overlap_compares_with_the_same_shoppers_best_sellers():
    assert overlap([["A", "B"], ["A"]], [["A", "C"], ["C", "D"]]).mean == 0.25
