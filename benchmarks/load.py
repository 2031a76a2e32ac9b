"""The service under a steady load on loopback, at rest and while versions are swapped.

    python -m benchmarks.load

Requests leave on a fixed schedule, and each is timed from when it was due, so a stall counts
against every request that it delays.
"""

import argparse
import asyncio
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import numpy as np

from tuijian.app import build
from tuijian.app.cli.output import print_rows
from tuijian.core.storage.artifact import Artifact
from tuijian.recommend import Recommender

LOOPBACK = "127.0.0.1"
CONNECTIONS = 16
SWAPS = 10
PATIENCE_SECONDS = 10
"""A request that is not answered this long after it was due has failed."""
STARTUP_SECONDS = 300


@dataclass(frozen=True)
class Answer:
    seconds: float
    version: int | None
    """None if the request failed."""


def paths_for(shop: Recommender, count: int) -> list[str]:
    """Equal shares of customers, visits of up to five items, and neighbours of an item.

    Items are drawn by their sales.
    """
    graph, chance = shop.model.graph, random.Random(0)
    customers = graph.customers.customers.ids

    def items(count: int) -> dict[str, list[str]]:
        sold = graph.purchases.indices
        return {"item": [graph.items.ids[sold[chance.randrange(len(sold))]] for _ in range(count)]}

    kinds = (
        lambda: ("recommend", {"customer": customers[chance.randrange(len(customers))]}),
        lambda: ("recommend", items(chance.randint(1, 5))),
        lambda: ("similar", items(1)),
    )
    requests = (chance.choice(kinds)() for _ in range(count))
    return [f"/v1/{route}?{urlencode(query, doseq=True)}" for route, query in requests]


@contextmanager
def service(model: Path, workers: int) -> Iterator[int]:
    """Run `tuijian serve` during this block, which gets its port."""
    log = model.with_name("log")
    command = [sys.executable, "-c", "from tuijian.app.cli import main; main()", "serve", model]
    options = ["--host", LOOPBACK, "--port", "0", "--workers", str(workers)]
    environment = {name: value for name, value in os.environ.items() if name != "TUIJIAN_TOKEN"}
    with log.open("w") as file:
        process = subprocess.Popen([*command, *options], stderr=file, env=environment)
    try:
        deadline = time.monotonic() + STARTUP_SECONDS
        while (text := log.read_text()).count("startup complete") < workers:
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"The service did not start:\n{text}")
            time.sleep(0.1)
        yield int(re.findall(rf"{LOOPBACK}:(\d+)", text)[0])
    finally:
        process.terminate()
        process.wait()


async def send(port: int, paths: Sequence[str], rate: float) -> list[Answer]:
    """A bare client, since it shares the cores with the service."""
    loop = asyncio.get_running_loop()
    idle: asyncio.Queue = asyncio.Queue()
    for _ in range(CONNECTIONS):
        idle.put_nowait(await asyncio.open_connection(LOOPBACK, port))

    async def fetch(path: str) -> int | None:
        reader, writer = await idle.get()
        writer.write(f"GET {path} HTTP/1.1\r\nHost: {LOOPBACK}\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
        idle.put_nowait((reader, writer))
        version = re.match(rb'\{"model": (\d+)', body)
        return int(version[1]) if version and head.startswith(b"HTTP/1.1 200") else None

    async def ask(path: str, due: float) -> Answer:
        try:
            async with asyncio.timeout_at(due + PATIENCE_SECONDS):
                version = await fetch(path)
        except (OSError, EOFError):
            version = None
        return Answer(loop.time() - due, version)

    start, asked = loop.time(), []
    for number, path in enumerate(paths):
        due = start + number / rate
        await asyncio.sleep(due - loop.time())
        asked.append(asyncio.create_task(ask(path, due)))
    answers = await asyncio.gather(*asked)
    while not idle.empty():
        idle.get_nowait()[1].close()
    return answers


async def send_across_swaps(
    port: int, paths: Sequence[str], rate: float, artifact: Artifact
) -> tuple[list[Answer], int]:
    """The answers, and how many swaps were in effect before the next one came.

    The two versions take turns, so the service opens and checks each anew, and no build competes
    with it for the cores.
    """

    def swap() -> int:
        with artifact.locked():
            artifact.switch(artifact.lineage()[::-1])
        return artifact.current()

    sending, versions = asyncio.create_task(send(port, paths, rate)), []
    for _ in range(SWAPS):
        swapped, _ = await asyncio.gather(
            asyncio.to_thread(swap), asyncio.sleep(len(paths) / rate / SWAPS)
        )
        versions.append(swapped)
    answers = await sending
    turns = np.array_split([answer.version or 0 for answer in answers], SWAPS)
    late_in_turn = (turn[len(turn) * 3 // 4 :] for turn in turns)
    return answers, sum(new in late for new, late in zip(versions, late_in_turn, strict=True))


def summary(answers: Sequence[Answer], swaps: int) -> dict[str, float]:
    milliseconds = [1000 * answer.seconds for answer in answers]
    median, p99, most = np.percentile(milliseconds, [50, 99, 100]).round(1).tolist()
    return {
        "swaps": swaps,
        "requests": len(answers),
        "failed": sum(answer.version is None for answer in answers),
        "median ms": median,
        "p99 ms": p99,
        "most ms": most,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--model", type=Path, help="use a copy of this, and build nothing")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rate", type=int, default=200, help="requests a second")
    parser.add_argument("--seconds", type=int, default=30, help="for each row")
    given = parser.parse_args()

    rows, books = [], given.data / "douban-books"
    with TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        if given.model:
            shop = Recommender.open(given.model)
        else:
            shop = build(books / "items.csv", books / "train.csv")
        for _ in range(2):
            Artifact(model, "model").save(shop.model)
        paths = paths_for(shop, given.rate * given.seconds)
        for workers in given.workers:
            with service(model, workers) as port:
                # The framework finishes setting up on each worker's first request.
                asyncio.run(send(port, paths[: given.rate], given.rate))
                at_rest = asyncio.run(send(port, paths, given.rate))
                swapping = asyncio.run(
                    send_across_swaps(port, paths, given.rate, Artifact(model, "model"))
                )
            load = {"workers": workers, "per second": given.rate}
            rows += [load | summary(at_rest, 0), load | summary(*swapping)]
    print_rows(rows, list(rows[0]))


if __name__ == "__main__":
    main()
