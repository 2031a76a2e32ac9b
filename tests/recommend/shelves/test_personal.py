"""`for_you` holds only what is personal, and a page shows nothing that looks broken."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from tuijian.app import build

CUSTOMERS = [f"c{number}" for number in range(400)]


@pytest.fixture(scope="module")
def hit_shop():
    """Invent a shop of 20 tastes, in which most customers buy each of three hits."""
    rng, rows = np.random.default_rng(0), []
    for number, customer in enumerate(CUSTOMERS):
        rows += [(customer, f"t{number % 20}-{item}") for item in rng.choice(20, 5, replace=False)]
        rows += [(customer, f"hit{hit}") for hit in range(3) if rng.random() < 0.55]
    return build(events=pl.DataFrame(rows, ["customer_id", "item_id"], orient="row"))


def most_common_share(lists):
    return Counter(item for one in lists for item in one.item_ids).most_common(1)[0][1] / len(lists)


def test_what_everyone_gets_is_left_to_the_best_sellers(hit_shop):
    pages = [{one.name: one for one in hit_shop.shelves("home", who)} for who in CUSTOMERS]
    assert most_common_share([*hit_shop.recommend_many(CUSTOMERS)]) > 0.4
    assert most_common_share([page["for_you"] for page in pages]) < 1 / 3
    for page, hits in zip(pages, hit_shop.recommend_many(CUSTOMERS), strict=True):
        shown = {item for shelf in page.values() for item in shelf.item_ids}
        assert {item for item in hits.item_ids if item.startswith("hit")} <= shown


def test_novelty_moves_down_what_everyone_gets(hit_shop):
    assert most_common_share([*hit_shop.recommend_many(CUSTOMERS, novelty=0.7)]) < 1 / 3


def test_a_page_shows_no_bare_id_if_the_catalogue_has_titles(tables):
    untitled = pl.col("item_id").str.ends_with("1")
    shop = build(tables.items.with_columns(title=pl.when(~untitled).then("title")), tables.events)
    pages = [shop.shelves("home", f"M{number:04}") for number in range(1, 30)]
    assert not [
        hit for page in pages for shelf in page for hit in shelf if hit.title == hit.item_id
    ]


def test_only_close_prices_are_called_close():
    prices = [10, 11, 30, 90, 270, 800, 2400]
    shop = build(pl.DataFrame({"item_id": [*"ABCDEFG"], "price": prices}))
    kinds = {hit.item_id: hit.reason_kind for hit in shop.recommend(items=["A"], fill=False)}
    assert kinds.pop("B") == "price"
    assert set(kinds.values()) == {"by_price"}
