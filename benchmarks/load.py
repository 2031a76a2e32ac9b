"""Measure the HTTP service on loopback.

python -m benchmarks.load [--model FOLDER] [--workers N] [--seconds 30]
python -m benchmarks.load --greedy [CASE ...] [--model FOLDER] [--workers 1] [--seconds 5]

The first command measures the request rate with `wrk`, at rest and while the model's version is
swapped. The requests are equal shares of customers, visits of up to five items, and `similar`, each
for ten items with reasons. Items are drawn by their sales. `wrk` shares the cores with the service.

The second command measures how long an ordinary client waits while two greedy clients repeat a
costly request. It prints one row for each kind of costly request.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np

from benchmarks.tasks import DATA
from tuijian.app import build
from tuijian.core.storage.artifact import Artifact
from tuijian.recommend import Recommender

LOOPBACK = "127.0.0.1"
TOKEN = "an-invented-token-for-benchmarks"
CONNECTIONS = 16
GREEDY_CLIENTS = 2
SWAPS = 10
STARTUP_SECONDS = 300
_SCRIPT = """
local paths, at = {}, 0
for line in io.lines(os.getenv("PATHS")) do paths[#paths + 1] = line end
local headers = {["Content-Type"] = "application/json", Authorization = os.getenv("AUTHORIZATION")}
request = function()
  at = at % #paths + 1
  local path, body = paths[at]:match("(%S+) (.+)")
  if body then return wrk.format("POST", path, headers, body) end
  return wrk.format("GET", paths[at])
end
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
    """Return the `tuijian` command that is installed beside a Python interpreter."""
    return [str(Path(python).with_name("tuijian"))]


def paths_for(shop: Recommender, count: int = 20_000) -> list[str]:
    """Return a repeatable mix of requests for customers, visits and similar items, as URLs."""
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
def service(python: str, model: Path, *options: str, **secrets: str) -> Iterator[int]:
    """Run `tuijian serve` during this block, and yield its port. `secrets` are its variables."""
    command = [*command_of(python), "serve", model, "--host", LOOPBACK, "--port", "0", *options]
    environment = {name: value for name, value in os.environ.items() if name != "TUIJIAN_TOKEN"}
    with TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        with log.open("w") as file:
            process = subprocess.Popen(command, stderr=file, env=environment | secrets)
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
    """Run `wrk` during this block, and yield a dict that gets its figures when the block ends.

    A path that is followed by a space and a JSON body is sent as a `POST`, with `TOKEN`.
    """
    figures: Figures = {}
    with TemporaryDirectory() as scratch:
        Path(scratch, "paths").write_text("\n".join(paths))
        Path(scratch, "load.lua").write_text(_SCRIPT)
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", f"{scratch}/load.lua"]
        with subprocess.Popen(
            [*command, f"http://{LOOPBACK}:{port}"],
            stdout=subprocess.PIPE,
            env=os.environ | {"PATHS": f"{scratch}/paths", "AUTHORIZATION": f"Bearer {TOKEN}"},
        ) as wrk:
            yield figures
            figures |= json.loads(wrk.communicate()[0].splitlines()[-1])


def at_rest(port: int, paths: Sequence[str], seconds: int) -> Figures:
    """Measure the service with `wrk`, after four untimed seconds in which all workers start."""
    for duration in 4, seconds:
        with under_load(port, paths, duration) as figures:
            pass
    return figures


def across_swaps(port: int, paths: Sequence[str], seconds: int, artifact: Artifact) -> Figures:
    """Measure the service with `wrk` while the model switches between two saved versions.

    The versions are saved beforehand, so that no build competes for the cores. The figure `swaps`
    counts the switches that took effect before the next switch.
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
    """Serve a copy of a model, and return the figures at rest and across swaps of its version."""
    shop = Recommender.open(model)
    with TemporaryDirectory() as scratch:
        artifact, paths = Artifact(Path(scratch, "model"), "model"), paths_for(shop)
        for _ in range(2):
            artifact.save(shop.model)
        with service(sys.executable, artifact.folder, *options) as port:
            return at_rest(port, paths, seconds), across_swaps(port, paths, seconds, artifact)


class Call(NamedTuple):
    """An HTTP request that is ready to send: a `POST` if it has a body, and otherwise a `GET`."""

    path: str
    body: bytes | None = None

    def send(self, connection: HTTPConnection) -> int:
        """Send the request, read the whole answer, and return its status."""
        method = "GET" if self.body is None else "POST"
        connection.request(method, self.path, self.body, {"content-type": "application/json"})
        answer = connection.getresponse()
        answer.read()
        return answer.status


def _get(route: str, **query: object) -> Call:
    return Call(f"/v1/{route}?{urlencode(query, doseq=True)}")


def _post(route: str, **body: object) -> Call:
    return Call(f"/v1/{route}", json.dumps(body, separators=(",", ":")).encode())


def greedy_calls(shop: Recommender) -> dict[str, Call]:
    """Return the costliest requests that the service's limits allow, by name."""
    items, customer = shop.data.items, shop.data.customer_ids[0]
    best = [items.ids[item] for item in shop.data.best_sellers(10_000)]
    titles = "".join(items.title(item) for item in range(min(len(items), 200)))
    words = " ".join(titles)[:200]
    views = [{"event": "view", "item_id": item, "session_id": f"s{item}"} for item in best]
    unknown_names = {f"{number:x}": 0 for number in range(90_000)}
    return {
        "none": Call("/healthz"),
        "deep-page": _get("recommend", customer=customer, offset=1000, variety=1),
        "deep-similar": _get("similar", item=best[0], offset=1000, variety=1),
        "long-list": _get("recommend", customer=customer, k=200, variety=1, fields="description"),
        "breakdown": _post("recommend", items=best[:1000], k=200, breakdown=True),
        "long-visit": _post("recommend", actions=[{"item": item} for item in best[:1000]]),
        "shelves": _post("shelves", placement="home", items=best[:1000], k=200, variety=1),
        "long-filter": _post("recommend", deny=[f"x{number}" for number in range(50_000)]),
        "long-search": _get("recommend", search=words),
        "item-search": _get("items", search=words),
        "slow-method": _get("recommend", customer=customer, method="hopfield"),
        "long-url": Call("/v1/recommend?" + "&".join(f"{number:x}=" for number in range(10_000))),
        "bad-events": _post("events", events=[{"event": "x", "a": 1, "b": 2, "c": 3}] * 10_000),
        "bad-last-event": _post("events", events=[*views[:-1], {}]),
        "bad-items": _post("items", items=[{"stock": "x", "price": "x"}] * 10_000),
        "bad-names": _post("events", events=[unknown_names]),
        "bad-nesting": _post("events", events=[[]] * 99_000),
        "reference": Call("/docs"),
        "edits": _post("editors", unblock=best),
        "events": _post("events", events=views),
        "items": _post("items", items=[{"item_id": item, "stock": 5} for item in best]),
    }


def ordinary_calls(shop: Recommender) -> list[Call]:
    """Return the requests of an ordinary shopper, some of which the service runs on threads."""
    customer, item = shop.data.customer_ids[1], shop.data.best_sellers(1)[0]
    return [
        _get("recommend", customer=customer),
        _get("similar", item=shop.data.items.ids[item]),
        _get("recommend", customer=customer, offset=10, variety=0.3),
        _get("recommend", search=shop.data.items.title(item)),
        _get("shelves", placement="home", customer=customer),
    ]


def _repeat(port: int, calls: Sequence[Call], seconds: float, pause: float) -> list[float]:
    """Send the calls in turn for some seconds, and return each one's wait in milliseconds."""
    waits, end = [], time.monotonic() + seconds
    with closing(HTTPConnection(LOOPBACK, port, timeout=120)) as connection:
        while time.monotonic() < end:
            for call in calls:
                start = time.perf_counter()
                if (status := call.send(connection)) not in (200, 422):
                    sys.exit(f"{call.path[:100]} got status {status}.")
                waits.append(1000 * (time.perf_counter() - start))
                time.sleep(pause)
    return waits


def beside_greedy_clients(port: int, shop: Recommender, greedy: Call, seconds: float) -> Figures:
    """Measure the waits for lists and for single events, while two clients repeat a request."""
    view = _post("events", events=[{"event": "view", "item_id": shop.data.items.ids[0]}])
    with ThreadPoolExecutor(GREEDY_CLIENTS + 2) as pool:
        others = [pool.submit(_repeat, port, [greedy], seconds, 0) for _ in range(GREEDY_CLIENTS)]
        lists = pool.submit(_repeat, port, ordinary_calls(shop), seconds, 0.01)
        events = pool.submit(_repeat, port, [view], seconds, 0.05)
    greedy_waits = [wait for other in others for wait in other.result()]
    figures = {
        "list median ms": np.median(lists.result()),
        "list p99 ms": np.percentile(lists.result(), 99),
        "list worst ms": max(lists.result()),
        "event worst ms": max(events.result()),
        "greedy median ms": np.median(greedy_waits),
    }
    return {name: round(figure) for name, figure in figures.items()}


def print_greedy_cases(model: Path, names: Sequence[str], seconds: int, *options: str) -> None:
    """Serve a copy of a model, and print the waits beside each named case, or beside all cases."""
    shop = Recommender.open(model)
    calls = greedy_calls(shop)
    with TemporaryDirectory() as scratch:
        copy = shutil.copytree(model, Path(scratch, "model"))
        with service(sys.executable, copy, *options) as port:
            for name in names or calls:
                # The first request of a kind may load compiled code or build an index.
                _repeat(port, [calls[name], *ordinary_calls(shop)], 0.01, 0)
                figures = beside_greedy_clients(port, shop, calls[name], seconds)
                print(f"{name:15}", figures, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="by default, douban-books is built")
    parser.add_argument("--workers")
    parser.add_argument("--seconds", type=int, help="for each row")
    parser.add_argument("--greedy", nargs="*", metavar="CASE", help="by default, every case")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if not given.model:
            books = DATA / "douban-books"
            build(books / "items.csv", books / "train.csv", out=scratch)
        model = given.model or Path(scratch)
        if given.greedy is None:
            options = ("--workers", given.workers) if given.workers else ()
            print(*measure(model, given.seconds or 30, *options), sep="\n")
        else:
            workers = given.workers or "1"
            print_greedy_cases(model, given.greedy, given.seconds or 5, "--workers", workers)


if __name__ == "__main__":
    main()
