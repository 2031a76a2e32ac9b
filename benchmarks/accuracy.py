"""Compare the default model's NDCG with that of other recommenders, as a Markdown table.

python -m benchmarks.accuracy [--data DIR] [--task NAME]... [--only NAME]... [--keep FOLDER]

Each other recommender (a peer) is tuned by grid search on the test shoppers, which favours the
peer. With `--keep`, the peers' scores are saved, and a later run measures only Tuijian again.
"""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import scipy.sparse as sparse

from benchmarks.peers import PEERS, Score, ShopperBatch, TrainingData
from benchmarks.tasks import DATA, TASKS
from tuijian.core.sparse.links import sets_of
from tuijian.evaluate import Estimate, Experiment
from tuijian.evaluate.ground_truth import Case
from tuijian.evaluate.metrics import Lists, accuracy
from tuijian.evaluate.significance import Values
from tuijian.recommend.scoring.query import query_of

OURS = "Tuijian"
GRID_SHOPPERS = 1500
"""The most test shoppers that a peer's grid search is scored on."""
BATCH_SIZE = 256


def ndcg(lists: Lists, cases: Sequence[Case], k: int) -> Values:
    return accuracy(lists, [case.wanted for case in cases], k)["ndcg"]


def batches(experiment: Experiment, cases: Sequence[Case]) -> Iterator[tuple[ShopperBatch, tuple]]:
    """Yield batches of test shoppers, each with the (row, item) pairs to exclude from the lists."""
    graph = experiment.recommender.model.graph
    for start in range(0, len(cases), BATCH_SIZE):
        queries = []
        for case in cases[start : start + BATCH_SIZE]:
            visit = {graph.items.index(item): 1.0 for item in case.shopper.items}
            visit.pop(-1, None)
            row = graph.customers.customers.ids.index(case.shopper.customer or "")
            queries.append(query_of(graph, row, visit))
        indptr, items = sets_of([query.items for query in queries])
        shape = len(queries), graph.n_items
        histories = sparse.csr_matrix((np.ones(len(items), "f"), items, indptr), shape)
        steps = np.concatenate([query.steps for query in queries])
        owned = [() if experiment.request.repeats else query.taken for query in queries]
        barred = [[*own, *query.disliked] for own, query in zip(owned, queries, strict=True)]
        cells = (
            np.repeat(range(len(barred)), [*map(len, barred)]),
            np.concatenate(barred).astype(int),
        )
        yield ShopperBatch(histories, steps, np.array([query.customer for query in queries])), cells


def peer_lists(
    experiment: Experiment, asked: Sequence[tuple[ShopperBatch, tuple]], score: Score
) -> Lists:
    """Turn a peer's scores into top-k lists.

    Recent sales break ties, so a shopper with no scores gets recent best sellers, as in Tuijian.
    """
    shop, k, lists = experiment.recommender, experiment.k, []
    ids, recent = np.array(list(shop.data.items.ids)), shop.scorer("recent").values.astype(float)
    tie_break = np.where(shop.offered(experiment.request), 1e-15 * recent, -np.inf)
    for shoppers, barred in asked:
        scores = score(shoppers) + tie_break
        scores[barred] = -np.inf
        best = np.argpartition(scores, -k)[:, -k:]
        order = np.argsort(-np.take_along_axis(scores, best, 1), kind="stable")
        lists += ids[np.take_along_axis(best, order, 1)].tolist()
    return lists


def tuned(experiment: Experiment, training: TrainingData, peer: str) -> tuple[str, list[float]]:
    """Grid-search a peer, and return its best setting and each shopper's NDCG with that setting.

    Both are empty if the peer cannot do the task.
    """
    cases, k = experiment.cases, experiment.k
    sample = cases[:: len(cases) // GRID_SHOPPERS + 1]
    asked = list(batches(experiment, sample))
    setting, score = max(
        PEERS[peer](training),
        key=lambda point: ndcg(peer_lists(experiment, asked, point[1]), sample, k).mean(),
        default=("", None),
    )
    if score is None:
        return "", []
    lists = peer_lists(experiment, list(batches(experiment, cases)), score)
    return setting, ndcg(lists, cases, k).tolist()


def measured(task: str, who: Sequence[str], data: Path, keep: Path | None) -> dict[str, Values]:
    """Return each named recommender's per-shopper NDCG on one task. `keep` caches the peers'."""
    experiment, found = TASKS[task].experiment(data), {}
    training = TrainingData(experiment.recommender.model.graph, TASKS[task])
    for name in who:
        kept = keep / f"{task}, {name}.json" if keep and name != OURS else None
        if name == OURS:
            setting, scores = "", ndcg(experiment.lists("blend"), experiment.cases, experiment.k)
        elif kept and kept.exists():
            setting, scores = json.loads(kept.read_text())
        else:
            setting, scores = tuned(experiment, training, name)
            if kept:
                kept.parent.mkdir(parents=True, exist_ok=True)
                kept.write_text(json.dumps([setting, scores]))
        if len(scores):
            found[name] = np.array(scores)
            print(
                f"{task:16}{name:14}{np.mean(scores):.4f}  {setting}", file=sys.stderr, flush=True
            )
    return found


def lead(found: Mapping[str, Values]) -> str:
    """Format Tuijian's relative lead over the best peer, with its paired 95% interval."""
    peers = [scores for name, scores in found.items() if name != OURS]
    if not peers or OURS not in found:
        return "–"
    best = max(peers, key=np.mean)
    gain = Estimate.of((found[OURS] - best) / best.mean(), -np.inf, np.inf)
    return f"{gain.mean:+.1%} ({gain.low:+.1%} to {gain.high:+.1%})".replace("-", "−")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--task", action="append", choices=TASKS)
    parser.add_argument("--only", action="append", choices=[*PEERS, OURS])
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    who = given.only or [*PEERS, OURS]
    rows = [["Task", *who, "Lead"], ["---"] * (len(who) + 2)]
    for task in given.task or TASKS:
        found = measured(task, who, given.data, given.keep)
        means = {name: f"{scores.mean():.3f}" for name, scores in found.items()}
        if winner := max(found, key=lambda name: found[name].mean(), default=None):
            means[winner] = f"**{means[winner]}**"
        rows.append([f"`{task}`", *(means.get(name, "–") for name in who), lead(found)])
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
