"""Lazy scores against the dense tables that they stand for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.core.sparse import retrieval
from tuijian.core.sparse.kernels import workspace
from tuijian.core.sparse.links import Links, sets_of
from tuijian.core.sparse.retrieval import (
    Allowed,
    IndexSearch,
    InvertedIndex,
    Presorted,
    Product,
    retrieve,
)

QUERIES, ITEMS = 4, 700


def whole_numbers(rng, shape, density, least=0):
    """Small integers multiply exactly and tie often."""
    return rng.integers(least, 5, shape) * (rng.random(shape) < density)


def tables_of(rng):
    """Each kind of lazy scores, with its dense twin. No list is long enough to be cut."""
    sources, links = (
        whole_numbers(rng, (QUERIES, 30), 0.3),
        whole_numbers(rng, (30, ITEMS), 0.2, -1),
    )
    terms, vectors = whole_numbers(rng, (30, 12), 0.2), whole_numbers(rng, (ITEMS, 12), 0.04)
    prior = whole_numbers(rng, ITEMS, 0.8).astype(np.float32)
    order = np.argsort(-prior, kind="stable")[: np.count_nonzero(prior)].astype(np.int32)
    voters = (sources != 0).astype(int) @ (links != 0)
    index = InvertedIndex.of(Links.of(vectors))
    return [
        (Product(Links.of(sources), Links.of(links)), sources @ links),
        (Product(Links.of(sources), Links.of(links), 2), sources @ links * (voters >= 2)),
        (IndexSearch(Links.of(sources), Links.of(terms), index), sources @ terms @ vectors.T),
        (Presorted(prior, order), np.tile(prior, (QUERIES, 1))),
        (None, np.zeros((QUERIES, ITEMS))),
    ]


@given(st.integers(0, 10**6), st.sampled_from([1, 7, 150]), st.sampled_from([1, 0.9, 0.1, 0]))
def test_candidates_are_each_tables_best_or_all_that_a_narrow_filter_leaves(seed, depth, share):
    rng = np.random.default_rng(seed)
    lazy, dense = zip(*tables_of(rng), strict=True)
    allowed = Allowed(rng.random(ITEMS) < 0.95)
    allowed = allowed if share == 1 else allowed.narrowed(rng.random(ITEMS) < share)
    barred = [rng.integers(0, ITEMS, 50, np.int32) for _ in range(QUERIES)]
    (indptr, items), values = retrieve(lazy, allowed, sets_of(barred), [depth] * len(lazy))
    for row in range(QUERIES):
        offered, expected = np.setdiff1d(np.flatnonzero(allowed.mask), barred[row]), set()
        for table in dense:
            best = sorted(offered[table[row, offered] > 0], key=lambda item: -table[row, item])
            expected.update(best if share <= 0.1 else best[:depth])
        cells, expected = slice(indptr[row], indptr[row + 1]), sorted(expected)
        assert items[cells].tolist() == expected
        assert values[:, cells].tolist() == [table[row, expected].tolist() for table in dense]
    assert not workspace(ITEMS)[:2].any()


def best_in_one_list(allowed, weights, boosts=None):
    index, one = InvertedIndex.of(Links.of(weights[:, None]), boosts), Links.of([[1]])
    nothing = sets_of([np.zeros(0, np.int32)])
    (_, items), values = retrieve([IndexSearch(one, one, index)], allowed, nothing, [3])
    assert values[0] == pytest.approx(weights[items])
    return items.tolist()


def test_a_long_posting_list_is_read_from_its_head_and_further_under_a_filter(monkeypatch):
    monkeypatch.setattr(retrieval, "MAX_SCORED_WITHOUT_SEARCH", 0)
    weights, everything = np.arange(1, 2001), Allowed(np.ones(2000, bool))
    assert best_in_one_list(everything, weights) == [1997, 1998, 1999]
    assert best_in_one_list(everything.narrowed(weights % 100 == 1), weights) == [1700, 1800, 1900]
    assert InvertedIndex.of(Links.of(weights[:, None])).postings.n_links == retrieval.POSTINGS_KEPT


def test_boosts_decide_between_equal_postings():
    boosts, everything = np.arange(1, 2001), Allowed(np.ones(2000, bool))
    assert best_in_one_list(everything, np.ones(2000), boosts) == [1997, 1998, 1999]


def test_a_narrow_filter_finds_items_that_no_posting_list_kept():
    weights, everything = np.arange(1, 2001), Allowed(np.ones(2000, bool))
    assert best_in_one_list(everything.narrowed(weights < 3), weights) == [0, 1]
