"""Damping: best sellers and repeated authors are held back, as far as that costs little."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tuijian.app import build
from tuijian.core.sparse.links import Links
from tuijian.recommend.methods.blend.damping import Damping
from tuijian.recommend.methods.blend.training.examples import Examples
from tuijian.recommend.methods.blend.training.variety import chosen_damping

N_ITEMS = 400


@pytest.fixture(scope="module")
def shop():
    """Eight titles to an author. Sales fall slowly from the first title to the last."""
    items = {
        "item_id": [f"{n:03}" for n in range(N_ITEMS)],
        "author": [f"w{n // 8}" for n in range(N_ITEMS)],
    }
    lines = [
        (f"c{n}-{buyer}", f"{n:03}") for n in range(N_ITEMS) for buyer in range(3000 // (n + 60))
    ]
    events = pl.DataFrame(lines, ["customer_id", "item_id"], orient="row")
    return build(pl.DataFrame(items), events, config={"recommend": {"blend": {"learn": False}}})


def test_the_penalty_follows_its_formula(shop):
    graph, fame = shop.model.graph, shop.scorer("blend").fame
    assert fame[0] == pytest.approx(np.log(50 / 37)) and not fame[20:].any()
    scores = np.random.default_rng(0).random((3, N_ITEMS), np.float32) + 1
    found = Damping(0.5, 0.2).penalties(graph, fame, Links.of(scores)).reshape(scores.shape)
    for row, penalties in zip(scores, found, strict=True):
        better, expected = Counter(), 0.5 * fame
        for item in np.argsort(0.5 * fame - row):
            expected[item] += 0.2 * np.clip(better[item // 8] - 2, 0, 2)
            better[item // 8] += 1
        assert penalties == pytest.approx(expected, abs=1e-6)


def test_it_is_on_by_default_for_the_blend_alone(shop):
    damped, plain = (shop.recommend(items=["320"], k=7, damping=on) for on in (True, False))
    losses = [before.score - after.score for before, after in zip(plain, damped, strict=True)]
    assert losses == pytest.approx([0, 0, 0, 0.4, 0.8, 0.8, 0.8], abs=1e-5)
    assert shop.recommend("c1-1", method="direct") == shop.recommend(
        "c1-1", method="direct", damping=False
    )
    assert shop.recommend(search="w3", k=8).item_ids == [f"{n:03}" for n in range(24, 32)]


@pytest.mark.parametrize(("lead", "damped"), [(0.02, True), (0.7, False)])
def test_the_head_is_damped_only_where_that_costs_little(shop, lead, damped):
    """Best sellers lead the others by a little or by much, and answers follow the scores."""
    rng, n_requests = np.random.default_rng(0), 2000
    items = np.r_[0:20:2, 100:340:8].astype(np.int32)
    scores = (lead * (items < 20) + 0.01 * rng.random((n_requests, len(items)))).astype(np.float32)
    relevant = rng.random(scores.shape) < 0.1 * np.exp(scores)
    sizes = np.full(n_requests, len(items))
    examples = Examples(
        situation="",
        for_validation=True,
        candidates=None,
        sizes=sizes,
        n_answers=relevant.sum(axis=1).clip(1),
        relevant=relevant.ravel(),
        sampling_rate=None,
        items=np.tile(items, n_requests),
    )
    graph = shop.model.graph
    graph = replace(graph, products=replace(graph.products, attributes={}))
    assert bool(chosen_damping(graph, examples, scores.ravel()).head) == damped
