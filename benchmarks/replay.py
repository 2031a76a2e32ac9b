"""Replay the last day of a site's clicks, to compare a frozen model with a live one.

python -m benchmarks.replay [--task caixin-news] [--task yoochoose]

Each model is built on the days before. Before each click, it is asked for 20 items by the id of
the reader or the session alone, and scores by where the clicked item stands.
"""

import argparse
import shutil
from math import log2
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.tasks import DATA
from tuijian.app import build, update
from tuijian.live import LiveShop
from tuijian.recommend import Recommender, Result

K = 20


def gain(result: Result, item: str) -> float:
    return 1 / log2(2 + result.item_ids.index(item)) if item in result.item_ids else 0.0


def replay(task: str, scratch: Path) -> None:
    clicks = pl.read_csv(DATA / task / "train.csv", infer_schema=False).sort("time")
    clicks, items = clicks.with_columns(event=pl.lit("view")), DATA / task / "items.csv"
    last_day = pl.col("time") >= clicks["time"][-1][:10]
    build(items if items.exists() else None, clicks.filter(~last_day), out=scratch / "live")
    frozen, live = Recommender.open(scratch / "live"), LiveShop.open(scratch / "live")
    folded = LiveShop.open(shutil.copytree(scratch / "live", scratch / "folded"))
    gains: dict[str, list[float]] = {"frozen": [], "live": [], "live, folded each hour": []}
    hour = None
    for click in clicks.filter(last_day).unique(clicks.columns[:2], maintain_order=True).to_dicts():
        if hour != (hour := click["time"][:13]):
            update(scratch / "folded")
        customer, session = click.get("customer_id"), click.get("session_id")
        lists = [one.recommend(customer, k=K, session=session) for one in (live, folded)]
        for own, result in zip(
            gains.values(), [frozen.recommend(customer, k=K), *lists], strict=True
        ):
            own.append(gain(result, click["item_id"]))
        for one in live, folded:
            one.record([click])
    figures = ", ".join(f"{name} {mean(own):.3f}" for name, own in gains.items())
    print(f"{task}, NDCG@{K} over {len(gains['live']):,} clicks: {figures}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", action="append", choices=(tasks := ["caixin-news", "yoochoose"]))
    for task in parser.parse_args().task or tasks:
        with TemporaryDirectory() as scratch:
            replay(task, Path(scratch))


if __name__ == "__main__":
    main()
