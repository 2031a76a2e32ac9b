"""Save what a user of this release could have on disk, for every later release to open.

Run it once on the commit that releases a format: `python save_fixtures.py format-N.tar.xz`.
Every title, person and order is invented. `expected.json` holds what that release answered.
"""

import json
import sys
import tarfile
from contextlib import chdir, suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import polars as pl

from tuijian.app import build, forget, update
from tuijian.app.cli import main
from tuijian.app.demo import demo_shop
from tuijian.phrase import Lexicon, PhraseIndex
from tuijian.recommend import Recommender

PREPARED = ["associate", "branch-and-bound", "direct", "hopfield", "joint", "paths", "popular"]
PREPARED += ["propagation", "recent", "rules", "tree"]
SETTINGS = {
    "ingest": {"guest_ids": ["till"], "exclude": ["B023"]},
    "phrase": {"stop": ["颱風"]},
    "similarity": {"neighbours": 8},
    "recommend": {
        "prepare": PREPARED,
        "blend": {"without": ["votes"]},
        "direct": {"neighbours": 40},
        "customer_weights": {"M003": {"content": 2}},
    },
    "editors": {"block": ["B002"], "pins": {"B001": ["B020"]}},
}
ORDER_LINE = ["order_id", "customer_id", "sku", "time", "quantity", "status"]


def write_exports():
    books = demo_shop().items.head(24).with_columns(sku=pl.col("item_id") + "-P")
    ebook = books.head(1).with_columns(sku=pl.lit("B001-E"))
    stock = pl.when(pl.col("item_id") == "B005").then(0).otherwise(9)
    pl.concat([books, ebook]).with_columns(stock=stock).write_csv("books.csv")
    random, skus, members, lines = Random(1), books["sku"].to_list(), [], []
    for number in range(1, 161):
        member, shelf = f"M{number:03}", number % 3
        members.append((member, 20 + 15 * shelf + number % 7, "甲乙丙"[shelf]))
        for visit, sku in enumerate(random.sample(skus[8 * shelf : 8 * shelf + 10], 5)):
            time = f"2025-{random.randint(1, 11):02}-{random.randint(1, 28):02} 10:00"
            lines.append((f"{number}-{visit}", member, sku, time, 1, "paid"))
    lines += [
        ("two-variants", "M001", "B001-P", "2025-11-29 09:00", 1, "paid"),
        ("two-variants", "M001", "B001-E", "2025-11-29 09:00", 1, "paid"),
        ("cancelled", "M002", "B010-P", "2025-11-29 10:00", 1, "cancelled"),
        ("returned", "M004", "B024-P", "2025-11-29 11:00", 2, "paid"),
        ("returned", "M004", "B024-P", "2025-11-30 11:00", -2, "paid"),
        ("guest", "till", "B003-P", "2025-11-30 12:00", 1, "paid"),
        ("guest", "till", "B004-P", "2025-11-30 12:00", 1, "paid"),
        ("order-of-lin", "lin@example.org", "B007-P", "2025-11-30 13:00", 1, "paid"),
    ]
    pl.DataFrame(lines, ORDER_LINE, orient="row").write_csv("orders.csv")
    pl.DataFrame(members, ["customer_id", "age", "club"], orient="row").write_csv("members.csv")
    day = [("day-2", "newcomer", sku, "2025-12-01 10:00", 1, "paid") for sku in skus[:2]]
    pl.DataFrame(day, ORDER_LINE, orient="row").write_csv("day-2.csv")
    Path("loans.csv").write_text(
        "customer_id,item_id,title,event,time\n"
        "R1,L1,山的書,loan,2025-03-01\nR1,L1,山的書,return,2025-03-09\n"
        "R1,L2,海的書,loan,2025-03-09\nR2,L1,山的書,loan,2025-03-10\n"
        "R2,L2,海的書,loan,2025-03-11\nR3,L2,海的書,loan,2025-03-30\n",
        "utf-8",
    )


def save_artifacts():
    build("books.csv", "orders.csv", "members.csv", out="model", config=SETTINGS)
    update("model", events="day-2.csv")
    forget("model", "lin@example.org")
    build(events="loans.csv", out="library")
    for command in (
        "similarity books.csv --out layer -k 8",
        "phrases books.csv --index index --out lexicon --remove-phrase 密室 --quiet",
    ):
        with suppress(SystemExit):
            main(command.split())


def answers():
    shop = Recommender.open("model")
    return {
        "lists": {
            method: shop.recommend("M007", ["B012"], 5, method=method).item_ids
            for method in ["blend", *PREPARED]
        },
        "similar": shop.similar("B001", 5).item_ids,
        "events": len(shop.model.graph.events),
        "layer": Recommender.open("layer").similar("B001", 5).item_ids,
        "lexicon": [list(entry) for entry in Lexicon.open("lexicon")],
        "documents": PhraseIndex.open("index").documents(),
    }


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    with tarfile.open(sys.argv[1], "w:xz") as archive, TemporaryDirectory() as work, chdir(work):
        write_exports()
        save_artifacts()
        Path("expected.json").write_text(json.dumps(answers(), ensure_ascii=False), "utf-8")
        archive.add(".", filter=anonymous)
