"""On a simulated month, every figure of the results equals a count that is made here.

The month has retries, late exports, returns, sign-ins, searches and changes of price. Lists expire
after ten days. Run more months with `SEEDS=n`.
"""

import os
import random
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime
from types import SimpleNamespace

import polars as pl
import pytest

from tuijian.app import build, results, update
from tuijian.live import LiveShop

DAY, START = 86_400, 1_790_000_000
ITEMS = [f"B{n}" for n in range(12)]
TITLES = [f"{a}{b}集" for a in "山海風雨" for b in "詩畫歌"]


class Month:
    """Sends invented visits to a shop, and writes down what really happened."""

    def __init__(self, folder, seed):
        self.folder, self.chance, self.now = folder, random.Random(seed), float(START)
        self.prices = {item: self.chance.randrange(999, 99_999) for item in ITEMS}
        self.lists, self.clicks, self.sales, self.sign_ins, self.unexported = [], [], [], [], []

    def open(self):
        prices = [cents / 100 for cents in self.prices.values()]
        books = pl.DataFrame({"item_id": ITEMS, "title": TITLES, "price": prices})
        old = pl.DataFrame({"customer_id": "old", "item_id": ITEMS[:1], "time": "2026-09-01"})
        build(books, old, out=self.folder, config={"ingest": {"utc_offset": 8}})
        self.shop = LiveShop.open(self.folder, {"keep_days": 10})

    def pause(self):
        self.now += self.chance.uniform(2, 90)

    def send(self, event, item, **given):
        for _ in range(self.chance.choice([1, 1, 2])):
            self.shop.record([{"event": event, "item_id": item, **given}])
            self.now += 1.5

    def visit(self):
        chance, self.now = self.chance, self.now + self.chance.uniform(0, DAY / 3)
        session, customer = f"s{chance.randrange(9)}", None
        for _ in range(chance.randrange(1, 5)):
            if not customer and chance.random() < 0.4:
                customer = f"c{chance.randrange(5)}"
            whom = {"session_id": session, "customer_id": customer}
            shown = self.show(customer, session)
            item = chance.choice([*shown.items, chance.choice(ITEMS)])
            named = chance.choice([None, None, shown, chance.choice(self.lists[-8:])])
            list_id = named and named.id
            self.now += 5
            if chance.random() < 0.6:
                self.pause()
                if found := self.credited(item, named, customer, session, [self.lists]):
                    self.clicks.append(self.sighting([item], customer, session, list=found))
                self.send("view", item, list_id=list_id, **whom)
            if chance.random() < 0.4:
                self.buy(item, named, customer, session)

    def sighting(self, items, customer, session, **more):
        return SimpleNamespace(
            time=self.now, items=items, customer=customer, session=session, **more
        )

    def show(self, customer, session):
        self.now += 1.25
        placement = self.chance.choice(["home", "side", "search"])
        query = self.chance.choice(["山", "海", "zzz"]) if placement == "search" else None
        whom = {"customer": customer, "session": session, "placement": placement, "k": 3}
        if query:
            found = self.shop.search(query, **whom)
        else:
            found = self.shop.recommend(allow=self.chance.sample(ITEMS, 4), **whom)
        if customer:
            self.sign_ins.append((self.now, session, customer))
        shown = self.sighting(found.item_ids, customer, session, id=found.list_id, query=query)
        shown.list, shown.placement = shown, placement
        self.lists.append(shown)
        return shown

    def credited(self, item, named, customer, session, sources):
        """Apply the manual's rule of credit to an event that happens now."""
        if named and item in named.items:
            return named

        def owner(one):
            later = (
                who
                for at, s, who in self.sign_ins
                if s == one.session and 0 <= at - one.time <= DAY
            )
            return one.customer or next(later, None)

        for source in sources:
            for one in reversed(source):
                is_own = one.session == session or (customer and owner(one) == customer)
                if is_own and item in one.items and self.now - one.time <= DAY:
                    return one.list
        return None

    def buy(self, item, named, customer, session):
        chance, is_live = self.chance, self.chance.random() < 0.8 or not customer
        named, session = (named, session) if is_live else (None, None)
        self.pause()
        found = self.credited(item, named, customer, session, [self.clicks, self.lists])
        sale = SimpleNamespace(
            item=item, list=found, order=f"o{len(self.sales)}", kept=chance.randint(1, 3)
        )
        sale.cents, sale.returned = self.prices[item], False
        line = {"order_id": sale.order, "customer_id": customer, "quantity": sale.kept}
        if is_live:
            self.send("purchase", item, session_id=session, list_id=named and named.id, **line)
        if not is_live or chance.random() < 0.5:
            sale.cents -= 100  # The export knows of a discount.
            stamp = datetime.fromtimestamp(int(self.now) + 8 * 3600, UTC).replace(tzinfo=None)
            total = f"{sale.cents * sale.kept / 100:.2f}"
            self.unexported.append(line | {"item_id": item, "time": stamp, "line total": total})
        self.now += 5
        self.sales.append(sale)

    def return_a_unit(self):
        if sales := [sale for sale in self.sales if not sale.returned]:
            sale = self.chance.choice(sales)
            sale.kept, sale.returned = sale.kept - 1, True
            self.pause()
            self.send("return", sale.item, order_id=sale.order)

    def change_a_price(self):
        item = self.chance.choice(ITEMS)
        self.prices[item] = self.chance.randrange(999, 99_999)
        self.shop.change_items([{"item_id": item, "price": self.prices[item] / 100}])

    def export(self):
        lines, self.unexported = self.unexported, []
        update(self.folder, events=pl.DataFrame(lines, infer_schema_length=None) if lines else ())

    def count(self, key):
        """Count by `key(list, item)`. Where it is None, nothing is counted."""
        figures = defaultdict(Counter)
        for shown in self.lists:
            for name in {key(shown, item) for item in shown.items or [None]}:
                figures[name]["shown"] += 1
        for shown, item in {
            (one.list.id, *one.items): (one.list, *one.items) for one in self.clicks
        }.values():
            figures[key(shown, item)]["clicks"] += 1
        for sale in self.sales:
            if sale.list and sale.kept:
                figures[key(sale.list, sale.item)].update(orders=1, cents=sale.kept * sale.cents)
        return {
            name: (one["shown"], one["clicks"], one["orders"], one["cents"] / 100)
            for name, one in figures.items()
            if name
        }


