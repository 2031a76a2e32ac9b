import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.core.sparse.links import Links
from tuijian.similarity.content.neighbours import Shortlister

seeds = st.integers(0, 1000)


def sparse(random, shape):
    return random.random(shape) * (random.random(shape) < 0.4)


@given(seeds)
def test_an_ample_budget_gives_the_whole_product(seed):
    vectors = sparse(np.random.default_rng(seed), (8, 6))
    found = Shortlister(Links.of(vectors), 1000)(Links.of(vectors), np.arange(8), 8)
    assert found.csr.toarray() == pytest.approx(vectors @ vectors.T * (1 - np.eye(8)), abs=1e-5)


def test_a_tight_budget_is_spent_on_rare_descriptors_first():
    vectors = np.ones((500, 9))
    vectors[:, 8] = 0
    vectors[[0, 499], 8] = 1
    found = Shortlister(Links.of(vectors), 100)(Links.of(vectors[:1]), np.array([0]), 500)
    assert 499 in found.indices
    assert found.weights.sum() <= 100


def test_an_item_with_only_a_common_descriptor_finds_its_heaviest_holders():
    vectors = Links.of(np.arange(1.0, 501)[:, None])
    found = Shortlister(vectors, 100)(vectors.take([0]), np.array([0]), 3)
    assert found.indices.tolist() == [497, 498, 499]
