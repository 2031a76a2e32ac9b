"""Sales that are both sent live and exported count once, before a fold, after it and in results.

Many invented customers buy and return two sizes of one shirt. Run more shops with `SEEDS=n`.
"""

import os
import random
import time
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl
import pytest

from tuijian.app import build, results, update
from tuijian.live import LiveShop

DAY, START = 86_400, 1_790_000_000
PRICES = {"tee-s": 10, "tee-l": 30}
CATALOGUE = pl.DataFrame(
    {"Handle": ["tee", "tee", "mug"], "Title": ["Tee", None, "Mug"], "Variant SKU": [*PRICES, "m"]}
)
CUSTOMERS = [f"c{number}" for number in range(60)]


@dataclass
class Sale:
    customer: str
    order: str
    sku: str
    time: float
    units: int
    kept: int
    gift: bool = False
    cancelled: bool = False
    is_exported: bool = False


class Shop:
    """Sends invented sales and returns, exports them later, and knows what really happened."""

    def __init__(self, folder, seed, columns, stamp):
        self.folder, self.columns, self.stamp = folder, columns, stamp
        self.chance, self.now = random.Random(seed), float(START)
        self.sales, self.returns = [], []

    def open(self):
        build(CATALOGUE, out=self.folder, config={"ingest": {"utc_offset": 0}})
        self.live = LiveShop.open(self.folder)
        return closing(self.live)

    def send(self, *events):
        for _ in range(self.chance.choice([1, 1, 2])):
            self.now += 1.5
            self.live.record(events)

    def act(self, customer):
        kept = [sale for sale in self.sales if sale.customer == customer and sale.kept]
        if not kept or self.chance.random() < 0.3:
            self.buy(customer)
        else:
            action = self.chance.choice([self.return_a_unit] * 5 + [self.restate, self.cancel])
            action(self.chance.choice(kept))

    def buy(self, customer):
        self.live.recommend(customer, allow=["tee"], repeats=True, placement="home")
        order, skus = (
            f"o{len(self.sales)}",
            self.chance.sample([*PRICES], self.chance.randint(1, 2)),
        )
        for sku in skus:
            units = self.chance.choice([1, 1, 2])
            self.sales.append(Sale(customer, order, sku, self.now + 1.5, units, units))
        self.send(*map(self.purchase, self.sales[-len(skus) :]))

    def purchase(self, sale):
        ids = {"item_id": sale.sku, "customer_id": sale.customer, "order_id": sale.order}
        line = {"quantity": sale.units, "price": PRICES[sale.sku], "gift": sale.gift or None}
        return ids | line | {"event": "purchase"}

    def restate(self, sale):
        if sale.is_exported or self.chance.random() < 0.5:
            for line in self.sales:
                line.gift |= line.order == sale.order
        else:
            sale.units, sale.kept = sale.units + 1, sale.kept + 1
        self.send(self.purchase(sale))

    def return_a_unit(self, sale):
        sale.kept -= 1
        self.returns.append((sale, self.now + 1.5))
        self.send_return(sale, 1, f"r{len(self.returns)}")

    def cancel(self, sale):
        if sale.kept == sale.units and not sale.is_exported and "order_id" in self.columns:
            sale.kept, sale.cancelled = 0, True
            self.send_return(sale, sale.units, f"x{sale.order}{sale.sku}")

    def send_return(self, sale, units, id_):
        ids = {"item_id": sale.sku, "order_id": sale.order, "event_id": id_}
        customer = self.chance.choice([sale.customer, None])
        self.send(ids | {"event": "return", "quantity": units, "customer_id": customer})

    def export(self):
        lines = [(sale, sale.time, sale.units) for sale in self.sales]
        lines += [(sale, moment, -1) for sale, moment in self.returns]
        rows = [
            {
                "order_id": sale.order,
                "customer_id": sale.customer,
                "sku": sale.sku,
                "time": format(datetime.fromtimestamp(moment, UTC), self.stamp),
                "quantity": quantity,
                "status": "cancelled" if sale.cancelled else "paid",
            }
            for sale, moment, quantity in lines
        ]
        for sale in self.sales:
            sale.is_exported = True
        self.chance.shuffle(rows)
        update(self.folder, events=pl.DataFrame(rows).select(self.columns))

    def owners(self):
        return {sale.customer for sale in self.sales if sale.kept and not sale.gift}

    def served_as_owners(self):
        """Return the customers whose list treats the shirt as their own."""
        lists = {name: self.live.recommend(name, allow=["tee"]) for name in CUSTOMERS}
        return {name for name, found in lists.items() if not found.item_ids}

    def orders_and_revenue(self):
        kept = [sale for sale in self.sales if sale.kept]
        return len({sale.order for sale in kept}), sum(one.kept * PRICES[one.sku] for one in kept)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "1"))))
@pytest.mark.parametrize("stamp", ["%F %T", "%F"], ids=["times", "dates"])
@pytest.mark.parametrize("order_id", [["order_id"], []], ids=["orders", "no orders"])
def test_each_unit_counts_once(tmp_path, monkeypatch, seed, stamp, order_id):
    columns = [*order_id, "customer_id", "sku", "time", "quantity", "status"]
    shop = Shop(tmp_path, seed, columns, stamp)
    monkeypatch.setattr(time, "time", lambda: shop.now)
    with shop.open():
        for _ in range(4):
            for customer in CUSTOMERS:
                for _ in range(shop.chance.randrange(3)):
                    shop.act(customer)
            assert shop.served_as_owners() == shop.owners()
            shop.chance.choice([shop.export, shop.export, lambda: update(tmp_path)])()
            assert shop.served_as_owners() == shop.owners()
            shop.now += shop.chance.choice([0, 0, DAY, 3 * DAY])
        for customer in CUSTOMERS:
            shop.act(customer)
        assert shop.served_as_owners() == shop.owners()
    home = results(tmp_path)["placements"][0]
    assert (home["orders"], home["revenue"]) == shop.orders_and_revenue()
