"""Each signal of the blend against its formula on dense arrays."""

import numpy as np
import polars as pl
import pytest

from tuijian.app import build
from tuijian.core.sparse.links import sets_of
from tuijian.core.sparse.retrieval import Allowed
from tuijian.recommend.methods.blend.signals import derive_signals, ridge_links
from tuijian.recommend.scoring.query import Batch, query_of

FIXED = {"recommend": {"min_shoppers": 1, "blend": {"learn": False}}}


def graph_of(matrix, **tables):
    shoppers, items = matrix.nonzero()
    events = {"customer_id": [f"{n:04}" for n in shoppers], "item_id": [f"{n:04}" for n in items]}
    return build(events=pl.DataFrame(events), config=FIXED, **tables).model.graph


def values_of(graph, signal, query):
    """Return a signal's value for every item."""
    batch = Batch([query], Allowed(np.ones(graph.n_items, bool)), sets_of([query.items]), 10)
    values, everything = np.zeros(graph.n_items, np.float32), np.arange(graph.n_items)
    signal.scores(graph, batch).evaluate(sets_of([everything]), values)
    return values


def scores_of(graph, name, query):
    return values_of(graph, derive_signals(graph)[name], query)


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def matrix(rng):
    """Everyone has two items or more, and every item a buyer."""
    ring = np.eye(40) + np.roll(np.eye(40), 1, axis=1)
    return ((rng.random((40, 40)) < 0.15) | (ring > 0)).astype(float)


def test_shared_buyers_is_rp3beta(matrix):
    graph = graph_of(matrix)
    found = scores_of(graph, "shared buyers", query_of(graph, 3))
    assert found == pytest.approx(matrix[3] @ walk(matrix), rel=1e-4)


def test_regression_solves_each_items_ridge_regression(matrix):
    sizes = matrix.sum(axis=1, keepdims=True)
    damped = matrix * (sizes / sizes.mean()) ** -0.15
    gram, links = damped.T @ damped, np.zeros((40, 40))
    for item in range(40):
        near = [j for j in range(40) if j != item and gram[j, item] > 0]
        block = gram[np.ix_(near, near)]
        ridged = block + np.diag(30 + 3 * block.diagonal())
        links[near, item] = np.linalg.solve(ridged, gram[near, item])
    graph = graph_of(matrix)
    found = scores_of(graph, "regression", query_of(graph, 3))
    # Three sweeps come within a percent of the largest score.
    assert found == pytest.approx(matrix[3] @ links.clip(0), abs=0.01 * float(found.max()))


def test_nearest_shoppers_leaves_the_shopper_out(matrix):
    nearness = matrix @ (matrix[3] * np.log1p(40 / matrix.sum(axis=0))) / matrix.sum(axis=1) ** 0.5
    nearness[3] = 0
    graph = graph_of(matrix)
    found = scores_of(graph, "nearest shoppers", query_of(graph, 3))
    assert found == pytest.approx(nearness**2 @ matrix, rel=1e-4)


def test_broad_tastes_is_a_truncated_svd():
    rng, circles = np.random.default_rng(0), np.arange(640) % 32
    matrix = (rng.random((640, 320)) < 0.9 * (circles[:, None] == circles[:320])).astype(float)
    fame = matrix.sum(axis=0) ** 0.25
    _, values, vectors = np.linalg.svd(
        matrix / matrix.sum(axis=1)[:, None] ** 0.25 / fame, full_matrices=False
    )
    kept = vectors[:32].T * np.sqrt(1 - 0.8 * values[31] ** 2 / values[:32] ** 2)
    graph = graph_of(matrix)
    found = scores_of(graph, "broad tastes", query_of(graph, 3))
    assert found == pytest.approx(((matrix[3] / fame) @ kept @ kept.T * fame).clip(0), abs=1e-3)


def test_segments_is_a_smoothed_lift(matrix):
    people = {"customer_id": [f"{n:04}" for n in range(40)], "occupation": ["cook", "vet"] * 20}
    graph, vets = graph_of(matrix, customers=pl.DataFrame(people)), matrix[1::2]
    lift = vets.sum(axis=0) / (vets.sum() + 20) / (matrix.sum(axis=0) + 5)
    assert scores_of(graph, "segments", query_of(graph, 3)) == pytest.approx(lift, rel=1e-4)


def test_next_item_looks_forward_and_mostly_from_the_latest():
    lines = [("x", "A", "2025-01-01"), ("x", "B", "2025-01-02")]
    lines += [("y", "C", "2025-01-01"), ("y", "D", "2025-01-02")]
    graph = build(
        events=pl.DataFrame(lines, ["customer_id", "item_id", "time"], orient="row"), config=FIXED
    ).model.graph
    a, b, c, d = scores_of(graph, "next item", query_of(graph, visit={0: 1.0, 2: 1.0}))
    assert (a, c) == (0, 0) and d == pytest.approx(4 * b) and b > 0


@pytest.fixture(scope="module")
def demo(tables):
    """Return the demo's graph, its purchases as a table, and a member with a long history."""
    graph = build(*tables, config=FIXED).model.graph
    bought = graph.purchases.csr.toarray()
    return graph, bought, query_of(graph, int(graph.purchases.degrees.argmax()))


