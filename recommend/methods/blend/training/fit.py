"""Train the ranker on hold-outs of the shop's own history, and validate it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import get_args

import numpy as np
from threadpoolctl import threadpool_limits

from .....core.arrays import Weights
from .....core.runtime.parallel import map_ranges
from .....core.runtime.progress import step
from ....graph.graph import Graph
from ....scoring.link_weights import Approach
from ....scoring.method_settings import MethodSettings
from ..damping import Damping
from ..features import contributions
from ..linear_ranker import (
    LinearRanker,
    Training,
    TrainingReport,
    ValidationScore,
    expanded,
    of_approach,
    personal,
)
from ..signals import Signals, derive_signals
from .examples import Examples, examples_of, joined, mean_ndcg
from .holdout import MAX_REQUESTS, REPEATS, training_splits
from .pruning import redundant
from .softmax import curvature, fit_weights
from .variety import chosen_damping

MIN_TRAINING_REQUESTS = 100


def train(graph: Graph, signals: Signals, settings: MethodSettings) -> Training | None:
    """Learn how to combine the simple recommenders in `signals`, by predicting hidden purchases.

    Also tunes the score penalties for best sellers and repeated authors.

    Returns None if the history is too short to learn from.
    """
    usual = of_approach(signals, "hybrid")
    if not usual or graph.purchases.n_links < 2 * MIN_TRAINING_REQUESTS:
        return None
    parts = holdout_examples(graph, signals, settings)
    again = [part for part in parts if part.situation == REPEATS and not part.for_validation]
    training_set = [part for part in parts if part.situation != REPEATS and not part.for_validation]
    if sum(len(part.sizes) for part in training_set) < MIN_TRAINING_REQUESTS:
        return None
    with step("Learning what each signal is worth"):
        everything = joined(training_set)
        fits = {"hybrid": partial(fit_pruned, everything, usual)}
        repeated = (
            joined(again)
            if sum(len(part.sizes) for part in again) >= MIN_TRAINING_REQUESTS
            else None
        )
        if repeated:
            fits["repeats"] = partial(fit_ranker, repeated, signals)
        # The content and collaborative rankers have fewer weights, so a sample is enough for them.
        some = joined(training_set[:: len(training_set) // 150 + 1])
        for approach in get_args(Approach):
            if 0 < len(used := of_approach(usual, approach)) < len(usual):
                fits[approach] = partial(fit_ranker, some.only(usual, used), used, approach)
        tasks = list(fits.values())
        with threadpool_limits(1):
            fitted = map_ranges(lambda start, _: tasks[start](), len(tasks), 1)
            rankers = dict(zip(fits, fitted, strict=True))
        worth = _worth(repeated, signals, rankers["repeats"]) if repeated else {}
        worth |= _worth(everything, usual, rankers["hybrid"])
        validation, damping = _validation(graph, parts, signals, rankers)
    return Training(rankers, TrainingReport(len(everything.sizes), worth, validation), damping)


def holdout_examples(graph: Graph, signals: Signals, settings: MethodSettings) -> list[Examples]:
    """Make labelled training examples by hiding parts of the shop's history.

    The simple recommenders in `signals` are rebuilt without the hidden events each time, so that
    they cannot see what they must predict.
    """
    parts = []
    with step("Replaying the history"):
        for split in training_splits(graph, settings):
            inner = derive_signals(split.graph)
            for holdout in split.holdouts:
                names = signals if holdout.situation == REPEATS else of_approach(signals, "hybrid")
                unseen = (
                    "newness" if split.ignore_newness and holdout.situation == "new items" else None
                )
                used = [None if name == unseen else inner.get(name) for name in names]
                parts += examples_of(split.graph, used, holdout)
    return parts


def fit_ranker(examples: Examples, signals: Signals, approach: Approach = "hybrid") -> LinearRanker:
    """Learn the weights that combine the simple recommenders in `signals` into one score.

    Training starts from the default weights. With the "content" `approach`, sales are ignored.
    """
    # Every seventh candidate is enough to estimate the medians.
    columns = (column[column > 0] for column in examples.candidates.values[:, ::7])
    medians = np.array([np.median(column) if len(column) else 1 for column in columns], np.float32)
    highest = examples.candidates.values.max(axis=1, initial=0)
    ceilings = np.where(highest > 0, highest, np.float32(np.inf))
    fixed = replace(LinearRanker.fixed(signals), medians=medians, ceilings=ceilings)
    features, gates = expanded(examples.candidates, fixed, personal(signals), approach)
    return replace(fixed, weights=fit_weights(features, gates, examples, fixed.weights))


def fit_pruned(examples: Examples, signals: Signals) -> LinearRanker:
    """Learn weights for the recommenders in `signals`, drop the redundant ones, and learn again.

    A dropped recommender stays in the returned ranker with weights of zero.
    """
    ranker = fit_ranker(examples, signals)
    features, gates = expanded(examples.candidates, ranker, personal(signals), "hybrid")
    scores = contributions(features, gates, ranker.weights)[1] - np.log(examples.sampling_rate)
    with threadpool_limits(1):
        hessian = curvature(features, gates, examples, scores)
        spared = redundant(ranker.names, ranker.weights, hessian, len(examples.sizes))
    if not spared:
        return ranker
    kept = {name: signal for name, signal in signals.items() if name not in spared}
    ranker = fit_ranker(examples.only(signals, kept), kept).reindexed(signals)
    ranker.weights[[ranker.names.index(name) for name in spared]] = 0
    return ranker


def parts_of(examples: Examples, signals: Signals, ranker: LinearRanker) -> Weights:
    """Return what each simple recommender in `signals` adds to each candidate item's score.

    The result has the shape (candidate, signal).
    """
    counted = personal(signals) & ranker.in_use
    features, gates = expanded(examples.candidates, ranker, counted, "hybrid")
    return contributions(features, gates, ranker.weights)[0].T


def _worth(examples: Examples, signals: Signals, ranker: LinearRanker) -> dict[str, float]:
    """Measure how useful each simple recommender in `signals` is.

    The measure is the mean score that it adds to relevant candidate items, minus the mean score
    that it adds to all candidates.
    """
    parts, starts = parts_of(examples, signals, ranker), np.cumsum(examples.sizes) - examples.sizes

    def mean(weights: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(parts * weights[:, None], starts)
        return (sums / np.add.reduceat(weights, starts)[:, None]).mean(axis=0)

    lead = mean(examples.relevant.astype(np.float32)) - mean(1 / examples.sampling_rate)
    return {name: round(float(value), 3) for name, value in zip(signals, lead, strict=False)}


def _validation(
    graph: Graph, parts: Sequence[Examples], signals: Signals, rankers: Mapping[str, LinearRanker]
) -> tuple[tuple[ValidationScore, ...], Damping | None]:
    """Measure the rankers' accuracy (NDCG) on the validation examples of each kind of request.

    Also returns the penalties for best sellers and repeated authors, tuned on those examples, or
    None if the examples are too few.
    """
    validation, damping = [], None
    for situation in MAX_REQUESTS:
        held = [part for part in parts if part.for_validation and part.situation == situation]
        mixture = "repeats" if situation == REPEATS else "hybrid"
        if held and mixture in rankers:
            examples, used = joined(held), of_approach(signals, mixture)
            scores = parts_of(examples, used, rankers[mixture]).sum(axis=1)
            validation.append(_validated(examples, used, scores))
            if situation in ("members", "visitors"):
                damping = damping or chosen_damping(graph, examples, scores)
    return tuple(validation), damping


def _validated(examples: Examples, signals: Signals, scores: Weights) -> ValidationScore:
    """Return the accuracy (NDCG) of `scores`, and that of the best ranking by sales alone."""
    sales = examples.candidates.values[[one.link_type == "sales" for one in signals.values()]]
    best_sellers = max(
        (mean_ndcg(examples, column) for column in sales if column.any()), default=0.0
    )
    blend = mean_ndcg(examples, scores)
    return ValidationScore(
        examples.situation, len(examples.sizes), round(blend, 4), round(best_sellers, 4)
    )
