"""Measure what share of a new item's later buyers `audience` finds, and how long a call takes.

python -m benchmarks.audience [--validate]

`--validate` holds items out of the training file, and does not read the test file.
"""

import argparse
from statistics import mean, median

import polars as pl

from benchmarks.tasks import DATA
from benchmarks.timing import timed
from tuijian.app import build

BOOKS = DATA / "douban-books"
SIZE = 500


def held_out(train: pl.DataFrame, items: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Split off all the sales of 240 random items that have a description and 8 or more buyers."""
    sales = train.group_by("item_id").len().join(items, "item_id").sort("item_id")
    titles = sales.filter(pl.col("len") >= 8, pl.col("description").is_not_null())
    held = pl.col("item_id").is_in(titles.sample(240, seed=1)["item_id"].implode())
    return train.filter(~held), train.filter(held)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--validate", action="store_true")
    items, train = (
        pl.read_csv(BOOKS / name, infer_schema=False)
        for name in ("items.csv", "new-titles-train.csv")
    )
    if parser.parse_args().validate:
        train, test = held_out(train, items)
    else:
        test = pl.read_csv(BOOKS / "new-titles-test.csv", infer_schema=False)
    buyers = {item: {*who} for item, who in test.group_by("item_id").agg("customer_id").rows()}
    shop = build(BOOKS / "items.csv", train)
    runs = {item: timed(lambda item=item: shop.audience(item, SIZE)) for item in sorted(buyers)}
    active = train["customer_id"].value_counts().sort("count", "customer_id")["customer_id"]
    audiences = {
        "audience": {item: {one.customer_id for one in run.result} for item, run in runs.items()},
        "most active": dict.fromkeys(buyers, frozenset(active.tail(SIZE))),
    }
    for name, found in audiences.items():
        share = mean(len(found[item] & who) / len(who) for item, who in buyers.items())
        print(f"{name}: {share:.1%} of the buyers of {len(buyers)} titles")
    seconds = [run.wall for run in runs.values()]
    print(f"one audience: median {median(seconds):.3f} s, the first {seconds[0]:.3f} s")


if __name__ == "__main__":
    main()
