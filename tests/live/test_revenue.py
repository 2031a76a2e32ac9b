"""What a sale earned, after its returns, its corrections and its exported line."""

from contextlib import closing
from datetime import datetime, timedelta

import polars as pl
import pytest

from tuijian.app import build, results, update
from tuijian.live import LiveShop
from tuijian.recommend import Recommender


def test_revenue_is_net_of_returns_and_of_exported_cancellations(shop, folder, event):
    shelf = shop.shelves("home", "M0042", fields="price")[0]
    a, b, c = shelf[:3]
    sales = [
        event("purchase", hit.item_id, customer="M0042", order=n, list=shelf.list_id)
        for n, hit in enumerate([a, b, c])
    ]
    shop.record([sales[0] | {"quantity": 3, "price": 10}, *sales[1:]])
    shop.record([event("return", a.item_id, customer="M0042"), sales[1]])
    exported = {
        "order_id": [1, 2],
        "item_id": [b.item_id, c.item_id],
        "status": ["paid", "cancelled"],
    }
    update(
        folder,
        events=pl.DataFrame(exported).with_columns(time=pl.lit(f"{datetime.now():%Y-%m-%d}")),
    )
    home = results(folder)["placements"][0]
    assert (home["orders"], home["revenue"]) == (2, 20 + b.fields["price"])
    assert [one["shelf"] for one in home["shelves"] if one["orders"]] == ["for_you"]


def test_a_sale_keeps_the_price_that_its_item_had_on_arrival(figures, shop, folder, event):
    hit = shop.recommend("M0042", placement="home", fields="price")[0]
    shop.record([event("purchase", hit.item_id, customer="M0042", order=1)])
    shop.change_items([{"item_id": hit.item_id, "price": 7}])
    shop.record([event("purchase", hit.item_id, customer="M0042", order=2)])
    shop.change_items([{"item_id": hit.item_id, "price": 1}])
    update(folder)
    assert figures(folder)["home"][3] == hit.fields["price"] + 7


@pytest.mark.parametrize("order", [1, None])
def test_a_return_that_is_sent_twice_is_taken_off_once(figures, shop, folder, event, buy, order):
    buy(1, quantity=2, price=100)
    for _ in range(2):
        shop.record([event("return", "B100", customer="M0042", order=order)])
        assert figures(folder)["home"][3] == 100
        assert "B100" not in shop.recommend("M0042", allow=["B100"]).item_ids
    update(folder)
    assert figures(folder)["home"][3] == 100


def test_two_returns_with_their_own_ids_are_both_taken_off(figures, shop, folder, event, buy):
    buy(1, quantity=3, price=100)
    for id_ in "ab":
        shop.record([event("return", "B100", order=1, event_id=id_)])
    assert figures(folder)["home"][3] == 100


@pytest.mark.parametrize("order", [1, None])
def test_a_return_that_is_exported_a_day_later_is_taken_off_once(
    figures, shop, folder, event, buy, order
):
    buy(1, quantity=3, price=100)
    shop.record([event("return", "B100", customer="M0042", order=order)])
    tomorrow = f"{datetime.now() + timedelta(1):%F}"
    line = {"customer_id": "M0042", "item_id": "B100", "order_id": "1", "quantity": -1}
    update(folder, events=pl.DataFrame([line | {"time": tomorrow}]))
    assert figures(folder)["home"][3] == 200


def test_a_return_without_an_order_undoes_the_sale_before_it(figures, shop, folder, event, buy):
    buy(1, price=100)
    shop.record([event("return", "B100", customer="M0042")])
    buy(2, price=60)
    assert figures(folder)["home"] == (1, 0, 1, 60)


def test_an_exchange_in_one_batch_returns_the_earlier_sale(figures, shop, folder, event, buy):
    buy(1, price=100)
    again = event("purchase", "B100", customer="M0042", order=2, price=60)
    shop.record([event("return", "B100", customer="M0042"), again])
    assert figures(folder)["home"][3] == 60


@pytest.mark.parametrize(("n_live", "revenue"), [(1, 200), (2, 100)])
def test_a_returned_column_replaces_as_many_live_returns(
    figures, shop, folder, event, buy, wait, n_live, revenue
):
    buy(1, quantity=3, price=100)
    line = {"customer_id": "M0042", "item_id": "B100", "order_id": "1", "quantity": 3}
    line |= {"time": f"{datetime.now():%F %T}", "returned": 1}
    for _ in range(n_live):
        wait(48)
        shop.record([event("return", "B100", customer="M0042", order=1)])
    update(folder, events=pl.DataFrame([line]))
    assert figures(folder)["home"][3] == revenue


def test_an_export_replaces_only_as_many_returned_units_as_it_has(
    figures, shop, folder, event, buy
):
    buy(1, quantity=4, price=100)
    shop.record([event("return", "B100", order=1, quantity=3)])
    line = {"customer_id": "M0042", "item_id": "B100", "order_id": "1", "quantity": 4}
    update(folder, events=pl.DataFrame([line | {"time": f"{datetime.now():%F}", "returned": 2}]))
    assert figures(folder)["home"][3] == 100


