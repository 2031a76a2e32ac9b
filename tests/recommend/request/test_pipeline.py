"""The request path on a shop that is too large for every item to be a candidate."""

import numpy as np
import polars as pl
import pytest

from tuijian.app import build
from tuijian.recommend import engine
from tuijian.recommend.methods import similar_items
from tuijian.recommend.methods.blend import candidates

N_ITEMS = 3000


@pytest.fixture(scope="module")
def shop():
    """Two large categories. The first thousand titles have one author, and take most sales."""
    rng, numbers = np.random.default_rng(0), np.arange(N_ITEMS)
    items = {
        "item_id": [f"{n:04}" for n in numbers],
        "category": [f"shelf{n % 2}" for n in numbers],
        "author": [f"writer{n // 3 * (n >= 1000)}" for n in numbers],
    }
    bought = (N_ITEMS * rng.random(6000) ** 5).astype(int)
    events = {
        "customer_id": [f"c{n % 600}" for n in range(6000)],
        "item_id": [f"{n:04}" for n in bought],
    }
    fixed = {"recommend": {"blend": {"learn": False}}}
    return build(pl.DataFrame(items), pl.DataFrame(events), config=fixed)


def test_a_narrow_filter_gets_the_best_that_pass_it_with_their_usual_scores(shop, monkeypatch):
    allow = [f"{n:04}" for n in range(2000, N_ITEMS, 7)]
    found = shop.recommend("c1", allow=allow, damping=False)
    monkeypatch.setattr(candidates, "MIN_PROPOSED", N_ITEMS)
    everything = shop.recommend("c1", k=N_ITEMS, damping=False)
    assert found == [hit for hit in everything if hit.item_id in allow][:10]
    assert not any(hit.fallback for hit in found)


def test_a_broad_filter_changes_no_score(shop):
    hits = shop.recommend("c1", k=12, damping=False)
    assert shop.recommend("c1", k=6, deny=hits.item_ids[::2], damping=False) == hits[1::2]


@pytest.mark.parametrize("customer", ["c1", "stranger"])
def test_a_cap_looks_as_far_down_as_it_must(shop, customer):
    hits = shop.recommend(customer, k=40, per_author=1)
    assert len(hits) == 40 and sum(int(id_) < 1000 for id_ in hits.item_ids) == 1


def test_a_list_longer_than_the_catalogue_has_every_item_once(shop):
    assert sorted(shop.recommend(items=["0000"], k=5000).item_ids) == list(shop.data.items.ids)[1:]


@pytest.mark.parametrize(
    "options", [{"breakdown": True}, {"per_author": 1}, {"category": "shelf1"}]
)
def test_the_size_of_a_batch_changes_nothing(shop, monkeypatch, options):
    shoppers = ["stranger", *(f"c{n}" for n in range(20))]
    alone = [shop.recommend(one, **options) for one in shoppers]
    monkeypatch.setattr(engine, "BATCH", 8)
    assert list(shop.recommend_many(shoppers, **options)) == alone


def test_bought_together_follows_its_formula_and_a_sample_stands_for_many_buyers(shop, monkeypatch):
    bought = shop.model.graph.purchases.csr.toarray()
    shares, damping = 2 / np.log2(2 + bought.sum(axis=1)), (bought.sum(axis=0) + 5) ** -0.5
    buyers = np.flatnonzero(bought[:, 0])
    for step, read in (1, len(buyers)), (2, len(buyers) - 1):
        monkeypatch.setattr(similar_items, "BUYERS_READ", read)
        voters = buyers[::step]
        scores = 8 * step * damping[0] * damping * (shares[voters] @ bought[voters])
        scores *= bought[voters].sum(axis=0) >= 2
        found = [hit.score for hit in shop.similar("0000", kind="together")]
        assert found == pytest.approx(sorted(scores[1:], reverse=True)[:10], rel=1e-4)


def test_no_lists_are_asked_for_and_none_come(shop):
    assert list(shop.recommend_many([])) == list(shop.similar_many([])) == []