def walk(baskets):
    sales, sizes = np.maximum(baskets.sum(axis=0), 1), np.maximum(baskets.sum(axis=1), 1)
    links = (baskets.T / sales[:, None] ** 0.6) @ (baskets / sizes[:, None] ** 0.6) / sales**0.3
    return links * (1 - np.eye(len(links)))


def heaviest(table, k):
    table = table.astype(np.float32)
    np.put_along_axis(table, np.argsort(-table, axis=1, kind="stable")[:, k:], 0, axis=1)
    return table


def formulas(graph, bought, query):
    history, products = bought[query.customer], graph.products
    phrases, times = products.descriptors.csr.toarray(), query.times
    steps = np.zeros(graph.n_items)
    steps[query.items] = [(times > time).sum() + ((times == time).sum() - 1) / 2 for time in times]
    theirs = heaviest(heaviest(walk(bought), 50) @ phrases, 50)
    yield "latest buyers", history / (1 + steps) @ walk(bought)
    yield "same order", history @ walk(graph.baskets.csr.toarray())
    yield "content links", history @ products.links.csr.toarray()
    yield "phrases", history @ phrases @ phrases.T
    yield "buyers' phrases", history @ theirs @ phrases.T
    for name, attribute in products.attributes.items():
        values = attribute.values.csr.toarray()
        idf = np.log1p(values.any(axis=1).sum() / np.maximum((values > 0).sum(axis=0), 1))
        yield f"same {name}", history @ (values * idf**2) @ values.T
    yield "next volume", history @ graph.series.following.csr.toarray()
    yield "sales", bought.sum(axis=0)
    for pace, parts in ("medium", 64), ("fast", 256):
        faded = graph.purchases.weights * 0.5 ** (graph.ages * parts / graph.span)
        yield f"sales, {pace} fade", np.bincount(graph.purchases.indices, faded, graph.n_items)
    yield "newness", 1 / (1 + graph.age_of(graph.items.published) / 86_400)


def test_the_signals_of_a_dated_catalogue_follow_their_formulas(demo):
    graph, bought, query = demo
    assert not graph.gifts.any()
    signals = derive_signals(graph)
    for name, expected in formulas(graph, bought, query):
        found = values_of(graph, signals.pop(name), query)
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-6), name
    # These have tests of their own.
    others = {"shared buyers", "regression", "nearest shoppers", "next item", "segments"}
    others |= {"looked at", "on wish list", "in cart", "buyers of browsed", "content of browsed"}
    others |= {"trend", "slow trend"}
    assert set(signals) == others | {"nearest customers", "ridge links"}


def test_nearest_customers_vote_by_the_cosine_of_their_attributes(matrix, rng):
    columns = {"occupation": rng.choice(["cook", "vet", "judge"], 40)}
    columns["city"] = rng.choice(["north", "south"], 40)
    people = pl.DataFrame({"customer_id": [f"{n:04}" for n in range(40)], **columns})
    held = np.hstack([cells[:, None] == np.unique(cells) for cells in columns.values()])
    profiles = held * np.log1p(40 / held.sum(axis=0))
    nearness = profiles @ profiles[3] / np.linalg.norm(profiles, axis=1) * (np.arange(40) != 3)
    graph = graph_of(matrix, customers=people)
    found = scores_of(graph, "nearest customers", query_of(graph, 3))
    assert found == pytest.approx(nearness**2 @ matrix, rel=1e-4)


def test_ridge_links_send_the_walk_along_each_unsold_items_regression(demo):
    graph, bought, query = demo
    vectors, walks = ridge_links._vectors(graph).csr.toarray(), walk(bought)
    nearest = heaviest(graph.products.links.csr.toarray() * walks.any(axis=1), 50)
    expected = np.zeros(graph.n_items)
    for item in np.flatnonzero(graph.sales == 0):
        near = np.flatnonzero(nearest[item])
        gram = vectors[near] @ vectors[near].T + np.eye(len(near))
        weights = np.linalg.solve(gram, vectors[near] @ vectors[item])
        expected[item] = bought[query.customer] @ (walks[:, near] @ weights).clip(0)
    assert expected.any()
    assert scores_of(graph, "ridge links", query) == pytest.approx(
        expected, abs=0.01 * expected.max()
    )


def test_own_purchases_count_trips():
    """x makes four trips, and buys A on the first and the third. Two lines of a day are one."""
    days = {"x": ["AB", "C", "AA", "D"], "y": ["A", "A"]}
    lines = [
        (who, item, f"2025-01-0{day}")
        for who, trips in days.items()
        for day, items in enumerate(trips, 1)
        for item in items
    ]
    events = pl.DataFrame(lines, ["customer_id", "item_id", "time"], orient="row")
    graph, usual = build(events=events, config=FIXED).model.graph, 2 / (3 + 3 + 2 + 0 + 1)
    expected = {
        "times bought": [2, 1, 1, 1],
        "share of trips": [2 / 5, 1 / 5, 1 / 5, 1 / 5],
        "latest trips": [0.7**3 + 0.7, 0.7**3, 0.7**2, 1],
        "item's repeat rate": [
            (n + 10 * usual) / (of + 10) for n, of in [(2, 4), (0, 3), (0, 2), (0, 0)]
        ],
        "own repeat rate": [(1 + 10 * usual) / (8 + 10)] * 4,
        "days since": [1 / 3, 1 / 5, 1 / 4, 1 / 2],
    }
    for name, values in expected.items():
        assert scores_of(graph, name, query_of(graph, 0)) == pytest.approx(values), name
