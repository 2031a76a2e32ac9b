"""A claim about other shoppers must pass a test against chance."""

import numpy as np
import polars as pl
from scipy.stats import false_discovery_control, poisson

from tuijian.app import build
from tuijian.core.sparse.links import Links
from tuijian.recommend.graph.chance import FALSE_DISCOVERY_RATE, beyond_chance

FIXED = {"recommend": {"blend": {"learn": False}}}


def test_the_pairs_that_pass_are_those_of_scipys_correction():
    rng = np.random.default_rng(0)
    chances, shares = rng.uniform(20, 200, 30), rng.dirichlet(np.ones(30))
    expected = np.outer(chances, shares)
    counts = rng.poisson(expected * rng.choice([1, 1, 1, 2.5], expected.shape))
    np.fill_diagonal(counts, 0)
    links = Links.of(counts)
    found = links.where(beyond_chance(links, chances, shares))
    assert found.n_links > 30
    for item in range(30):
        others = np.delete(np.arange(30), item)
        adjusted = false_discovery_control(poisson.sf(counts[item] - 1, expected[item])[others])
        assert found.row(item)[0].tolist() == others[adjusted <= FALSE_DISCOVERY_RATE].tolist()


def pages_with(shop, name):
    pages = [shop.shelves("product", items=[item]) for item in shop.data.items.ids]
    return np.mean([any(shelf.name == name for shelf in page) for page in pages])


def test_shuffled_purchases_have_no_shelf_of_items_bought_together(bookshop, tables):
    shuffled = tables.events.with_columns(pl.col("item_id").shuffle(seed=0))
    assert pages_with(bookshop, "bought_together") > 0.5
    assert pages_with(build(tables.items, shuffled, config=FIXED), "bought_together") == 0


def test_heavy_buyers_do_not_make_a_pair(events_of):
    heavy = {f"h{n}": [f"i{item}" for item in range(60)] for n in range(4)}
    light = {f"l{n}": ["A", "B"] for n in range(40)}
    hit = build(events=events_of(heavy | light)).similar("i0", kind="together")[0]
    assert hit.reason_kind == "by_shoppers"


def test_content_stands_in_under_its_own_heading_where_the_evidence_is_weak(tables):
    placements = {"also": [{"shelf": "bought_together", "title": "Bought together"}]}
    shop = build(tables.items, tables.events.head(5), config={"placements": placements})
    (shelf,) = shop.shelves("also", items=["B060"], language="en")
    assert shelf.name == "alike"
    assert shelf.title.startswith("More like")


def test_one_sale_long_after_the_history_leaves_the_new_titles_new(bookshop, tables):
    late = pl.DataFrame({"customer_id": ["M0001"], "item_id": ["B001"], "time": ["2060-01-01"]})
    events = tables.events.select("customer_id", "item_id", pl.col("time").cast(pl.String))
    graph = build(tables.items, [events, late], config=FIXED).model.graph
    assert bookshop.model.graph.claims.new.any()
    assert graph.claims.new.tolist() == bookshop.model.graph.claims.new.tolist()


def test_a_reprint_that_has_sold_for_years_is_not_new():
    items = pl.DataFrame({"item_id": ["reprint", "novel"], "published": "2024-03-01"})
    days = [f"{year}-{month:02}-01" for year in (2022, 2023) for month in range(1, 13)]
    rows = [(day, "reprint", day) for day in [*days, "2024-01-01", "2024-02-01"]]
    rows.append(("last", "novel", "2024-03-02"))
    events = pl.DataFrame(rows, ["customer_id", "item_id", "time"], orient="row")
    graph = build(items, events).model.graph
    assert [*graph.items.ids.take(graph.claims.new.nonzero()[0])] == ["novel"]


def test_no_reason_names_the_future_year_of_a_reprint():
    items = pl.DataFrame(
        {"item_id": ["reprint", "novel"], "published": ["2026-03-01", "2020-01-01"]}
    )
    rows = [
        (f"c{year}-{n}", "reprint", f"{year}-{n:02}-01")
        for year in (2022, 2023)
        for n in range(1, 13)
    ]
    shop = build(items, pl.DataFrame(rows, ["customer_id", "item_id", "time"], orient="row"))
    (hit,) = shop.recommend(items=["novel"], breakdown=True)
    assert "newness" in str(hit.breakdown) and "2026" not in str(hit.breakdown)