def test_a_second_return_on_the_day_of_an_exported_one_counts(figures, shop, folder, event, buy):
    buy(1, quantity=4, price=100)
    shop.record([event("return", "B100", customer="M0042", order=1)])
    line = {"customer_id": "M0042", "item_id": "B100", "order_id": "1", "quantity": -1}
    update(folder, events=pl.DataFrame([line | {"time": f"{datetime.now():%F}"}]))
    shop.record([event("return", "B100", customer="M0042", order=1, quantity=2)])
    assert figures(folder)["home"][3] == 100


def test_an_export_without_orders_or_prices_keeps_the_live_price(figures, folder, buy):
    buy(1, price=7)
    line = {"customer_id": "M0042", "item_id": "B100", "time": f"{datetime.now():%F}"}
    update(folder, events=pl.DataFrame([line]))
    assert figures(folder)["home"][2:] == (1, 7)


def test_an_exported_lines_revenue_counts_to_the_cent(figures, folder, buy):
    line = {"customer_id": "M0042", "item_id": "B100", "order_id": "x", "quantity": 3}
    line |= {"time": f"{datetime.now():%F}", "price": "500000", "Line total": "1,234,567.89"}
    update(folder, events=pl.DataFrame([line]))
    assert figures(folder)["home"][3] == 1_234_567.89


def test_shopifys_discount_on_a_line_is_taken_off_its_revenue(figures, folder, buy):
    line = {"Name": "#1", "Customer ID": "M0042", "Created at": f"{datetime.now():%F}"}
    line |= {"Lineitem sku": "B100", "Lineitem quantity": 3, "Lineitem price": "100.00"}
    update(folder, events=pl.DataFrame([line | {"Lineitem discount": "10.00"}]))
    assert figures(folder)["home"][3] == 290


@pytest.mark.parametrize(
    ("subtotal", "discount", "revenue"),
    [("360", "40", 270), ("400", "60", 300), ("360", "100", 270), ("100", "0", 300)],
    ids=["a tenth off", "free shipping", "both", "no discount"],
)
def test_shopifys_discount_on_an_order_is_divided(
    figures, folder, buy, subtotal, discount, revenue
):
    order = {"Name": "#1", "Customer ID": "M0042", "Created at": f"{datetime.now():%F}"}
    lines = {
        "Lineitem sku": ["B101", "B100"],
        "Lineitem quantity": [1, 3],
        "Lineitem price": "100.00",
        "Subtotal": [subtotal, None],
        "Discount Amount": [discount, None],
    }
    update(folder, events=pl.DataFrame(order | lines))
    assert figures(folder)["home"][3] == revenue


@pytest.fixture
def two_sizes(tmp_path, event):
    """Give a shop that has sold a small shirt for 10 and a large one for 30, in one order."""
    catalogue, model = tmp_path / "items.csv", tmp_path / "shirts"
    catalogue.write_text("Handle,Title,Variant SKU\ntee,Tee,tee-s\ntee,,tee-l\nmug,Mug,mug-1\n")
    build(items=catalogue, out=model)
    with closing(LiveShop.open(model)) as shop:
        shop.recommend("anna", allow=["tee"], placement="home")
        shop.record(
            event("purchase", sku, customer="anna", order=1, price=price)
            for sku, price in [("tee-s", 10), ("tee-l", 30)]
        )
        yield shop, model


@pytest.mark.parametrize(("returned", "revenue"), [("tee-s", 30), ("tee-l", 10)])
def test_a_return_takes_off_the_price_of_its_own_variant(
    figures, two_sizes, event, returned, revenue
):
    shop, model = two_sizes
    shop.record([event("return", returned, order=1)])
    assert figures(model)["home"][3] == revenue


def test_exported_variants_without_prices_keep_their_own_live_prices(figures, two_sizes):
    _, model = two_sizes
    lines = {"order_id": "1", "sku": ["tee-s", "tee-l"], "time": f"{datetime.now():%F}"}
    update(model, events=pl.DataFrame(lines))
    assert figures(model)["home"][3] == 40


@pytest.mark.parametrize(
    ("exported", "revenue"),
    [
        ({"variant": ["S", "L"]}, 30),
        ({"returned": [1, 0]}, 30),
        ({"returned": [0, 1]}, 0),
        ({"status": ["cancelled", "paid"]}, 30),
        ({"status": ["paid", "cancelled"]}, 0),
    ],
)
def test_a_live_return_is_matched_with_its_own_variant(
    figures, two_sizes, event, exported, revenue
):
    shop, model = two_sizes
    shop.record([event("return", "tee-s", order=1)])
    lines = {"order_id": "1", "sku": ["tee-s", "tee-l"], "quantity": 1, "price": [10, 30]}
    update(model, events=pl.DataFrame(lines | exported | {"time": f"{datetime.now():%F}"}))
    assert figures(model)["home"][3] == revenue


def test_a_later_export_corrects_a_price_for_good(figures, shop, folder):
    shop.recommend("M0042", allow=["B100"], placement="home")
    line = {"order_id": "1", "customer_id": "M0042", "item_id": "B100"}
    line["time"] = f"{datetime.now():%F}"
    for price, revenue in [
        ({"price": 100}, 100),
        ({"price": 80}, 80),
        ({}, 80),
        ({"price": 100}, 80),
    ]:
        update(folder, events=pl.DataFrame([line | price]))
        assert figures(folder)["home"][3] == revenue


