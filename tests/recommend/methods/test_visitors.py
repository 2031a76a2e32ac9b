"""The second paper's methods: associate, propagation, tree and joint."""

import random
from collections import defaultdict
from statistics import fmean

import pytest

from tuijian.core.errors import InputError
from tuijian.recommend import LinkWeights

GROWTH = {"size": 8, "carry": 0.4}
DIFFUSION = {"rounds": 2, "from_parents": 0.3, "from_children": 0.2, "from_siblings": 0.1}
DIFFUSION |= {"classify": False, "levels": ["category"]}


def together(case, j, k):
    return sum(j != k and j in theirs and k in theirs for theirs in case.bought.values())


def propagation(case, weights, ranking="carried"):
    values, expanded = dict(case.own), set(case.own)

    def expand(senders, value):
        edges = {k: sum(w * together(case, j, k) for j, w in senders.items()) for k in case.items}
        for item, edge in edges.items():
            if edge and item not in values:
                values[item] = 0.4 * value * edge / sum(edges.values())

    def scores():
        counted = values if ranking == "carried" else dict.fromkeys(values, 1)
        return {k: sum(v * together(case, j, k) for j, v in counted.items()) for k in values}

    expand(case.own, sum(case.own.values()))
    while len(values) < 8 and set(values) - expanded:
        [best] = case.strongest({k: s for k, s in scores().items() if k not in expanded}, 1)
        expanded.add(best)
        expand({best: 1}, values[best])
    return {item: weights.purchases * score for item, score in scores().items()}


def tree(case, weights):
    parents, rows = defaultdict(set), dict(case.items)
    for item, row in case.items.items():
        for path in filter(None, row["category"].split("|")):
            parents[item].add(path)
            while path:
                rows[path], above = {"category": path}, path.rpartition(" > ")[0]
                parents[path] = {above} - {""}
                path = above
    children = {node: [other for other in rows if node in parents[other]] for node in rows}
    scores = {
        node: sum(
            f * case.attribute_likeness(case.items[j], row, weights) for j, f in case.own.items()
        )
        / (sum(case.own.values()) or 1)
        for node, row in rows.items()
    }

    def mean(nodes):
        return fmean([scores[node] for node in nodes] or [0])

    def from_siblings(node):
        return fmean([mean(set(children[parent]) - {node}) for parent in parents[node]] or [0])

    for _ in range(2):
        scores = {
            n: scores[n] + 0.3 * mean(parents[n]) + 0.2 * mean(children[n]) + 0.1 * from_siblings(n)
            for n in rows
        }
    return {item: scores[item] for item in case.items}


def test_associate_equals_its_reference(case):
    scores = {
        k: case.weights.purchases * sum(f * together(case, j, k) for j, f in case.own.items())
        for k in case.items
    }
    assert case.scores("associate") == case.expect(scores)


@pytest.mark.parametrize("ranking", ["edges", "carried"])
def test_propagation_equals_its_reference(case, ranking):
    found = case.scores("propagation", propagation=GROWTH | {"ranking": ranking})
    assert found == case.expect(propagation(case, case.weights, ranking))


def test_tree_equals_its_reference(case):
    assert case.scores("tree", tree=DIFFUSION) == case.expect(tree(case, case.weights))


def test_joint_equals_its_reference(case):
    scores = dict.fromkeys(case.items, 0)
    for method, share in ((tree, 0.3), (propagation, 0.7)):
        length = case.length(method(case, LinkWeights()), case.own)
        for item, score in method(case, case.weights).items():
            scores[item] += share * score / length
    found = case.scores("joint", tree=DIFFUSION, propagation=GROWTH, joint={"weight": 0.3})
    assert found == case.expect(scores)


def test_propagation_finds_what_one_layer_misses_and_tells_the_way(shop_of, scores_of):
    shop = shop_of("ABC", {"c1": "AB", "c2": "BC"})
    assert list(scores_of(shop, None, ["A"], method="associate")) == ["B"]
    assert [hit.reason for hit in shop.recommend(items=["A"], method="propagation")] == [
        "Chosen by people with tastes like yours",
        "Linked step by step from “A”",
    ]


