import csv
import io
import json
import math
import random
import re
from collections import Counter
from itertools import combinations

import pytest

from tuijian.app.cli import main
from tuijian.app.store.policies import Policies
from tuijian.core.sparse.links import Links
from tuijian.core.storage.artifact import Artifact
from tuijian.recommend.methods.rules.mining import ThresholdError, mine
from tuijian.recommend.scoring.method_settings import RuleSettings

FOUR_BASKETS = {"c1": "AB", "c2": "AB", "c3": "AC", "c4": "D"}


def random_baskets(seed):
    chance = random.Random(seed)
    return [set(chance.sample(range(9), chance.randint(1, 6))) for _ in range(40)]


def mined(baskets, **settings):
    pairs = [(row, item) for row, basket in enumerate(baskets) for item in basket]
    shape = len(baskets), max(map(max, baskets)) + 1
    rules = mine(Links.from_pairs(*zip(*pairs, strict=True), 1, shape), RuleSettings(**settings))
    return {
        (
            frozenset(rules.antecedents.row(n)[0].tolist()),
            frozenset(rules.consequents.row(n)[0].tolist()),
        ): (pytest.approx((rules.support[n], rules.confidence[n], rules.lift[n])))
        for n in range(len(rules))
    }


def slow_rules(baskets, min_count, most_items, critical):
    """Each rule's support, confidence and lift. Chi-square sums over the four cells."""
    n, counts, rules = len(baskets), Counter(), {}
    for basket in baskets:
        for size in range(1, most_items + 1):
            counts.update(map(frozenset, combinations(basket, size)))
    for items, both in counts.items():
        parts = (part for size in range(1, len(items)) for part in combinations(items, size))
        for body in map(frozenset, parts if both >= min_count else ()):
            head = items - body
            if both * n <= counts[body] * counts[head]:
                continue
            cells = Counter((body <= basket, head <= basket) for basket in baskets)
            expected = {
                (b, h): (cells[b, True] + cells[b, False]) * (cells[True, h] + cells[False, h]) / n
                for b in (True, False)
                for h in (True, False)
            }
            if sum((cells[cell] - e) ** 2 / e for cell, e in expected.items()) >= critical:
                confidence = both / counts[body]
                rules[body, head] = both / n, confidence, confidence * n / counts[head]
    return rules


@pytest.mark.parametrize("most_items", [2, 3, 4])
@pytest.mark.parametrize("seed", range(6))
def test_mining_equals_its_reference(seed, most_items):
    baskets = random_baskets(seed)
    expected = slow_rules(baskets, 3, most_items, critical=3.841459)
    assert mined(baskets, min_support=0.075, most_items=most_items) == expected


@pytest.mark.parametrize("seed", range(3))
def test_support_confidence_and_lift_agree_with_mlxtend(seed):
    import pandas
    from mlxtend.frequent_patterns import association_rules, fpgrowth

    baskets = random_baskets(seed)
    table = pandas.DataFrame([[item in basket for item in range(9)] for basket in baskets])
    sets = fpgrowth(table, min_support=0.1, max_len=3)
    theirs = association_rules(sets, len(baskets), metric="lift", min_threshold=1 + 1e-9)
    expected = {
        (rule.antecedents, rule.consequents): (rule.support, rule.confidence, rule.lift)
        for rule in theirs.itertuples()
    }
    assert len(expected) > 50
    assert mined(baskets, min_support=0.1, significance=1) == expected


def test_scores_equal_their_reference(case, approach):
    sides = []
    if approach != "content":
        sides.append((case.weights.purchases, [set(theirs) for theirs in case.bought.values()]))
    if approach != "collaborative":
        rows = [{k: w for (i, k), w in case.links.items() if i == j} for j in case.items]
        groups = [set(case.strongest(row, math.ceil(len(row) * 0.7))) for row in rows if row]
        sides.append((case.weights.content, groups))
    scores = Counter()
    for weight, baskets in sides:
        for (body, head), (_, _, lift) in slow_rules(baskets, 2, 3, critical=0).items():
            fired = sum(case.own.get(item, 0) for item in body)
            scores.update(dict.fromkeys(head, weight * fired * lift))
    found = case.scores("rules", approach, rules={"significance": 1, "content_share": 0.7})
    assert found == case.expect(scores)


