import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.core.sparse.links import Links, sets_of
from tuijian.core.sparse.products import Support
from tuijian.core.sparse.top_k import best_first, ranked_cells, top_k, top_k_product


def strongest(row, k):
    positive = [column for column, weight in enumerate(row) if weight > 0]
    best = sorted(positive, key=lambda column: (-row[column], column))[:k]
    return [(column, row[column]) for column in sorted(best)]


def rows_of(links):
    return [list(zip(*links.row(i), strict=True)) for i in range(links.n_rows)]


def whole_numbers(rng, shape, density):
    """Small integers multiply exactly and tie often."""
    return rng.integers(-1, 4, shape) * (rng.random(shape) < density)


@given(st.integers(0, 10**6), st.integers(0, 12), st.sampled_from([0.03, 0.2, 0.9]))
def test_product_equals_the_dense_product_cut_row_by_row(seed, k, density):
    rng = np.random.default_rng(seed)
    left, right = whole_numbers(rng, (9, 14), density), whole_numbers(rng, (14, 90), density)
    skip = rng.integers(-1, 90, 9)
    dense = left @ right
    dense[np.flatnonzero(skip >= 0), skip[skip >= 0]] = 0
    found = top_k_product(Links.of(left), Links.of(right), k, skip=skip)
    assert rows_of(found) == [strongest(row, k) for row in dense]


@given(st.integers(0, 10**6), st.integers(0, 40))
def test_cutting_keeps_the_strongest_and_the_lower_column_of_a_tie(seed, k):
    dense = whole_numbers(np.random.default_rng(seed), (6, 30), 0.7)
    assert rows_of(top_k(Links.of(dense), k)) == [strongest(row, k) for row in dense]


def test_the_thread_count_changes_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    links = Links.of(rng.random((3000, 40)) * (rng.random((3000, 40)) < 0.1))
    results = []
    for threads in "13":
        monkeypatch.setenv("TUIJIAN_THREADS", threads)
        results.append(rows_of(top_k_product(links, links.T, 5)))
    assert results[0] == results[1]


def test_shapes_that_do_not_meet_are_refused():
    with pytest.raises(ValueError, match="shapes"):
        top_k_product(Links.empty(2, 3), Links.empty(4, 2), 1)


def test_a_long_row_comes_out_in_column_order_too():
    dense = whole_numbers(np.random.default_rng(0), (1, 2000), 0.9)
    assert rows_of(top_k(Links.of(dense), 700)) == [strongest(dense[0], 700)]


@given(st.integers(0, 10**6), st.integers(1, 130))
def test_rows_are_ranked_among_the_allowed_columns_whatever_their_sign(seed, k):
    rng = np.random.default_rng(seed)
    dense, allowed = whole_numbers(rng, (5, 200), 0.7) * 0.5, rng.random(200) < 0.8
    dense[dense < 0] *= rng.integers(1, 4, np.count_nonzero(dense < 0))
    barred, links = [rng.integers(0, 200, 9, np.int32) for _ in dense], Links.of(dense)
    indptr, cells = ranked_cells(links, k, allowed, sets_of(barred))
    for row, values in enumerate(dense):
        offered = np.setdiff1d(np.flatnonzero(values * allowed), barred[row])
        expected = sorted(offered, key=lambda column: -values[column])[:k]
        assert links.indices[cells[indptr[row] : indptr[row + 1]]].tolist() == expected


@given(st.integers(0, 10**6), st.sampled_from([0.03, 0.5]))
def test_cells_without_support_are_dropped_before_the_cut(seed, density):
    rng = np.random.default_rng(seed)
    left, right = whole_numbers(rng, (9, 14), 0.5), whole_numbers(rng, (14, 90), density)
    voters, votes = rng.random((9, 14)) < 0.5, rng.random((14, 90)) < 0.3
    support, held = Support.of(Links.of(voters), Links.of(votes), 2), 1 * voters @ votes >= 2
    found = top_k_product(Links.of(left), Links.of(right), 3, support=support)
    assert rows_of(found) == [strongest(row, 3) for row in left @ right * held]
    assert support.holds_for(Links.of(np.ones((9, 90)))).tolist() == held.ravel().tolist()


@given(st.lists(st.integers(-3, 3)), st.integers(0, 12))
def test_the_best_of_a_vector_are_those_of_a_stable_sort(values, k):
    expected = sorted(range(len(values)), key=lambda position: -values[position])[:k]
    assert best_first(np.array(values), k).tolist() == expected
