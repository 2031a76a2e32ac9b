"""Learn the weights on the inner hold-outs, and note how they did."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from .....core.arrays import Weights
from .....core.runtime.progress import step
from ....base.favour import FavourSettings
from ....base.graph import Graph
from ....base.options import Approach
from ..features import contributions
from ..linear_ranker import Weighing, counted, expanded
from ..signals import Basis, Signals, derive_signals
from .examples import Cases, cases_of, joined, ndcg
from .holdout import MOST_CASES, folds
from .report import Check, Lesson
from .softmax import fit_weights

FEWEST_REQUESTS = 100


def learn(
    graph: Graph, signals: Signals, favour: FavourSettings
) -> tuple[dict[str, Weighing], Lesson] | None:
    """The weights for each approach, or None if there is too little history."""
    if not signals or graph.purchases.n_links < 2 * FEWEST_REQUESTS:
        return None
    parts = replay(graph, list(signals), favour)
    taught = [part for part in parts if not part.checking]
    if sum(len(part.sizes) for part in taught) < FEWEST_REQUESTS:
        return None
    with step("Learning what each signal is worth"):
        everything = joined(taught)
        hybrid = weigh(everything, signals)
        weighings = {"hybrid": hybrid}
        # A part of the signals has fewer weights, and needs fewer cases.
        some = joined(taught[:: len(taught) // 150 + 1])
        for approach in get_args(Approach):
            if 0 < len(used := counted(signals, approach)) < len(signals):
                weighings[approach] = weigh(some.only(signals, used), used, approach)
        checks = [
            _check(joined(held), signals, hybrid)
            for situation in MOST_CASES
            if (held := [part for part in parts if part.checking and part.situation == situation])
        ]
        worth = _worth(everything, signals, hybrid)
    return weighings, Lesson(len(everything.sizes), worth, tuple(checks))


def replay(graph: Graph, names: Sequence[str], favour: FavourSettings) -> list[Cases]:
    """The cases of every inner hold-out, each from signals that were derived without it."""
    parts = []
    with step("Replaying the history"):
        for fold in folds(graph, favour):
            inner = derive_signals(Basis(fold.graph))
            for trial in fold.trials:
                parts += cases_of(fold.graph, [inner.get(name) for name in names], trial)
    return parts


def weigh(cases: Cases, signals: Signals, approach: Approach = "hybrid") -> Weighing:
    columns = (column[column > 0] for column in cases.candidates.values[::7].T)
    usual = np.array([np.median(column) if len(column) else 1 for column in columns], np.float32)
    fixed = Weighing.fixed(signals)
    features, gates = expanded(cases.candidates, usual, list(signals.values()), approach)
    return replace(fixed, usual=usual, weights=fit_weights(features, gates, cases, fixed.weights))


def parts_of(cases: Cases, signals: Signals, weighing: Weighing) -> Weights:
    """Each signal's part of each candidate's score."""
    features, gates = expanded(cases.candidates, weighing.usual, list(signals.values()), "hybrid")
    return contributions(features, gates, weighing.weights)


def _worth(cases: Cases, signals: Signals, weighing: Weighing) -> dict[str, float]:
    parts, starts = parts_of(cases, signals, weighing), np.cumsum(cases.sizes) - cases.sizes

    def mean(weights: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(parts * weights[:, None], starts)
        return (sums / np.add.reduceat(weights, starts)[:, None]).mean(axis=0)

    lead = mean(cases.right.astype(np.float32)) - mean(1 / cases.chance)
    return {name: round(float(value), 3) for name, value in zip(signals, lead, strict=False)}


def _check(cases: Cases, signals: Signals, weighing: Weighing) -> Check:
    sales = cases.candidates.values[:, [one.link_type == "sales" for one in signals.values()]]
    best_sellers = max((ndcg(cases, column) for column in sales.T if column.any()), default=0.0)
    blend = ndcg(cases, parts_of(cases, signals, weighing).sum(axis=1))
    return Check(cases.situation, len(cases.sizes), round(blend, 4), round(best_sellers, 4))
