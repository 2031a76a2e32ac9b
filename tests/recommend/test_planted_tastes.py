"""Guard the default method's accuracy without real data, on an invented shop with known tastes.

Each item has a topic, which its description reveals, and a circle of fans, which only purchases
reveal. Each customer has one favourite topic and one circle. Publishers are random, and sales are
skewed, so a ranker has to learn which signals to trust.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

from tuijian.app import build
from tuijian.evaluate import score_lists

N_ITEMS = 600
N_CUSTOMERS = 800
N_TOPICS = 20
N_CIRCLES = 20
K = 10


class PlantedShop(NamedTuple):
    items: pl.DataFrame
    events: pl.DataFrame
    held_out: dict[str, list[str]]
    """For each customer, two more items of the customer's circle."""
    new_items: list[str]
    """The items that nobody has bought."""
    wanted_new_items: dict[str, list[str]]
    """For each customer, a new item on the customer's favourite topic."""


def catalogue(topics, random):
    """Describe each item with eight of its topic's words, and give it a random publisher."""
    descriptions = []
    for topic in topics:
        words = [f"topic{topic}word{n}" for n in random.choice(20, 8, replace=False)]
        descriptions.append(", ".join(words))
    return pl.DataFrame(
        {
            "item_id": [f"B{item}" for item in range(N_ITEMS)],
            "description": descriptions,
            "publisher": [f"Press {n}" for n in random.integers(40, size=N_ITEMS)],
        }
    )


@pytest.fixture(scope="module")
def planted():
    random = np.random.default_rng(0)
    topics = random.integers(N_TOPICS, size=N_ITEMS)
    circles = random.integers(N_CIRCLES, size=N_ITEMS)
    appeal = random.lognormal(0, 0.7, N_ITEMS)
    is_new = np.arange(N_ITEMS) % 10 == 0

    def draw(allowed, count):
        """Draw up to `count` different items from the mask `allowed`, favouring popular items."""
        if not allowed.any():
            return []
        chances = appeal * allowed / appeal[allowed].sum()
        items = random.choice(N_ITEMS, min(count, allowed.sum()), replace=False, p=chances)
        return [f"B{item}" for item in items]

    purchases, held_out, wanted_new_items = [], {}, {}
    for number in range(N_CUSTOMERS):
        customer = f"M{number}"
        in_topic = topics == random.integers(N_TOPICS)
        in_circle = circles == random.integers(N_CIRCLES)
        by_circle = draw(in_circle & ~is_new, 8)
        by_topic = draw(in_topic & ~in_circle & ~is_new, 3)
        by_chance = draw(~in_topic & ~in_circle & ~is_new, 2)
        purchases += [(customer, item) for item in by_circle[:6] + by_topic + by_chance]
        held_out[customer] = by_circle[6:]
        wanted_new_items[customer] = draw(in_topic & is_new, 1)
    return PlantedShop(
        items=catalogue(topics, random),
        events=pl.DataFrame(purchases, ["customer_id", "item_id"], orient="row"),
        held_out=held_out,
        new_items=[f"B{item}" for item in np.flatnonzero(is_new)],
        wanted_new_items=wanted_new_items,
    )


@pytest.fixture(scope="module")
def shop(planted):
    return build(planted.items, planted.events)


def ndcg(shop, wanted, **options):
    results = shop.recommend_many(wanted, K, reasons=False, **options)
    lists = dict(zip(wanted, (result.item_ids for result in results), strict=True))
    return score_lists(lists, wanted, K)["ndcg"].mean


def with_one_signal(planted, shop, name):
    """Build the shop again with only one signal. The other signals would hide its faults."""
    others = [other for other in shop.scorer("blend").signals if other != name]
    settings = {"recommend": {"blend": {"without": others, "learn": False}}}
    return build(planted.items, planted.events, config=settings)


def test_the_default_finds_the_items_of_a_customers_circle(planted, shop):
    # The default scores about 0.38. With untrained weights it scores about 0.13.
    assert ndcg(shop, planted.held_out) > 0.33
    assert ndcg(shop, planted.held_out, method="popular") < 0.05


def test_the_default_finds_new_items_on_a_customers_topic(planted, shop):
    # The default scores about 0.73.
    assert ndcg(shop, planted.wanted_new_items, allow=planted.new_items) > 0.6
    assert ndcg(shop, planted.wanted_new_items, allow=planted.new_items, method="popular") < 0.2


@pytest.mark.parametrize(
    "signal", ["shared buyers", "regression", "nearest shoppers", "broad tastes"]
)
def test_a_purchase_signal_finds_the_circle_by_itself(planted, shop, signal):
    assert ndcg(with_one_signal(planted, shop, signal), planted.held_out) > 0.3


@pytest.mark.parametrize(
    ("signal", "least"), [("content links", 0.6), ("phrases", 0.6), ("buyers' phrases", 0.25)]
)
def test_a_content_signal_finds_the_topic_by_itself(planted, shop, signal, least):
    alone = with_one_signal(planted, shop, signal)
    assert ndcg(alone, planted.wanted_new_items, allow=planted.new_items) > least
