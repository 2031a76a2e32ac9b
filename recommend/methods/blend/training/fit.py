"""Train the ranker on hold-outs of the shop's own history, and validate it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import get_args

import numpy as np

from .....core.arrays import Weights
from .....core.runtime.parallel import limit_loaded_pools, map_ranges
from .....core.runtime.progress import step
from ....graph.graph import Graph
from ....scoring.link_weights import Approach
from ....scoring.method_settings import MethodSettings
from ..damping import Damping
from ..linear_ranker import LinearRanker, Training, TrainingReport, ValidationScore, of_approach
from ..signals import Signals, derive_signals
from ..signals.browsing import LookedAt, needs_browsing
from .browsing import MIN_EVIDENCE, sales_after_browsing
from .examples import Examples, examples_of, joined, mean_ndcg
from .holdout import BROWSERS, MAX_REQUESTS, REPEATS, inner_graph, training_splits
from .live import LIVE, live_examples
from .rankers import fit_live, fit_pruned, fit_ranker, parts_of
from .softmax import mean_loss
from .variety import chosen_damping

MIN_TRAINING_REQUESTS = 100
MIN_BROWSING_GAIN = 0.2
"""Browsing must lower the loss of the average held-out request by this much to be used."""


def train(graph: Graph, signals: Signals, settings: MethodSettings) -> Training | None:
    """Learn how to combine the simple recommenders in `signals`, by predicting hidden purchases.

    In a shop that wants views and not sales, hidden views are predicted instead. Also tunes the
    score penalties for best sellers and repeated authors. Browsing (views and carts that led to no
    sale) is ignored if there is too little to learn from, or if it predicts nothing.

    Returns None if the history is too short to learn from.
    """
    if not of_approach(signals, "hybrid") or graph.goal_links.n_links < 2 * MIN_TRAINING_REQUESTS:
        return None
    evidence = len(sales_after_browsing(graph))
    parts = holdout_examples(graph, signals, settings) if evidence >= MIN_EVIDENCE else []
    if not _browsing_helps(parts, of_approach(signals, "hybrid")):
        if graph.has_browsing:
            graph = inner_graph(graph, graph.events.take(graph.is_goal_event), settings, graph.now)
        signals = {name: one for name, one in signals.items() if not needs_browsing(one)}
        parts = holdout_examples(graph, signals, settings)
    with step("Learning what each signal is worth"):
        training = _trained(graph, signals, parts)
    return training and replace(training, browsing_evidence=evidence)


def holdout_examples(graph: Graph, signals: Signals, settings: MethodSettings) -> list[Examples]:
    """Make labelled training examples by hiding parts of the shop's history.

    The simple recommenders in `signals` are rebuilt without the hidden events each time, so that
    they cannot see what they must predict.
    """
    parts = []
    with step("Replaying the history"):
        for number, split in enumerate(training_splits(graph, settings)):
            inner = derive_signals(split.graph)
            for holdout in split.holdouts:
                mixture = "repeats" if holdout.situation == REPEATS else "hybrid"
                hides_newness = split.ignore_newness and holdout.situation == "new items"
                used = [
                    None if hides_newness and name == "newness" else inner.get(name)
                    for name in of_approach(signals, mixture)
                ]
                parts += examples_of(split.graph, used, holdout)
            if number == 0 and split.window:
                used = [inner.get(name) for name in of_approach(signals, "live")]
                parts += live_examples(graph, split, used)
    return parts


def _usual(parts: Sequence[Examples], *, for_validation: bool) -> list[Examples]:
    """Select the batches of ordinary examples, for validation or else for training.

    Batches that simulate repeat purchases or live traffic are left out.
    """
    return [
        part
        for part in parts
        if part.situation not in (REPEATS, LIVE) and part.for_validation == for_validation
    ]


def _joined_if_enough(parts: Sequence[Examples]) -> Examples | None:
    n_requests = sum(len(part.sizes) for part in parts)
    return joined(parts) if n_requests >= MIN_TRAINING_REQUESTS else None


def _sample(parts: Sequence[Examples]) -> Examples:
    return joined(parts[:: len(parts) // 150 + 1])


def _browsing_helps(parts: Sequence[Examples], signals: Signals) -> bool:
    """Test on held-out requests whether views, carts and wish lists improve the predictions.

    The items that a shopper browsed are left out of the test. Training hides the views of the item
    to predict, so a ranker could seem to gain just by avoiding whatever the shopper viewed.
    """
    batches = _usual(parts, for_validation=False)
    if len(batches) < 2 or not _joined_if_enough(batches):
        return False
    batches = batches[:: len(batches) // 200 + 1]
    examples, held_out = joined(batches[::2]), joined(batches[1::2])
    own = held_out.candidates.values[[isinstance(one, LookedAt) for one in signals.values()]]
    of_browser = np.concatenate(
        [np.full(len(part.items), part.situation == BROWSERS) for part in batches[1::2]]
    )

    def loss(used: Signals) -> float:
        ranker = fit_ranker(examples.only(signals, used), used)
        scores = parts_of(held_out.only(signals, used), used, ranker).sum(axis=1)
        return mean_loss(held_out, scores, ~(of_browser & own.any(axis=0)))

    others = {name: one for name, one in signals.items() if not needs_browsing(one)}
    return loss(others) - loss(signals) > MIN_BROWSING_GAIN


def _trained(graph: Graph, signals: Signals, parts: Sequence[Examples]) -> Training | None:
    """Fit a ranking model for each kind of request, and report how well the models predict.

    Each kind, such as "hybrid", "content", "repeats" or "live", uses its own subset of the simple
    recommenders in `signals`. A kind with too few examples in `parts` gets no model. Returns None
    if the ordinary requests have too few examples.
    """
    usual, training_set = of_approach(signals, "hybrid"), _usual(parts, for_validation=False)
    if not (everything := _joined_if_enough(training_set)):
        return None
    again = [part for part in parts if part.situation == REPEATS and not part.for_validation]
    examples = {
        "live": _joined_if_enough([part for part in parts if part.situation == LIVE]),
        "repeats": _joined_if_enough(again),
        "hybrid": everything,
    }
    fits = {"hybrid": partial(fit_pruned, everything, usual)}
    if examples["repeats"]:
        fits["repeats"] = partial(fit_ranker, examples["repeats"], of_approach(signals, "repeats"))
    # The content and collaborative rankers have fewer weights, so a sample is enough for them.
    some = _sample(training_set)
    for approach in get_args(Approach):
        if 0 < len(used := of_approach(usual, approach)) < len(usual):
            fits[approach] = partial(fit_ranker, some.only(usual, used), used, approach)
    tasks = list(fits.values())
    with limit_loaded_pools(1):
        fitted = map_ranges(lambda start, _: tasks[start](), len(tasks), 1)
        rankers = dict(zip(fits, fitted, strict=True))
    if examples["live"]:
        rankers["live"] = fit_live(
            examples["live"], of_approach(signals, "live"), rankers["hybrid"]
        )
    worth: dict[str, float] = {}
    for mixture in "live", "repeats", "hybrid":  # The last figure for a signal is the one kept.
        if own := examples[mixture]:
            worth |= _worth(own, of_approach(signals, mixture), rankers[mixture])
    validation, damping = _validation(graph, parts, signals, rankers)
    return Training(rankers, TrainingReport(len(everything.sizes), worth, validation), damping)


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
