"""What the lists earned."""

import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from tuijian.app import build, forget, results, rollback, update
from tuijian.app.cli import main
from tuijian.live import LiveShop
from tuijian.recommend import Recommender


def figures(folder, **given):
    return {
        row["placement"]: (row["shown"], row["clicks"], row["orders"], row["revenue"])
        for row in results(folder, **given)["placements"]
    }


def test_credit_goes_by_the_lists_id_or_else_to_the_last_list_with_the_item(
    shop, folder, event, wait
):
    first = shop.similar("B001", 3, session="s", placement="side")
    shop.similar("B001", 2, session="s", placement="foot")
    shop.similar("B001", 3, session="s")
    a, b, c = first.item_ids
    shop.record(
        [
            *[event("view", a, list=first.list_id, session="s")] * 2,
            event("view", b, session="s", list="nonsense"),
            event("view", c, session="somebody else"),
            event("purchase", a, session="s", customer="M0001", order=1, price=100, quantity=2),
            event("purchase", c, customer="M0001", order=1, price=7),
            event("purchase", "B100", customer="M0001", order=1, price=1000),
        ]
    )
    wait(25)
    shop.record([event("purchase", b, customer="M0001", order=2, price=1000)])
    assert figures(folder) == {"side": (1, 1, 1, 207), "foot": (1, 1, 0, 0)}
    assert figures(folder, since=datetime.fromtimestamp(time.time(), UTC)) == {}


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


def test_a_sale_keeps_the_price_that_its_item_had_on_arrival(shop, folder, event):
    hit = shop.recommend("M0042", placement="home", fields="price")[0]
    shop.record([event("purchase", hit.item_id, customer="M0042", order=1)])
    shop.change_items([{"item_id": hit.item_id, "price": 7}])
    shop.record([event("purchase", hit.item_id, customer="M0042", order=2)])
    shop.change_items([{"item_id": hit.item_id, "price": 1}])
    update(folder)
    assert figures(folder)["home"][3] == hit.fields["price"] + 7


def test_an_order_that_is_sent_again_is_not_credited_to_a_later_list(shop, folder, event, wait):
    sale = event("purchase", "B002", customer="M0042", order=1, price=5)
    shop.record([sale])
    wait(48)
    shop.recommend("M0042", allow=["B002"], repeats=True, placement="home")
    shop.record([sale])
    assert figures(folder) == {"home": (1, 0, 0, 0)}


def test_a_sale_is_not_credited_to_a_named_list_that_lacked_its_item(shop, folder, event):
    shown = shop.recommend("M0042", allow=["B100"], placement="home")
    shop.record([event("purchase", "B101", customer="M0042", order=1, list=shown.list_id)])
    assert figures(folder) == {"home": (1, 0, 0, 0)}


@pytest.fixture
def buy(shop, event):
    """Buy B100 as a customer who has just been shown it."""
    shop.recommend("M0042", allow=["B100"], repeats=True, placement="home")
    return lambda order, **given: shop.record(
        [event("purchase", "B100", customer="M0042", order=order, **given)]
    )


@pytest.mark.parametrize("order", [1, None])
def test_a_return_that_is_sent_twice_is_taken_off_once(shop, folder, event, buy, order):
    buy(1, quantity=2, price=100)
    for _ in range(2):
        shop.record([event("return", "B100", customer="M0042", order=order)])
        assert figures(folder)["home"][3] == 100
        assert "B100" not in shop.recommend("M0042", allow=["B100"]).item_ids
    update(folder)
    assert figures(folder)["home"][3] == 100


def test_two_returns_with_their_own_ids_are_both_taken_off(shop, folder, event, buy):
    buy(1, quantity=3, price=100)
    for id_ in "ab":
        shop.record([event("return", "B100", order=1, event_id=id_)])
    assert figures(folder)["home"][3] == 100


@pytest.mark.parametrize("order", [1, None])
def test_a_return_that_is_exported_a_day_later_is_taken_off_once(shop, folder, event, buy, order):
    buy(1, quantity=3, price=100)
    shop.record([event("return", "B100", customer="M0042", order=order)])
    tomorrow = f"{datetime.now() + timedelta(1):%F}"
    line = {"customer_id": "M0042", "item_id": "B100", "order_id": "1", "quantity": -1}
    update(folder, events=pl.DataFrame([line | {"time": tomorrow}]))
    assert figures(folder)["home"][3] == 200


def test_a_return_without_an_order_undoes_the_sale_before_it(shop, folder, event, buy):
    buy(1, price=100)
    shop.record([event("return", "B100", customer="M0042")])
    buy(2, price=60)
    assert figures(folder)["home"] == (1, 0, 1, 60)


