"""Generate a seeded, invented shop of any size, for measuring speed and memory.

python -m benchmarks.generated_shop FOLDER [--scale 0.1]

At scale 1 the shop has 200,000 items with descriptions of 300 characters, 500,000 customers and 3
million dated order lines. The words are invented, and their frequencies follow Zipf's law. A
description mixes everyday words with words of the item's genre and topic. Each customer buys mostly
from a few topics.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Random = np.random.Generator

N_ITEMS, N_CUSTOMERS, N_LINES = 200_000, 500_000, 3_000_000
BLURB_LENGTH = 300
N_WORDS, N_GENRES, ITEMS_PER_TOPIC = 120_000, 30, 100
JOINERS = {"": 0.62, "的": 0.1, "，": 0.13, "。": 0.06, "、": 0.02} | dict.fromkeys(
    "了和是在与及也", 0.01
)
FIRST_DAY, DAYS_OPEN = np.datetime64("2023-01-01", "s"), 730
DAY = 86_400


def zipf(random: Random, n: int, size: int | tuple[int, ...], head: float = 2) -> Integers:
    """Draw random ranks below `n`, with probability proportional to 1 / (rank + head)."""
    return (head * (1 + n / head) ** random.random(size) - head).astype(np.int64).clip(max=n - 1)


class InventedLanguage:
    """Invented words of two to four Chinese characters, with a vocabulary per genre and topic."""

    def __init__(self, random: Random, n_topics: int) -> None:
        self._random = random
        cells = [bytes([row, cell]) for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF)]
        common = sorted(set(b"".join(cells).decode("gb2312")) - set(JOINERS))
        alphabet = random.permutation(np.array(common).view(np.uint32))
        self._words = alphabet[zipf(random, len(alphabet), (N_WORDS, 4), head=30)]
        # As in a real language, the commonest words are the shortest.
        longer = np.log1p(np.arange(N_WORDS)) / np.log(N_WORDS) * 0.4
        lengths = 2 + (random.random(N_WORDS) < longer) * random.integers(1, 3, N_WORDS)
        self._words[np.arange(4) >= lengths[:, None]] = 0
        self._genre_words = random.integers(200, N_WORDS // 4, (N_GENRES, 1500))
        self._topic_words = random.integers(2000, N_WORDS, (n_topics, 200))

    def names(self, n: int) -> pl.Series:
        return _strings(self._words[self._random.integers(0, N_WORDS, n)], 4)

    def titles(self, topics: Integers) -> pl.Series:
        return _strings(self._words[self._choose_words(topics, 3, (0.3, 0.2, 0.5))], 12)

    def blurbs(self, topics: Integers) -> pl.Series:
        chosen = self._choose_words(topics, BLURB_LENGTH // 2, (0.65, 0.2, 0.15))
        marks = np.array(list(JOINERS)).view(np.uint32)
        joiners = self._random.choice(marks, (*chosen.shape, 1), p=list(JOINERS.values()))
        return _strings(np.concatenate([self._words[chosen], joiners], axis=2), BLURB_LENGTH)

    def _choose_words(self, topics: Integers, n: int, shares: tuple[float, ...]) -> Integers:
        """Draw `n` words for each text. `shares` weighs everyday, genre and topic words."""
        random, shape, topic = self._random, (len(topics), n), topics[:, None]
        sources = [
            zipf(random, N_WORDS, shape, head=8),
            self._genre_words[topic % N_GENRES, zipf(random, 1500, shape, head=5)],
            self._topic_words[topic, zipf(random, 200, shape)],
        ]
        return np.choose(random.choice(3, shape, p=shares), sources)


def _strings(characters: NDArray[np.uint32], length: int) -> pl.Series:
    """Turn each row of code points into a string of at most `length` characters, skipping zeros."""
    rows = characters.reshape(len(characters), -1)
    packed = np.take_along_axis(rows, np.argsort(rows == 0, axis=1, kind="stable")[:, :length], 1)
    return pl.Series(np.ascontiguousarray(packed).view(f"U{length}").ravel().tolist())


@dataclass(frozen=True)
class ItemTopics:
    """The topic and the release day of each generated item."""

    topics: Integers
    release_days: Integers

    def pick(self, random: Random, topics: Integers) -> Integers:
        """Draw one item from each of the given topics. A few items get most of a topic's draws."""
        order, sizes = np.argsort(self.topics, kind="stable"), np.bincount(self.topics)
        ranks = (1 + sizes[topics]) ** random.random(len(topics)) - 1
        return order[(np.cumsum(sizes) - sizes)[topics] + ranks.astype(np.int64)]


