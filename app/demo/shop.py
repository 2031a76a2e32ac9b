"""Generate the demo shop: the books of books.csv, with seeded random members and orders."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import polars as pl

from ...core.storage.artifact import Folder
from ...recommend import Recommender
from ..operations.build import build

Book = dict[str, Any]
N_MEMBERS = 600
OPENING_DAY = datetime(2025, 1, 1)
DAYS_OPEN = 364
"""The number of days with orders. Books published on the year's last day have no sales."""
CITIES = ("台北", "新北", "台中", "台南", "高雄", "花蓮")


class ReaderGroup(NamedTuple):
    """A type of member, such as students. Each member prefers two of the group's genres."""

    occupation: str
    ages: tuple[int, int]
    genres: tuple[str, ...]


READER_GROUPS = (
    ReaderGroup("學生", (16, 24), ("愛情小說", "推理小說", "科幻小說", "武俠小說")),
    ReaderGroup("工程師", (24, 45), ("程式設計", "人工智慧", "科幻小說", "投資理財")),
    ReaderGroup("上班族", (25, 50), ("投資理財", "自我成長", "推理小說", "烘焙與咖啡")),
    ReaderGroup("家管", (30, 48), ("繪本", "料理", "烘焙與咖啡")),
    ReaderGroup("教師", (28, 58), ("台灣史", "自然觀察", "繪本", "自我成長")),
    ReaderGroup("退休", (60, 78), ("台灣史", "旅行與登山", "武俠小說", "自然觀察")),
)


class DemoShop(NamedTuple):
    """The demo shop's three input tables."""

    items: pl.DataFrame
    events: pl.DataFrame
    customers: pl.DataFrame


def build_demo(folder: Folder | None = None) -> Recommender:
    """Build the demo shop's model, and save it in `folder` if a folder is given."""
    return build(*demo_shop(), out=folder)


def demo_shop() -> DemoShop:
    """Return the demo shop's items, events and customers. Every call gives the same tables."""
    items = pl.read_csv(Path(__file__).with_name("books.csv"), infer_schema=False)
    random = Random(2025)
    books = [book | {"appeal": random.uniform(1, 2) ** 2} for book in items.to_dicts()]
    members, lines = [], []
    for number in range(1, N_MEMBERS + 1):
        group, member = random.choice(READER_GROUPS), f"M{number:04}"
        age, city = random.randint(*group.ages), random.choice(CITIES)
        members.append((member, age, group.occupation, city))
        for visit, time, book in _purchases(books, random.sample(group.genres, 2), random):
            lines.append(
                (f"{number:04}-{visit}", member, book["item_id"], f"{time:%Y-%m-%d %H:%M}")
            )
    return DemoShop(
        items,
        pl.DataFrame(lines, ["order_id", "customer_id", "item_id", "time"], orient="row"),
        pl.DataFrame(members, ["customer_id", "age", "occupation", "city"], orient="row"),
    )


def _purchases(
    books: list[Book], genres: list[str], random: Random
) -> Iterator[tuple[int, datetime, Book]]:
    """Simulate one member's orders, and yield the order number, time and book of each purchase."""
    owned: list[Book] = []
    days = sorted(random.sample(range(DAYS_OPEN), random.randint(1, 5)))
    for visit, day in enumerate(days, 1):
        time = OPENING_DAY + timedelta(days=day, minutes=random.randrange(9 * 60, 23 * 60))
        date = f"{time:%Y-%m-%d}"
        on_sale = [book for book in books if book["published"] <= date]
        for _ in range(random.choice((1, 1, 2, 3))):
            owned += random.choices(on_sale, _purchase_weights(on_sale, tuple(genres), owned))
            yield visit, time, owned[-1]


def _purchase_weights(
    on_sale: list[Book], genres: tuple[str, ...], owned: list[Book]
) -> list[float]:
    """Return how likely a member is to buy each book next, relative to the other books.

    Members prefer their own genres and familiar authors, read a series in order, and never buy the
    same book twice, even in another edition.
    """
    owned_ids = {book["item_id"] for book in owned}
    owned_works = {_work_key(book) for book in owned}
    known_authors = {book["author"] for book in owned}
    next_in_series: dict[str, Book] = {}
    weights = []
    for book in on_sale:
        weight = book["appeal"] * (1 if book["category"].endswith(genres) else 0.02)
        if book["series"] and book["item_id"] not in owned_ids:
            weight *= 2 if next_in_series.setdefault(book["series"], book) is book else 0.1
        if book["author"] in known_authors:
            weight *= 2.5
        weights.append(0 if _work_key(book) in owned_works else weight)
    return weights


def _work_key(book: Book) -> str:
    """Return the start of a book's description, which is the same for all editions of the book."""
    return book["description"][:20]
