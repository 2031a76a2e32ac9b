"""The service while it takes events, on loopback: its rate, and being killed.

python -m benchmarks.live [--model FOLDER] [--only PART]... [--seconds 20]

The events are invented: views by the model's customers and by guests, each with a random id.
"""

import argparse
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count, takewhile
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import load
from benchmarks.tasks import DATA
from tuijian.app import build
from tuijian.live import LiveShop
from tuijian.recommend import Recommender

SENDERS = 24
SPELL = 4
"""The seconds of one quiet or busy period. Short periods see the same state of the machine."""
N_SESSIONS = 20_000
N_KILLS = 20
_POST = (
    b"POST /v1/events HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n"
)


def events(shop: Recommender, seed: int) -> Iterator[dict[str, Any]]:
    chance, items, customers = random.Random(seed), shop.data.items.ids, shop.data.customer_ids
    sold = shop.model.graph.purchases.indices
    while True:
        session = chance.randrange(N_SESSIONS)
        yield {
            "event": "view",
            "item_id": items[chance.choice(sold)],
            "session_id": f"s{session}",
            "customer_id": customers[session % len(customers)] if session % 2 else None,
            "event_id": chance.randbytes(16).hex(),
        }


class Client:
    """Posts events. `http.client` would take a tenth of the two cores from the service."""

    def __init__(self, port: int) -> None:
        self._port, self._socket = port, None

    def post(self, batch: list[dict[str, Any]]) -> dict[str, int]:
        self._socket = self._socket or socket.create_connection((load.LOOPBACK, self._port))
        body, answer = json.dumps({"events": batch}).encode(), b""
        self._socket.sendall(_POST % len(body) + body)
        while not answer.endswith(b"}"):
            if not (more := self._socket.recv(65536)):
                raise ConnectionError
            answer += more
        head, _, body = answer.partition(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 200"):
            sys.exit(answer.decode())
        if b"connection: close" in head:
            self.close()
        return json.loads(body)

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None


def send(port: int, shop: Recommender, seconds: float, size: int, rate: float = 1e9) -> float:
    """Post events over several connections, up to `rate` a second, and return the rate reached."""

    def sender(source: Iterator[dict[str, Any]]) -> int:
        sent = 0
        with closing(Client(port)) as client:
            while time.monotonic() < start + seconds:
                sent += client.post([next(source) for _ in range(size)])["accepted"]
                time.sleep(max(start + SENDERS * sent / rate - time.monotonic(), 0))
        return sent

    sources = [events(shop, seed) for seed in random.sample(range(2**60), SENDERS)]
    start = time.monotonic()
    with ThreadPoolExecutor(SENDERS) as pool:
        return sum(pool.map(sender, sources)) / (time.monotonic() - start)


def writes(model: Path, seconds: int) -> None:
    with load.service(sys.executable, model) as port:
        time.sleep(4)
        rate = send(port, Recommender.open(model), seconds, 100)
    print(f"batches of 100: {rate:,.0f} events a second")


def mixed(model: Path, seconds: int) -> None:
    """Compare the lists a second at rest with those while events arrive and lists are recorded."""
    shop, rates = Recommender.open(model), []
    paths = load.paths_for(shop)
    recorded = [
        f"{path}&placement=home&session={f'c{n}' if 'customer' in path else f's{n % N_SESSIONS}'}"
        for n, path in enumerate(paths)
    ]
    with load.service(sys.executable, model) as port:
        load.at_rest(port, recorded, 1)
        for _ in range(2 * seconds // SPELL):
            with load.under_load(port, paths, SPELL) as quiet:
                pass
            with load.under_load(port, recorded, SPELL) as busy:
                taken = send(port, shop, SPELL, 1, rate=200)
            rates.append((quiet["per second"], busy["per second"], taken, busy["failed"]))
    quiet, busy, taken, failed = map(mean, zip(*rates, strict=True))
    print(f"lists a second: quiet {quiet:,.0f}, busy {busy:,.0f}, which is {busy / quiet:.2f}")
    print(f"while busy: {taken:.0f} events a second, {failed:g} failed")


def kills(model: Path, seconds: int) -> None:
    """Kill the service at random while a client sends, and count lost and doubled events."""
    source, accepted, repeats = events(Recommender.open(model), 2), set(), 0
    batches = ([next(source) for _ in range(50)] for _ in count())
    batch = next(batches)
    for _ in range(N_KILLS):
        command = [*load.command_of(sys.executable), "serve", model, "--port=0", "--workers=1"]
        with (
            subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service,
            ThreadPoolExecutor(1) as pool,
        ):
            said = "".join(
                takewhile(lambda line: "startup complete" not in line, service.stderr or ())
            )
            port = int(said.partition(f"{load.LOOPBACK}:")[2].partition("/")[0])
            pool.submit(
                _after(
                    random.uniform(0.05, 1), lambda pid=service.pid: os.kill(pid, signal.SIGKILL)
                )
            )
            with (
                closing(Client(port)) as client,
                suppress(OSError),
            ):
                while True:
                    repeats += client.post(batch)["repeated"]
                    accepted |= {event["event_id"] for event in batch}
                    batch = next(batches)
    kept = [id_ for (id_,) in LiveShop.open(model).journal.rows("SELECT event_id FROM events")]
    print(
        f"{N_KILLS} kills: {len(accepted):,} events accepted, {len(accepted - {*kept})} lost, "
        f"{len(kept) - len({*kept})} twice, {repeats} known as repeats"
    )


def _after(seconds: float, act: Callable[[], None]) -> Callable[[], None]:
    return lambda: time.sleep(seconds) or act()


PARTS = {part.__name__: part for part in (writes, mixed, kills)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="by default, douban-books is built")
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--seconds", type=int, default=20)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if not (model := given.model):
            books = DATA / "douban-books"
            build(books / "items.csv", books / "train.csv", out=(model := Path(scratch, "built")))
        for name in given.only or PARTS:
            PARTS[name](shutil.copytree(model, Path(scratch, name)), given.seconds)


if __name__ == "__main__":
    main()
