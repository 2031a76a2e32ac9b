"""The default: every kind of path, each worth what the shop's own history says."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ....core.arrays import Indices, Weights, require
from ....core.errors import InputError
from ....core.runtime.progress import step
from ....core.sparse.links import Links
from ....core.storage.serialisation import Packed
from ...base.graph import Graph
from ...base.options import LinkWeights
from ...base.query import Batch
from ...base.scorer import Evidence, Scores
from ...base.settings import RecommendSettings
from .candidates import DEPTH, shortlist
from .explanation import Explainer
from .features import Candidates, contributions
from .linear_ranker import Weighing, counted, expanded, personal
from .signals import Basis, Signal, derive_signals, pack_signals, unpack_signals
from .training.report import Lesson


@dataclass(frozen=True, eq=False)
class Blend:
    """score(k) = Σ_signal weight(signal, situation) · features(signal, k); see `blend.features`"""

    stored_signals: Packed
    weighings: Mapping[str, Weighing]
    """By approach. One that has no entry uses its part of the hybrid weights."""
    lesson: Lesson | None
    """None if the weights are the fixed ones."""

    @classmethod
    def prepare(cls, graph: Graph, settings: RecommendSettings) -> Self:
        from .training.fit import learn

        signals = _signals(graph, settings)
        learned = learn(graph, signals, settings.favour) if settings.blend.learn else None
        return cls(pack_signals(signals), *(learned or ({"hybrid": Weighing.fixed(signals)}, None)))

    def updated(self, graph: Graph, settings: RecommendSettings) -> Self:
        """New links with the weights that were learned before."""
        if self.lesson is None:
            return self.prepare(graph, settings)
        return replace(self, stored_signals=pack_signals(_signals(graph, settings)))

    @cached_property
    def signals(self) -> dict[str, Signal]:
        return unpack_signals(self.stored_signals)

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


def _signals(graph: Graph, settings: RecommendSettings) -> dict[str, Signal]:
    with step("Linking items and customers"):
        signals = derive_signals(Basis(graph))
    for name in settings.blend.without:
        if name not in signals:
            raise InputError(f"There is no signal {name!r}. This shop has: {', '.join(signals)}.")
    return {name: signal for name, signal in signals.items() if name not in settings.blend.without}


def _factor(name: str, signal: Signal, weights: LinkWeights) -> float:
    if signal.link_type == "attributes":
        return weights.attribute(name.removeprefix("same "))
    return getattr(weights, signal.link_type, 1.0)
