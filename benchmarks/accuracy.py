"""NDCG of the default model beside tuned peers, on the same splits, as a table in Markdown.

python -m benchmarks.accuracy [--data DIR] [--task NAME]... [--only NAME]... [--keep FOLDER]

Each peer gets the best of its grid, chosen on the test shoppers, which favours it. With `--keep`,
the peers' scores are saved, and a later run measures only Tuijian again.
"""

import argparse
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import scipy.sparse as sparse

from benchmarks.peers import PEERS, Asked, Score, Training
from benchmarks.tasks import DATA, TASKS
from tuijian.core.sparse.links import sets_of
from tuijian.evaluate import Estimate, Experiment
from tuijian.evaluate.ground_truth import Case
from tuijian.evaluate.metrics import Lists, accuracy
from tuijian.evaluate.significance import Values
from tuijian.recommend.base.query import query_of

OURS = "Tuijian"
GRID_SHOPPERS = 1500
AT_ONCE = 256


def ndcg(lists: Lists, cases: Sequence[Case], k: int) -> Values:
    return accuracy(lists, [case.wanted for case in cases], k)["ndcg"]


def batches(experiment: Experiment, cases: Sequence[Case]) -> Iterator[tuple[Asked, tuple]]:
    """Some shoppers at a time, with the cells of the items that may not be offered to them."""
    graph = experiment.recommender.model.graph
    for start in range(0, len(cases), AT_ONCE):
        queries = []
        for case in cases[start : start + AT_ONCE]:
            visit = {graph.items.index(item): 1.0 for item in case.shopper.items}
            visit.pop(-1, None)
            row = graph.customers.customers.ids.index(case.shopper.customer or "")
            queries.append(query_of(graph, row, visit))
        indptr, items = sets_of([query.items for query in queries])
        shape = len(queries), graph.n_items
        histories = sparse.csr_matrix((np.ones(len(items), "f"), items, indptr), shape)
        steps = np.concatenate([query.steps for query in queries])
        owned = [() if experiment.request.repeats else query.items for query in queries]
        barred = [[*own, *query.disliked] for own, query in zip(owned, queries, strict=True)]
        cells = (
            np.repeat(range(len(barred)), [*map(len, barred)]),
            np.concatenate(barred).astype(int),
        )
        yield Asked(histories, steps, np.array([query.customer for query in queries])), cells


def peer_lists(experiment: Experiment, asked: Sequence[tuple[Asked, tuple]], score: Score) -> Lists:
    """A shopper for whom a peer has nothing gets recent best sellers, as ours does."""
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


def tuned(experiment: Experiment, training: Training, peer: str) -> tuple[str, list[float]]:
    """The best setting, and each shopper's NDCG with it. Empty if the peer cannot do the task."""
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
    experiment, found = TASKS[task].experiment(data), {}
    training = Training(experiment.recommender.model.graph, TASKS[task])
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
    """Over the best peer, with the 95% interval of the shoppers' paired differences."""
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