def generate(scale: float = 1.0, seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Generate the shop's catalogue and its order lines."""
    random = np.random.default_rng(seed)
    n_items = round(N_ITEMS * scale)
    topics = zipf(random, max(n_items // ITEMS_PER_TOPIC, 1), n_items, head=20)
    item_topics = ItemTopics(topics, random.integers(-4 * DAYS_OPEN, DAYS_OPEN, n_items))
    items = _catalogue(random, item_topics)
    return items, _orders(random, item_topics, round(N_CUSTOMERS * scale), round(N_LINES * scale))


def _catalogue(random: Random, item_topics: ItemTopics) -> pl.DataFrame:
    topics, n = item_topics.topics, len(item_topics.topics)
    n_topics = int(topics.max()) + 1
    language = InventedLanguage(random, n_topics)
    genres, subjects = language.names(N_GENRES), language.names(n_topics)
    batches = np.array_split(topics, n // 5000 + 1)
    return pl.DataFrame(
        {
            "item_id": _ids("B", np.arange(n)),
            "title": language.titles(topics),
            "author": language.names(n_topics * 40)[topics * 40 + zipf(random, 40, n, head=5)],
            "publisher": language.names(400)[zipf(random, 400, n)] + "出版社",
            "category": genres[topics % N_GENRES] + " > " + subjects[topics],
            "published": FIRST_DAY.astype("datetime64[D]") + item_topics.release_days,
            "price": np.round(random.lognormal(5.9, 0.4, n), -1).astype(np.int64),
            "description": pl.concat([language.blurbs(batch) for batch in batches]),
        }
    )


def _orders(
    random: Random, item_topics: ItemTopics, n_customers: int, n_lines: int
) -> pl.DataFrame:
    n_orders, n_items = n_lines // 2, len(item_topics.topics)
    regulars = zipf(random, n_customers, n_orders - n_customers, head=n_customers / 200)
    buyers = np.concatenate([np.arange(n_customers), regulars])
    orders = np.concatenate([np.arange(n_orders), random.integers(0, n_orders, n_lines - n_orders)])
    tastes = item_topics.topics[random.integers(0, n_items, (n_customers, 3))]
    by_taste = item_topics.pick(random, tastes[buyers[orders], zipf(random, 3, n_lines, head=1)])
    items = np.where(random.random(n_lines) < 0.8, by_taste, zipf(random, n_items, n_lines))
    # Date each order after the release of its newest item.
    earliest = np.zeros(n_orders, np.int64)
    np.maximum.at(earliest, orders, item_topics.release_days[items] * DAY)
    seconds = random.integers(earliest, DAYS_OPEN * DAY)
    lines = {
        "order_id": _ids("O", orders),
        "customer_id": _ids("M", buyers[orders]),
        "item_id": _ids("B", items),
        "time": (FIRST_DAY + seconds[orders]).astype("datetime64[ms]"),
    }
    return pl.DataFrame(lines).sort("time", "order_id", "item_id")


def _ids(prefix: str, numbers: Integers) -> pl.Series:
    return prefix + pl.Series(numbers).cast(pl.String).str.zfill(7)


def write_shop(folder: Path, scale: float = 1.0, seed: int = 0) -> tuple[Path, Path]:
    """Write `items.csv` and `orders.csv`, and return their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = folder / "items.csv", folder / "orders.csv"
    for table, path in zip(generate(scale, seed), paths, strict=True):
        table.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")
    return paths


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a seeded, invented shop.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1.0)
    arguments = parser.parse_args()
    print(*write_shop(arguments.folder, arguments.scale), sep="\n")