def test_an_old_export_without_prices_undoes_no_correction(figures, shop, folder):
    shop.recommend("M0042", allow=["B100"], placement="home")
    monday = {"order_id": "1", "customer_id": "M0042", "item_id": "B100", "quantity": 2}
    monday["time"] = f"{datetime.now():%F}"
    for line in monday, monday | {"quantity": 1, "price": 4}, monday:
        update(folder, events=pl.DataFrame([line]))
    assert figures(folder)["home"][3] == 4


def test_an_export_without_orders_or_prices_keeps_each_variants_price(figures, two_sizes):
    _, model = two_sizes
    lines = {"customer_id": "anna", "sku": ["tee-s", "tee-l"], "time": f"{datetime.now():%F}"}
    update(model, events=pl.DataFrame(lines))
    assert figures(model)["home"][3] == 40


def test_a_return_finds_its_order_after_an_export_without_order_ids(figures, shop, folder, event):
    shop.recommend("anna", allow=["B100"], placement="home")
    shop.record([event("purchase", "B100", customer="anna", order=1, price=10)])
    line = {"customer_id": "anna", "item_id": "B100", "time": f"{datetime.now():%F}"}
    update(folder, events=pl.DataFrame([line]))
    assert figures(folder)["home"][3] == 10
    shop.record([event("return", "B100", order=1)])
    assert figures(folder)["home"][3] == 0
    assert update(folder).recommend("anna", allow=["B100"]).item_ids == ["B100"]


@pytest.mark.parametrize(("n_live", "n_exported"), [(2, 2), (1, 3), (3, 1)])
def test_guests_sales_count_once_if_the_export_names_no_order(
    figures, shop, folder, event, n_live, n_exported
):
    def n_sales():
        graph = Recommender.open(folder).model.graph
        return (graph.events.item_index == graph.items.index("B100")).sum()

    before = n_sales()
    shop.recommend(session="s0", allow=["B100"], placement="home")
    shop.record(
        event("purchase", "B100", session=f"s{n}", order=n, price=10) for n in range(n_live)
    )
    lines = {"customer_id": ["M0001"] + [None] * n_exported, "time": f"{datetime.now():%F}"}
    update(folder, events=pl.DataFrame(lines | {"item_id": ["B101"] + ["B100"] * n_exported}))
    assert n_sales() == before + max(n_live, n_exported)
    assert figures(folder)["home"][3] == 10


def test_an_exported_line_without_a_price_keeps_the_price_of_its_import(figures, shop, folder, buy):
    line = {"customer_id": "M0042", "item_id": "B100", "time": f"{datetime.now():%F}"}
    update(folder, events=pl.DataFrame([line]))
    before = figures(folder)
    update(folder, pl.DataFrame({"item_id": ["B100"], "price": [1]}))
    assert figures(folder) == before and before["home"][3] > 1


@pytest.mark.parametrize("exported", [[2], [1, 1]])
def test_two_orders_of_one_day_stay_two_after_an_export_without_order_ids(
    figures, shop, folder, event, buy, exported
):
    buy(1, price=100)
    buy(2, price=60)
    lines = {"customer_id": "M0042", "item_id": "B100", "time": f"{datetime.now():%F}"}
    update(folder, events=pl.DataFrame(lines | {"quantity": exported}))
    assert figures(folder)["home"][2:] == (2, 160)
    shop.record([event("return", "B100", order=2)])
    assert figures(folder)["home"][2:] == (1, 100)


def test_a_nameless_line_of_two_units_repeats_two_guests_sales(shop, folder, event):
    def units_sold():
        graph = Recommender.open(folder).model.graph
        return graph.events.quantity[graph.events.item_index == graph.items.index("B100")].sum()

    before = units_sold()
    shop.record(event("purchase", "B100", session=f"s{n}", order=n) for n in range(2))
    lines = {"customer_id": ["M0001", None], "item_id": ["B101", "B100"], "quantity": [1, 2]}
    update(folder, events=pl.DataFrame(lines | {"time": f"{datetime.now():%F}"}))
    assert units_sold() == before + 2


def test_an_export_without_dates_leaves_a_live_sale_in_the_results(figures, folder, buy):
    buy(1, price=10)
    update(
        folder, events=pl.DataFrame({"customer_id": "M0042", "item_id": "B100", "order_id": [1]})
    )
    assert figures(folder)["home"][2:] == (1, 10)


def test_a_returned_column_without_order_ids_replaces_a_later_live_return(
    figures, shop, folder, event, buy, wait
):
    buy(1, quantity=2, price=10)
    line = {"customer_id": "M0042", "item_id": "B100", "time": f"{datetime.now():%F}"}
    wait(72)
    shop.record([event("return", "B100", order=1)])
    update(folder, events=pl.DataFrame([line | {"quantity": 2, "returned": 1}]))
    assert figures(folder)["home"][3] == 10
