"""Replay the last day of a site's clicks, to compare a frozen model, a live one and a counter.

python -m benchmarks.replay [--task caixin-news] [--task yoochoose] [--folds] [--days-back N]

Each model is built on the days before. Before each click, it is asked for 20 items by the id of
the reader or the session alone, and scores by where the clicked item stands. The counter ranks by
clicks that halve every 30 minutes, and leaves out what the reader has seen. `--folds` adds a live
model that is folded each hour. `--days-back` replays an earlier day, for tuning.
"""

import argparse
import shutil
from collections import defaultdict
from datetime import datetime
from heapq import nlargest
from math import log2
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.tasks import DATA
from tuijian.app import build, update
from tuijian.live import LiveShop
from tuijian.recommend import Recommender

K = 20


def gain(item_ids: list[str], item: str) -> float:
    return 1 / log2(2 + item_ids.index(item)) if item in item_ids else 0.0


class FadingCounter:
    """The baseline: counts that halve every 30 minutes."""

    def __init__(self) -> None:
        self._counts: dict[str, float] = defaultdict(float)
        self._seen: dict[str, set[str]] = defaultdict(set)
        self._since: datetime | None = None

    def record(self, reader: str, item: str, time: str) -> None:
        moment = datetime.fromisoformat(time)
        steps = (moment - (self._since or moment)).total_seconds() / 1800
        if self._since is None or steps > 100:
            self._counts.update({one: count / 2**steps for one, count in self._counts.items()})
            self._since, steps = moment, 0
        self._counts[item] += 2**steps
        self._seen[reader].add(item)

    def recommend(self, reader: str) -> list[str]:
        return nlargest(K, self._counts.keys() - self._seen[reader], key=self._counts.__getitem__)


def replay(task: str, scratch: Path, days_back: int, *, folds: bool) -> None:
    clicks = pl.read_csv(DATA / task / "train.csv", infer_schema=False).sort("time")
    clicks, items = clicks.with_columns(event=pl.lit("view")), DATA / task / "items.csv"
    day = pl.col("time").str.slice(0, 10)
    last_day = clicks.select(day.unique().sort()).to_series()[-1 - days_back]
    earlier = clicks.filter(day < last_day)
    build(items if items.exists() else None, earlier, out=scratch / "live")
    frozen, counter = Recommender.open(scratch / "live"), FadingCounter()
    shops = {"live": LiveShop.open(scratch / "live")}
    if folds:
        shops["folded"] = LiveShop.open(shutil.copytree(scratch / "live", scratch / "folded"))
    for row in earlier.iter_rows():
        counter.record(*row[:3])
    gains, hour = defaultdict(list), None
    replayed = clicks.filter(day == last_day).unique(clicks.columns[:2], maintain_order=True)
    for click in replayed.to_dicts():
        if folds and hour != (hour := click["time"][:13]):
            update(scratch / "folded")
        customer, session = click.get("customer_id"), click.get("session_id")
        lists = {
            "counter": counter.recommend(customer or session),
            "frozen": frozen.recommend(customer, k=K).item_ids,
        }
        for name, shop in shops.items():
            lists[name] = shop.recommend(customer, k=K, session=session).item_ids
            shop.record([click])
        counter.record(customer or session, click["item_id"], click["time"])
        for name, item_ids in lists.items():
            gains[name].append(gain(item_ids, click["item_id"]))
    figures = ", ".join(f"{name} {mean(own):.3f}" for name, own in gains.items())
    print(f"{task}, NDCG@{K} over {len(replayed):,} clicks of {last_day}: {figures}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", action="append", choices=(tasks := ["caixin-news", "yoochoose"]))
    parser.add_argument("--folds", action="store_true")
    parser.add_argument("--days-back", type=int, default=0)
    given = parser.parse_args()
    for task in given.task or tasks:
        with TemporaryDirectory() as scratch:
            replay(task, Path(scratch), given.days_back, folds=given.folds)


if __name__ == "__main__":
    main()
