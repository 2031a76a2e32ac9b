"""Measure the accuracy lost to stray dates, and whether lists reveal one buyer's purchases.

python -m benchmarks.robustness
"""

import argparse
from collections import Counter
from pathlib import Path

import polars as pl

from benchmarks.accuracy import ndcg
from benchmarks.tasks import DATA
from tuijian.app import build
from tuijian.app.operations.evaluate import experiment
from tuijian.recommend.methods import METHODS

N_TITLES = 200


def dates(folder: Path) -> None:
    """Print NDCG after adding events with wrong years, or events that follow a year's pause."""
    train = pl.read_csv(folder / "train.csv", infer_schema=False)
    some, latest = train.sample(5, seed=0), train.sort("time").tail(100)

    def in_year(rows: pl.DataFrame, year: int) -> pl.DataFrame:
        return rows.with_columns(time=str(year) + pl.col("time").str.slice(4))

    next_year = int(latest["time"][-1][:4]) + 1
    added = {
        "nothing": train.clear(),
        "5 rows of 2099 and 5 of 1970": pl.concat([in_year(some, 2099), in_year(some, 1970)]),
        "100 events a year later": in_year(latest, next_year),
    }
    for name, rows in added.items():
        events = pl.concat([train, rows.with_columns(pl.col("^order_id$") + "-" + pl.col("time"))])
        trial = experiment(events, items=folder / "items.csv", test=folder / "test.csv")
        print(
            f"NDCG@20 with {name}: {ndcg(trial.lists('blend'), trial.cases, trial.k).mean():.4f}",
            flush=True,
        )


def lone_buyers(folder: Path) -> None:
    """Count how often an item with a single buyer leads to that buyer's other purchases.

    The model gets no item text, so only purchases can link two items.
    """
    train = pl.read_csv(folder / "train.csv", infer_schema=False)
    lone = train.filter(pl.col("customer_id").n_unique().over("item_id") == 1)
    lone = lone.unique("item_id", maintain_order=True).sample(N_TITLES, seed=0)
    purchases = dict(train.group_by("customer_id").agg("item_id").iter_rows())
    for min_shoppers in (1, 2):
        config = {"recommend": {"min_shoppers": min_shoppers}}
        shop = build(events=train.select("customer_id", "item_id"), config=config)
        for name in ("similar", *METHODS):
            lists = [
                shop.similar(item, 20)
                if name == "similar"
                else shop.recommend(None, [item], 20, method=name)
                for item in lone["item_id"]
            ]
            # Ignore the best sellers that fill most lists, since they reveal nothing about the
            # buyer.
            counts = Counter(id_ for hits in lists for id_ in hits.item_ids)
            usual = {id_ for id_, count in counts.items() if count > N_TITLES / 2}
            led = sum(
                bool({*hits.item_ids}.intersection(purchases[buyer]) - usual)
                for hits, buyer in zip(lists, lone["customer_id"], strict=True)
            )
            print(f"min_shoppers={min_shoppers} {name:18}{led} of {N_TITLES}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    data = parser.parse_args().data
    dates(data / "online-retail")
    lone_buyers(data / "douban-books")
