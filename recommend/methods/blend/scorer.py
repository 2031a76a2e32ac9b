"""The `blend` scorer: gather every signal's candidates, rank them, and explain the result."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from ....core.arrays import Indices, Mask, Weights
from ....core.errors import InputError
from ....core.runtime.progress import step
from ....core.sparse.links import Links
from ....core.sparse.pairs import cells_of
from ....core.storage.serialisation import stored
from ...graph.graph import Graph
from ...scoring.link_weights import UNCHANGED, LinkWeights
from ...scoring.method_settings import MethodSettings
from ...scoring.query import Batch
from ...scoring.scorer import Evidence, Scores
from .candidates import select_candidates
from .damping import Damping, fame_of
from .explanation import Explainer
from .exposure import Exposure
from .features import CandidateFeatures, contributions
from .linear_ranker import LinearRanker, Mixture, Training, expanded, of_approach, personal
from .signals import Signal, Signals, derive_signals
from .signals.browsing import Browsed, FromBrowsing, is_useful_unlearned
from .training.browsing import is_outdated, share_of_views


@stored("signals", "training", "damping", "fame", "exposure")
@dataclass(frozen=True, eq=False)
class Blend:
    """The default method: a learned weighted sum of simple recommenders, called signals.

    score(k) = Σ_signal weight(signal, situation) · features(signal, k); see `features.py`
    """

    signals: Signals
    training: Training | None
    """The learned weights and their report, or None if the default weights are used."""
    damping: Damping
    fame: Weights
    """How much of a best seller each item is, for damping. See `fame_of`."""
    exposure: Exposure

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
        """Rebuild the `blend` scorer for changed data, reusing the weights in `training` if given.

        Unlike `prepare`, this accepts an unknown name in `settings.blend.without`, the list of
        simple recommenders to leave out. One that existed before may have disappeared with its
        data.
        """
        return cls._of(graph, _derived(graph), settings, training)

    @classmethod
    def _of(
        cls, graph: Graph, signals: Signals, settings: MethodSettings, training: Training | None
    ) -> Self:
        signals = {name: one for name, one in signals.items() if name not in settings.blend.without}
        if settings.blend.learn and (training is None or is_outdated(training, graph)):
            from .training.fit import train

            training = train(graph, signals, settings) or training
        if training:
            learned = training.rankers["hybrid"].names
            signals = {
                n: one for n, one in signals.items() if n in learned or is_useful_unlearned(one)
            }
        damping = training.damping if training and training.damping else Damping.fixed(graph)
        blend = cls(signals, training, damping, fame_of(graph), Exposure.none(graph))
        return replace(blend, exposure=Exposure.of(graph, blend))

    @cached_property
    def rankers(self) -> Mapping[str, LinearRanker]:
        if self.training:
            return self.training.rankers
        return {"hybrid": LinearRanker.fixed(self.signals)}

    def score(self, graph: Graph, batch: Batch) -> Scores:
        if all(query.blank for query in batch.queries):
            # Nothing is known about these shoppers, so the caller gives them best sellers.
            nothing = Links.empty(len(batch), graph.n_items)
            return Scores(nothing, lambda *_: [], needs_a_shopper=True, proved=True)
        mixture, batch = _mixture_of(batch), batch.without_browsing()
        mix = self._mix(mixture, batch.weights, Browsed.of(graph, batch))
        weights = mix.ranker.weights
        if mixture == "live" and batch.trend:
            weights = np.add(weights, mix.live_change * batch.trend.trust, dtype=np.float32)
        chosen = select_candidates(graph, mix.signals, batch)
        candidates = CandidateFeatures.of(graph, batch, chosen)
        features, gates = expanded(candidates, mix.ranker, mix.agreeing, mixture)
        parts, scores = contributions(features, gates, weights)
        links = Links(chosen.indptr, chosen.items, scores, graph.n_items)
        if batch.damping and (mix.damping.head or mix.damping.authors):
            damped = scores - mix.damping.penalties(graph, self.fame, links)
            links = Links(chosen.indptr, chosen.items, damped, graph.n_items)

        def explain(rows: Indices, items: Indices, whole: bool) -> list[list[Evidence]]:
            cells = cells_of(links, rows, items)
            tables = parts.take(cells, axis=1), candidates.shares.take(cells, axis=1)
            evidence = mix.explainer.explain(graph, batch, rows, items, *tables, whole)
            if whole:
                for causes, cell in zip(evidence, cells.tolist(), strict=True):
                    if change := links.weights.item(cell) - scores.item(cell):
                        causes.append(Evidence("damping", change))
            return evidence

        impersonal = candidates.unreached(mix.personal)
        return Scores(links, explain, impersonal, needs_a_shopper=True, proved=True)

    def _mix(self, mixture: Mixture, weights: LinkWeights, browsed: Browsed) -> "_Mix":
        """Return the simple recommenders that a request uses, with the ranker that combines them.

        The result is cached if the request leaves `weights` at their defaults.
        """
        if weights is not UNCHANGED:
            return _Mix.of(self, mixture, weights, browsed)
        if (key := (mixture, browsed)) not in self._usual_mixes:
            self._usual_mixes[key] = _Mix.of(self, mixture, weights, browsed)
        return self._usual_mixes[key]

    @cached_property
    def _usual_mixes(self) -> dict[tuple[Mixture, Browsed], "_Mix"]:
        return {}


class _Mix(NamedTuple):
    """All that is needed to score one request with the `blend` method.

    It holds the simple recommenders (signals) to use, their weights, the penalties for best sellers
    and repeated authors, and the object that chooses reasons.
    """

    signals: list[Signal]
    personal: Mask
    agreeing: Mask
    """The personal signals of the "agreement" gate. A browsing signal joins once it is learned."""
    ranker: LinearRanker
    live_change: Weights
    """What a fully trusted trend adds to the ranker's weights."""
    damping: Damping
    explainer: Explainer

    @staticmethod
    def of(blend: Blend, mixture: Mixture, asked: LinkWeights, browsed: Browsed) -> "_Mix":
        """Select the simple recommenders that `mixture`, such as "content" or "hybrid", allows.

        Their weights are adjusted by the multipliers that the request gives in `asked`. A
        recommender that uses views or carts is left out if the shoppers have `browsed` nothing that
        it can use.
        """
        signals = {
            name: signal
            for name, signal in of_approach(blend.signals, mixture).items()
            if not isinstance(signal, FromBrowsing) or signal.applies(browsed)
        }
        if mixture not in blend.rankers:  # Under fixed weights, a second trend only costs time.
            signals.pop("slow trend", None)
        factors = {name: _factor(name, signal, asked) for name, signal in signals.items()}
        learned = blend.rankers.get(mixture, blend.rankers["hybrid"])
        share = share_of_views(blend.training)
        ranker = learned.reindexed(signals, share)
        used = compress(signals.items(), ranker.in_use)
        signals = {name: signal for name, signal in used if factors[name]}
        ranker = ranker.reindexed(signals)
        factor = np.array([*map(factors.get, signals), 1], np.float32)[:, None, None]
        # A factor above 1 adds default weight, so it helps even a signal that learned almost none.
        extra = np.maximum(factor - 1, 0) * LinearRanker.fixed(signals).weights
        weights = trusting = np.minimum(factor, 1) * ranker.weights + extra
        if mixture == "live":
            without_trend = blend.rankers["hybrid"].reindexed(signals, share).weights
            without_trend[:-1][[one.link_type == "trend" for one in signals.values()]] = 0
            weights = np.minimum(factor, 1) * without_trend + extra
        damping = blend.damping
        if mixture in ("content", "repeats"):
            # The content approach must not use sales, and a repeat purchase may be a best seller.
            damping = replace(damping, head=0.0)
        is_unlearned = [
            isinstance(one, FromBrowsing) and name not in learned.names
            for name, one in signals.items()
        ]
        return _Mix(
            [*signals.values()],
            personal(signals),
            personal(signals) & ~np.array(is_unlearned, bool),
            replace(ranker, weights=weights.astype(np.float32)),
            (trusting - weights).astype(np.float32),
            damping,
            Explainer(signals),
        )


def _mixture_of(batch: Batch) -> Mixture:
    if batch.approach != "hybrid":
        return batch.approach
    if batch.repeats:
        return "repeats"
    return "live" if batch.trend and batch.trend.trust else "hybrid"


def _derived(graph: Graph) -> Signals:
    with step("Linking items and customers"):
        return derive_signals(graph)


def _factor(name: str, signal: Signal, weights: LinkWeights) -> float:
    """Return the request's multiplier for one simple recommender, `signal`, called `name`.

    `weights` has a multiplier for each kind of data, such as similar text or the same author.
    """
    if signal.link_type == "attributes":
        return weights.attribute("series" if name == "next volume" else name.removeprefix("same "))
    return getattr(weights, signal.link_type, 1.0)
