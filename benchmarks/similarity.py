"""Measure content similarity: its accuracy, and the time and memory to build and update it.

python -m benchmarks.similarity accuracy
python -m benchmarks.similarity cost [--scale 0.1 --scale 1]
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.generated_shop import write_shop
from benchmarks.timing import timed
from tuijian.core.data.dataset import Catalogue, Dataset
from tuijian.core.data.ids import Ids
from tuijian.core.data.layers import ProductLayer
from tuijian.core.sparse.links import Links
from tuijian.core.sparse.top_k import best_first, top_k, top_k_product
from tuijian.evaluate import EvaluateSettings, Split, score_lists, split_by
from tuijian.ingest import read_dataset, read_documents
from tuijian.similarity import SimilaritySettings, product_layer, update_product_layer

ACCURACY_SETS = ("douban-small", "douban-books", "hahow", "book-crossing")
PROSE = "prose/transcripts.txt.gz"
LIST_LENGTH, N_SAMPLED, N_ADDED = 50, 1000, 500


def accuracy(data: Path) -> None:
    """Print the NDCG@50 of content similarity alone, predicting half of each customer's items."""
    print(f"{'NDCG@50':16}{'paper':>10}{'cosine':>10}{'coverage':>10}")
    for name in ACCURACY_SETS:
        dataset = read_dataset(data / name / "items.csv", data / name / "train.csv").dataset
        paper = product_layer(dataset.items, SimilaritySettings(cluster_weight="paper"))
        default = product_layer(dataset.items)
        unit = default.descriptors.unit_rows()
        cosine = top_k_product(unit, unit.T, 100, skip=np.arange(unit.n_rows, dtype=np.int32))
        split = split_by(dataset, EvaluateSettings(protocol="halves"))
        scores = (
            ndcg(links, dataset.items.ids, split) for links in (paper.links, cosine, default.links)
        )
        print(f"{name:16}" + "".join(f"{score:10.4f}" for score in scores))


def ndcg(links: Links, ids: Ids, split: Split) -> float:
    known, hidden = (
        histories(part, ids, split.test.customers.ids) for part in (split.train, split.test)
    )
    scores = (known @ links).csr
    lists = top_k(Links.of(scores - scores * known.csr), LIST_LENGTH)
    rows = range(lists.n_rows)
    ranked = {row: lists.row(row)[0][best_first(lists.row(row)[1])] for row in rows}
    wanted = {row: hidden.row(row)[0] for row in rows}
    return score_lists(ranked, wanted, LIST_LENGTH)["ndcg"].mean


def histories(dataset: Dataset, item_ids: Ids, customer_ids: Ids) -> Links:
    """Return a matrix of purchases, with rows for `customer_ids` and columns for `item_ids`."""
    events, shape = dataset.events, (len(dataset.customers), len(item_ids))
    items = item_ids.indices(dataset.items.ids)[events.item_index]
    bought = Links.from_pairs(events.customer_index, items, 1, shape).with_weights(1)
    return bought.take(dataset.customers.ids.indices(customer_ids))


def cost(data: Path, scales: list[float]) -> None:
    """Print each catalogue's build and update cost, measured in a separate process."""
    headings = ("titles", "seconds", "CPU s", "peak GB", "top 10", "add 500", "no change")
    print(f"{'':16}" + "".join(f"{heading:>10}" for heading in headings))
    with (
        tempfile.TemporaryDirectory() as temporary,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        folder = Path(temporary)
        catalogues = {
            "douban-books": data / "douban-books" / "items.csv",
            "prose": pool.submit(cut_prose, data / PROSE, folder / "prose.csv").result(),
        }
        for scale in scales:
            written = pool.submit(write_shop, folder / str(scale), scale)
            catalogues[f"generated {scale:g}"] = written.result()[0]
        for name, path in catalogues.items():
            print(f"{name:16}{pool.submit(measure, path).result()}", flush=True)


def cut_prose(source: Path, path: Path) -> Path:
    """Write a catalogue whose descriptions are 300-character pieces of real text."""
    text = "".join(read_documents([source]).texts)
    blurbs = [text[start : start + 300] for start in range(0, len(text), 300)]
    pl.DataFrame({"description": blurbs}).with_row_index("item_id").write_csv(path)
    return path


def measure(path: Path) -> str:
    items = read_dataset(path).dataset.items
    order = np.random.default_rng(0).permutation(len(items))
    # Load the compiled kernels before the clock starts.
    update_product_layer(product_layer(part(items, order[:1100])), part(items, order[:1200]))
    earlier = part(items, order[N_ADDED:])
    layer, seconds, cpu, megabytes = timed(lambda: product_layer(earlier))
    adding = timed(lambda: update_product_layer(layer, items)).cpu
    idle = timed(lambda: update_product_layer(layer, earlier)).cpu
    return (
        f"{len(earlier):10,}{seconds:10.1f}{cpu:10.1f}{megabytes / 1000:10.2f}"
        f"{surviving(layer):10.1%}{adding / cpu:10.1%}{idle / cpu:10.1%}"
    )


def part(items: Catalogue, rows: np.ndarray) -> Catalogue:
    return items.aligned(items.ids.take(np.sort(rows)))


def surviving(layer: ProductLayer) -> float:
    """Return the share of the exact 10 nearest neighbours that the layer found, on a sample."""
    vectors = layer.descriptors
    rows = np.random.default_rng(0).permutation(vectors.n_rows)[:N_SAMPLED].astype(np.int32)
    exact = top_k_product(vectors.take(rows), vectors.T, 10, skip=rows)
    found = top_k(layer.links.take(rows), 10)
    return (exact.csr * found.csr).nnz / exact.n_links


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure the product layer.")
    parser.add_argument("table", choices=["accuracy", "cost"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--scale", type=float, action="append", help="default: 0.1 and 1")
    arguments = parser.parse_args()
    if arguments.table == "accuracy":
        accuracy(arguments.data)
    else:
        cost(arguments.data, arguments.scale or [0.1, 1])
