"""Time each stage against the fastest other library, with the same number of threads.

python -m benchmarks.speed [--threads N]
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sparse
from threadpoolctl import threadpool_limits

from benchmarks.tasks import DATA
from benchmarks.timing import Measurement, timed
from tuijian.core.runtime.parallel import sharing, thread_count
from tuijian.core.sparse.links import Links
from tuijian.core.sparse.top_k import top_k_product
from tuijian.recommend import Recommender
from tuijian.recommend.graph.graph import Graph

TUIJIAN = str(Path(sys.executable).with_name("tuijian"))
N_REQUESTS = 1000


def run(*arguments: object) -> None:
    subprocess.run([TUIJIAN, *map(str, arguments)], check=True, capture_output=True)


def report(stage: str, ours: float, peer: str = "", theirs: float = 0, unit: str = "s") -> None:
    versus = f"{peer:22}{theirs:8.2f} {unit:3} ours / peer = {ours / theirs:.2f}" if peer else ""
    print(f"{stage:44}{ours:8.2f} {unit:3}  {versus}", flush=True)


def latencies(request: Callable[[int], object], n_choices: int) -> np.ndarray:
    """Time `request` on random numbers below `n_choices`, after a warm-up. Return milliseconds."""
    choices = np.random.default_rng(0).integers(n_choices, size=N_REQUESTS + 20).tolist()
    return 1000 * np.array([timed(lambda n=n: request(n)).wall for n in choices])[20:]


def links(name: str, rows: Links, threads: int) -> None:
    """Time finding each row's 100 nearest rows, against the faster of two other libraries."""
    import similaripy
    from sparse_dot_topn import sp_matmul_topn

    left, right = sparse.csr_matrix(rows.csr), sparse.csr_matrix(rows.T.csr)
    peers = {
        "sparse_dot_topn": lambda: sp_matmul_topn(left, right, 100, n_threads=threads),
        "similaripy": lambda: similaripy.dot_product(
            left, right, k=100, verbose=False, num_threads=threads, format_output="csr"
        ),
    }
    theirs, peer = min((timed(work, 3).wall, peer) for peer, work in peers.items())
    report(
        f"top-100 links: {name}",
        timed(lambda: top_k_product(rows, rows.T, 100), 3).wall,
        peer,
        theirs,
    )


def bookshop(data: Path, folder: Path, threads: int) -> None:
    files = "--items", data / "items.csv", "--events", data / "train.csv"
    report(
        "douban-books: build",
        timed(lambda: run("build", *files, "--out", folder, "--threads", threads)).wall,
    )
    shop = Recommender.open(folder)
    customers = shop.model.graph.customers.customers.ids
    times = latencies(lambda n: shop.recommend(customers[n]), len(customers))
    report("douban-books: median request", float(np.median(times)), unit="ms")
    links("douban-books descriptors", shop.model.graph.products.descriptors, threads)


def als_of(graph: Graph) -> Measurement:
    """Fit implicit's ALS on the graph's purchases, and return the model with its fitting time."""
    from implicit.als import AlternatingLeastSquares

    def fit() -> Any:
        als.fit(sparse.csr_matrix(graph.purchases.csr), show_progress=False)
        return als

    # implicit runs its own threads, and asks for BLAS to be limited to one.
    with threadpool_limits(1, "blas"):
        als = AlternatingLeastSquares(
            256, iterations=10, num_threads=thread_count(), random_state=0
        )
        return timed(fit)


def als_batch_seconds(als: Any, graph: Graph) -> float:
    """Time ALS's lists for all customers, with one BLAS thread or all, whichever is faster."""
    bought = sparse.csr_matrix(graph.purchases.csr)
    everyone = np.arange(graph.n_customers)
    seconds = []
    for blas in {1, thread_count()}:
        with threadpool_limits(blas, "blas"):
            seconds.append(timed(lambda: als.recommend(everyone, bought)).wall)
    return min(seconds)


def check_ins(data: Path, folder: Path, threads: int) -> None:
    ours = timed(
        lambda: run("build", "--events", data / "train.csv", "--out", folder, "--threads", threads)
    ).wall
    shop = Recommender.open(folder)
    graph = shop.model.graph
    bought = sparse.csr_matrix(graph.purchases.csr)
    als, fitting, *_ = als_of(graph)
    report("gowalla: build", ours, "ALS fit", fitting)

    item_ids, everyone = list(graph.items.ids), np.arange(graph.n_customers)
    visits = [[item_ids[item] for item in graph.purchases.row(row)[0]] for row in everyone]
    rows = [bought[row] for row in everyone]
    ours = np.median(latencies(lambda n: shop.recommend(items=visits[n]), len(rows)))
    single, batch = [], als_batch_seconds(als, graph)
    for blas in {1, threads}:
        with threadpool_limits(blas, "blas"):
            times = latencies(lambda n: als.recommend(0, rows[n], recalculate_user=True), len(rows))
            single.append(np.median(times))
    report("gowalla: median request, with reasons", float(ours), "ALS recommend", min(single), "ms")
    for label, reasons in ("without", False), ("with", True):
        lists = shop.recommend_many(graph.customers.customers.ids, reasons=reasons)
        ours = timed(lambda lists=lists: sum(map(len, lists))).wall
        report(f"gowalla: lists for everyone, {label} reasons", ours, "ALS batch", batch)
    links("gowalla purchases", graph.purchases.T, threads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--threads", type=int, default=thread_count())
    arguments = parser.parse_args()
    # Compile the Numba kernels before timing. This happens once for each installation.
    run("demo")
    report("tuijian --help", timed(lambda: run("--help"), 5).wall)
    with tempfile.TemporaryDirectory() as folder, sharing(arguments.threads):
        bookshop(arguments.data / "douban-books", Path(folder, "books"), arguments.threads)
        check_ins(arguments.data / "gowalla", Path(folder, "check-ins"), arguments.threads)


if __name__ == "__main__":
    main()
