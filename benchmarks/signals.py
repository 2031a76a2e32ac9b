"""Measure how NDCG@20 changes when each signal (base recommender) is left out of the default.

python -m benchmarks.signals [--task NAME]... [--without "NAME+NAME"]...

No test file is scored. Part of each training file is held out for validation. The ranker is fitted
on the rest, with and without the signal, on the same candidates. `--without` leaves out a group of
signals together.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.tasks import DATA, TASKS
from tuijian.recommend import Model
from tuijian.recommend.methods.blend.linear_ranker import of_approach
from tuijian.recommend.methods.blend.signals import derive_signals
from tuijian.recommend.methods.blend.training import examples, fit, holdout, rankers

MIN_VALIDATION_REQUESTS = 150
"""A kind of request, such as visitors, is reported only with this many validation requests."""


def changes(model: Model, groups: list[str] | None) -> dict[str, dict[str, float]]:
    """Return the relative change in NDCG without each group of signals, by kind of request."""
    split = next(holdout.training_splits(model.graph, model.settings))
    signals = of_approach(derive_signals(split.graph), "hybrid")
    parts = fit.holdout_examples(split.graph, signals, model.settings)
    training_set = examples.joined(
        [part for part in parts if not part.for_validation and part.situation != holdout.REPEATS]
    )
    validation = [
        examples.joined(
            [
                examples.labelled(
                    split.graph, [*signals.values()], one, at, at + examples.REQUESTS_PER_BATCH
                )
                for at in range(0, len(one.queries), examples.REQUESTS_PER_BATCH)
            ]
        )
        for one in split.holdouts
        if len(one.queries) >= MIN_VALIDATION_REQUESTS and one.situation != holdout.REPEATS
    ]

    def scores(left_out: list[str]) -> np.ndarray:
        kept = {name: signal for name, signal in signals.items() if name not in left_out}
        ranker = rankers.fit_ranker(training_set.only(signals, kept), kept)
        held = (one.only(signals, kept) for one in validation)
        sums = ((one, rankers.parts_of(one, kept, ranker).sum(axis=1)) for one in held)
        return np.array([examples.mean_ndcg(one, summed) for one, summed in sums])

    whole, situations = scores([]), [one.situation for one in validation]
    alone = [
        max(examples.mean_ndcg(one, row) for row in one.candidates.values) for one in validation
    ]
    found = {group: scores(group.split("+")) for group in groups or signals}
    return {
        group: dict(zip(situations, figures / whole - 1, strict=True))
        for group, figures in (found | {"all but the best one": np.array(alone)}).items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--task", action="append", choices=TASKS)
    parser.add_argument("--without", action="append")
    arguments = parser.parse_args()
    for name in arguments.task or [name for name, task in TASKS.items() if not task.cold]:
        model = TASKS[name].experiment(arguments.data, 1).recommender.model
        for group, by_situation in changes(model, arguments.without).items():
            cells = "".join(f"{key:>12} {change:+6.1%}" for key, change in by_situation.items())
            print(f"{name:16}{group:22}{cells}", flush=True)


if __name__ == "__main__":
    main()
