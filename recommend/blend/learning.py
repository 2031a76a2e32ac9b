"""Learn the weights on the inner hold-outs, and note how they did."""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

import numpy as np

from ...core.progress import step
from ..favour import FavourSettings
from ..graph import Graph
from ..options import Approach
from ..signals import Basis, Signal, derive_signals
from .cases import Cases, cases_of, joined, ndcg
from .features import contributions
from .lesson import Check, Lesson
from .softmax import fit_weights
from .trials import MOST_CASES, folds
from .weighing import Weighing, counted, expanded

FEWEST_REQUESTS = 100


def learn(
    graph: Graph, signals: Mapping[str, Signal], favour: FavourSettings
) -> tuple[dict[str, Weighing], Lesson] | None:
    """The weights for each approach, or None if there is too little history."""
    if not signals or graph.purchases.n_links < 2 * FEWEST_REQUESTS:
        return None
    parts: list[Cases] = []
    with step("Replaying the history"):
        for fold in folds(graph, favour):
            inner = derive_signals(Basis(fold.graph))
            for trial in fold.trials:
                parts += cases_of(fold.graph, inner, list(signals), trial)
    taught = [part for part in parts if not part.checking]
    if sum(len(part.sizes) for part in taught) < FEWEST_REQUESTS:
        return None
    with step("Learning what each signal is worth"):
        everything = joined(taught)
        hybrid = _fit(everything, signals, "hybrid")
        weighings = {"hybrid": hybrid}
        for approach in get_args(Approach):
            # A part of the signals has fewer weights, and needs fewer cases.
            if len(counted(signals, approach)) < len(signals):
                weighings[approach] = _fit(
                    joined(taught[:: len(taught) // 150 + 1]), signals, approach
                )
        checks = [
            _check(joined(held), signals, hybrid)
            for situation in MOST_CASES
            if (held := [p for p in parts if p.checking and p.situation == situation])
        ]
        return weighings, Lesson(
            len(everything.sizes), _worth(everything, signals, hybrid), tuple(checks)
        )


def _fit(cases: Cases, signals: Mapping[str, Signal], approach: Approach) -> Weighing:
    used = counted(signals, approach)
    candidates = cases.candidates.only(np.isin(list(signals), list(used)))
    columns = (column[column > 0] for column in candidates.values[::7].T)
    usual = np.array([np.median(column) if len(column) else 1 for column in columns], np.float32)
    fixed = Weighing.fixed(used)
    if not used:
        return fixed
    features, gates = expanded(candidates, usual, list(used.values()), approach)
    return replace(fixed, usual=usual, weights=fit_weights(features, gates, cases, fixed.weights))


def _parts(cases: Cases, signals: Mapping[str, Signal], weighing: Weighing) -> np.ndarray:
    features, gates = expanded(cases.candidates, weighing.usual, list(signals.values()), "hybrid")
    return contributions(features, gates, weighing.weights)


def _worth(cases: Cases, signals: Mapping[str, Signal], weighing: Weighing) -> dict[str, float]:
    parts, starts = _parts(cases, signals, weighing), np.cumsum(cases.sizes) - cases.sizes

    def mean(weights: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(parts * weights[:, None], starts)
        return (sums / np.add.reduceat(weights, starts)[:, None]).mean(axis=0)

    lead = mean(cases.right.astype(np.float32)) - mean(1 / cases.chance)
    return {name: round(float(value), 3) for name, value in zip(signals, lead, strict=False)}


def _check(cases: Cases, signals: Mapping[str, Signal], weighing: Weighing) -> Check:
    sales = cases.candidates.values[:, [one.link_type == "sales" for one in signals.values()]]
    best_sellers = max((ndcg(cases, column) for column in sales.T if column.any()), default=0.0)
    blend = ndcg(cases, _parts(cases, signals, weighing).sum(axis=1))
    return Check(cases.situation, len(cases.sizes), round(blend, 4), round(best_sellers, 4))
