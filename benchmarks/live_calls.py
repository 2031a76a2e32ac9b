"""Time live requests and the intake of events beside a release, in alternating rounds.

python -m benchmarks.live_calls RELEASE/.venv/bin/python [--rounds 41]

Each side builds douban-books with its own code, and takes the same invented visits: ten events
each, of which three visits in ten sign in on the way, and 3% of the events are purchases.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from tuijian.app import build
from tuijian.live import LiveShop

OPEN_VISITS = 200


def invented_events(shop: LiveShop) -> Iterator[dict[str, Any]]:
    """Yield the events of many visits that go on at the same time."""
    chance, data = random.Random(0), shop.current.data
    sold = shop.current.model.graph.purchases.indices
    while True:
        visits = [
            (
                chance.randbytes(16).hex(),
                data.customer_ids[chance.randrange(len(data.customer_ids))],
                chance.randrange(5) if chance.random() < 0.3 else 99,
            )
            for _ in range(OPEN_VISITS)
        ]
        for step in range(10):
            for session, customer, signs_in_at in visits:
                kind = chance.choices(["view", "cart", "purchase"], [91, 6, 3])[0]
                yield {
                    "event": kind,
                    "item_id": data.items.ids[chance.choice(sold)],
                    "session_id": session,
                    "customer_id": customer if step >= signs_in_at else None,
                    "order_id": session[:12] if kind == "purchase" else None,
                    "event_id": chance.randbytes(16).hex(),
                }


def milliseconds(call: Callable[[Any], object], arguments: list[Any]) -> float:
    started = time.perf_counter()
    for argument in arguments:
        call(argument)
    return 1000 * (time.perf_counter() - started) / len(arguments)


def one_side(data: Path, folder: Path) -> None:
    """Print one round's times for each line that comes in on standard input."""
    build(data / "items.csv", data / "train.csv", out=folder)
    shop = LiveShop.open(folder)
    source = invented_events(shop)
    while True:
        batches = [list(islice(source, 100)) for _ in range(16)]
        times = {"a batch of 100 events": milliseconds(shop.record, batches)}
        last = list(islice(source, 400))
        times["one event"] = milliseconds(shop.record, [[event] for event in last])
        guests = [event["session_id"] for event in last[-200:] if not event["customer_id"]]
        members = [event for event in last[-200:] if event["customer_id"]]
        for name, call, arguments in (
            ("a guest's list", lambda one: shop.recommend(session=one, placement="a"), guests),
            ("a customer's list", lambda one: shop.recommend(one["customer_id"]), members),
            (
                "the same with a session",
                lambda one: shop.recommend(
                    one["customer_id"], session=one["session_id"], placement="a"
                ),
                members,
            ),
        ):
            # The time includes the end of the block, so each kind pays for recording its own lists.
            started, arguments = time.perf_counter(), arguments[:60] * 2
            with shop.following(60):
                for argument in arguments:
                    call(argument)
            times[name] = 1000 * (time.perf_counter() - started) / len(arguments)
        print(json.dumps(times), flush=True)
        if not sys.stdin.readline():
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="the Python of an environment that has the release")
    parser.add_argument("--rounds", type=int, default=41)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/douban-books"))
    parser.add_argument("--side", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.side:
        one_side(given.data, given.side)
        return
    with TemporaryDirectory() as scratch:
        sides = [
            subprocess.Popen(
                [python, "-P", __file__, "-", f"--data={given.data}", f"--side={scratch}/{number}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            for number, python in enumerate([sys.executable, given.release])
        ]
        for side in sides:  # The first round warms up, and is not counted.
            side.stdout.readline()
        rounds = []
        for _ in range(given.rounds):
            rounds.append(
                [
                    print(file=one.stdin, flush=True) or json.loads(one.stdout.readline())
                    for one in sides
                ]
            )
        for side in sides:
            side.communicate()
    for name in rounds[0][0]:
        ours, theirs = (median(both[side][name] for both in rounds) for side in (0, 1))
        ratio = median(both[0][name] / both[1][name] for both in rounds)
        print(f"{name}: {ours:.2f} ms, release {theirs:.2f} ms, ratio {ratio:.2f}")


if __name__ == "__main__":
    main()
