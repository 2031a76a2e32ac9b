"""What each signal adds to the default model: the change in NDCG@20 when it is left out.

python -m benchmarks.signals [--task NAME]...

The weights are fitted again without the signal, on the same candidates, and scored on a sample of
the test shoppers.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.tasks import DATA, TASKS
from tuijian.evaluate import Experiment
from tuijian.recommend.methods.blend.signals import derive_signals
from tuijian.recommend.methods.blend.training import examples, fit, holdout
from tuijian.recommend.request.filters import Filters
from tuijian.recommend.request.shopper import build_query

N_SHOPPERS = 2000


def as_holdout(experiment: Experiment) -> holdout.HoldoutSet:
    shop = experiment.recommender
    graph, favour = shop.model.graph, shop.model.settings.favour
    queries = [
        build_query(graph, case.shopper, favour, shop.search)[0] for case in experiment.cases
    ]
    wanted = (graph.items.ids.indices(case.wanted) for case in experiment.cases)
    # An item that the model does not know stays an answer, under a position that nothing has.
    answers = [np.where(items < 0, -(10**9), items) for items in wanted]
    return holdout.HoldoutSet(
        "test", Filters(graph.products).allowed(experiment.request)[0], queries, answers
    )


def changes(experiment: Experiment) -> dict[str, float]:
    model, asked = experiment.recommender.model, as_holdout(experiment)
    signals = derive_signals(model.graph)
    parts = fit.holdout_examples(model.graph, list(signals), model.settings)
    training_set = examples.joined([part for part in parts if not part.for_validation])
    tested = examples.joined(
        [
            examples.labelled(
                model.graph, list(signals.values()), asked, start, start + examples.BATCH
            )
            for start in range(0, len(asked.queries), examples.BATCH)
        ]
    )

    def score(left_out: list[str]) -> float:
        kept = {name: signal for name, signal in signals.items() if name not in left_out}
        ranker, held = (
            fit.fit_ranker(training_set.only(signals, kept), kept),
            tested.only(signals, kept),
        )
        return examples.mean_ndcg(held, fit.parts_of(held, kept, ranker).sum(axis=1))

    groups = {name: [name] for name in signals}
    for name, signal in signals.items():
        groups.setdefault(f"all of {signal.link_type}", []).append(name)
    whole = score([])
    return {label: score(names) / whole - 1 for label, names in groups.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--task", action="append", choices=TASKS)
    arguments = parser.parse_args()
    for name in arguments.task or TASKS:
        for label, change in changes(TASKS[name].experiment(arguments.data, N_SHOPPERS)).items():
            print(f"{name:16}{label:22}{change:+.1%}", flush=True)


if __name__ == "__main__":
    main()
