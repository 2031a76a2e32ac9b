import polars as pl
import pytest

from tuijian.app import build


def links_of(lines, columns):
    graph = build(events=pl.DataFrame(lines, columns, orient="row")).model.graph
    items, weights = graph.purchases.row(0)
    return {graph.items.ids[item]: weight for item, weight in zip(items, weights, strict=True)}


def test_returns_net_across_a_customers_orders():
    lines = [("x", "1", "A", 1), ("x", "1", "B", 2), ("x", "2", "A", -1), ("x", "2", "B", -1)]
    assert links_of(lines, ["customer_id", "order_id", "item_id", "quantity"]) == {"B": 1}


def test_a_link_has_the_favour_of_its_strongest_event_times_its_weight():
    lines = [
        ("x", "A", "view", 1),
        ("x", "B", "view", 1),
        ("x", "B", "cart", 1),
        ("x", "C", "purchase", 3),
    ]
    found = links_of(lines, ["customer_id", "item_id", "event", "weight"])
    assert found == pytest.approx({"A": 0.2, "B": 0.6, "C": 3})


def test_the_latest_rating_counts():
    lines = [("x", "A", 5, "2025-01-01"), ("x", "A", 1, "2025-02-01")]
    lines += [("x", "B", 1, "2025-01-01"), ("x", "B", 4, "2025-02-01")]
    assert links_of(lines, ["customer_id", "item_id", "rating", "time"]) == pytest.approx(
        {"B": 0.8}
    )


def test_one_star_is_seen_but_never_a_liking():
    lines = [("x", "A", 1), ("y", "A", 5), ("y", "B", 5)]
    shop = build(events=pl.DataFrame(lines, ["customer_id", "item_id", "rating"], orient="row"))
    assert [(hit.item_id, hit.fallback) for hit in shop.recommend("x")] == [("B", True)]


def test_guests_baskets_stay_apart():
    shop = build(events=pl.DataFrame({"order_id": list("11223344"), "item_id": list("ABCDABCD")}))
    assert [hit.item_id for hit in shop.recommend(items=["A"]) if not hit.fallback] == ["B"]


def test_a_gift_heads_no_list_but_a_best_seller_does():
    lines = []
    for order in range(60):
        basket = [f"book{order % 7}", *["hit"] * (order % 2), *["gift"] * (order % 10 > 0)]
        lines += [(str(order), item) for item in basket]
    shop = build(events=pl.DataFrame(lines, ["order_id", "item_id"], orient="row"))
    for result in (shop.recommend(), shop.recommend(items=["book1"]), shop.similar("book1")):
        assert (result[0].item_id, result[-1].item_id) == ("hit", "gift")
