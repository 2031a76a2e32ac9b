"""The `blend` scorer: gather every signal's candidates, rank them, and explain the result."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Self, get_args

import numpy as np

from ....core.arrays import Indices, Mask, Weights, require
from ....core.errors import InputError
from ....core.runtime.progress import step
from ....core.sparse.links import Links
from ....core.sparse.pairs import cells_of
from ....core.storage.serialisation import stored
from ...base.graph import Graph
from ...base.link_weights import UNCHANGED, Approach, LinkWeights
from ...base.method_settings import MethodSettings
from ...base.query import Batch
from ...base.scorer import Evidence, Scores
from .candidates import select_candidates
from .explanation import Explainer
from .features import AGREEMENT, CandidateFeatures, contributions
from .linear_ranker import LinearRanker, expanded, of_approach, personal
from .signals import RETIRED, Signal, Signals, derive_signals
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
        if unknown := [name for name in settings.blend.without if name not in {*signals, *RETIRED}]:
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
        mix = self._mix(batch.approach, batch.weights)
        chosen = select_candidates(graph, mix.signals, batch)
        candidates = CandidateFeatures.of(graph, batch, chosen)
        features, gates = expanded(candidates, mix.medians, mix.personal, batch.approach)
        parts, scores = contributions(features, gates, mix.weights)
        links = Links(chosen.indptr, chosen.items, scores, graph.n_items)

        def explain(rows: Indices, items: Indices, whole: bool) -> list[list[Evidence]]:
            cells = cells_of(links, rows, items)
            tables = parts.take(cells, axis=1), candidates.shares.take(cells, axis=1)
            return mix.explainer.explain(graph, batch, rows, items, *tables, whole)

        return Scores(links, explain, impersonal=gates[AGREEMENT] == 0, needs_a_shopper=True)

    def _mix(self, approach: Approach, weights: LinkWeights) -> "_Mix":
        if weights is UNCHANGED:
            return self._usual_mixes[approach]
        return _Mix.of(self, approach, weights)

    @cached_property
    def _usual_mixes(self) -> dict[Approach, "_Mix"]:
        return {approach: _Mix.of(self, approach, UNCHANGED) for approach in get_args(Approach)}


class _Mix(NamedTuple):
    """The signals that a request leaves on, and what the ranker needs to know of them."""

    signals: list[Signal]
    personal: Mask
    medians: Weights
    weights: Weights
    explainer: Explainer

    @staticmethod
    def of(blend: Blend, approach: Approach, asked: LinkWeights) -> "_Mix":
        signals = of_approach(blend.signals, approach)
        factors = {name: _factor(name, signal, asked) for name, signal in signals.items()}
        ranker = blend.rankers.get(approach, blend.rankers["hybrid"]).reindexed(signals)
        used = compress(signals.items(), ranker.in_use)
        signals = {name: signal for name, signal in used if factors[name]}
        ranker = ranker.reindexed(signals)
        factor = np.array([*map(factors.get, signals), 1], np.float32)[:, None, None]
        # To ask for more of a signal must favour it, even where history gave it no weight.
        extra = np.maximum(factor - 1, 0) * LinearRanker.fixed(signals).weights
        weights = np.minimum(factor, 1) * ranker.weights + extra
        return _Mix(
            [*signals.values()], personal(signals), ranker.medians, weights, Explainer(signals)
        )


def _derived(graph: Graph) -> Signals:
    with step("Linking items and customers"):
        return derive_signals(graph)


def _factor(name: str, signal: Signal, weights: LinkWeights) -> float:
    if signal.link_type == "attributes":
        return weights.attribute(name.removeprefix("same "))
    return getattr(weights, signal.link_type, 1.0)
