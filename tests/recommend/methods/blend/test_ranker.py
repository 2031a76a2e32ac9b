"""The blend's kernels and its loss against their formulas on dense arrays."""

import numpy as np
import pytest
import scipy.optimize
from scipy.special import log_softmax

from tuijian.core.data.topics import shared_phrases
from tuijian.core.sparse.links import Links, sets_of
from tuijian.core.sparse.retrieval import Allowed
from tuijian.recommend.methods.blend.candidates import select_candidates
from tuijian.recommend.methods.blend.features import CandidateFeatures, contributions
from tuijian.recommend.methods.blend.training import pruning, softmax
from tuijian.recommend.methods.blend.training.examples import Examples
from tuijian.recommend.reasons.attribution import linked_sources, nearest_sources
from tuijian.recommend.scoring.query import Batch, query_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_shares_and_gates_describe_each_query_and_its_candidates(bookshop):
    graph, signals = bookshop.model.graph, list(bookshop.scorer("blend").signals.values())
    queries = [query_of(graph, 3), query_of(graph, visit={1: 1.0}), query_of(graph)]
    everything = Allowed(np.ones(graph.n_items, bool))
    batch = Batch(queries, everything, sets_of([query.items for query in queries]), 10)
    chosen = select_candidates(graph, signals, batch)
    found = CandidateFeatures.of(graph, batch, chosen)
    for row, query in enumerate(queries):
        cells, length = slice(*chosen.indptr[row : row + 2]), len(query.items)
        values, sales = chosen.values[:, cells], graph.sales[chosen.items[cells]]
        shares = [one / one.max() if one.any() else one - 1 for one in values.clip(0)]
        assert found.shares[:, cells] == pytest.approx(np.array(shares))
        gates = [1, row == 1, length == 0, np.log1p(length) / 3, sales == 0]
        gates.append(np.log1p(sales) / np.log(2 + graph.sales.max()))
        assert found.situation[:, cells] == pytest.approx(np.stack(np.broadcast_arrays(*gates)))


def test_a_score_is_features_times_gated_weights(rng):
    values = (rng.random((3, 20)) * (rng.random((3, 20)) < 0.7)).astype(np.float32)
    situation, weights = rng.random((6, 20), np.float32), rng.standard_normal((4, 4, 7), np.float32)
    medians, shares, personal = np.float32([1, 2, 3]), values / 2, np.array([True, True, False])
    ceilings = np.float32([0.5, 1, np.inf])
    found = CandidateFeatures(values, shares, situation).expand(medians, ceilings, personal)
    size = np.minimum(values, ceilings[:, None]) / medians[:, None]
    features = [shares**0.5, shares**0.25, np.log1p(size) / 2, np.log1p(10 * size) / 4]
    gates = np.vstack([situation, np.sqrt(shares[:2]).mean(axis=0)])
    expected = np.einsum("fsc,gc,sfg->sc", features, gates, weights[:3])
    expected = np.vstack([expected, situation[4] * (weights[3, 0] @ gates)])
    parts, scores = contributions(*found, weights)
    assert parts == pytest.approx(expected, abs=1e-4)
    assert scores == pytest.approx(expected.sum(axis=0), abs=1e-4)


def test_the_weights_minimise_the_regularised_softmax_loss(rng):
    features, gates = rng.random((2, 2, 200), np.float32), rng.random((2, 200), np.float32)
    relevant = (features[0, 0].reshape(40, 5).argmax(axis=1)[:, None] == np.arange(5)).ravel()
    examples = Examples(
        situation="",
        for_validation=False,
        candidates=None,
        sizes=np.full(40, 5),
        n_answers=None,
        relevant=relevant,
        sampling_rate=np.ones(200, np.float32),
        items=None,
    )

    def loss(flat):
        weights = flat.reshape(2, 2, 2)
        scores = np.einsum("fsc,gc,sfg->c", features, gates, weights).reshape(40, 5)
        penalty = (weights**2 * [softmax.L2, softmax.GATED_L2]).sum() / 2
        return penalty - log_softmax(scores, axis=1).ravel()[relevant].sum()

    found = softmax.fit_weights(features, gates, examples, np.zeros((2, 2, 2), np.float32))
    assert found.ravel() == pytest.approx(scipy.optimize.minimize(loss, np.zeros(8)).x, abs=0.01)


@pytest.mark.parametrize("sources_of", [linked_sources, nearest_sources])
def test_a_source_is_the_other_item_that_gives_the_most(bookshop, rng, sources_of):
    dense = (rng.random((30, 30)) * (rng.random((30, 30)) < 0.15)).astype(np.float32)
    history = rng.random((2, 30)) * (rng.random((2, 30)) < 0.2)
    strengths = (dense if sources_of is linked_sources else dense @ dense.T) * (1 - np.eye(30))
    given = history[:, :, None] * strengths
    expected = np.where(given.any(axis=1), given.argmax(axis=1), -1).ravel().tolist()
    rows, items = np.indices((2, 30), np.int32).reshape(2, -1)
    graph = bookshop.model.graph
    assert sources_of(graph, Links.of(history), Links.of(dense), rows, items) == expected


def plain_topics(layer, one, other):
    shared, kept = layer.descriptors.shared(one, other), {}
    shared = {n: shared[n] for n in shared if layer.descriptor_keyness[n] > 0} or shared
    for column in [n for n in shared if shared[n] >= 0.15 * max(shared.values())][:12]:
        key = layer.descriptor_keys[column]
        others = {old: name for old, name in kept.items() if old not in key}
        if len(others) < 3 and not any(key in old for old in kept):
            kept = others | {key: layer.descriptor_names[column]}
    return tuple(kept.values())


def test_shared_phrases_are_the_heaviest_shared_subjects(bookshop):
    products = bookshop.data.products
    for one, other in np.ndindex(len(products.items), len(products.items)):
        assert shared_phrases(products, one, other, 3) == plain_topics(products, one, other)


def test_pruning_drops_optional_signals_while_the_others_can_stand_in(rng):
    """Two signals are copies, so one can go. A third is needed, and `sales` is not optional."""
    copied, own, useless = rng.standard_normal((3, 2000, 2))
    terms = np.hstack([copied, copied + 0.01 * rng.standard_normal((2000, 2)), own, useless])
    names = "regression", "nearest shoppers", "broad tastes", "sales"
    weights = np.float32([[0.3, 0.3], [1, 1], [1, 1], [0, 0]])
    assert pruning.redundant(names, weights, terms.T @ terms, 2000) == ["regression"]
    assert pruning.redundant(names, weights, terms.T @ terms / 20, 100) == []


def test_the_curvature_is_the_covariance_under_the_softmax(rng):
    features, gates = rng.random((2, 3, 20), np.float32), rng.random((2, 20), np.float32)
    scores, examples = (
        rng.random(20, np.float32),
        Examples(
            situation="",
            for_validation=False,
            candidates=None,
            sizes=np.full(4, 5),
            n_answers=None,
            relevant=None,
            sampling_rate=None,
            items=None,
        ),
    )
    terms = np.einsum("fsc,gc->csfg", features, gates).reshape(4, 5, -1)
    expected = np.diag([softmax.L2, softmax.GATED_L2] * 6)
    for own, odds in zip(terms, np.exp(scores).reshape(4, 5), strict=True):
        expected += np.cov(own.T, aweights=odds, bias=True)
    assert softmax.curvature(features, gates, examples, scores) == pytest.approx(expected, abs=1e-5)
