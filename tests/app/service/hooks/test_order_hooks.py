"""Orders, refunds and cancellations, in the overlay, after a fold and in the results' sales."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

from tuijian.app import forget, results, rollback
from tuijian.ingest.events.reopened_orders import reopened_id

LIN = "lin@example.org"
CSV_HEADER = (
    "Name,Email,Financial Status,Created at,Cancelled at,"
    "Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku\n"
)


@pytest.fixture
def refund(at):
    def refund(id_=1, quantity=1):
        lines = [{"line_item_id": 1, "quantity": quantity}]
        return {"id": id_, "order_id": 5001, "created_at": at(5), "refund_line_items": lines}

    return refund


@pytest.fixture
def export(tmp_path, at):
    """Write Shopify's CSV export of order #1001."""

    def export(*lines, cancelled=""):
        rows = (f"#1001,{LIN},paid,{at(0)},{cancelled},{line}\n" for line in lines)
        (tmp_path / "orders.csv").write_text(CSV_HEADER + "".join(rows), "utf-8")
        return tmp_path / "orders.csv"

    return export


def test_an_order_belongs_to_the_lower_case_address(shopify, order):
    shopify.send("orders/create", order())
    assert shopify.offered_before_and_after_a_fold(customer=LIN) == {"pot"}


def test_a_line_costs_what_was_paid_after_discounts(shopify, order):
    shopify.send("orders/create", order())
    assert shopify.revenue() == {"tea": 270, "mug": 50}


def test_a_repeated_delivery_stores_no_event(shopify, order):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(shopify.send, ["orders/create", "orders/updated"] * 4, [order()] * 8))
    assert len(shopify.stored()) == 2


def test_an_export_replaces_the_live_lines(shopify, order, export):
    pot = {"id": 3, "variant_id": 44003, "title": "茶壺", "quantity": 1, "price": "300"}
    shopify.send("orders/create", order(line_items=[order()["line_items"][0], pot]))
    shopify.fold(events=export("3,烏龍茶,95,TEA-S", "1,茶壺,290,"))
    assert shopify.revenue() == {"tea": 285, "pot": 290}


def test_refunds_count_once_in_any_order(shopify, order, refund):
    second = order(6, refunds=[refund(1), refund(2)], financial_status="partially_refunded")
    for number, sequence in enumerate(permutations(range(4))):
        ids = {"id": 9000 + number, "name": f"#{9000 + number}"}
        deliveries = [
            ("orders/create", order() | ids),
            ("refunds/create", refund(1) | {"order_id": ids["id"]}),
            ("orders/updated", order(5, refunds=[refund(1)]) | ids),
            ("orders/updated", second | ids),
        ]
        for place in 2 * sequence:
            shopify.send(*deliveries[place])
    assert shopify.revenue() == {"tea": 24 * 90, "mug": 24 * 50}


def test_a_refund_alone_returns_the_item(shopify, order, refund):
    shopify.send("orders/create", order())
    shopify.send("refunds/create", refund(quantity=3))
    assert shopify.offered_before_and_after_a_fold(customer=LIN) == {"pot", "tea"}


@pytest.mark.parametrize("steps", ["order cancel", "cancel order", "order fold cancel cancel"])
def test_a_cancelled_order_is_no_sale(shopify, order, at, steps):
    for step in steps.split():
        if step == "fold":
            shopify.fold()
        else:
            shopify.send("orders/updated", order(cancelled_at=at(0) if step == "cancel" else None))
    assert shopify.offered_before_and_after_a_fold(customer=LIN) == {"pot", "tea", "mug"}
    assert shopify.revenue() == {}


def test_a_cancellation_undoes_an_exported_order(shopify, order, export, at):
    shopify.fold(events=export("3,烏龍茶,90,TEA-S", "1,馬克杯,50,MUG"))
    shopify.send("orders/cancelled", order(9, cancelled_at=at(9)))
    assert shopify.offered_before_and_after_a_fold(customer=LIN) == {"pot", "tea", "mug"}
    assert shopify.revenue() == {}


