from itertools import combinations

from tuijian.evaluate import Comparison, Estimate, Evaluation, Outcome


def verdict(p, **scores):
    outcomes = [
        Outcome(name, name, None, {"ndcg": Estimate(score, 0, 1)}, {}, {}, 1)
        for name, score in scores.items()
    ]
    tests = [Comparison(a, b, "ndcg", 0, p / 3, p) for a, b in combinations(scores, 2)]
    return Evaluation(20, "ndcg", None, [], {}, outcomes, tests).verdict


def test_the_winner_is_set_against_the_stronger_baseline():
    assert verdict(0.0001, blend=0.15, popular=0.05, recent=0.1) == (
        "blend won with NDCG@20 of 0.1500, 50% ahead of recent best sellers (0.1000), "
        "which is unlikely to be chance (p < 0.001)."
    )


def test_the_runner_up_comes_first_and_the_corrected_p_decides():
    assert verdict(0.09, rules=0.2, direct=0.21, popular=0.07, recent=0.07) == (
        "direct won with NDCG@20 of 0.2100, 5.0% ahead of rules (0.2000), which could be chance "
        "(p = 0.090). It is 200% ahead of best sellers (0.0700), which could be chance (p = 0.090)."
    )


def test_best_sellers_that_win_are_set_against_the_best_method():
    assert verdict(0.01, blend=0.1, popular=0.2, recent=0.2).startswith(
        "Best sellers won with NDCG@20 of 0.2000, 100% ahead of blend"
    )


def test_a_tie_is_no_win():
    assert verdict(1, blend=0.2, popular=0.2, recent=0.2) == (
        "Best sellers shared first place with NDCG@20 of 0.2000, level with blend."
    )
    assert verdict(1, blend=0, popular=0, recent=0).startswith("Nothing won")
