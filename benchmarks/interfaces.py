"""Time each storefront feature on one model: in Python, over HTTP and as a command.

python -m benchmarks.interfaces MODEL

Pages are recorded when they are shown, so the test runs on a temporary copy of the model.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks import load
from benchmarks.methods import fetch, run_command
from benchmarks.timing import timed
from tuijian.live import LiveShop

N_REQUESTS = 200
N_COMMANDS = 3


class Request(NamedTuple):
    """One request in the form that each interface takes. None means that the interface lacks it."""

    call: Callable[[], object]
    route: tuple[str, dict[str, str]] | None
    command: list[str] | None


def requests_about(shop: LiveShop, customer: str, item: str, title: str) -> dict[str, Request]:
    """Make one request of each feature, about this customer and this item."""
    return {
        "list": Request(
            partial(shop.recommend, customer),
            ("/v1/recommend", {"customer": customer}),
            ["recommend", "--customer", customer],
        ),
        "filtered list": Request(
            partial(shop.recommend, customer, where=["price<=400"]),
            ("/v1/recommend", {"customer": customer, "where": "price<=400"}),
            ["recommend", "--customer", customer, "--where", "price<=400"],
        ),
        "home page": Request(
            partial(shop.shelves, "home", customer),
            ("/v1/shelves", {"placement": "home", "customer": customer}),
            ["shelves", "home", "--customer", customer],
        ),
        "product page": Request(
            partial(shop.shelves, "product", customer, [item]),
            ("/v1/shelves", {"placement": "product", "customer": customer, "item": item}),
            ["shelves", "product", "--customer", customer, "--item", item],
        ),
        "search": Request(
            partial(shop.search, title), ("/v1/search", {"q": title}), ["search", title]
        ),
        "suggest": Request(
            partial(shop.suggest, title[:2]), ("/v1/suggest", {"q": title[:2]}), None
        ),
        "audience": Request(partial(shop.audience, item), None, ["audience", item]),
    }


def median_seconds(calls: list[Callable[[], object]]) -> float:
    return median(timed(call).wall for call in calls)


def print_times(model: Path, shop: LiveShop, port: int) -> None:
    data, random = shop.current.data, np.random.default_rng(0)
    customers = data.customer_ids.take(random.integers(len(data.customer_ids), size=N_REQUESTS))
    items = random.choice(data.best_sellers(10_000), N_REQUESTS).tolist()
    rounds = [
        requests_about(shop, customer, *data.items.label(item))
        for customer, item in zip(customers, items, strict=True)
    ]
    for feature in rounds[0]:
        requests = [one[feature] for one in rounds]
        line = f"{feature:14}library {1000 * median_seconds([one.call for one in requests]):.2f} ms"
        if fetches := [partial(fetch, port, *one.route) for one in requests if one.route]:
            line += f", HTTP {1000 * median_seconds(fetches):.2f} ms"
        if runs := [partial(run_command, model, *one.command) for one in requests if one.command]:
            line += f", command {median_seconds(runs[:N_COMMANDS]):.2f} s"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    original = parser.parse_args().model
    with tempfile.TemporaryDirectory() as scratch:
        model = shutil.copytree(original, Path(scratch) / "model")
        service = load.service(sys.executable, model, "--workers", "1")
        with service as port, closing(LiveShop.open(model)) as shop:
            print_times(model, shop, port)


if __name__ == "__main__":
    main()
