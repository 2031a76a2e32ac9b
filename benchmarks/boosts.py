"""Measure what a boost does to a publisher's share of places, to accuracy and to a request's time.

python -m benchmarks.boosts

Each of the ten publishers with the most titles in douban-books gets a boost of 0.5 in turn. The
lists are those of ten items for the customers who have test purchases.
"""

import time
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.tasks import DATA
from tuijian.app import build
from tuijian.evaluate import score_lists
from tuijian.live import LiveShop

BOOKS = DATA / "douban-books"
Lists = dict[str, list[str]]


def boost_of(publisher: str, **more: str) -> dict[str, object]:
    return {"name": publisher, "where": [f"publisher={publisher}"], "strength": 0.5, **more}


def lists_for(shop: LiveShop, customers: list[str]) -> Lists:
    hits = shop.current.recommend_many(customers, reasons=False)
    return {customer: own.item_ids for customer, own in zip(customers, hits, strict=True)}


def milliseconds(shop: LiveShop, customers: list[str]) -> dict[str, float]:
    """Return the mean CPU time of a list and of a home page."""
    times = {}
    for name, call in ("list", shop.recommend), ("page", lambda one: shop.shelves("home", one)):
        start = time.process_time()
        for customer in customers:
            call(customer)
        times[name] = 1000 * (time.process_time() - start) / len(customers)
    return times


def main() -> None:
    test = pl.read_csv(BOOKS / "test.csv", infer_schema=False)
    wanted = dict(test.group_by("customer_id").agg("item_id").sort("customer_id").iter_rows())
    customers = [*wanted]
    with TemporaryDirectory() as scratch:
        build(BOOKS / "items.csv", BOOKS / "train.csv", out=Path(scratch, "model"))
        shop = LiveShop.open(Path(scratch, "model"))
        items = shop.current.data.items
        publisher_of = dict(zip(items.ids, items.columns["publisher"], strict=True))
        largest = [name for name, _ in Counter(filter(None, publisher_of.values())).most_common(10)]

        def share(lists: Lists, publisher: str) -> float:
            places = [publisher_of[item] == publisher for own in lists.values() for item in own]
            return sum(places) / len(places)

        def ndcg(lists: Lists) -> float:
            return score_lists(lists, wanted=wanted, k=10)["ndcg"].mean

        plain, factors, costs = lists_for(shop, customers), [], []
        for publisher in largest:
            shop.edit(boosts=[boost_of(publisher)])
            boosted = lists_for(shop, customers)
            shop.edit(end_boosts=[publisher])
            before, after = share(plain, publisher), share(boosted, publisher)
            factors.append(after / before)
            costs.append(ndcg(boosted) / ndcg(plain) - 1)
            print(f"{publisher}: {before:.1%} of places, then {after:.1%}; NDCG {costs[-1]:+.1%}")
        print(f"median: share × {median(factors):.2f}, NDCG@10 {median(costs):+.1%}")

        shop.edit(boosts=[boost_of(publisher, until="2020-01-01") for publisher in largest])
        print("after the end date, the lists are as before:", lists_for(shop, customers) == plain)
        ratios: dict[str, list[float]] = {"list": [], "page": []}
        for _ in range(7):
            shop.edit(end_boosts=largest)
            without = milliseconds(shop, customers[:300])
            shop.edit(boosts=[*map(boost_of, largest)])
            for name, taken in milliseconds(shop, customers[:300]).items():
                ratios[name].append(taken / without[name])
        for name, own in ratios.items():
            print(f"with ten boosts, a {name} takes {median(own):.2f} times as long")


if __name__ == "__main__":
    main()
