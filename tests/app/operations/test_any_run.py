"""Any seeded run of files, live events, folds, rollbacks, erasures and restores.

After each step, the overlay and a folded copy of the model must both agree with a plain reference.
Set `SEEDS` in the environment to try more runs.
"""

import os
import shutil
import time
from collections import defaultdict
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from itertools import takewhile
from random import Random
from typing import NamedTuple

import polars as pl
import pytest

from tuijian.app import backup, build, forget, restore, rollback, update
from tuijian.live import LiveShop
from tuijian.recommend import Recommender

SKUS = {"A-1": "A", "A-2": "A", "B-1": "B", "C-1": "C"}
"""The variants that the shop exports. Its other items are only ever sent live."""
ALL_SKUS = SKUS | {f"{item}-1": item for item in "DEFG"}
ITEMS = sorted({*ALL_SKUS.values()})
CATALOGUE = pl.DataFrame(
    {
        "item_id": [*ALL_SKUS.values()],
        "sku": [*ALL_SKUS],
        "title": [*map("書{}".format, ALL_SKUS.values())],
    }
)
SETTINGS = {"ingest": {"utc_offset": 0}, "placements": {"left": ["left_in_cart"]}}
MEMBERS = ["M1", "M2", "M3", "M4", "M5"]
SESSIONS = ["kiosk", "phone"]
FIRST_DAY = date(2024, 1, 1)
DAY, VISIT = 86_400, 1_800
MIDNIGHT = (FIRST_DAY - date(1970, 1, 1)).days * DAY


class Row(NamedTuple):
    order: str | None
    sku: str
    customer: str | None
    day: int
    quantity: int = 1
    cancelled: bool = False


@dataclass
class Line:
    """One line, as the files have spoken of it in turn."""

    standing: tuple = ()
    seen: set = field(default_factory=set)
    reach: int = -1

    def hear(self, rows, reach):
        new, further = rows not in self.seen, reach > self.reach
        if self.standing and self.standing[0].cancelled and not rows[0].cancelled:
            wins = further
        else:
            wins = new or (further and rows[0].cancelled)
        self.standing = rows if wins else self.standing
        self.seen.add(rows)
        self.reach = max(self.reach, reach)


@dataclass
class Version:
    lines: dict = field(default_factory=lambda: defaultdict(Line))
    facts: dict = field(default_factory=dict)

    def read(self, rows):
        statements = defaultdict(tuple)
        for row in rows:
            key = (row.order, row.sku) if row.order else (row.customer, SKUS[row.sku], row.day)
            statements[key] += (row._replace(sku=SKUS[row.sku]),)
        for key, said in statements.items():
            self.lines[key].hear(said, max(row.day for row in rows))

    def events(self):
        rows = (row for line in self.lines.values() for row in line.standing if not row.cancelled)
        return sorted((r.order or "", r.sku, r.customer or "", r.day, r.quantity) for r in rows)


@dataclass
class Event:
    time: float
    kind: str
    item: str | None
    customer: str | None
    session: str | None
    order: str | None = None
    quantity: int = 1
    visit: int | None = None
    given_to: "Event | None" = None
    """The sign-in that gave this guest's event to a customer."""

    @property
    def owner(self):
        return self.customer or (self.given_to and self.given_to.customer)


