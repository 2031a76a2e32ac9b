import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.core.sparse.links import Links
from tuijian.core.sparse.pairs import link_table, rarest_common
from tuijian.core.sparse.products import dot_products, dot_table, spread

seeds = st.integers(0, 1000)


def sparse(random, shape):
    return random.random(shape) * (random.random(shape) < 0.4)


@given(seeds)
def test_dot_products_equal_the_dense_product_at_the_pairs(seed):
    random = np.random.default_rng(seed)
    sources, targets, pairs = sparse(random, (5, 7)), sparse(random, (6, 7)), sparse(random, (5, 6))
    found = dot_products(Links.of(sources), Links.of(targets), Links.of(pairs))
    assert found == pytest.approx((sources @ targets.T)[pairs > 0], abs=1e-5)


@given(seeds)
def test_tables_and_spreading_equal_their_dense_forms(seed):
    dense = sparse(np.random.default_rng(seed), (7, 7))
    links, ones, others = Links.of(dense), np.int32([5, 0, 2]), np.int32([6, 2])
    cells = np.ix_(ones, others)
    assert dot_table(links, ones, others) == pytest.approx((dense @ dense.T)[cells], abs=1e-5)
    assert link_table(links, ones, others) == pytest.approx(dense[cells], abs=1e-5)
    assert spread(links, links) == pytest.approx(dense @ dense, abs=1e-5)


@given(seeds)
def test_the_rarest_common_column_is_the_one_that_the_fewest_rows_have(seed):
    dense = sparse(np.random.default_rng(seed), (7, 7)) > 0
    ones, others = np.indices((7, 7), np.int32).reshape(2, -1)
    expected = [
        min(np.flatnonzero(both)[::-1], key=dense.sum(axis=0).item, default=-1)
        for both in dense[ones] & dense[others]
    ]
    assert rarest_common(Links.of(dense), ones, others).tolist() == expected


@given(seeds, st.sampled_from([1, 2]))
def test_row_sums_equal_the_dense_sums_even_for_empty_rows(seed, power):
    dense = sparse(np.random.default_rng(seed), (9, 2))
    assert Links.of(dense).row_sums(power) == pytest.approx((dense**power).sum(axis=1), abs=1e-5)


@given(seeds)
def test_two_rows_overlap_if_they_share_a_column(seed):
    dense = sparse(np.random.default_rng(seed), (2, 4))
    assert Links.of(dense).overlap(0, 1) == (dense[0] * dense[1]).any()
