"""Save what a user of this release could have on disk, for every later release to open.

Run it once on the commit that releases a format: `python save_fixtures.py format-N.tar.xz`.
Every title, person and order is invented. `expected.json` holds what that release answered.
"""

import json
import os
import sys
import tarfile
from contextlib import chdir, suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

import polars as pl

from tuijian.app import build, forget, results, update
from tuijian.app.cli import main
from tuijian.app.demo import demo_shop
from tuijian.live import LiveShop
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
        "direct": {"neighbours": 40},
        "customer_weights": {"M003": {"content": 2}},
    },
    "editors": {"block": ["B002"], "pins": {"B001": ["B020"]}},
}
ORDER_LINE = ["order_id", "customer_id", "sku", "time", "quantity", "status"]
START = 1_767_261_600
"""When the live shop opens: 10:00 UTC on 1 January 2026."""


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


def save_live_shop():
    """Serve a copy of the model for three days, with one fold, and return what it answers then."""
    now = [START]
    with patch("time.time", lambda: now[0]):
        os.utime("books.csv", (START - 60, START - 60))
        config = {"ingest": {"utc_offset": 8}, "editors": {"block": ["B002"]}}
        build("books.csv", "orders.csv", out="live", config=config)
        shop = LiveShop.open("live", {"experiment": {"name": "trial", "days": 2}})

        def send(event, item, **more):
            now[0] += 5
            shop.record([{"event": event, "item_id": item, **more}])

        send("view", "B015", session_id="kiosk")
        shop.edit(block=["B003"])
        for number in range(100, 130):
            now[0] += 2 * 3600
            guest, member = f"g{number}", f"M{number}"
            whom = {"session_id": guest} | ({"customer_id": member} if number % 2 else {})
            shelf = shop.shelves("home", whom.get("customer_id"), session=guest)[0]
            first, second = shelf.item_ids[:2]
            send("view", first, list_id=shelf.list_id, event_id=guest, **whom)
            send("cart", second, **whom)
            if number % 3:
                whom["customer_id"] = member
            send("purchase", first, order_id=guest, quantity=2, price=number, **whom)
            if number % 5 == 0:
                send("return", first, order_id=guest, **whom)
            if number == 110:
                changes = [("B001-P", "stock", 0), ("B006", "stock", 0), ("B005", "stock", 3)]
                shop.change_items([{"item_id": id_, fact: n} for id_, fact, n in changes])
                update("live")
        shop.change_items([{"item_id": "B007", "discontinued": True}])
        send("view", "B016", session_id="kiosk")
        send("purchase", "B017", session_id="kiosk", order_id="kiosk-1")
        send("view", "B018", session_id="kiosk", customer_id="late")
        everything = set(shop.recommend(k=30, editions=True, preview=True).item_ids)
        owned = {
            member: sorted(everything.difference(hits.item_ids))
            for member in (f"M{number}" for number in range(100, 111))
            for hits in [shop.recommend(member, k=30, editions=True, preview=True)]
        }
        answers = {"results": results("live"), "offered": sorted(everything), "owned": owned}
        shop.close()
    return answers | {"now": now[0]}


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    with tarfile.open(sys.argv[1], "w:xz") as archive, TemporaryDirectory() as work, chdir(work):
        write_exports()
        save_artifacts()
        expected = answers() | {"live": save_live_shop()}
        Path("expected.json").write_text(json.dumps(expected, ensure_ascii=False), "utf-8")
        archive.add(".", filter=anonymous)
