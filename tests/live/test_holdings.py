"""What is owned, returned and in the cart is the same before a fold and after it."""

import shutil
from datetime import UTC, datetime

import polars as pl
import pytest

from tuijian.app import build, forget, update
from tuijian.core.errors import RequestError
from tuijian.live import LiveShop
from tuijian.recommend import Recommender

BOOKS = pl.DataFrame({"item_id": list("ABC"), "title": list("山海風")})
ORDERS = pl.DataFrame(
    {"customer_id": ["lin"], "item_id": "C", "order_id": "0", "time": "2026-01-01"}
)
PLACEMENTS = {"left": ["left_in_cart"]}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("holdings")
    build(BOOKS, ORDERS, out=folder, config={"placements": PLACEMENTS})
    return folder


@pytest.fixture
def small(built, tmp_path):
    return shutil.copytree(built, tmp_path, dirs_exist_ok=True)


def outcome(shop, item="A"):
    if shop.shelves("left", "lin", k=1, allow=[item]):
        return "in the cart"
    return "offered" if item in shop.recommend("lin").item_ids else "owned"


def line(kind, **more):
    return {"event": kind, "item_id": "A", "customer_id": "lin", "order_id": "1"} | more


@pytest.mark.parametrize("folded_after", [None, 1])
@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([line("purchase", quantity=3), line("return")], "owned"),
        ([line("purchase", quantity=3), line("return"), line("return", quantity=2)], "offered"),
        ([line("purchase"), line("return", customer_id=None)], "offered"),
        ([line("purchase"), line("return", customer_id=None, order_id="2")], "owned"),
        ([line("purchase"), line("purchase"), line("return")], "offered"),
        ([line("purchase", quantity=3), line("purchase"), line("return")], "owned"),
        ([line("purchase", quantity=3), line("purchase", quantity=1), line("return")], "offered"),
        ([line("purchase"), line("purchase", customer_id=None, session_id="other")], "owned"),
        (
            [line("借", order_id=None), line("续借", order_id=None), line("还", order_id=None)],
            "owned",
        ),
        ([line("view"), line("view")], "offered"),
        ([line("view"), line("purchase"), line("return")], "offered"),
        ([line("cart"), line("view")], "in the cart"),
        ([line("cart"), line("remove_from_cart")], "offered"),
        ([line("cart"), line("remove_from_cart"), line("cart")], "in the cart"),
        ([line("cart"), line("purchase"), line("return")], "offered"),
        ([line("wishlist"), line("view")], "offered"),
        ([line("cart"), line("wishlist"), line("remove_from_wishlist")], "in the cart"),
    ],
)
def test_the_overlay_and_the_fold_agree(small, events, expected, folded_after):
    shop = LiveShop.open(small)
    for number, event in enumerate(events):
        if number == folded_after:
            update(small)
        shop.record([event])
    assert (outcome(shop), outcome(update(small)), outcome(shop)) == (expected,) * 3


def test_no_number_of_views_hides_a_purchase(small):
    shop = LiveShop.open(small)
    shop.record([line("purchase"), *[line("view", item_id="B")] * 300])
    assert outcome(shop) == "owned"


def test_the_return_of_an_exported_sale_takes_effect_at_once(small):
    shop = LiveShop.open(small)
    shop.record([line("return", item_id="C", order_id="0")])
    assert outcome(shop, "C") == outcome(update(small), "C") == "offered"


def test_a_sale_that_an_export_cancelled_is_not_revived_by_sending_it(small):
    update(small, events=ORDERS.with_columns(status=pl.lit("cancelled")))
    shop = LiveShop.open(small)
    shop.record([line("purchase", item_id="C", order_id="0")])
    assert outcome(shop, "C") == outcome(update(small), "C") == "offered"


def test_a_file_can_empty_the_cart(small):
    rows = [
        line(kind, time=f"2026-01-0{day}") for day, kind in enumerate(["cart", "移出購物車"], 2)
    ]
    assert outcome(update(small, events=pl.DataFrame(rows[:1]))) == "in the cart"
    assert outcome(update(small, events=pl.DataFrame(rows[1:]))) == "offered"


def test_in_a_request_a_return_undoes_a_purchase_and_no_loan(small):
    words = [("A", "借"), ("A", "续借"), ("A", "还"), ("B", "buy"), ("B", "退貨")]
    actions = [{"item": item, "event": word} for item, word in words]
    assert set(Recommender.open(small).recommend(actions=actions).item_ids) == {"B", "C"}


def test_a_tills_order_numbers_may_recur(small, wait):
    shop = LiveShop.open(small)
    for second_item in "BC":
        shop.record(
            line("purchase", customer_id=None, order_id=number, item_id=item)
            for number in range(1, 13)
            for item in ("A", second_item)
        )
        wait(24)
    assert update(small).data.n_events == 1 + 2 * 24


@pytest.mark.parametrize("zone", [None, 8, "asia/taipei"])
@pytest.mark.parametrize("exported", ["2026-03-02 02:00", "2026-03-02"])
def test_a_sale_at_night_counts_once_whatever_the_machines_time_zone(tmp_path, zone, exported):
    build(BOOKS, ORDERS.drop("order_id"), out=tmp_path, config={"ingest": {"utc_offset": zone}})
    LiveShop.open(tmp_path).record([line("purchase", time="2026-03-01T18:00:00Z")])
    rows = pl.DataFrame({"customer_id": ["lin"], "item_id": "A", "time": exported})
    assert update(tmp_path, events=rows).data.n_events == 2


