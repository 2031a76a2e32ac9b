"""Time pages of shelves and filtered requests, and check that no page repeats a work.

python -m benchmarks.storefront MODEL

Each time is the median over the same 500 customers. The kinds of request are interleaved.
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import combinations
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np

from benchmarks.timing import timed
from tuijian.core.errors import RequestError
from tuijian.recommend import Recommender

N_CUSTOMERS = 500
N_FUZZED = 5000


def in_turns(
    calls: Mapping[str, Callable[[str], object]], customers: list[str]
) -> dict[str, list[float]]:
    """Time every call for each customer in turn, after a warm-up. Return the seconds by call."""
    for call in calls.values():
        call(customers[0])
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for customer in customers:
        for name, call in calls.items():
            seconds[name].append(timed(partial(call, customer)).wall)
    return seconds


def pages(shop: Recommender, customers: list[str]) -> None:
    items, lookalikes = shop.data.items, shop.model.graph.namesakes
    homes = [shop.shelves("home", one) for one in customers]
    shown = ([items.index(hit.item_id) for shelf in page for hit in shelf] for page in homes)
    twice = sum(
        any(a == b or a in lookalikes.get(b, ()) for a, b in combinations(one, 2)) for one in shown
    )
    print(f"home pages with a work or a title twice, or a set beside its volume: {twice}")
    print(
        f"shelves: {mean(map(len, homes)):.1f} a page, {Counter(s.name for p in homes for s in p)}"
    )
    item = dict(
        zip(
            customers,
            items.ids.take(np.resize(shop.data.best_sellers(2000)[::4], len(customers))),
            strict=True,
        )
    )
    calls = {
        "list": shop.recommend,
        "home": lambda one: shop.shelves("home", one),
        "product": lambda one: shop.shelves("product", one, item[one]),
        "email": lambda one: shop.shelves("email", one),
    }
    seconds = in_turns(calls, customers)
    for name, own in seconds.items():
        ratio = median(own) / median(seconds["list"])
        print(f"{name:10}{1000 * median(own):6.2f} ms, {ratio:.2f} lists")
    five = [n for n, page in enumerate(homes) if len(page) == 5]
    if five:
        ratio = median(seconds["home"][n] for n in five) / median(seconds["list"][n] for n in five)
        print(f"the {len(five)} home pages of five shelves: {ratio:.2f} lists")


def filters(shop: Recommender, customers: list[str]) -> None:
    products, asked = shop.data.products, {}
    if "price" in products.attributes:
        prices = np.sort([float(cell) for cell in shop.data.items.columns["price"] if cell])
        asked |= {
            f"{share:.1%} by price": f"price<={prices[int(share * len(prices))]}"
            for share in (0.5, 0.05, 0.005)
        }
    for name in sorted({"category", "publisher", "author"} & {*products.attributes}):
        column = products.attributes[name]
        asked[f"the largest {name}"] = (
            f"{name}={column.name(int(column.values.T.degrees.argmax()))}"
        )
    calls: dict[str, Callable[[str], Any]] = {"no filter": shop.recommend}
    calls |= {
        name: lambda one, where=where: shop.recommend(one, where=where)
        for name, where in asked.items()
    }
    if "price" in products.attributes:
        calls["a new price each time"] = lambda one: shop.recommend(
            one, where=f"price<={prices[len(prices) // 2] + random.random():.6f}"
        )
    seconds = in_turns(calls, customers)
    for name, own in seconds.items():
        ratio = median(own) / median(seconds["no filter"])
        print(f"{name:24}{1000 * median(own):6.2f} ms, {ratio:.2f} times")


def fuzz(shop: Recommender, customer: str) -> None:
    """Time random `where` filters, and print the slowest.

    The first filter on a column builds an index, so it is timed separately.
    """
    chance, names = random.Random(0), shop.engine.filters.columns.names
    pieces = [*"0129-./|,e (*[年林", "2025", "1e99", " and ", "|1", "|2024-01"]

    def ask(where: list[str]) -> None:
        with suppress(RequestError):
            shop.recommend(customer, where=where)

    def condition() -> str:
        value = "".join(chance.choices(pieces, k=chance.choice([1, 2, 3, 8, 400])))
        return chance.choice(names) + chance.choice(["=", "!=", "<", ">=", "=<"]) + value

    first = max(timed(lambda name=name: ask([f"{name}=2025"])).wall for name in names)
    conditions = ([condition() for _ in range(chance.choice([1, 1, 3]))] for _ in range(N_FUZZED))
    slowest = max(timed(lambda where=where: ask(where)).wall for where in conditions)
    print(
        f"{N_FUZZED} random filters: the slowest {1000 * slowest:.0f} ms; "
        f"a column's first use {first:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    shop = Recommender.open(parser.parse_args().model)
    ids, items = shop.data.customer_ids, shop.data.items
    customers = list(
        ids.take(np.random.default_rng(0).choice(len(ids), N_CUSTOMERS, replace=False))
    )
    pages(shop, customers)
    filters(shop, customers)
    fuzz(shop, customers[0])
    first, *rest = (
        timed(lambda one=one: shop.audience(one, 500)).wall
        for one in items.ids.take(shop.data.best_sellers(11))
    )
    print(
        f"an audience among {len(ids):,} customers: {median(rest):.3f} s, the first {first:.2f} s"
    )


if __name__ == "__main__":
    main()
