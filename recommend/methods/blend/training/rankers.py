"""Fit one ranker's weights to labelled examples."""

from dataclasses import replace
from itertools import compress

import numpy as np

from .....core.arrays import Weights
from .....core.runtime.parallel import limit_loaded_pools
from ....scoring.link_weights import Approach
from ..features import contributions
from ..linear_ranker import LinearRanker, expanded, personal
from ..signals import Signals
from .examples import Examples
from .pruning import redundant
from .softmax import curvature, fit_weights


def fit_ranker(examples: Examples, signals: Signals, approach: Approach = "hybrid") -> LinearRanker:
    """Learn the weights that combine the simple recommenders in `signals` into one score.

    Training starts from the default weights. With the "content" `approach`, sales are ignored.
    """
    return _fitted(examples, signals, _scaled_for(examples, signals), approach)


def fit_live(examples: Examples, signals: Signals, hybrid: LinearRanker) -> LinearRanker:
    """Learn the ranking weights to use while live events show what shoppers are choosing now.

    Training starts from the weights for ordinary requests, `hybrid`, and keeps their scaling. A
    request can then use a weighted average of the two sets of weights.
    """
    start = hybrid.reindexed(signals)
    kept = dict(compress(signals.items(), start.in_use))
    examples, start = examples.only(signals, kept), start.reindexed(kept)
    is_trend, scaled = (
        [one.link_type == "trend" for one in kept.values()],
        _scaled_for(examples, kept),
    )
    start.medians[is_trend] = scaled.medians[is_trend]
    return _with_zeros(_fitted(examples, kept, start, "hybrid"), signals)


def _scaled_for(examples: Examples, signals: Signals) -> LinearRanker:
    """Return an untrained ranker whose input scaling is measured from the examples.

    The ranker has the default weights. For each simple recommender in `signals`, it records the
    median positive score and the highest score.
    """
    # Every seventh candidate is enough to estimate the medians.
    columns = (column[column > 0] for column in examples.candidates.values[:, ::7])
    medians = np.array([np.median(column) if len(column) else 1 for column in columns], np.float32)
    highest = examples.candidates.values.max(axis=1, initial=0)
    ceilings = np.where(highest > 0, highest, np.float32(np.inf))
    return replace(LinearRanker.fixed(signals), medians=medians, ceilings=ceilings)


def _fitted(
    examples: Examples, signals: Signals, start: LinearRanker, approach: Approach
) -> LinearRanker:
    features, gates = expanded(examples.candidates, start, personal(signals), approach)
    return replace(start, weights=fit_weights(features, gates, examples, start.weights))


def _with_zeros(ranker: LinearRanker, signals: Signals) -> LinearRanker:
    """Extend `ranker` to all the recommenders in `signals`, giving the added ones zero weight."""
    wider = ranker.reindexed(signals)
    wider.weights[:-1][[name not in ranker.names for name in signals]] = 0
    return wider


def fit_pruned(examples: Examples, signals: Signals) -> LinearRanker:
    """Learn weights for the recommenders in `signals`, drop the redundant ones, and learn again.

    A dropped recommender stays in the returned ranker with weights of zero.
    """
    ranker = fit_ranker(examples, signals)
    features, gates = expanded(examples.candidates, ranker, personal(signals), "hybrid")
    scores = contributions(features, gates, ranker.weights)[1] - np.log(examples.sampling_rate)
    with limit_loaded_pools(1):
        hessian = curvature(features, gates, examples, scores)
        spared = redundant(ranker.names, ranker.weights, hessian, len(examples.sizes))
    if not spared:
        return ranker
    kept = {name: signal for name, signal in signals.items() if name not in spared}
    return _with_zeros(fit_ranker(examples.only(signals, kept), kept), signals)


def parts_of(examples: Examples, signals: Signals, ranker: LinearRanker) -> Weights:
    """Return what each simple recommender in `signals` adds to each candidate item's score.

    The result has the shape (candidate, signal).
    """
    counted = personal(signals) & ranker.in_use
    features, gates = expanded(examples.candidates, ranker, counted, "hybrid")
    return contributions(features, gates, ranker.weights)[0].T