@dataclass
class Live:
    """The live events and stock, which no rollback or restore takes back."""

    events: list = field(default_factory=list)
    stock: dict = field(default_factory=dict)

    def hear(self, new):
        earlier = [one for one in self.events if new.session and one.session == new.session]
        visit = [one for one in earlier if one.visit == earlier[-1].visit]
        others = {one.customer for one in visit} - {None, new.customer}
        if not visit or new.time - visit[-1].time > VISIT or (new.customer and others):
            visit = []
        new.visit = visit[0].visit if visit else new.time
        since_sign_in = [*takewhile(lambda one: not one.customer, reversed(visit))]
        for one in since_sign_in if new.customer else ():
            was_bought = one.kind == "cart" and any(
                (later.kind, later.item) == ("purchase", one.item) and later.time > one.time
                for later in since_sign_in
            )
            if not (one.owner or was_bought) and one.kind not in ("purchase", "return"):
                one.given_to = new
        self.events.append(new)

    def discard(self, since):
        self.events = [one for one in self.events if one.time < since]
        for one in self.events:
            one.given_to = one.given_to if one.given_to in self.events else None

    def erase(self, customer):
        visits = {one.visit for one in self.events if one.customer == customer and one.session}
        orders = {one.order for one in self.events if one.customer == customer} - {None}
        self.events = [
            one
            for one in self.events
            if one.visit not in visits and one.customer != customer and one.order not in orders
        ]

    def held(self, version, customer):
        """Return the items that a customer owns, and those that are in their cart."""
        events = [
            (day * DAY + MIDNIGHT, "purchase", item, n)
            for _, item, who, day, n in version.events()
            if who == customer
        ]
        exported = {(key[0], SKUS[key[1]]) for key in version.lines if len(key) == 2}
        loose = {key for key in version.lines if len(key) == 3}
        orders = {order for order, _, who, _, _ in version.events() if who == customer}
        orders |= {
            one.order
            for one in self.events
            if one.customer == customer
            and one.kind == "purchase"
            and (one.order, one.item) not in exported
        }
        for one in self.events:
            is_stated = (one.order, one.item) in exported or (
                customer,
                one.item,
                (one.time - MIDNIGHT) // DAY,
            ) in loose
            is_own = one.owner == customer or (one.kind == "return" and one.order in orders)
            if is_own and not (one.kind == "purchase" and is_stated):
                events.append((one.time, one.kind, one.item, one.quantity))
        units, cart = defaultdict(int), set()
        for _, kind, item, quantity in sorted(events):
            if kind in ("purchase", "return"):
                units[item] = max(units[item] + (quantity if kind == "purchase" else -quantity), 0)
            if kind in ("cart", "remove_from_cart", "purchase"):
                cart = cart | {item} if kind == "cart" else cart - {item}
        owned = {item for item, count in units.items() if count}
        return owned, cart - owned

    def guests_items(self, session, now):
        """Return the items of a session's recent events that are still the guest's."""
        recent = [one for one in self.events if one.session == session and one.time > now - 7 * DAY]
        return {one.item for one in recent if not one.owner}

    def on_offer(self, version):
        def in_stock(sku):
            statements = [
                facts.get((sku, "庫"), (0, True)) for facts in (version.facts, self.stock)
            ]
            return max(statements)[1]

        listed = {item for item in ITEMS if version.facts.get((item, "是"), (0, True))[1]}
        return {item for sku, item in ALL_SKUS.items() if item in listed and in_stock(sku)}


class Shop:
    """The shop's own system, which sells, corrects, cancels and exports."""

    def __init__(self, random):
        self.random, self.today, self.rows, self.exports = random, 10, [], []

    def live_a_day(self):
        random, self.today = self.random, self.today + 1
        for number in range(random.randint(1, 3)):
            order, who = f"{self.today}-{number}", random.choice([*MEMBERS, None])
            order = None if who and random.random() < 0.2 else order
            for sku in random.sample(list(SKUS), random.randint(1, 3) if order else 1):
                self.rows += [Row(order, sku, who, self.today)] * random.choice([1, 1, 1, 2])
        one = random.choice(self.rows)
        of_line = [{"quantity": random.randint(1, 3)}, {"cancelled": not one.cancelled}]
        of_order = [{"day": one.day - 1}, {"customer": one.customer or random.choice(MEMBERS)}]
        change = random.choice(of_line + of_order)
        self.rows = [
            row._replace(**change)
            if one.order and row.order == one.order and (row.sku == one.sku or change in of_order)
            else row
            for row in self.rows
        ]
        return [row for row in self.rows if row.order == one.order]

    def export(self):
        """Export the last days, everything, what was just changed, or an earlier file again."""
        changed = self.live_a_day()
        recent = [row for row in self.rows if row.day > self.today - self.random.randint(1, 4)]
        choices = [
            recent or changed,
            self.rows,
            changed,
            *self.random.sample(self.exports, min(2, len(self.exports))),
        ]
        self.exports.append(list(self.random.choice(choices)))
        return self.exports[-1]


def frame(rows):
    cells = [
        (*row[:3], f"{FIRST_DAY + timedelta(row.day)}", row.quantity, "cancelled" * row.cancelled)
        for row in rows
    ]
    names = ["order_id", "sku", "customer_id", "time", "quantity", "status"]
    return pl.DataFrame(cells, names, orient="row", infer_schema_length=None)