def test_the_tree_gives_the_shared_category_as_its_reason(shop_of):
    paths = {"A": "arts > film", "B": "arts > film", "C": "arts > music", "D": "law"}
    shop = shop_of({item: {"category": path} for item, path in paths.items()})
    hits = shop.recommend(items=["A"], method="tree", fill=False)
    assert [hit.reason for hit in hits] == ["In arts > film, like “A”", "In arts, like “A”"]


def test_a_tree_of_attributes_diffuses_to_the_other_authors_of_a_publisher(shop_of):
    rows = {"A": ("Pan", "Ann"), "B": ("Pan", "Bob"), "C": ("Orb", "Eve")}
    items = {item: {"publisher": house, "author": who} for item, (house, who) in rows.items()}
    settings = {"levels": ["publisher", "author"], "weights": {"publisher": 0}}
    hits = shop_of(items, tree=settings).recommend(items=["A"], method="tree", fill=False)
    assert [(hit.item_id, hit.reason) for hit in hits] == [("B", "Filed near “A”, under Pan")]


def test_inner_nodes_match_by_attributes_of_their_own(shop_of):
    items = {"A": {"author": "Austen"}, "B": {"author": "Eliot"}, "C": {"author": "Zola"}}
    nodes = {"Austen": {"nation": "GB"}, "eliot": {"nation": "GB"}, "Zola": {"nation": "FR"}}
    hits = shop_of(items, tree={"nodes": nodes}).recommend(items=["A"], method="tree", fill=False)
    assert [(hit.item_id, hit.reason) for hit in hits] == [("B", "Like “A” in nation (GB)")]


@pytest.mark.parametrize(("classify", "found"), [(True, {"B", "E"}), (False, {"B"})])
def test_an_item_without_a_category_is_filed_by_its_phrases(shop_of, scores_of, classify, found):
    items = {
        "A": {"title": "baking bread", "category": "home > food"},
        "B": {"title": "baking cakes", "category": "home > food"},
        "C": {"title": "telescope stars", "category": "science"},
        "D": {"title": "telescope planets", "category": "science"},
        "E": {"title": "baking pies"},
        "F": {"title": "telescope comets"},
    }
    shop = shop_of(items, tree={"classify": classify})
    assert set(scores_of(shop, None, ["A"], method="tree")) == found


@pytest.mark.parametrize(
    "settings",
    [
        {"levels": ["colour"]},
        {"nodes": {"Anne": {"nation": "GB"}}},
        {"weights": {"colour": 2}},
        {"nodes": {"Ann": {"author": "Bob"}}},
    ],
)
def test_a_tree_setting_that_does_not_fit_the_catalogue_is_named(shop_of, settings):
    shop = shop_of({"A": {"author": "Ann"}}, tree=settings)
    with pytest.raises(InputError, match=r"recommend\.tree.*author"):
        shop.recommend(items=["A"], method="tree")


def test_the_joint_weight_rises_where_visitors_keep_to_an_author(shop_of):
    chance, ids = random.Random(0), [f"b{n:04}" for n in range(2400)]
    items = {item: {"author": f"w{n // 8}"} for n, item in enumerate(ids)}
    bought = {f"c{n}": ids[8 * n : 8 * n + 4] + chance.sample(ids, 8) for n in range(300)}
    assert shop_of(items, bought).scorer("joint").weight > 0.2


def test_the_joint_weight_falls_where_authors_mislead(shop_of):
    chance, ids = random.Random(0), [f"b{n:03}" for n in range(800)]
    items = {item: {"author": f"w{n // 20}"} for n, item in enumerate(ids)}
    bought = {f"c{n}": chance.sample(ids[n % 40 :: 40], 8) for n in range(400)}
    assert shop_of(items, bought).scorer("joint").weight == 0