def reported(rows, name, shown="shown"):
    return {
        row[name]: (row[shown], row["clicks"], row["orders"], row["revenue"])
        for row in rows
        if row[shown]
    }


def local_date(shown, item):
    return f"{datetime.fromtimestamp(shown.time + 8 * 3600, UTC):%F}"


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "1"))))
def test_every_figure_equals_an_independent_count(tmp_path, monkeypatch, seed):
    month = Month(tmp_path, seed)
    monkeypatch.setattr(time, "time", lambda: month.now)
    month.open()
    for step in range(1, 181):
        month.visit()
        month.chance.choice([month.return_a_unit, month.change_a_price, *[lambda: None] * 3])()
        if step % 35 == 0:
            month.export()
        if step % 35 == 20:
            update(tmp_path)
        if step in (35, 105):
            assert reported(results(tmp_path)["days"], "date") == month.count(local_date)
    month.export()
    for _ in range(4):
        month.return_a_unit()
    found = results(tmp_path, by="item") | results(tmp_path, by="search")
    assert reported(found["days"], "date") == month.count(local_date)
    assert reported(found["placements"], "placement") == month.count(lambda one, _: one.placement)
    assert reported(found["items"], "item_id") == month.count(lambda _, item: item)
    assert reported(found["searches"], "query", "searches") == month.count(lambda one, _: one.query)
    assert [row["not_found"] for row in found["searches"] if row["query"] == "zzz"] == [
        sum(one.query == "zzz" for one in month.lists)
    ]
