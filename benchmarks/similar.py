"""Compare the NDCG@10 of `similar` with implicit's `similar_items`.

python -m benchmarks.similar [--task NAME]... [--validate]

Each query is one item from a test shopper's history, and the correct answers are that shopper's
held-out items. The other models are tuned on those same shoppers. `--validate` scores no test file:
it holds out part of each training file, and tries several weights for co-purchases.
"""

import argparse
import random
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sparse

from benchmarks.accuracy import ndcg
from benchmarks.tasks import DATA, TASKS
from tuijian.evaluate import EvaluateSettings, Experiment, split_by

K, ASKED, N_SHOPPERS = 10, 40, 2000
USUAL = "douban-books douban-small douban-dated hahow online-retail book-crossing movielens-100k"
FACTORS = 0.125, 0.25, 0.5, 1, 2, 4


class Questions:
    """One query item for each test shopper, with methods that score the similar items found."""

    def __init__(self, experiment: Experiment) -> None:
        self.shop, chance = experiment.recommender, random.Random(0)
        items = self.shop.data.items
        known = [
            (case, sorted(i for i in case.seen if items.index(i) >= 0)) for case in experiment.cases
        ]
        self.cases = [case for case, seen in known if seen]
        self.sources = [chance.choice(seen) for _, seen in known if seen]

    def score(self, lists: Iterable[Sequence[str]]) -> float:
        """Return the lists' mean NDCG@10, after removing the items that each shopper has."""
        pairs = zip(lists, self.cases, strict=True)
        new = [[item for item in items if item not in case.seen][:K] for items, case in pairs]
        return float(ndcg(new, self.cases, K).mean())

    def ours(self, **options: Any) -> float:
        results = self.shop.similar_many(self.sources, ASKED, reasons=False, **options)
        return self.score(result.item_ids for result in results)

    def peer(self, models: Iterable[Any]) -> float:
        """Fit each of implicit's models, and return the best model's NDCG@10."""
        items, scores = self.shop.data.items, []
        matrix = sparse.csr_matrix(self.shop.model.graph.purchases.with_weights(1).csr, dtype=float)
        for model in models:
            model.fit(matrix, show_progress=False)
            found = model.similar_items(items.indices(self.sources), ASKED + 1)[0]
            scores.append(self.score(list(items.ids.take(row[row >= 0])) for row in found))
        return max(scores)


def als_models() -> Iterator[Any]:
    from implicit.als import AlternatingLeastSquares

    for factors, (alpha, ridge) in product([16, 64], [(2, 20), (10, 50), (30, 10)]):
        yield AlternatingLeastSquares(factors, ridge, alpha, iterations=10, random_state=0)


def knn_models() -> list[Any]:
    from implicit.nearest_neighbours import BM25Recommender, CosineRecommender

    # implicit warns about a matrix that it makes itself.
    warnings.filterwarnings("ignore", "Method expects CSR")
    return [
        CosineRecommender(ASKED + 1),
        *(BM25Recommender(ASKED + 1, B=b) for b in (0, 0.3, 0.75)),
    ]


def validation(experiment: Experiment) -> Experiment:
    """Split an experiment's training events again, for tuning without the test events."""
    graph, settings = experiment.recommender.model.graph, EvaluateSettings(sample=2 * N_SHOPPERS)
    split = split_by(experiment.split.train, settings)
    return Experiment.of(split, graph.products, graph.customers, settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--task", action="append", choices=TASKS)
    parser.add_argument("--validate", action="store_true")
    given, shares = parser.parse_args(), []
    print("task", *(FACTORS if given.validate else ["ALS", "kNN", "content", "together", "both"]))
    for name in given.task or USUAL.split():
        experiment = TASKS[name].experiment(given.data, N_SHOPPERS)
        if given.validate:
            asked = Questions(validation(experiment))
            figures = [asked.ours(weights={"purchases": factor}) for factor in FACTORS]
            shares.append(np.array(figures) / max(figures))
        else:
            asked = Questions(experiment)
            figures = [asked.peer(als_models()), asked.peer(knn_models())]
            figures += [asked.ours(kind=kind) for kind in ("content", "together", "both")]
        print(f"{name:16}", *(f"{figure:.4f}" for figure in figures), flush=True)
    if shares:
        print(f"{'share of best':16}", *(f"{share:.4f}" for share in np.mean(shares, axis=0)))


if __name__ == "__main__":
    main()
