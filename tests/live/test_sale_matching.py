"""Which live sales and returns an exported line replaces, and which it must leave alone."""

import time

import polars as pl
import pytest

from tuijian.app import build, results, update
from tuijian.live import LiveShop

BOOKS = pl.DataFrame({"item_id": list("AB"), "title": list("山海"), "price": 100})
TODAY, NINE_O_CLOCK = "2026-09-21", 1_789_952_400
SALE = {"customer_id": "lin", "item_id": "A", "order_id": "1"}


class Shop:
    """A shop in Taipei, where each step takes a minute."""

    def __init__(self, folder):
        self.folder, self.now = folder, float(NINE_O_CLOCK)

    def send(self, kind, **given):
        self.now += 60
        self.live.record([SALE | {"event": kind} | given])

    def export(self, *rows, without=()):
        self.now += 60
        rows = [SALE | {"time": TODAY} | row for row in rows]
        update(self.folder, events=pl.DataFrame(rows).drop(without))

    def is_owned(self):
        return not self.live.recommend("lin", allow=["A"]).item_ids

    def units(self):
        """Fold, check that the fold agrees with the overlay, and count the units that are kept."""
        was_owned = self.is_owned()
        events = update(self.folder).model.graph.events
        assert self.is_owned() == was_owned
        return events.quantity.sum()


@pytest.fixture
def shop(tmp_path, monkeypatch):
    shop = Shop(tmp_path)
    monkeypatch.setattr(time, "time", lambda: shop.now)
    build(BOOKS, out=tmp_path, config={"ingest": {"utc_offset": 8}})
    shop.live = LiveShop.open(tmp_path)
    yield shop
    shop.live.close()


@pytest.mark.parametrize("is_folded", [False, True])
def test_a_backdated_return_that_is_repeated_without_its_time_counts_once(shop, is_folded):
    shop.send("purchase", quantity=2, time="2026-09-01")
    shop.send("return", time="2026-09-10")
    if is_folded:
        update(shop.folder)
    shop.send("return")
    assert shop.units() == 1


def test_a_cancelled_line_does_not_cancel_a_purchase_after_the_export(shop):
    shop.export({"status": "cancelled", "quantity": 1}, without="order_id")
    shop.send("purchase")
    assert shop.units() == 1


def test_an_exported_purchase_does_not_replace_a_purchase_after_the_export(shop):
    shop.export({"quantity": 1}, without="order_id")
    shop.send("purchase")
    shop.send("return")
    assert shop.units() == 1


@pytest.mark.parametrize(("without", "units"), [((), 1), ("order_id", 0)])
def test_only_its_order_id_makes_a_return_after_the_export_a_repeat(shop, without, units):
    rows = {"quantity": 2}, {"quantity": -1}
    shop.export(*rows, without=without)
    shop.send("return")
    assert shop.units() == units
    shop.export(*rows, without=without)  # The same file again is no news.
    assert shop.units() == units


@pytest.mark.parametrize(("live_returns", "units"), [(0, 0), (1, 2)])
def test_an_exported_return_without_a_quantity_follows_the_live_lines(shop, live_returns, units):
    shop.send("purchase", quantity=3)
    if live_returns:
        shop.send("return", quantity=live_returns)
    shop.export({"event": "purchase"}, {"event": "return"})
    assert shop.units() == units


def test_a_live_quantity_counts_at_once_after_an_export_without_quantities(shop):
    shop.export({})
    shop.send("purchase", quantity=3)
    shop.send("return")
    assert shop.units() == 2


def test_a_newer_export_corrects_a_return_that_was_sent_late_without_its_time(shop):
    rows = {"quantity": 2}, {"quantity": -1}
    shop.export(*rows, without="order_id")
    shop.send("return")
    shop.now += 86_400
    shop.export(*rows, {"item_id": "B", "time": "2026-09-22", "quantity": 5}, without="order_id")
    assert shop.units() == 1 + 5


@pytest.mark.parametrize("without", [(), "order_id"])
@pytest.mark.parametrize(
    ("rows", "revenue"),
    [([{"price": 90}], 270), ([{"revenue": 240}], 240), ([{"price": 90}] * 3, 270)],
    ids=["unit price", "line total", "a row for each unit"],
)
def test_an_export_without_quantities_keeps_the_live_quantity(shop, without, rows, revenue):
    shop.live.recommend("lin", placement="home")
    shop.send("purchase", quantity=3)
    shop.export(*rows, without=without)
    assert results(shop.folder)["placements"][0]["revenue"] == revenue
    shop.send("return")
    assert shop.units() == 2


def test_an_export_without_quantities_can_still_undo_a_whole_live_sale(shop):
    shop.send("purchase", quantity=3)
    shop.send("purchase", quantity=2, order_id="2")
    shop.export(
        {"status": "cancelled", "退貨 / 退款狀態": None},
        {"status": "paid", "退貨 / 退款狀態": "已同意", "order_id": "2"},
    )
    assert shop.units() == 0


@pytest.mark.parametrize("customer", ["lin", None])
@pytest.mark.parametrize(("status", "old_units"), [("paid", 1), ("cancelled", 0)])
def test_a_live_sale_may_reuse_the_number_of_an_old_guest_order(shop, customer, status, old_units):
    shop.export({"time": "2026-03-01", "status": status}, without="customer_id")
    shop.send("purchase", customer_id=customer)
    assert shop.units() == old_units + 1
    shop.send("return", customer_id=None)
    assert shop.units() == old_units and not shop.is_owned()


def test_the_return_of_an_old_guest_order_is_not_of_the_sale_that_reuses_its_number(shop):
    old = {"time": "2026-03-01", "quantity": 1}, {"time": "2026-03-03", "quantity": -1}
    shop.export(*old, without="customer_id")
    shop.send("purchase")
    assert shop.units() == 1 and shop.is_owned()


def test_a_guest_order_that_is_paid_a_week_later_counts_once(shop):
    shop.export({"time": "2026-09-14"}, without="customer_id")
    shop.send("purchase", customer_id=None)
    assert shop.units() == 1
