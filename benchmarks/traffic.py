"""Measure what chance, idle views, crawlers and a burst of orders do to the lists.

python -m benchmarks.traffic [--only chance|views|crawlers]... [--task NAME]...

The views, the crawlers and the burst are invented, and are added to real shops' purchases.
"""

import argparse
import shutil
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.tasks import DATA
from tuijian.app import build, update
from tuijian.evaluate.metrics import accuracy
from tuijian.live import LiveShop
from tuijian.recommend import Recommender

N_PAGES, N_CUSTOMERS = 1000, 500
BOOKS_AND_GIFTS = ("online-retail", "douban-books", "douban-dated")


def table(task: str, name: str) -> pl.DataFrame:
    return pl.read_csv(DATA / task / f"{name}.csv", infer_schema=False)


def chance(task: str, scratch: Path) -> None:
    """Count the best sellers' pages with `bought_together`, on real and on shuffled purchases."""
    purchases, shares = table(task, "train"), []
    for events in purchases, purchases.with_columns(pl.col("item_id").shuffle(seed=0)):
        shop = build(
            table(task, "items"), events, config={"recommend": {"blend": {"learn": False}}}
        )
        best = shop.data.items.ids.take(shop.data.best_sellers(N_PAGES))
        pages = (shop.shelves("product", items=[item]) for item in best)
        shares.append(np.mean([any(one.name == "bought_together" for one in p) for p in pages]))
    print(f"{task}: bought_together on {shares[0]:.1%} of pages, {shares[1]:.1%} when shuffled")


def invented_views(purchases: pl.DataFrame, per_purchase: int) -> pl.DataFrame:
    """Invent views by each purchase's customer in the day before it, of items drawn by sales."""
    rng = np.random.default_rng(0)
    rows = purchases.drop_nulls("customer_id").select("customer_id", "time")
    rows = rows[np.repeat(np.arange(len(rows)), per_purchase)]
    earlier = pl.duration(seconds=pl.Series(rng.integers(60, 86_400, len(rows))))
    return rows.with_columns(
        time=(pl.col("time").str.to_datetime() - earlier).dt.strftime("%Y-%m-%d %H:%M:%S"),
        item_id=purchases["item_id"].sample(len(rows), with_replacement=True, seed=0),
        event=pl.lit("view"),
    )


def ndcg_of(shop: Recommender, task: str) -> float:
    own = table(task, "train").select("customer_id", "item_id")
    new = table(task, "test").join(own, own.columns, "anti").drop_nulls("customer_id")
    wanted = new.group_by("customer_id").agg("item_id").sort("customer_id")
    lists = [
        hits.item_ids for hits in shop.recommend_many(wanted["customer_id"], 20, reasons=False)
    ]
    return float(accuracy(lists, [*map(frozenset, wanted["item_id"])], 20)["ndcg"].mean())


def send(folder: Path, events: pl.DataFrame) -> None:
    shop = LiveShop.open(folder)
    for batch in events.iter_slices(10_000):
        shop.record(batch.to_dicts())
    shop.close()


def views(task: str, scratch: Path) -> None:
    """Score the test purchases without views, with views in the build, and with live views."""
    items, purchases = table(task, "items"), table(task, "train")
    plain = ndcg_of(build(items, purchases, out=scratch / "plain"), task)
    print(f"{task}: NDCG {plain:.4f} without views", flush=True)
    for per_purchase in 20, 50:
        seen = invented_views(purchases, per_purchase)
        built = ndcg_of(build(items, [purchases, seen]), task)
        folder = shutil.copytree(scratch / "plain", scratch / str(per_purchase))
        # A fold reads only the latest 300,000 views, so sending more would change nothing.
        send(folder, seen.sort("time").tail(400_000))
        folded = ndcg_of(update(folder), task)
        print(
            f"  {per_purchase} views a purchase: {built / plain - 1:+.1%} after a build, "
            f"{folded / plain - 1:+.1%} after a fold",
            flush=True,
        )


def crawlers(task: str, scratch: Path) -> None:
    """Count the customers whose list changes after crawlers' views, and after a burst of orders."""
    items, purchases = table(task, "items"), table(task, "train")
    shop = build(items, purchases, out=scratch / "model")
    ids, sold = shop.data.customer_ids, shop.data.best_sellers(shop.data.items.available.sum())
    customers = list(ids.take(np.arange(0, len(ids), len(ids) // N_CUSTOMERS)))
    slow, other = shop.data.items.ids.take(sold[[len(sold) // 2, len(sold) // 2 + 1]])

    def lists(shop: Recommender) -> list[list[str]]:
        return [hits.item_ids for hits in shop.recommend_many(customers)]

    before = lists(shop)
    walked = shop.data.items.ids.take(sold[:2000])
    columns = "item_id", "session_id", "customer_id"
    visits = [(slow, f"visit{n}", None) for n in range(100)]
    visits += [(item, "spider", None) for item in walked] + [(item, "s", "bot") for item in walked]
    seen = pl.DataFrame(visits, dict.fromkeys(columns, pl.String), orient="row")
    seen = seen.with_columns(event=pl.lit("view"))
    send(scratch / "model", seen)
    for name, after in {
        "a fold": update(scratch / "model"),
        "a build": build(items, purchases, out=scratch / "model"),
    }.items():
        changed = sum(one != other for one, other in zip(before, lists(after), strict=True))
        print(f"{task}: crawlers change {changed} of {len(before)} lists after {name}", flush=True)
    start = datetime.now() - timedelta(minutes=30)
    burst = [
        {"item_id": item, "order_id": f"burst{n}", "time": start + timedelta(minutes=n)}
        for n in range(30)
        for item in (slow, other)
    ]
    send(scratch / "model", pl.DataFrame(burst).with_columns(event=pl.lit("purchase")))
    live, folded = LiveShop.open(scratch / "model").current, update(scratch / "model")
    shares = [np.mean([slow in one for one in own]) for own in (before, lists(live), lists(folded))]
    print(
        "  30 guests' orders: the item is on {:.1%} of lists, then {:.1%}, folded {:.1%}".format(
            *shares
        )
    )


def main() -> None:
    parts = {
        "chance": (chance, BOOKS_AND_GIFTS),
        "views": (views, ("online-retail", "douban-dated")),
        "crawlers": (crawlers, BOOKS_AND_GIFTS),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--task", action="append")
    given = parser.parse_args()
    for measure, tasks in (parts[name] for name in given.only or parts):
        for task in given.task or tasks:
            with TemporaryDirectory() as scratch:
                measure(task, Path(scratch))


if __name__ == "__main__":
    main()
