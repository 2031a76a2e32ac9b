"""The service under `wrk` on loopback, at rest and while versions are swapped.

python -m benchmarks.load [--model FOLDER] [--workers N] [--seconds 30]

The requests are equal shares of customers, visits of up to five items, and `similar`, each for ten
items with reasons. Items are drawn by their sales. `wrk` shares the cores with the service.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from benchmarks.tasks import DATA
from tuijian.app import build
from tuijian.core.storage.artifact import Artifact
from tuijian.recommend import Recommender

LOOPBACK = "127.0.0.1"
CONNECTIONS = 16
SWAPS = 10
STARTUP_SECONDS = 300
_SCRIPT = """
local paths, at = {}, 0
for line in io.lines(os.getenv("PATHS")) do paths[#paths + 1] = line end
request = function() at = at % #paths + 1; return wrk.format("GET", paths[at]) end
done = function(summary, latency)
  local e = summary.errors
  print(string.format(
    '{"per second": %.0f, "median ms": %.1f, "p99 ms": %.1f, "failed": %d}',
    summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1000, latency:percentile(99) / 1000,
    e.connect + e.read + e.write + e.status + e.timeout))
end
"""

Figures = dict[str, float]


def command_of(python: str) -> list[str]:
    """The `tuijian` command of the checkout that this Python belongs to."""
    return [str(Path(python).with_name("tuijian"))]


def paths_for(shop: Recommender, count: int = 20_000) -> list[str]:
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
def service(python: str, model: Path, *options: str) -> Iterator[int]:
    """Run `tuijian serve` during this block, which gets its port."""
    command = [*command_of(python), "serve", model, "--host", LOOPBACK, "--port", "0", *options]
    environment = {name: value for name, value in os.environ.items() if name != "TUIJIAN_TOKEN"}
    with TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        with log.open("w") as file:
            process = subprocess.Popen(command, stderr=file, env=environment)
        try:
            deadline = time.monotonic() + STARTUP_SECONDS
            while "startup complete" not in (text := log.read_text()):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"The service did not start:\n{text}")
                time.sleep(0.1)
            yield int(re.findall(rf"{LOOPBACK}:(\d+)", text)[0])
        finally:
            process.terminate()
            process.wait()


@contextmanager
def under_load(port: int, paths: Sequence[str], seconds: int) -> Iterator[Figures]:
    """Run `wrk` during this block. Its figures are filled in at the end."""
    figures: Figures = {}
    with TemporaryDirectory() as scratch:
        Path(scratch, "paths").write_text("\n".join(paths))
        Path(scratch, "load.lua").write_text(_SCRIPT)
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", f"{scratch}/load.lua"]
        with subprocess.Popen(
            [*command, f"http://{LOOPBACK}:{port}"],
            stdout=subprocess.PIPE,
            env=os.environ | {"PATHS": f"{scratch}/paths"},
        ) as wrk:
            yield figures
            figures |= json.loads(wrk.communicate()[0].splitlines()[-1])


def at_rest(port: int, paths: Sequence[str], seconds: int) -> Figures:
    """After a few untimed seconds, in which the other workers finish starting."""
    for duration in 4, seconds:
        with under_load(port, paths, duration) as figures:
            pass
    return figures


def across_swaps(port: int, paths: Sequence[str], seconds: int, artifact: Artifact) -> Figures:
    """Two saved versions take turns, so each is opened and checked anew, and no build competes.

    `swaps` counts those that were in effect before the next.
    """
    with under_load(port, paths, seconds) as figures:
        figures["swaps"] = 0
        for _ in range(SWAPS):
            with artifact.locked():
                artifact.switch(artifact.lineage()[::-1])
            time.sleep(seconds / (SWAPS + 0.5))
            connection = HTTPConnection(LOOPBACK, port, timeout=10)
            connection.request("GET", "/healthz")
            figures["swaps"] += json.load(connection.getresponse())["model"] == artifact.current()
            connection.close()
    return figures


def measure(model: Path, seconds: int, *options: str) -> tuple[Figures, Figures]:
    """This checkout's service on a copy of a model: at rest, and across swaps."""
    shop = Recommender.open(model)
    with TemporaryDirectory() as scratch:
        artifact, paths = Artifact(Path(scratch, "model"), "model"), paths_for(shop)
        for _ in range(2):
            artifact.save(shop.model)
        with service(sys.executable, artifact.folder, *options) as port:
            return at_rest(port, paths, seconds), across_swaps(port, paths, seconds, artifact)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="by default, douban-books is built")
    parser.add_argument("--workers")
    parser.add_argument("--seconds", type=int, default=30, help="for each row")
    given = parser.parse_args()
    options = ("--workers", given.workers) if given.workers else ()
    with TemporaryDirectory() as scratch:
        if not given.model:
            books = DATA / "douban-books"
            build(books / "items.csv", books / "train.csv", out=scratch)
        print(*measure(given.model or Path(scratch), given.seconds, *options), sep="\n")


if __name__ == "__main__":
    main()
