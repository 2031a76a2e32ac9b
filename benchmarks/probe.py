"""Time requests with whichever Tuijian is installed, so that two checkouts can be compared.

PYTHON -P benchmarks/probe.py requests|everyone MODEL
PYTHON -P benchmarks/probe.py items|events FILE

This script uses only calls that release 0.1.0 also has. It prints the timings as JSON.
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from importlib import import_module

import numpy as np

from tuijian.ingest import read_dataset
from tuijian.recommend import Recommender

N_REQUESTS, N_WARMING = 1000, 100


def median_ms(request: Callable[[str], object], ids: Sequence[str]) -> float:
    seconds = []
    for row in np.random.default_rng(0).integers(len(ids), size=N_WARMING + N_REQUESTS).tolist():
        id_, start = ids[row], time.perf_counter()
        request(id_)
        seconds.append(time.perf_counter() - start)
    return 1000 * float(np.median(seconds[N_WARMING:]))


def requests(shop: Recommender) -> dict[str, float]:
    graph = shop.model.graph
    return {
        "recommend": median_ms(shop.recommend, graph.customers.customers.ids),
        "similar": median_ms(shop.similar, graph.items.ids),
    }


def everyone(shop: Recommender) -> dict[str, float]:
    customers = list(shop.model.graph.customers.customers.ids)
    shop.recommend(customers[0])
    start = time.perf_counter()
    sum(map(len, shop.recommend_many(customers)))
    return {"everyone": time.perf_counter() - start}


def reading(table: str, path: str) -> dict[str, float]:
    # A checkout may load these libraries at its import or at its first reading. Time neither.
    for library in "joblib", "numpy.ma":
        import_module(library)
    start = time.perf_counter()
    read_dataset(**{table: path})
    return {"reading": time.perf_counter() - start}


if __name__ == "__main__":
    tasks = {"requests": requests, "everyone": everyone}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=[*tasks, "items", "events"])
    parser.add_argument("path")
    given = parser.parse_args()
    if given.task in tasks:
        print(json.dumps(tasks[given.task](Recommender.open(given.path))))
    else:
        print(json.dumps(reading(given.task, given.path)))