def exported_events(folder, version):
    """List the model's exported events, without the order ids that they took from live sales."""
    exported = {(key[0], SKUS[key[1]]) for key in version.lines if len(key) == 2}
    dataset = Recommender.open(folder).model.dataset
    rows = dataset.events.take(~dataset.events.live)
    events = zip(
        rows.order_ids.take(rows.order_index),
        dataset.items.ids.take(rows.item_index),
        dataset.customers.ids.take(rows.customer_index),
        ((rows.time - MIDNIGHT) // DAY).tolist(),
        rows.quantity.tolist(),
        strict=True,
    )
    return sorted(
        (order if (order, item) in exported else "", item, *rest) for order, item, *rest in events
    )


class Run:
    """Takes each step both on a real folder and on the reference."""

    def __init__(self, seed, scratch):
        self.random, self.scratch, self.folder = Random(seed), scratch, scratch / "model"
        self.shop, self.live, self.seconds = Shop(self.random), Live(), 0
        self.versions, self.backed_up, self.forgotten, self.their_orders = [], None, set(), set()

    def now(self):
        return float(MIDNIGHT + self.shop.today * DAY + 3_600 + self.seconds)

    def files(self, version):
        exports = [self.shop.export() for _ in range(self.random.randint(1, 2))]
        self.seconds = 0
        for rows in exports:
            theirs = self.their_orders | {
                row.order for row in rows if row.customer in self.forgotten
            }
            # A file may show that a guest's stored order was an erased customer's.
            for key in [key for key in version.lines if key[0] in theirs - {None}]:
                del version.lines[key]
            version.read(
                [
                    r
                    for r in rows
                    if r.customer not in self.forgotten and r.order not in theirs - {None}
                ]
            )
        self.versions.append(version)
        return list(map(frame, exports))

    def build(self):
        build(CATALOGUE, self.files(Version()), out=self.folder, force=True, config=SETTINGS)

    def update(self):
        update(self.folder, events=self.files(deepcopy(self.versions[-1])))

    def fold(self):
        update(self.folder)

    def stock_file(self):
        header, yes = self.random.choice(["是否上架", "庫存"]), self.random.random() < 0.6
        name = self.random.choice([*"ABC", *(SKUS if header == "庫存" else ())])
        update(
            self.folder,
            pl.DataFrame({"sku" if name in SKUS else "item_id": [name], header: [int(yes)]}),
        )
        self.versions.append(deepcopy(self.versions[-1]))
        for key in self.named_by(name) if header == "庫存" else [name]:
            self.versions[-1].facts[key, header[0]] = self.now(), yes

    def live_stock(self):
        name, yes = self.random.choice([*SKUS, *SKUS, "A"]), self.random.random() < 0.5
        self.served.change_items([{"item_id": name, "stock": int(yes)}])
        self.live.stock |= {(sku, "庫"): (self.now(), yes) for sku in self.named_by(name)}

    def named_by(self, name):
        return [sku for sku, item in SKUS.items() if name in (sku, item)]

    def send(self, kind, sku, customer, session, order=None, quantity=1):
        self.seconds += self.random.choice([2, 2, 2, 400, 1_000, 1_900])
        ids = {"customer_id": customer, "session_id": session, "order_id": order}
        if kind == "sign_in":
            self.served.recommend(customer, session=session)
        else:
            self.served.record([{"event": kind, "item_id": sku, "quantity": quantity} | ids])
        if customer not in self.forgotten:
            self.live.hear(
                Event(self.now(), kind, ALL_SKUS.get(sku), customer, session, order, quantity)
            )

    def browse(self):
        random, session = self.random, self.random.choice(SESSIONS)
        member, kinds = (
            random.choice(MEMBERS),
            ["view", "cart", "cart", "remove_from_cart", "wishlist"],
        )
        for _ in range(random.randint(2, 6)):
            customer = random.choice([None, None, None, member, random.choice(MEMBERS)])
            kind = random.choice([*kinds, "purchase", "sign_in" if customer else "view"])
            order = f"live-{self.now()}" if kind == "purchase" else None
            sku = None if kind == "sign_in" else f"{random.choice('DEFG')}-1"
            self.send(kind, sku, customer, session, order, random.randint(1, 2) if order else 1)

    def sell(self):
        """Send a sale that later exports will state, correct or cancel."""
        row = Row(
            f"sold-{self.now()}",
            self.random.choice([*SKUS]),
            self.random.choice(MEMBERS),
            self.shop.today,
        )
        self.shop.rows.append(row)
        self.send("purchase", row.sku, row.customer, None, row.order)

    def give_back(self):
        if sales := [one for one in self.live.events if one.kind == "purchase" and one.customer]:
            sale = self.random.choice(sales)
            self.send(
                "return",
                f"{sale.item}-1",
                self.random.choice([sale.customer, None]),
                None,
                sale.order,
            )

    def wait(self):
        self.shop.today += self.random.choice([1, 9])
        self.seconds = 0

    def rollback(self):
        if len(self.versions) > 1:
            rollback(self.folder)
            self.versions.pop()

    def discard(self):
        if self.live.events:
            since = self.random.choice(self.live.events[-4:]).time
            rollback(self.folder, events_since=datetime.fromtimestamp(since, UTC))
            self.live.discard(since)

    def forget(self):
        forget(self.folder, customer := self.random.choice(MEMBERS))
        self.forgotten.add(customer)
        self.their_orders |= {one.order for one in self.live.events if one.customer == customer}
        self.erase(customer)

    def erase(self, customer):
        for line in (line for version in self.versions for line in version.lines.values()):
            self.their_orders.update(
                rows[0].order for rows in line.seen if rows[0].customer == customer
            )
        for version in self.versions:
            for key, line in list(version.lines.items()):
                row = line.standing[0]
                if row.customer == customer or row.order in self.their_orders - {None}:
                    del version.lines[key]
        self.live.erase(customer)

    def back_up_or_restore(self):
        if self.backed_up is None:
            backup(self.folder, self.scratch / "backup")
            self.backed_up = deepcopy(self.versions)
            return
        assert restore(self.scratch / "backup", self.folder).warnings == []
        shutil.rmtree(self.scratch / "backup")
        self.versions, self.backed_up = self.backed_up, None
        for customer in self.forgotten:
            self.erase(customer)

    def check(self, step):
        version, on_offer = self.versions[-1], self.live.on_offer(self.versions[-1])
        assert exported_events(self.folder, version) == version.events(), step
        backup(self.folder, self.scratch / "folded")
        for shop in self.served, update(self.scratch / "folded"):
            quietly = {"preview": True} if shop is self.served else {}
            assert {*shop.recommend().item_ids} == on_offer, step
            for member in MEMBERS:
                owned, cart = self.live.held(version, member)
                assert {*shop.recommend(member).item_ids} == on_offer - owned, (step, member, shop)
                in_cart = {
                    i for i in "DEFG" if shop.shelves("left", member, k=1, allow=[i], **quietly)
                }
                assert in_cart == cart & {*"DEFG"}, (step, member, shop)
        shutil.rmtree(self.scratch / "folded")
        for session in SESSIONS:
            hits, own = (
                self.served.recommend(session=session),
                self.live.guests_items(session, self.now()),
            )
            assert {*hits.item_ids} == on_offer - own, (step, session)
            assert {item for hit in hits for item in hit.reason_items} <= own, (step, session)


STEPS = {
    "update": 7, "stock_file": 2, "build": 1, "rollback": 2, "forget": 1.5, "fold": 3, "browse": 9,
    "sell": 3, "give_back": 3, "live_stock": 3, "wait": 1.5, "discard": 1, "back_up_or_restore": 3,
}  # fmt: skip


def run(seed, scratch, steps, monkeypatch):
    world = Run(seed, scratch)
    monkeypatch.setattr(time, "time", world.now)
    world.build()
    with closing(LiveShop.open(world.folder)) as world.served:
        for step in world.random.choices([*STEPS], [*STEPS.values()], k=steps):
            world.seconds += 2
            getattr(world, step)()
            del world.versions[:-3]
            world.check(step)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 3))))
def test_a_model_holds_what_the_rules_say(seed, tmp_path, monkeypatch):
    run(seed, tmp_path, 24, monkeypatch)
