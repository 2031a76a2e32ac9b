"""The invented shop's three tables: a written catalogue, and members and orders from a seed."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import polars as pl

from ...core.storage.artifact import Folder
from ...recommend import Recommender
from ..operations.build import build

Row = dict[str, Any]
N_MEMBERS = 600
OPENING = datetime(2025, 1, 1)
DAYS_OPEN = 364
"""Titles published on the last day of the year have no sales."""
CITIES = ("台北", "新北", "台中", "台南", "高雄", "花蓮")


class Circle(NamedTuple):
    """Readers of one kind. Each member favours two of the circle's shelves."""

    occupation: str
    ages: tuple[int, int]
    shelves: tuple[str, ...]


CIRCLES = (
    Circle("學生", (16, 24), ("愛情小說", "推理小說", "科幻小說", "武俠小說")),
    Circle("工程師", (24, 45), ("程式設計", "人工智慧", "科幻小說", "投資理財")),
    Circle("上班族", (25, 50), ("投資理財", "自我成長", "推理小說", "烘焙與咖啡")),
    Circle("家管", (30, 48), ("繪本", "料理", "烘焙與咖啡")),
    Circle("教師", (28, 58), ("台灣史", "自然觀察", "繪本", "自我成長")),
    Circle("退休", (60, 78), ("台灣史", "旅行與登山", "武俠小說", "自然觀察")),
)


class DemoShop(NamedTuple):
    items: pl.DataFrame
    events: pl.DataFrame
    customers: pl.DataFrame


def build_demo(folder: Folder | None = None) -> Recommender:
    """Build the invented shop's model, and save it in `folder` if that is given."""
    return build(*demo_shop(), out=folder)


def demo_shop() -> DemoShop:
    """The same tables on every call."""
    items = pl.read_csv(Path(__file__).with_name("books.csv"), infer_schema=False)
    random = Random(2025)
    books = [book | {"appeal": random.uniform(1, 2) ** 2} for book in items.to_dicts()]
    members, lines = [], []
    for number in range(1, N_MEMBERS + 1):
        circle, member = random.choice(CIRCLES), f"M{number:04}"
        age, city = random.randint(*circle.ages), random.choice(CITIES)
        members.append((member, age, circle.occupation, city))
        for visit, time, book in _purchases(books, random.sample(circle.shelves, 2), random):
            lines.append(
                (f"{number:04}-{visit}", member, book["item_id"], f"{time:%Y-%m-%d %H:%M}")
            )
    return DemoShop(
        items,
        pl.DataFrame(lines, ["order_id", "customer_id", "item_id", "time"], orient="row"),
        pl.DataFrame(members, ["customer_id", "age", "occupation", "city"], orient="row"),
    )


def _purchases(
    books: list[Row], shelves: list[str], random: Random
) -> Iterator[tuple[int, datetime, Row]]:
    owned: list[Row] = []
    for visit, day in enumerate(sorted(random.sample(range(DAYS_OPEN), random.randint(1, 5))), 1):
        time = OPENING + timedelta(days=day, minutes=random.randrange(9 * 60, 23 * 60))
        on_sale = [book for book in books if book["published"] <= f"{time:%Y-%m-%d}"]
        for _ in range(random.choice((1, 1, 2, 3))):
            wishes = [_wish(book, shelves, owned, on_sale) for book in on_sale]
            owned += random.choices(on_sale, wishes)
            yield visit, time, owned[-1]


def _wish(book: Row, shelves: list[str], owned: list[Row], on_sale: list[Row]) -> float:
    """Members keep to their shelves, return to authors, and read a series in order."""
    if any(_opening(book) == _opening(other) for other in owned):
        return 0
    wish = book["appeal"] * (1 if book["category"].endswith(tuple(shelves)) else 0.02)
    if book["series"]:
        unread = (b for b in on_sale if b["series"] == book["series"] and b not in owned)
        wish *= 2 if next(unread) is book else 0.1
    return wish * (2.5 if any(book["author"] == other["author"] for other in owned) else 1)


def _opening(book: Row) -> str:
    """A second edition's blurb begins like the first's."""
    return book["description"][:20]