def test_the_reason_is_the_strongest_rule_whose_body_is_owned(shop_of):
    bought = {"c1": "ABC", "c2": "ABC", "c3": "A", "c4": "B", "c5": "D", "c6": "D"}
    shop = shop_of("ABCD", bought, rules={"significance": 1})
    reasons = [shop.recommend(items=list(v), method="rules")[0].reason for v in ("AB", "AD")]
    assert reasons[0] == "People who chose “A”, “B” often chose this too"
    assert reasons[1] == "People who chose “A” often chose this too"


@pytest.mark.parametrize("most_rules", [30, 200, 400])
def test_too_many_rules_name_the_least_support_that_fits(most_rules):
    baskets = random_baskets(0)
    settings = {"most_rules": most_rules, "significance": 1}
    with pytest.raises(ThresholdError, match="more than") as refusal:
        mined(baskets, min_support=0.01, **settings)
    advised = float(re.search(r"min_support to ([\d.]+)", str(refusal.value))[1])
    expected = slow_rules(baskets, math.ceil(round(advised * 40, 6)), 3, critical=0)
    assert mined(baskets, min_support=advised, **settings) == expected
    assert mined(baskets, **settings) == expected
    with pytest.raises(ThresholdError):
        mined(baskets, min_support=advised - 1 / 40, **settings)


def test_bulk_orders_change_no_rule():
    baskets, bulk = random_baskets(1), set(range(5000))
    assert mined([*baskets, bulk, bulk]) == slow_rules(baskets, 2, 3, critical=3.841459)


@pytest.mark.parametrize(
    ("settings", "cure"),
    [({"min_support": 0.9}, "Set min_support to about 0.5"), ({}, "Set significance to 1")],
)
def test_a_threshold_that_leaves_no_rules_says_what_to_set(shop_of, settings, cure):
    with pytest.raises(ThresholdError, match=cure):
        shop_of("ABCD", FOUR_BASKETS, rules=settings).recommend("c3", method="rules")


def test_hybrid_works_while_one_side_has_rules(shop_of, scores_of):
    links = dict.fromkeys([("C", "A"), ("C", "B"), ("D", "A"), ("D", "B"), ("A", "D")], 0.5)
    settings = {"min_support": 0.9, "content_share": 1, "significance": 1}
    shop = shop_of("ABCD", FOUR_BASKETS, links=links, rules=settings)
    assert scores_of(shop, "c3", method="rules") == {"B": 1.5}


@pytest.mark.parametrize("bought", [{"c1": "AB"}, {"c1": "AB", "c2": "AB"}])
def test_a_shop_where_no_setting_gives_rules_falls_back(shop_of, bought):
    hits = shop_of("ABC", bought).recommend(items=["C"], method="rules")
    assert [(hit.item_id, hit.fallback) for hit in hits] == [("A", True), ("B", True)]


@pytest.fixture
def listed(shop_of, tmp_path, capsys):
    Artifact(tmp_path / "model", "model").save(shop_of("ABCD", FOUR_BASKETS).model)
    Policies().write(Artifact(tmp_path / "model", "model"))

    def run(*arguments):
        with pytest.raises(SystemExit):
            main(["rules", str(tmp_path / "model"), *arguments])
        return capsys.readouterr()

    return run


def test_the_command_lists_support_confidence_and_lift(listed):
    rules = json.loads(listed("--significance", "1", "--format", "json").out)
    found = [
        [rule[key] for key in ("body", "head", "support", "confidence", "lift")] for rule in rules
    ]
    assert found == [[["B"], ["A"], 0.5, 1, 4 / 3], [["A"], ["B"], 0.5, 2 / 3, 4 / 3]]


def test_the_command_can_keep_to_one_item(listed):
    printed = listed("--significance", "1", "--item", "A", "--format", "csv").out
    assert [row["head"] for row in csv.DictReader(io.StringIO(printed))] == ["B"]


def test_the_command_says_when_there_are_no_orders_to_mine(listed):
    assert "name no orders" in listed("--baskets", "orders").err