def test_an_exported_cancellation_leaves_an_earlier_sale_alone(shopify, order, export, at):
    shopify.send("orders/create", order(id=1, name="#1000", created_at=at(-100)))
    shopify.fold(events=export("3,烏龍茶,90,TEA-S", "1,馬克杯,50,MUG", cancelled=at(9)))
    shopify.send("orders/cancelled", order(9, cancelled_at=at(9)))
    assert shopify.offered_before_and_after_a_fold(customer=LIN) == {"pot"}
    assert shopify.revenue() == {"tea": 270, "mug": 50}


@pytest.mark.parametrize("name", ["tuijian_session", "_tuijian_session", "__tuijian_session"])
def test_a_guests_order_is_credited_until_it_is_cancelled(shopify, order, at, name):
    shopify.client.get("/v1/recommend", params={"session": "browser-1", "placement": "home"})
    shopify.client.get("/v1/results")  # Writes the list that was shown.
    guest = {"email": None, "customer": None, "created_at": at(1000)}
    guest["note_attributes"] = [{"name": name, "value": "browser-1"}]
    shopify.send("orders/create", order(**guest))
    assert results(shopify.folder)["placements"][0]["revenue"] == 320
    shopify.send("orders/cancelled", order(1001, cancelled_at=at(1001), **guest))
    assert results(shopify.folder)["placements"][0]["revenue"] == 0


@pytest.mark.parametrize("value", ["x" * 300, "9.78E+12", ["a"], ""])
def test_an_unusable_session_loses_no_order(shopify, order, value):
    attributes = [{"name": "tuijian_session", "value": value}]
    shopify.send("orders/create", order(note_attributes=attributes))
    assert shopify.stored("SELECT DISTINCT customer, session FROM events") == [(LIN, None)]


def test_no_name_or_address_is_stored(shopify, order):
    shopify.send("orders/create", order())
    shopify.fold()
    files = [path for path in shopify.folder.rglob("*") if path.is_file()]
    assert not any(b"Invented" in path.read_bytes() for path in files)


def test_a_test_order_is_not_stored(shopify, order):
    shopify.send("orders/create", order(test=True))
    assert not shopify.stored()


def test_nothing_is_remembered_of_a_forgotten_customers_order(shopify, order):
    shopify.send("orders/create", order())
    forget(shopify.folder, LIN)
    shopify.send("orders/updated", order(5))
    assert shopify.stored() == shopify.stored("SELECT * FROM deliveries") == []


def test_a_discarded_order_can_be_delivered_again(shopify, order):
    shopify.send("orders/create", order())
    rollback(shopify.folder, events_since="2020-01-01")
    shopify.send("orders/create", order())
    assert shopify.revenue() == {"tea": 270, "mug": 50}


@pytest.mark.parametrize(
    ("statuses", "is_sold"),
    [
        ("pending", False),
        ("pending failed processing", True),
        ("pending cancelled", False),
        ("pending cancelled processing", True),
        ("on-hold failed", False),
        ("processing completed refunded", False),
        ("processing cancelled processing", True),
        ("processing cancelled processing cancelled", False),
    ],
)
@pytest.mark.parametrize("arrange", [list, reversed])
def test_the_newest_status_decides(woo, woo_order, statuses, is_sold, arrange):
    for minute, status in arrange([*enumerate(statuses.split())]):
        woo.send("order.updated", woo_order(status, minute))
    assert ("10" not in woo.offered_before_and_after_a_fold(customer="7")) == is_sold
    assert woo.revenue() == ({"10": 320} if is_sold else {})


@pytest.mark.parametrize("statuses", ["processing", "processing cancelled processing"])
def test_an_exported_order_of_woocommerce_counts_once(woo, woo_order, tmp_path, statuses):
    for minute, status in enumerate(statuses.split()):
        woo.send("order.updated", woo_order(status, minute))
    (tmp_path / "orders.json").write_text(json.dumps([woo_order("completed", 9)]))
    woo.fold(events=tmp_path / "orders.json")
    assert woo.revenue() == {"10": 320}


