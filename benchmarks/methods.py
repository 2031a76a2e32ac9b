"""Time every method and kind of request on one model: in Python, over HTTP and as a command.

python -m benchmarks.methods MODEL [--library-only]

The first request includes the time to prepare a method that the model does not store. A command
takes that time on every run.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any, get_args
from urllib.parse import urlencode

import numpy as np

from benchmarks import load
from benchmarks.timing import timed
from tuijian.recommend import Recommender
from tuijian.recommend.methods import Method

N_REQUESTS = 15


def requests_of(shop: Recommender) -> dict[str, dict[str, Any]]:
    """Return the options of each request to time, by a label for the request."""
    items, attributes = shop.data.items, shop.data.products.attributes
    requests: dict[str, dict[str, Any]] = {name: {"method": name} for name in get_args(Method)}
    requests["variety"] = {"variety": 0.5}
    requests["per_author"] = {"per_author": 1}
    requests["search"] = {"search": items.title(shop.data.best_sellers(1)[0])}
    if "category" in attributes:
        requests["category"] = {"category": attributes["category"].names[0]}
    return requests


def first_and_median(ask: Callable[[str], object], customers: list[str]) -> tuple[float, float]:
    """Return the first request's time in seconds, and the median of the others in milliseconds."""
    first, *rest = (timed(lambda one=one: ask(one)).wall for one in customers)
    return first, 1000 * median(rest)


def fetch(port: int, route: str, query: dict[str, Any]) -> None:
    """Send one GET request to the local service, and stop the benchmark if the request fails."""
    connection = HTTPConnection(load.LOOPBACK, port, timeout=600)
    connection.request("GET", f"{route}?{urlencode(query)}")
    if (response := connection.getresponse()).status != 200:
        sys.exit(response.read().decode())
    response.read()
    connection.close()


def over_http(port: int, options: dict[str, Any], customer: str) -> None:
    fetch(port, "/v1/recommend", options | {"customer": customer})


def run_command(model: Path, name: str, *words: str) -> None:
    """Run the command `tuijian NAME MODEL WORDS...`, and raise an error if the command fails."""
    command = [*load.command_of(sys.executable), name, model, *words]
    subprocess.run(command, check=True, capture_output=True)


def as_command(model: Path, options: dict[str, Any], customer: str) -> float:
    words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return timed(lambda: run_command(model, "recommend", "--customer", customer, *words)).wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--library-only", action="store_true")
    given = parser.parse_args()
    shop = Recommender.open(given.model)
    ids, requests = shop.data.customer_ids, requests_of(shop)
    customers = list(ids.take(np.random.default_rng(0).integers(len(ids), size=N_REQUESTS + 1)))
    for label, options in requests.items():
        first, usual = first_and_median(lambda one, o=options: shop.recommend(one, **o), customers)
        print(f"{label:18}library: first {first:6.2f} s, then {usual:8.2f} ms", flush=True)
    if given.library_only:
        return
    with load.service(sys.executable, given.model, "--workers", "1") as port:
        for label, options in requests.items():
            _, usual = first_and_median(lambda one, o=options: over_http(port, o, one), customers)
            command = as_command(given.model, options, customers[0])
            print(f"{label:18}HTTP {usual:8.2f} ms, command {command:6.2f} s", flush=True)


if __name__ == "__main__":
    main()
