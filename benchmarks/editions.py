"""Measure how well one book under two titles is kept off a page, on labelled pairs of titles.

    python -m benchmarks.editions draw > pairs.csv
    python -m benchmarks.editions score pairs.csv

`draw` writes random pairs of similar titles by one author. Fill the column `same` with 1 for one
book and 0 for two, and then `score` the file.
"""

import argparse
import random
import sys
from difflib import SequenceMatcher
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.tasks import DATA
from tuijian.core.text.volumes import volume_of
from tuijian.ingest import read_dataset
from tuijian.recommend.graph.graph import Graph, GraphSettings, build_graph
from tuijian.similarity import customer_layer, product_layer
from tuijian.similarity.attributes.editions import surnames
from tuijian.similarity.attributes.names import bare

MIN_RATIO = 0.6
"""Two titles are similar if `difflib` gives them at least this ratio, and they are not equal."""


def graph_of(folder: Path) -> Graph:
    dataset = read_dataset(items=folder / "items.csv", events=folder / "train.csv").dataset
    layers = product_layer(dataset.items), customer_layer(dataset.customers)
    return build_graph(dataset.events, *layers, GraphSettings())


def drawn(graph: Graph, n_pairs: int, seed: int) -> pl.DataFrame:
    """Draw one pair from each of some authors, so that no long series fills the sample.

    Pairs of two numbered volumes are too easy, and are left out.
    """
    products, generator = graph.products, random.Random(seed)
    ids, titles = graph.items.ids, list(graph.items.column("title"))
    keys = [bare(title, products.normaliser) for title in titles]
    numbered = [bool(volume_of(title, products.normaliser)) for title in titles]
    by_author = surnames(graph.items, products.attributes["author"], products.normaliser).T
    rows = []
    for author in generator.sample(range(by_author.n_rows), by_author.n_rows):
        similar = [
            (ids[one], ids[other], titles[one], titles[other], None)
            for one, other in combinations(by_author.row(author)[0].tolist(), 2)
            if not (numbered[one] and numbered[other])
            and MIN_RATIO <= SequenceMatcher(None, keys[one], keys[other]).ratio() < 1
        ]
        if similar:
            rows.append(generator.choice(similar))
    columns = ["one", "other", "title", "other_title", "same"]
    return pl.DataFrame([*dict.fromkeys(rows)][:n_pairs], columns, orient="row")


def report(graph: Graph, pairs: pl.DataFrame) -> None:
    print("| label | pairs | never share a page | hidden from an owner |\n|---|---|---|---|")
    for label, name in ("1", "one book"), ("0", "two books"):
        chosen = pairs.filter(same=label).select("one", "other").rows()
        ends = [(graph.items.index(one), graph.items.index(other)) for one, other in chosen]
        hidden = [other in graph.editions.get(one, ()) for one, other in ends]
        near = [other in graph.lookalikes.get(one, ()) for one, other in ends]
        shares = (f"{np.mean(found):.1%}" for found in (np.logical_or(hidden, near), hidden))
        print(f"| {name} | {len(ends)} | " + " | ".join(shares) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["draw", "score"])
    parser.add_argument("pairs", type=Path, nargs="?", default="pairs.csv")
    parser.add_argument("--folder", type=Path, default=DATA / "douban-books")
    parser.add_argument("--size", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    graph = graph_of(arguments.folder)
    if arguments.action == "draw":
        sys.stdout.write(drawn(graph, arguments.size, arguments.seed).write_csv())
    else:
        report(graph, pl.read_csv(arguments.pairs, infer_schema=False))


if __name__ == "__main__":
    main()