def test_an_exchange_in_one_batch_returns_the_earlier_sale(shop, folder, event, buy):
    buy(1, price=100)
    again = event("purchase", "B100", customer="M0042", order=2, price=60)
    shop.record([event("return", "B100", customer="M0042"), again])
    assert figures(folder)["home"][3] == 60


@pytest.mark.parametrize(("n_live", "revenue"), [(1, 200), (2, 100)])
def test_a_returned_column_replaces_as_many_live_returns(
    shop, folder, event, buy, wait, n_live, revenue
):
    buy(1, quantity=3, price=100)
    line = {"customer_id": "M0042", "item_id": "B100", "order_id": "1", "quantity": 3}
    line |= {"time": f"{datetime.now():%F %T}", "returned": 1}
    for _ in range(n_live):
        wait(48)
        shop.record([event("return", "B100", customer="M0042", order=1)])
    update(folder, events=pl.DataFrame([line]))
    assert figures(folder)["home"][3] == revenue


def test_a_second_return_on_the_day_of_an_exported_one_counts(shop, folder, event, buy):
    buy(1, quantity=4, price=100)
    shop.record([event("return", "B100", customer="M0042", order=1)])
    line = {"customer_id": "M0042", "item_id": "B100", "order_id": "1", "quantity": -1}
    update(folder, events=pl.DataFrame([line | {"time": f"{datetime.now():%F}"}]))
    shop.record([event("return", "B100", customer="M0042", order=1, quantity=2)])
    assert figures(folder)["home"][3] == 100


def test_an_export_without_orders_or_prices_keeps_the_live_price(folder, buy):
    buy(1, price=7)
    line = {"customer_id": "M0042", "item_id": "B100", "time": f"{datetime.now():%F}"}
    update(folder, events=pl.DataFrame([line]))
    assert figures(folder)["home"][2:] == (1, 7)


def test_an_order_without_seconds_is_credited_to_a_list_of_its_minute(shop, folder, wait):
    wait((70 - time.time() % 60) / 3600)
    minute = f"{datetime.fromtimestamp(time.time()):%F %H:%M}"
    shop.recommend("M0042", allow=["B100"], placement="home")
    line = {"customer_id": "M0042", "item_id": "B100", "time": minute, "price": 5}
    update(folder, events=pl.DataFrame([line]))
    assert figures(folder)["home"][3] == 5


@pytest.fixture
def built_without_an_old_sale(shop, folder, demo_folder, event, wait):
    """Credit an exported sale, let its list expire, and build from files that lack the sale."""
    shop.recommend("M0042", allow=["B100"], placement="home")
    line = {"customer_id": "M0042", "item_id": "B100", "time": f"{datetime.now():%F}", "price": 5}
    update(folder, events=pl.DataFrame([line]))
    for _ in range(2):
        wait(50 * 24)
        shop.record([event("view", "B001")])
        update(folder)
    build(demo_folder / "books.csv", demo_folder / "orders.csv", out=folder)
    update(folder)
    assert figures(folder)["home"][3] == 0


def test_a_sale_that_comes_back_has_kept_its_credit(folder, built_without_an_old_sale):
    rollback(folder)
    assert figures(folder)["home"][3] == 5


def test_an_erasure_removes_the_credit_of_a_missing_sale(folder, built_without_an_old_sale):
    forget(folder, "M0042")
    for path in folder.glob("archive/ledger/*"):
        assert "M0042" not in pl.read_parquet(path)["customer"]


def test_an_exported_lines_revenue_counts_to_the_cent(folder, buy):
    line = {"customer_id": "M0042", "item_id": "B100", "order_id": "x", "quantity": 3}
    line |= {"time": f"{datetime.now():%F}", "price": "500000", "Line total": "1,234,567.89"}
    update(folder, events=pl.DataFrame([line]))
    assert figures(folder)["home"][3] == 1_234_567.89


def test_shopifys_discount_on_a_line_is_taken_off_its_revenue(folder, buy):
    line = {"Name": "#1", "Customer ID": "M0042", "Created at": f"{datetime.now():%F}"}
    line |= {"Lineitem sku": "B100", "Lineitem quantity": 3, "Lineitem price": "100.00"}
    update(folder, events=pl.DataFrame([line | {"Lineitem discount": "10.00"}]))
    assert figures(folder)["home"][3] == 290


@pytest.mark.parametrize(
    ("subtotal", "discount", "revenue"),
    [("360", "40", 270), ("400", "60", 300), ("360", "100", 270), ("100", "0", 300)],
    ids=["a tenth off", "free shipping", "both", "no discount"],
)
def test_shopifys_discount_on_an_order_is_divided(folder, buy, subtotal, discount, revenue):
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
def test_a_return_takes_off_the_price_of_its_own_variant(two_sizes, event, returned, revenue):
    shop, model = two_sizes
    shop.record([event("return", returned, order=1)])
    assert figures(model)["home"][3] == revenue


