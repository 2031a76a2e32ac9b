"""Time building and querying the generated shop, at a tenth of its size and at full size.

python -m benchmarks.scale [--scale 0.1 --scale 1]
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.generated_shop import write_shop
from benchmarks.speed import TUIJIAN, latencies, run
from benchmarks.timing import timed
from tuijian.recommend import Recommender


def measure(scale: float, folder: Path) -> None:
    write_shop(folder, scale)
    files = "--items", folder / "items.csv", "--events", folder / "orders.csv"
    command = [TUIJIAN, "build", *files, "--out", folder / "model"]
    start = time.perf_counter()
    build = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    for line in build.stderr or ():
        if line.rstrip().endswith("…"):
            print(f"  {time.perf_counter() - start:6.0f} s  {line.rstrip()}", flush=True)
    _, status, usage = os.wait4(build.pid, 0)
    if status:
        raise SystemExit("The build failed.")
    built = time.perf_counter() - start

    opened = timed(lambda: Recommender.open(folder / "model")).wall
    shop = Recommender.open(folder / "model")
    customers, items = shop.model.graph.customers.customers.ids, shop.model.graph.items.ids
    first = timed(lambda: shop.recommend(customers[0])).wall
    lists = latencies(lambda n: shop.recommend(customers[n]), len(customers))
    similar = latencies(lambda n: shop.similar(items[n]), len(items))
    size = sum(path.stat().st_size for path in (folder / "model").rglob("*.npy"))
    print(
        f"scale {scale}: build {built:.0f} s, peak {usage.ru_maxrss / 1e6:.2f} GB, "
        f"model {size / 1e9:.2f} GB, open {opened:.2f} s, first request {first:.2f} s\n"
        f"  p50 and p99 in ms: recommend {np.percentile(lists, [50, 99]).round(1)}, "
        f"similar {np.percentile(similar, [50, 99]).round(1)}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, action="append")
    parser.add_argument("--keep", type=Path, help="Keep the files and models in this folder.")
    arguments = parser.parse_args()
    # Compile the Numba kernels before timing. This happens once for each installation.
    run("demo")
    for scale in arguments.scale or (0.1, 1):
        with tempfile.TemporaryDirectory() as scratch:
            folder = (arguments.keep or Path(scratch)) / str(scale)
            folder.mkdir(parents=True, exist_ok=True)
            measure(scale, folder)


if __name__ == "__main__":
    main()
