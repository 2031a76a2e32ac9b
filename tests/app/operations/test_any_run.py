"""Any seeded run of builds, updates, rollbacks and erasures, against a plain reference."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random
from typing import NamedTuple

import polars as pl
import pytest

from tuijian.app import build, forget, rollback, update
from tuijian.recommend import Recommender

SKUS = {"A-1": "A", "A-2": "A", "B-1": "B", "C-1": "C"}
CATALOGUE = pl.DataFrame({"item_id": list(SKUS.values()), "sku": list(SKUS), "title": "書"})
MEMBERS = ["M1", "M2", "M3", "M4", "M5"]
FIRST_DAY = date(2024, 1, 1)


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

    def available(self):
        return [all(self.facts.get((item, fact), True) for fact in "是庫") for item in "ABC"]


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
        """The last days, everything, only what was just changed, or an earlier file again."""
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


def held_by(folder):
    dataset = Recommender.open(folder).model.dataset
    rows = dataset.events
    events = zip(
        rows.order_ids.take(rows.order_index),
        dataset.items.ids.take(rows.item_index),
        dataset.customers.ids.take(rows.customer_index),
        (rows.time // 86_400 - (FIRST_DAY - date(1970, 1, 1)).days).tolist(),
        rows.quantity.tolist(),
        strict=True,
    )
    return sorted(events), dataset.items.available.tolist()


def run(seed, folder, steps):
    random = Random(seed)
    shop, versions, forgotten, their_orders = Shop(random), [], set(), set()

    def read(version, files):
        for rows in files:
            theirs = their_orders | {row.order for row in rows if row.customer in forgotten}
            # A file may show that a guest's stored order was an erased customer's.
            for key in [key for key in version.lines if key[0] in theirs - {None}]:
                del version.lines[key]
            version.read(
                [r for r in rows if r.customer not in forgotten and r.order not in theirs - {None}]
            )
        return version

    def erase(customer):
        forgotten.add(customer)
        for line in (line for version in versions for line in version.lines.values()):
            their_orders.update(rows[0].order for rows in line.seen if rows[0].customer == customer)
        for version in versions:
            for key, line in list(version.lines.items()):
                row = line.standing[0]
                if row.customer == customer or row.order in their_orders - {None}:
                    del version.lines[key]

    for step in [
        "build",
        *random.choices(
            ["update", "stock", "build", "rollback", "forget"], [9, 2, 1, 2, 1], k=steps
        ),
    ]:
        files = (
            [shop.export() for _ in range(random.randint(1, 2))]
            if step in ("build", "update")
            else []
        )
        if step == "build":
            build(CATALOGUE, list(map(frame, files)), out=folder, force=True)
            versions.append(read(Version(), files))
        elif step == "update":
            update(folder, events=list(map(frame, files)))
            versions.append(read(deepcopy(versions[-1]), files))
        elif step == "stock":
            item, header, yes = (
                random.choice("ABC"),
                random.choice(["是否上架", "庫存"]),
                random.randint(0, 1),
            )
            update(folder, pl.DataFrame({"item_id": [item], header: [yes]}))
            versions.append(deepcopy(versions[-1]))
            versions[-1].facts[item, header[0]] = bool(yes)
        elif step == "rollback" and len(versions) > 1:
            rollback(folder)
            versions.pop()
        elif step == "forget":
            forget(folder, customer := random.choice(MEMBERS))
            erase(customer)
        del versions[:-3]
        assert held_by(folder) == (versions[-1].events(), versions[-1].available()), step


@pytest.mark.parametrize("seed", [0, 1, 2, 14])
def test_a_model_holds_what_the_rules_say(seed, tmp_path):
    run(seed, tmp_path, steps=14)
