"""Measure how personal the shelf `for_you` is, and how many test purchases a home page holds.

python -m benchmarks.pages RELEASE/.venv/bin/python [--task douban-dated]

The release's pages are made by its own code. Each of our pages is cut, from the top, to the number
of places on the release's page for the same customer, and the release's to ours.
"""

import argparse
import json
import subprocess
from collections import Counter
from itertools import chain
from pathlib import Path

import polars as pl

from tuijian.app import build

Pages = dict[str, dict[str, list[str]]]
"""For each customer, the items of each shelf."""


def home_pages(folder: Path) -> Pages:
    shop = build(folder / "items.csv", folder / "train.csv")
    customers = shop.data.customer_ids
    pages = {one: {s.name: s.item_ids for s in shop.shelves("home", one)} for one in customers}
    for novelty in 0, 0.5:
        lists = [hits.item_ids for hits in shop.recommend_many(customers, novelty=novelty)]
        pages[f"novelty {novelty}"] = dict(enumerate(lists))
    return pages


def describe(name: str, pages: Pages) -> None:
    for novelty in 0, 0.5:
        places = Counter(item for one in pages.pop(f"novelty {novelty}").values() for item in one)
        share = sum(count for _, count in places.most_common(10)) / places.total()
        print(f"{name}: with novelty {novelty}, ten titles fill {share:.0%} of the lists' places")
    shelves = [page["for_you"] for page in pages.values() if "for_you" in page]
    ((_, most),) = Counter(item for shelf in shelves for item in shelf).most_common(1)
    print(
        f"{name}: {len(shelves) / len(pages):.1%} of the customers get for_you, and one title is "
        f"on {most / len(shelves):.1%} of those shelves"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", nargs="?", help="the Python of an environment with the release")
    parser.add_argument("--task", default="douban-dated")
    given = parser.parse_args()
    folder = Path("../shared/data") / given.task
    ours = home_pages(folder)
    if not given.release:
        print(json.dumps(ours))
        return
    command = [given.release, "-P", __file__, "--task", given.task]
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True, env={}).stdout)
    describe("release", theirs)
    describe("now", ours)
    test = (
        pl.read_csv(folder / "test.csv", infer_schema=False).group_by("customer_id").agg("item_id")
    )
    held = Counter[str]()
    for customer, wanted in test.filter(pl.col("customer_id").is_in([*ours])).iter_rows():
        both = [[*chain(*side[customer].values())] for side in (theirs, ours)]
        places = min(map(len, both))
        held["places"] += places
        for name, items in zip(("release", "now"), both, strict=True):
            held[name] += len(set(items[:places]) & set(wanted))
    print("in {places:,} places, test purchases: release {release:,}, now {now:,}".format(**held))


if __name__ == "__main__":
    main()
