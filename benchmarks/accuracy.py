"""NDCG@20 of the default model beside tuned peers, on the same splits.

python -m benchmarks.accuracy [--task NAME]... [--only Tuijian] [--only ALS]...

Each peer gets the best of its grid, chosen on the test shoppers, which favours it.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.sparse as sparse

from benchmarks.peers import PEERS, Score, Training
from benchmarks.tasks import DATA, TASKS
from tuijian.evaluate import Experiment
from tuijian.evaluate.ground_truth import Case
from tuijian.evaluate.metrics import accuracy

K = 20
GRID_SHOPPERS = 1500


def ndcg(lists: Sequence[Sequence[str]], cases: Sequence[Case]) -> float:
    return float(accuracy(lists, [case.wanted for case in cases], K, False)["ndcg"].mean())


def peer_ndcg(experiment: Experiment, cases: Sequence[Case], score: Score) -> float:
    """A shopper for whom a peer has nothing gets best sellers, as ours does."""
    graph, lists = experiment.recommender.model.graph, []
    ids, ids_in_order = graph.items.ids, np.array(list(graph.items.ids))
    closed = ~graph.items.available
    if experiment.request.allow:
        closed |= ~np.isin(ids_in_order, experiment.request.allow)
    tie_break = 1e-12 * graph.sales.astype(float)
    for start in range(0, len(cases), 256):
        part = cases[start : start + 256]
        seen = [known[known >= 0] for known in (ids.indices(case.seen) for case in part)]
        cells = np.concatenate(seen), np.cumsum([0, *map(len, seen)])
        shape = len(part), len(ids)
        histories = sparse.csr_matrix((np.ones(len(cells[0]), "f"), *cells), shape)
        rows = graph.customers.customers.ids.indices(case.shopper.customer or "" for case in part)
        scores = score(histories, rows) + tie_break
        scores[:, closed] = scores[histories.nonzero()] = -np.inf
        best = np.argpartition(scores, -K)[:, -K:]
        order = np.argsort(-np.take_along_axis(scores, best, 1), kind="stable")
        lists += ids_in_order[np.take_along_axis(best, order, 1)].tolist()
    return ndcg(lists, cases)


def tuned(experiment: Experiment, peer: str) -> tuple[float, str]:
    sample = experiment.cases[:: len(experiment.cases) // GRID_SHOPPERS + 1]
    grid = PEERS[peer](Training(experiment.recommender.model.graph, bool(experiment.request.allow)))
    setting, score = max(grid, key=lambda point: peer_ndcg(experiment, sample, point[1]))
    return peer_ndcg(experiment, experiment.cases, score), setting


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--task", action="append", choices=TASKS)
    parser.add_argument("--only", action="append", choices=["Tuijian", "best sellers", *PEERS])
    arguments = parser.parse_args()
    for name in arguments.task or TASKS:
        experiment = TASKS[name].experiment(arguments.data)
        for who in arguments.only or ["Tuijian", "best sellers", *PEERS]:
            if who in PEERS and TASKS[name].cold and who != "LightFM":
                continue
            if who in PEERS:
                figure, setting = tuned(experiment, who)
            else:
                methods = ["blend"] if who == "Tuijian" else ["popular", "recent"]
                figure, setting = max(
                    (ndcg(experiment.lists(one), experiment.cases), one) for one in methods
                )
            print(f"{name:16}{who:14}{figure:.4f}  {setting}", flush=True)


if __name__ == "__main__":
    main()
