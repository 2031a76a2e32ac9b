"""The three searches of the two-layer graph: paths, Hopfield, and branch and bound."""

import math
from collections import Counter, defaultdict

import pytest

from tuijian.core.sparse.links import Links
from tuijian.recommend import LinkWeights
from tuijian.recommend.methods.spreading.network import ATTRIBUTE_WINDOW, attribute_links

SCALES = {"products": 0.8, "buyers": 0.7, "purchases": 0.6, "customers": 0.5, "neighbours": 3}
SCALES |= {"product_damping": 0.5, "item_damping": 0.3, "shopper_damping": 0.2}


def network(case, approach):
    """Return the links between nodes, and the links from the shopper."""
    links, start, weights = defaultdict(dict), dict(case.own), case.weights
    for j in case.items if approach != "collaborative" else ():
        like = {k: case.item_likeness(j, k, weights) for k in case.items if k != j}
        usual = sum(case.item_likeness(j, k, LinkWeights()) for k in like)
        links[j] = {k: 0.8 * w / usual**0.5 for k, w in like.items() if w}
    if approach == "content":
        return links, start
    for who, theirs in case.bought.items():
        for item, favour in theirs.items():
            n_buyers = sum(item in others for others in case.bought.values())
            links[who][item] = 0.6 * favour / len(theirs) ** 0.2
            links[item][who] = 0.7 * weights.purchases * favour / len(theirs) ** 0.2 / n_buyers**0.3
    for who in case.customers:
        like = case.customer_similarity(who, weights, 3, case.customers)
        links[who] |= {other: 0.5 * w for other, w in like.items()}
    like = case.customer_similarity(case.customer, weights, 3, case.bought)
    return links, start | {other: 0.5 * w for other, w in like.items()}


@pytest.mark.parametrize("degree", [2, 4])
def test_paths_equals_its_reference(case, approach, degree):
    links, start = network(case, approach)
    sums = Counter()

    def walk(path, product):
        sums[path[-1]] += product
        for node, weight in links[path[-1]].items() if len(path) <= degree else ():
            if node not in path:
                walk([*path, node], product * weight)

    for node, weight in start.items():
        walk([case.customer, node], weight)
    assert case.scores("paths", approach, paths=SCALES | {"degree": degree}) == case.expect(sums)


def test_hopfield_equals_its_reference(case, approach):
    links, start = network(case, approach)
    activation = start
    for t in range(1, 1000):
        inputs = Counter()
        for sender, level in activation.items():
            inputs.update({node: level * weight for node, weight in links[sender].items()})
        rivals = {n: x for n, x in inputs.items() if n not in start and n != case.customer}
        active = {
            n: 1 / (1 + math.exp(-2 * (x - 0.7))) for n, x in case.strongest(rivals, 4).items()
        }
        if sum((start | active).values()) - sum(activation.values()) < 0.02 * t:
            break
        activation = start | active
    settings = SCALES | {"active": 4, "threshold": 0.7, "slope": 2, "epsilon": 0.02}
    assert case.scores("hopfield", approach, hopfield=settings) == case.expect(inputs)


def test_branch_and_bound_equals_its_reference(case, approach):
    links, start = network(case, approach)
    received, closed = Counter(), {*start, case.customer}

    def expand(sender, value):
        closed.add(sender)
        received.update({node: value * weight for node, weight in links[sender].items()})

    for node, weight in start.items():
        expand(node, weight)
    for _ in range(5):
        best = case.strongest({n: x for n, x in received.items() if n not in closed}, 1)
        for node, value in best.items():
            expand(node, min(value, 1))
    found = case.scores("branch-and-bound", approach, branch_and_bound=SCALES | {"budget": 5})
    assert found == case.expect(received)


@pytest.fixture
def figure_two(shop_of):
    def at_degree(degree):
        links = {("P1", "P2"): 0.6, ("P2", "P3"): 0.3, ("P1", "P3"): 0.8}
        links |= {(k, j): weight for (j, k), weight in links.items()}
        # Of ten interests each, seven are shared.
        interests = {"C1": "a|b|c|d|e|f|g|h|i|j", "C2": "a|b|c|d|e|f|g|x|y|z"}
        customers = {who: {"interests": cell} for who, cell in interests.items()}
        bought = {"C1": {"P2": 0.5}, "C2": {"P2": 0.5, "P3": 0.5}}
        return shop_of(["P1", "P2", "P3"], bought, customers, links, paths={"degree": degree})

    return at_degree


@pytest.mark.parametrize(("degree", "expected"), [(2, 0.3), (3, 0.3 + 0.21 + 0.12 + 0.28)])
def test_association_in_figure_two_sums_its_paths(figure_two, scores_of, degree, expected):
    assert scores_of(figure_two(degree), "C1", method="paths")["P1"] == pytest.approx(expected)


@pytest.mark.parametrize("method", ["paths", "hopfield", "branch-and-bound"])
def test_the_reason_is_the_strongest_path_and_names_no_customer(shop_of, method):
    items = {item: {} for item in "ABCDE"}
    items["A"]["author"] = items["B"]["author"] = "Ann"
    customers = {"me": {"job": "vet"}, "peer": {"job": "vet"}}
    bought = {"me": "A", "peer": "E"} | dict.fromkeys("xyz", "AD") | dict.fromkeys("pqrs", "E")
    shop = shop_of(items, bought, customers, {("B", "C"): 0.9})
    assert {hit.item_id: hit.reason for hit in shop.recommend("me", method=method)} == {
        "B": "By Ann, like “A”",
        "C": "Linked step by step from “A”",
        "D": "People who chose “A” also chose this",
        "E": "Popular with customers like you",
    }


def test_hopfield_gets_past_a_single_buyer_from_a_glance(shop_of, scores_of):
    shop = shop_of("AB", {"buyer": "AB"})
    assert list(scores_of(shop, None, {"A": 0.01}, method="hopfield")) == ["B"]


def test_a_value_that_everyone_shares_gives_links_in_proportion_to_the_catalogue(shop_of):
    products = shop_of({f"b{n}": {"category": "all"} for n in range(300)}).model.graph.products
    links = attribute_links(products.attributes, Links.empty(300, 300))["category"]
    assert (links.degrees.min(), links.degrees.max()) == (ATTRIBUTE_WINDOW, 2 * ATTRIBUTE_WINDOW)