def test_exported_variants_without_prices_keep_their_own_live_prices(two_sizes):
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
def test_a_live_return_is_matched_with_its_own_variant(two_sizes, event, exported, revenue):
    shop, model = two_sizes
    shop.record([event("return", "tee-s", order=1)])
    lines = {"order_id": "1", "sku": ["tee-s", "tee-l"], "quantity": 1, "price": [10, 30]}
    update(model, events=pl.DataFrame(lines | exported | {"time": f"{datetime.now():%F}"}))
    assert figures(model)["home"][3] == revenue


def test_a_later_export_corrects_a_price_for_good(shop, folder):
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


def test_a_late_sign_in_does_not_make_an_old_list_the_last(shop, folder, event, wait):
    for session in "laptop", "phone":
        shop.recommend(session=session, allow=["B100"], placement=session)
        wait(1)
    for session in "phone", "laptop":
        shop.record([event("view", "B001", customer="anna", session=session)])
        wait(1)
    shop.record([event("purchase", "B100", customer="anna", order=1, price=10)])
    assert [figures(folder)[placement][3] for placement in ("laptop", "phone")] == [0, 10]


def test_an_old_export_without_prices_undoes_no_correction(shop, folder):
    shop.recommend("M0042", allow=["B100"], placement="home")
    monday = {"order_id": "1", "customer_id": "M0042", "item_id": "B100", "quantity": 2}
    monday["time"] = f"{datetime.now():%F}"
    for line in monday, monday | {"quantity": 1, "price": 4}, monday:
        update(folder, events=pl.DataFrame([line]))
    assert figures(folder)["home"][3] == 4


def test_an_export_without_orders_or_prices_keeps_each_variants_price(two_sizes):
    _, model = two_sizes
    lines = {"customer_id": "anna", "sku": ["tee-s", "tee-l"], "time": f"{datetime.now():%F}"}
    update(model, events=pl.DataFrame(lines))
    assert figures(model)["home"][3] == 40


def test_a_return_finds_its_order_after_an_export_without_order_ids(shop, folder, event):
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
    shop, folder, event, n_live, n_exported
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


def test_an_exported_line_without_a_price_keeps_the_price_of_its_import(shop, folder, buy):
    line = {"customer_id": "M0042", "item_id": "B100", "time": f"{datetime.now():%F}"}
    update(folder, events=pl.DataFrame([line]))
    before = figures(folder)
    update(folder, pl.DataFrame({"item_id": ["B100"], "price": [1]}))
    assert figures(folder) == before and before["home"][3] > 1


def test_since_may_lie_within_a_day_whose_totals_are_stored(shop, folder, event, wait):
    for session in "early", "late":
        since = datetime.fromtimestamp(time.time() - 0.001, UTC)
        item = shop.recommend(session=session, placement="home")[0].item_id
        shop.record([event("view", item, session=session)])
        wait(1 / 3600)
    wait(48)
    shop.record([event("view", "B001")])
    update(folder)
    assert figures(folder, since=since) == {"home": (1, 1, 0, 0)}


def test_another_credit_window_applies_to_the_lists_that_are_kept(shop, folder, event, buy, wait):
    wait(2)
    buy(1, price=5)
    wait(72)
    shop.record([event("view", "B001")])
    update(folder)
    assert figures(folder)["home"][3] == 5
    assert figures(folder, config={"live": {"credit_hours": 1}})["home"][3] == 0


def test_every_title_is_listed_also_if_it_was_never_shown(folder, buy):
    buy(1, price=5)
    first, *others = results(folder, by="item")["items"]
    assert (first["item_id"], first["shown"], first["revenue"]) == ("B100", 1, 5)
    assert len(others) == 122 and {row["shown"] for row in others} == {0}


def test_a_query_is_listed_once_several_shoppers_typed_it(shop, folder):
    for session, query in zip("abcdd", ["ZZQX", "zzqx", " Ｚzqx", "武俠", "武俠"], strict=True):
        shop.search(query, session=session, placement="search")
    shop.shelves("search", session="e", search="zzqx")
    assert results(folder, by="search")["searches"] == [
        {"query": "zzqx", "searches": 4, "not_found": 4, "clicks": 0, "orders": 0, "revenue": 0}
    ]


def test_the_csv_has_cents_and_no_formula(shop, folder, buy, capsys):
    buy(1, price=1234.5)
    shop.recommend(placement="=1+1")
    with pytest.raises(SystemExit):
        main(["results", str(folder), "--by", "placement", "--format", "csv"])
    assert capsys.readouterr().out.splitlines() == [
        "placement,shown,clicks,orders,revenue",
        "'=1+1,1,0,0,0.00",
        "home,1,0,1,1234.50",
    ]