def test_a_named_time_zone_follows_summer_time():
    times = ["2026-01-10T12:00:00Z", "2026-07-10T12:00:00Z"]
    rows = pl.DataFrame({"customer_id": "lin", "item_id": ["A", "B"], "time": times})
    events = build(
        BOOKS, rows, config={"ingest": {"utc_offset": "Europe/London"}}
    ).model.graph.events
    assert sorted(events.time % 86_400 // 3600) == [12, 13]


@pytest.mark.parametrize(
    "spelt", ["20260105", 20260105, "202601050000", "2026年1月5日", "2026/1/5 00:00", 1767571200]
)
def test_a_time_is_read_as_in_a_file(small, spelt):
    update(small, config={"ingest": {"utc_offset": 0}})
    LiveShop.open(small).record([line("purchase", time=spelt)])
    latest = update(small).model.graph.events.time.max()
    assert latest == datetime(2026, 1, 5, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("spelt", ["1150105", 46027, "202601"])
def test_a_short_number_is_not_taken_for_a_time_in_1970(small, spelt):
    with pytest.raises(RequestError, match="give a time such as"):
        LiveShop.open(small).record([line("view", time=spelt)])


@pytest.mark.parametrize("status", ["paid", "cancelled"])
def test_a_live_sale_may_reuse_the_number_of_another_customers_old_order(small, status):
    old = ORDERS.with_columns(
        customer_id=pl.lit("wu"), item_id=pl.lit("A"), order_id=1, status=pl.lit(status)
    )
    update(small, events=old)
    shop = LiveShop.open(small)
    shop.record([line("purchase")])
    assert outcome(shop) == outcome(update(small)) == "owned"


def test_an_export_without_a_customer_leaves_a_live_sale_with_its_buyer(small):
    LiveShop.open(small).record([line("purchase")])
    assert outcome(update(small, events=pl.DataFrame({"order_id": [1], "item_id": "A"}))) == "owned"


def test_a_line_that_is_sent_again_under_another_id_counts_once(tmp_path):
    skus = {"item_id": list("AAB"), "sku": ["a-1", "a-2", "b-1"], "barcode": ["x1", "x2", "x3"]}
    build(pl.DataFrame(skus).with_columns(title=pl.lit("書")), out=tmp_path)
    for name in "a-1", "x1", "a-2", "b-1", "x3", "B":
        LiveShop.open(tmp_path).record([line("purchase", item_id=name)])
    assert update(tmp_path).data.n_events == 3


def test_forget_spares_a_guest_who_reuses_an_exported_order_number(small):
    LiveShop.open(small).record([line("purchase", customer_id=None, order_id="0")])
    forget(small, "lin")
    assert update(small).data.n_events == 1


@pytest.mark.parametrize("status", ["paid", "cancelled"])
def test_a_return_by_order_is_of_the_live_sale_that_reuses_the_number(small, status):
    old = {"customer_id": "wu", "item_id": "A", "order_id": "1", "time": "2026-01-01"}
    update(small, events=pl.DataFrame([old | {"status": status}]))
    shop = LiveShop.open(small)
    shop.record([line("purchase"), line("return", customer_id=None)])
    assert outcome(shop) == outcome(update(small)) == "offered"


def test_a_returned_gift_leaves_the_buyers_own_copy(small):
    shop = LiveShop.open(small)
    shop.record([line("purchase", time="2026-03-01")])
    shop.record([line("purchase", order_id="2", gift=True, time="2026-03-05")])
    exported = {"customer_id": "lin", "item_id": "A", "time": "2026-03-05", "returned": 1}
    assert outcome(update(small, events=pl.DataFrame([exported]))) == "owned"


def test_a_folded_return_of_a_fraction_is_recognised_when_it_is_sent_again(small):
    shop = LiveShop.open(small)
    shop.record([line("purchase", quantity=1.4), line("return", quantity=0.7)])
    update(small)
    shop.record([line("return", quantity=0.7)])
    assert outcome(shop) == outcome(update(small)) == "owned"


def test_a_sale_that_is_sent_after_its_export_takes_its_own_units(small):
    shop = LiveShop.open(small)
    shop.record([line("purchase", time="2026-03-01")])
    exported = {"customer_id": "lin", "item_id": "A", "time": "2026-03-01", "quantity": 2}
    update(small, events=pl.DataFrame([exported]))
    shop.record([line("purchase", order_id="2", time="2026-03-01")])
    shop.record([line("return"), line("return", order_id="2")])
    assert outcome(shop) == outcome(update(small)) == "offered"


def test_a_live_sale_stays_replaced_if_a_later_export_renames_its_item(tmp_path):
    build(events=ORDERS, out=tmp_path)
    LiveShop.open(tmp_path).record([line("purchase")])
    exported = {"customer_id": "lin", "order_id": "1", "title": "山", "time": "2026-03-01"}
    for item in "A", "A2":
        assert (
            update(tmp_path, events=pl.DataFrame([exported | {"item_id": item}])).data.n_events == 2
        )
