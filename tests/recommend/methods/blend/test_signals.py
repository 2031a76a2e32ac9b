"""Each signal and each kernel of the blend against its formula on dense arrays."""

import numpy as np
import polars as pl
import pytest

from tuijian.app import build
from tuijian.recommend.base.attribution import strongest_sources
from tuijian.recommend.base.query import Batch, Query, query_of
from tuijian.recommend.methods.blend.candidates import select_candidates
from tuijian.recommend.methods.blend.features import CandidateFeatures, contributions
from tuijian.recommend.methods.blend.signals import derive_signals

FIXED = {"recommend": {"min_shoppers": 1, "blend": {"learn": False}}}


def graph_of(matrix, **tables):
    shoppers, items = matrix.nonzero()
    events = {"customer_id": [f"{n:04}" for n in shoppers], "item_id": [f"{n:04}" for n in items]}
    return build(events=pl.DataFrame(events), config=FIXED, **tables).model.graph


def batch_of(graph, *queries):
    return Batch(queries, np.ones(graph.n_items, bool), [query.items for query in queries], 10)


def scores_of(graph, name, query):
    scores = np.zeros((1, graph.n_items), np.float32)
    derive_signals(graph)[name].add_scores(graph, batch_of(graph, query), scores)
    return scores[0]


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def matrix(rng):
    """Everyone has two items or more, and every item a buyer."""
    ring = np.eye(40) + np.roll(np.eye(40), 1, axis=1)
    return ((rng.random((40, 40)) < 0.15) | (ring > 0)).astype(float)


def test_shared_buyers_is_rp3beta(matrix):
    sales, sizes = matrix.sum(axis=0), matrix.sum(axis=1)
    links = (matrix.T / sales[:, None] ** 0.6) @ (matrix / sizes[:, None] ** 0.6) / sales**0.3
    np.fill_diagonal(links, 0)
    graph = graph_of(matrix)
    found = scores_of(graph, "shared buyers", query_of(graph, 3))
    assert found == pytest.approx(matrix[3] @ links, rel=1e-4)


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
    assert found == pytest.approx(matrix[3] @ links, abs=0.01 * float(found.max()))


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
    _, values, vectors = np.linalg.svd(matrix / matrix.sum(axis=1)[:, None] ** 0.25 / fame, False)
    kept = vectors[:32].T * np.sqrt(1 - 0.8 * values[31] ** 2 / values[:32] ** 2)
    graph = graph_of(matrix)
    found = scores_of(graph, "broad tastes", query_of(graph, 3))
    assert found == pytest.approx((matrix[3] / fame) @ kept @ kept.T * fame, abs=1e-3)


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


class Given:
    def __init__(self, values):
        self.values = values

    def add_scores(self, graph, batch, scores):
        scores += self.values


def test_candidates_are_the_union_of_each_signals_best_allowed_items(rng):
    graph, values = graph_of(np.eye(300)), rng.integers(-2, 9, (3, 300)).astype(np.float32)
    query, allowed = query_of(graph, 5), rng.random(300) < 0.5
    batch = Batch([query], allowed, [query.items], 10)
    found = select_candidates(graph, [Given(row) for row in values], batch, [7])
    open_items = [item for item in range(300) if allowed[item] and item != 5]
    best = {item for row in values for item in sorted(open_items, key=lambda i: -row[i])[:7]}
    assert found.items.tolist() == sorted(best)
    assert found.values.tolist() == values[:, sorted(best)].T.clip(0).tolist()
    assert found.peaks.tolist() == [[8, 8, 8]]


def test_a_score_is_features_times_gated_weights(rng):
    values = (rng.random((20, 3)) * (rng.random((20, 3)) < 0.7)).astype(np.float32)
    situation, weights = rng.random((20, 6), np.float32), rng.standard_normal((4, 4, 7), np.float32)
    usual, shares = np.array([1, 2, 3], np.float32), values / 2
    found = CandidateFeatures(values, shares, situation).expand(
        usual, np.array([True, True, False])
    )
    size = values / usual
    features = np.stack([shares**0.5, shares**0.25, np.log1p(size) / 2, np.log1p(10 * size) / 4], 2)
    gates = np.column_stack([situation, np.sqrt(shares[:, :2]).mean(axis=1)])
    expected = np.einsum("csf,cg,sfg->cs", features, gates, weights[:3])
    assert contributions(*found, weights)[:, :3] == pytest.approx(expected, abs=1e-4)


def test_a_source_is_the_item_that_gives_the_most(rng):
    dense = (rng.random((30, 30)) * (rng.random((30, 30)) < 0.2)).astype(np.float32)
    sources, items = np.arange(5, dtype=np.int32), np.arange(5, 30, dtype=np.int32)
    amounts = rng.random(5, np.float32)
    query = Query(sources, amounts, np.zeros(5, np.float32))
    given = amounts[:, None] * dense[:5, 5:]
    expected = np.where(given.any(axis=0), given.argmax(axis=0), -1).tolist()
    assert strongest_sources(dense[:5, 5:], query, amounts, items) == expected
    assert strongest_sources(np.eye(5), query, amounts, sources) == [-1] * 5
