"""The default: every kind of path, each worth what the shop's own history says."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ....core.arrays import Indices, Weights, require
from ....core.errors import InputError
from ....core.runtime.progress import step
from ....core.sparse.links import Links
from ....core.storage.serialisation import stored
from ...base.graph import Graph
from ...base.options import LinkWeights
from ...base.query import Batch
from ...base.scorer import Evidence, Scores
from ...base.settings import RecommendSettings
from .candidates import DEPTH, shortlist
from .explanation import Explainer
from .features import Candidates, contributions
from .linear_ranker import Weighing, counted, expanded, personal
from .signals import Basis, Signal, Signals, derive_signals
from .training.report import Lesson


@stored("stored_signals", "weighings", "lesson")
@dataclass(frozen=True, eq=False)
class Blend:
    """score(k) = Σ_signal weight(signal, situation) · features(signal, k); see `blend.features`"""

    signals: Signals
    weighings: Mapping[str, Weighing]
    """By approach. One that has no entry uses its part of the hybrid weights."""
    lesson: Lesson | None
    """None if the weights are the fixed ones."""

    @classmethod
    def prepare(cls, graph: Graph, settings: RecommendSettings) -> Self:
        signals = _derived(graph)
        if unknown := [name for name in settings.blend.without if name not in signals]:
            raise InputError(
                f"There is no signal {unknown[0]!r}. This shop has: {', '.join(signals)}."
            )
        return cls._trained(graph, _wanted(signals, settings), settings)

    def updated(self, graph: Graph, settings: RecommendSettings, retrain: bool = False) -> Self:
        """New signals, with the weights that were learned before unless `retrain` is set.

        The settings were checked at the build. A signal that they leave out may since have gone.
        """
        signals = _wanted(_derived(graph), settings)
        if retrain or self.lesson is None:
            return self._trained(graph, signals, settings)
        return replace(self, signals=signals)

    @classmethod
    def _trained(cls, graph: Graph, signals: Signals, settings: RecommendSettings) -> Self:
        from .training.fit import learn

        learned = learn(graph, signals, settings.favour) if settings.blend.learn else None
        return cls(signals, *(learned or ({"hybrid": Weighing.fixed(signals)}, None)))

    def score(self, graph: Graph, batch: Batch) -> Scores:
        signals, usual, weights = self._in_use(batch)
        used = list(signals.values())
        # Nothing is known of a blank query, so it gets plain best sellers from the request path.
        depths = [0 if query.blank else max(DEPTH, batch.k // 5) for query in batch.queries]
        listed = shortlist(graph, used, batch, depths)
        candidates = Candidates.of(graph, batch, listed)
        parts = contributions(*expanded(candidates, usual, used, batch.approach), weights)
        explainer = Explainer(graph, signals)

        def why(row: int, items: Indices, whole: bool) -> list[list[Evidence]]:
            start, stop = listed.indptr[row : row + 2]
            rows = start + listed.items[start:stop].searchsorted(items)
            query, shares = batch.queries[row], candidates.shares[rows]
            return explainer.explain(query, items, parts[rows], shares, whole)

        links = Links(listed.indptr, listed.items, parts.sum(axis=1), graph.n_items)
        return Scores(links, why, impersonal=listed.values[:, personal(used)].sum(axis=1) == 0)

    def _in_use(self, batch: Batch) -> tuple[dict[str, Signal], Weights, Weights]:
        """The signals that a request leaves on, with their usual values and their weights."""
        signals = counted(self.signals, batch.approach)
        factors = {name: _factor(name, signal, batch.weights) for name, signal in signals.items()}
        signals = {name: signal for name, signal in signals.items() if factors[name]}
        weighing = self.weighings.get(batch.approach, self.weighings["hybrid"])
        if weighing.names == tuple(signals) and set(factors.values()) == {1}:
            return signals, weighing.usual, weighing.weights
        weighing, fixed = weighing.carried_to(signals), Weighing.fixed(signals)
        factor = np.array([*map(factors.get, signals), 1], np.float32)[:, None, None]
        # To ask for more of a signal must favour it, even where history gave it no weight.
        weights = (
            np.minimum(factor, 1) * weighing.weights + np.maximum(factor - 1, 0) * fixed.weights
        )
        return signals, weighing.usual, weights

    def check(self) -> None:
        require("hybrid" in self.weighings, "the blend has no weights")


def _derived(graph: Graph) -> Signals:
    with step("Linking items and customers"):
        return derive_signals(Basis(graph))


def _wanted(signals: Signals, settings: RecommendSettings) -> Signals:
    return {name: signal for name, signal in signals.items() if name not in settings.blend.without}


def _factor(name: str, signal: Signal, weights: LinkWeights) -> float:
    if signal.link_type == "attributes":
        return weights.attribute(name.removeprefix("same "))
    return getattr(weights, signal.link_type, 1.0)