@pytest.mark.parametrize("reopenings", [0, 1, 2])
@pytest.mark.parametrize("customer_id", [7, 0])
def test_an_exported_refund_corrects_a_reopened_order(
    woo, woo_order, tmp_path, reopenings, customer_id
):
    statuses = ["processing", *reopenings * ["cancelled", "processing"]]
    for minute, status in enumerate(statuses):
        woo.send("order.updated", woo_order(status, minute, customer_id=customer_id))
    assert woo.revenue(order_id=[reopened_id("500", reopenings)]) == {"10": 320}
    order = woo_order("completed", 9, customer_id=customer_id)
    refund = order | {"id": 501, "parent_id": 500, "refunded_by": 1}
    refund["line_items"] = [order["line_items"][0] | {"quantity": -1}]
    (tmp_path / "orders.json").write_text(json.dumps([order, refund]))
    woo.fold(events=tmp_path / "orders.json")
    assert woo.revenue() == {"10": 160}
    assert woo.revenue(order_id=[reopened_id("500", reopenings)]) == {"10": 160}

    woo.send("order.updated", woo_order("cancelled", 10, customer_id=customer_id))
    assert "10" in woo.offered_before_and_after_a_fold(customer="7")
    assert woo.revenue() == {}


@pytest.mark.parametrize("exported_status", ["processing", "cancelled"])
def test_an_export_from_before_a_reopening_does_not_undo_it(
    woo, woo_order, tmp_path, exported_status
):
    woo.send("order.updated", woo_order("processing"))
    woo.send("order.updated", woo_order("cancelled", 1))
    (tmp_path / "orders.json").write_text(json.dumps([woo_order(exported_status, 1)]))
    woo.fold(events=tmp_path / "orders.json")
    woo.send("order.updated", woo_order("processing", 2))
    assert "10" not in woo.offered_before_and_after_a_fold(customer="7")
    assert woo.revenue() == {"10": 320}


def test_an_edited_order_has_its_new_lines(woo, woo_order):
    tea, mug = (
        woo_order("")["line_items"][0],
        {"id": 2, "product_id": 20, "quantity": 1, "price": 5},
    )
    woo.send("order.created", woo_order("processing", line_items=[tea, mug]))
    woo.send("order.updated", woo_order("processing", 1, line_items=[tea | {"quantity": 1}]))
    assert woo.revenue() == {"10": 160}


def test_deleting_a_product_does_not_return_its_sales(woo, woo_order):
    tea, mug = (
        woo_order("")["line_items"][0],
        {"id": 2, "product_id": 20, "quantity": 1, "price": 5},
    )
    woo.send("order.created", woo_order("processing", line_items=[tea, mug]))
    woo.send("order.updated", woo_order("completed", 1, line_items=[tea, mug | {"product_id": 0}]))
    assert woo.revenue() == {"10": 320, "20": 5}


def test_a_deleted_order_is_no_sale(woo, woo_order):
    woo.send("order.created", woo_order("processing"))
    woo.send("order.deleted", {"id": 500})
    assert woo.revenue() == {}


def test_the_metadata_gives_a_guests_session(woo, woo_order):
    metadata = [{"id": 1, "key": "_tuijian_session", "value": "browser-1"}]
    woo.send("order.created", woo_order("processing", customer_id=0, meta_data=metadata))
    assert woo.stored("SELECT customer, session, order_id FROM events") == [
        (None, "browser-1", "500")
    ]


def test_a_late_payment_keeps_the_id_that_exports_use(woo, woo_order):
    for minute, status in enumerate(["pending", "cancelled", "processing"]):
        woo.send("order.updated", woo_order(status, minute))
    assert woo.stored("SELECT event, order_id FROM events") == [("purchase", "500")]
