"""The `blend` scorer: gather every signal's candidates, rank them, and explain the result."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ....core.arrays import Indices, Weights, require
from ....core.errors import InputError
from ....core.runtime.progress import step
from ....core.sparse.links import Links
from ....core.storage.serialisation import stored
from ...base.graph import Graph
from ...base.link_weights import LinkWeights
from ...base.method_settings import MethodSettings
from ...base.query import Batch
from ...base.scorer import Evidence, Scores
from .candidates import DEPTH, select_candidates
from .explanation import Explainer
from .features import CandidateFeatures, contributions
from .linear_ranker import LinearRanker, expanded, of_approach, personal
from .signals import Signal, Signals, derive_signals
from .training.report import TrainingReport


@stored("rankers", "report")
@dataclass(frozen=True, eq=False)
class Training:
    """What was learned from the shop's history."""

    rankers: Mapping[str, LinearRanker]
    """By approach. One that has no entry uses its part of the hybrid weights."""
    report: TrainingReport

    def check(self) -> None:
        require("hybrid" in self.rankers, "the blend has no weights")


@stored("signals", "training")
@dataclass(frozen=True, eq=False)
class Blend:
    """score(k) = Σ_signal weight(signal, situation) · features(signal, k); see `features.py`"""

    signals: Signals
    training: Training | None
    """None if the weights are the fixed ones."""

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        signals = _derived(graph)
        if unknown := [name for name in settings.blend.without if name not in signals]:
            raise InputError(
                f"There is no signal {unknown[0]!r}. This shop has: {', '.join(signals)}."
            )
        return cls._of(graph, signals, settings, None)

    @classmethod
    def updated(cls, graph: Graph, settings: MethodSettings, training: Training | None) -> Self:
        """The signals of a changed graph, with weights that were learned before, if any.

        The settings were checked at the build. A signal that they leave out may since have gone.
        """
        return cls._of(graph, _derived(graph), settings, training)

    @classmethod
    def _of(
        cls, graph: Graph, signals: Signals, settings: MethodSettings, training: Training | None
    ) -> Self:
        signals = {name: one for name, one in signals.items() if name not in settings.blend.without}
        if training is None and settings.blend.learn:
            from .training.fit import train

            learned = train(graph, signals, settings)
            training = learned and Training(*learned)
        return cls(signals, training)

    @cached_property
    def rankers(self) -> Mapping[str, LinearRanker]:
        fixed = {"hybrid": LinearRanker.fixed(self.signals)}
        return self.training.rankers if self.training else fixed

    def score(self, graph: Graph, batch: Batch) -> Scores:
        signals, medians, weights = self._in_use(batch)
        used = list(signals.values())
        # Nothing is known of a blank query, so it gets plain best sellers from the request path.
        depths = [0 if query.blank else max(DEPTH, batch.depth // 5) for query in batch.queries]
        chosen = select_candidates(graph, used, batch, depths)
        candidates = CandidateFeatures.of(graph, batch, chosen)
        parts = contributions(*expanded(candidates, medians, used, batch.approach), weights)
        explainer = Explainer(graph, signals)

        def why(row: int, items: Indices, whole: bool) -> list[list[Evidence]]:
            start, stop = chosen.indptr[row : row + 2]
            rows = start + chosen.items[start:stop].searchsorted(items)
            query, shares = batch.queries[row], candidates.shares[rows]
            return explainer.explain(query, items, parts[rows], shares, whole)

        links = Links(chosen.indptr, chosen.items, parts.sum(axis=1), graph.n_items)
        return Scores(links, why, impersonal=chosen.values[:, personal(used)].sum(axis=1) == 0)

    def _in_use(self, batch: Batch) -> tuple[dict[str, Signal], Weights, Weights]:
        """The signals that a request leaves on, with their medians and their weights."""
        signals = of_approach(self.signals, batch.approach)
        factors = {name: _factor(name, signal, batch.weights) for name, signal in signals.items()}
        signals = {name: signal for name, signal in signals.items() if factors[name]}
        ranker = self.rankers.get(batch.approach, self.rankers["hybrid"])
        if ranker.names == tuple(signals) and set(factors.values()) == {1}:
            return signals, ranker.medians, ranker.weights
        ranker, fixed = ranker.reindexed(signals), LinearRanker.fixed(signals)
        factor = np.array([*map(factors.get, signals), 1], np.float32)[:, None, None]
        # To ask for more of a signal must favour it, even where history gave it no weight.
        weights = np.minimum(factor, 1) * ranker.weights + np.maximum(factor - 1, 0) * fixed.weights
        return signals, ranker.medians, weights


def _derived(graph: Graph) -> Signals:
    with step("Linking items and customers"):
        return derive_signals(graph)


def _factor(name: str, signal: Signal, weights: LinkWeights) -> float:
    if signal.link_type == "attributes":
        return weights.attribute(name.removeprefix("same "))
    return getattr(weights, signal.link_type, 1.0)
