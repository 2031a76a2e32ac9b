"""What each signal adds to the default model: the change in NDCG@20 when it is left out.

python -m benchmarks.signals [--task NAME]...

The weights are fitted again without the signal, on the same candidates, and scored on a sample of
the test shoppers.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.tasks import DATA, TASKS
from tuijian.evaluate import Trial
from tuijian.recommend.methods.blend.signals import Basis, derive_signals
from tuijian.recommend.methods.blend.training import examples as cases
from tuijian.recommend.methods.blend.training import fit as learning
from tuijian.recommend.methods.blend.training import holdout as trials
from tuijian.recommend.request.filters import Masks
from tuijian.recommend.request.shopper import seed

N_SHOPPERS = 2000


def as_inner_trial(trial: Trial) -> trials.Trial:
    shop = trial.recommender
    graph, favour = shop.model.graph, shop.model.settings.favour
    queries = [seed(graph, case.shopper, favour, shop.search)[0] for case in trial.cases]
    wanted = (graph.items.ids.indices(case.wanted) for case in trial.cases)
    # An item that the model does not know stays an answer, under a position that nothing has.
    answers = [np.where(items < 0, -(10**9), items) for items in wanted]
    return trials.Trial("test", Masks(graph.products).allowed(trial.request)[0], queries, answers)


def changes(trial: Trial) -> dict[str, float]:
    model, asked = trial.recommender.model, as_inner_trial(trial)
    signals = derive_signals(Basis(model.graph))
    parts = learning.replay(model.graph, list(signals), model.settings.favour)
    taught = cases.joined([part for part in parts if not part.checking])
    tested = cases.joined(
        [
            cases.posed(model.graph, list(signals.values()), asked, start, start + cases.BATCH)
            for start in range(0, len(asked.queries), cases.BATCH)
        ]
    )

    def score(left_out: list[str]) -> float:
        kept = {name: signal for name, signal in signals.items() if name not in left_out}
        weighing, held = (
            learning.weigh(taught.only(signals, kept), kept),
            tested.only(signals, kept),
        )
        return cases.ndcg(held, learning.parts_of(held, kept, weighing).sum(axis=1))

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
        for label, change in changes(TASKS[name].trial(arguments.data, N_SHOPPERS)).items():
            print(f"{name:16}{label:22}{change:+.1%}", flush=True)


if __name__ == "__main__":
    main()
