"""Compare adding 500 items and a day's orders to a model with rebuilding the model.

python -m benchmarks.update

For data without dates, a day's orders are the new items' events and a random 1% of the other
events. Times cover the library calls, from files to the saved model, with kernels already compiled.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.timing import timed
from tuijian.app import build, update
from tuijian.app.demo import demo_shop
from tuijian.evaluate import score_lists
from tuijian.recommend import Recommender

from .generated_shop import generate

N_NEW = 500
SHOPS = ("douban-books", "online-retail", "generated")


def write_files(items: pl.DataFrame, events: pl.DataFrame, folder: Path) -> None:
    """Write the items and the events three times each: all rows, old rows and today's new rows."""
    random = np.random.default_rng(0)
    new = pl.col("item_id").is_in(random.choice(items["item_id"], N_NEW, replace=False).tolist())
    if "time" in events:
        day = pl.col("time").cast(pl.String).str.head(10)
        today = day == day.max()
    else:
        today = new | pl.Series(random.random(len(events)) < 0.01)
    for name, table, added in (("items", items, new), ("events", events, today)):
        parts = {"all": table, "old": table.filter(~added), "new": table.filter(added)}
        for part, rows in parts.items():
            rows.write_csv(folder / f"{part}-{name}.csv", datetime_format="%Y-%m-%d %H:%M:%S")


def ndcg(shop: Recommender, test: pl.DataFrame) -> float:
    wanted = dict(test.group_by("customer_id").agg("item_id").iter_rows())
    lists = (hits.item_ids for hits in shop.recommend_many(wanted, 20, reasons=False))
    return score_lists(dict(zip(wanted, lists, strict=True)), wanted)["ndcg"].mean


def measure(name: str, data: Path, scale: float, folder: Path) -> str:
    def table(file: str) -> pl.DataFrame:
        return pl.read_csv(data / name / file, infer_schema=False)

    def files(part: str) -> tuple[Path, Path]:
        return folder / f"{part}-items.csv", folder / f"{part}-events.csv"

    items, events = (
        generate(scale) if name == "generated" else (table("items.csv"), table("train.csv"))
    )
    write_files(items, events, folder)
    build(*files("old"), out=folder / "live")
    updated, update_wall, update_cpu, _ = timed(lambda: update(folder / "live", *files("new")))
    fresh, build_wall, build_cpu, _ = timed(lambda: build(*files("all"), out=folder / "fresh"))
    cells = [name, f"{build_wall:.1f}", f"{update_wall:.1f}"]
    cells += [f"{update_wall / build_wall:.2f}", f"{update_cpu / build_cpu:.2f}"]
    if name == "generated":
        return " | ".join([*cells, "–", "–", "–"])
    before, after = (ndcg(shop, table("test.csv")) for shop in (fresh, updated))
    return " | ".join([*cells, f"{before:.4f}", f"{after:.4f}", f"{after / before - 1:+.1%}"])


def warm_up(folder: Path) -> None:
    items, events, _ = demo_shop()
    build(items[5:], events[5:], out=folder)
    update(folder, items[:5], events[:5])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="The cost and accuracy of an update.")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--shop", action="append", choices=SHOPS)
    parser.add_argument("--scale", type=float, default=0.1, help="of the generated shop")
    arguments = parser.parse_args()
    print("| shop | build, s | update, s | ratio | by CPU | NDCG@20 fresh | updated | change |")
    print("|---" * 8 + "|")
    with TemporaryDirectory() as scratch:
        warm_up(Path(scratch))
    for shop in arguments.shop or SHOPS:
        with TemporaryDirectory() as scratch:
            print(
                f"| {measure(shop, arguments.data, arguments.scale, Path(scratch))} |", flush=True
            )
