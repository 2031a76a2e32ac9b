"""Pose a trial's requests, and note which of their candidates were right."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .....core.arrays import Indices, Mask, Weights
from .....core.runtime.parallel import map_ranges
from ....base.graph import Graph
from ....base.query import Batch
from ..candidates import DEPTH, shortlist
from ..features import Candidates
from ..signals import Signal
from .holdout import Trial

WRONG_KEPT = 80
"""About this many of a request's wrong candidates are learned from."""
CHECK_EVERY = 8
"""One batch of requests in this many is kept whole, and out of the fit, to check it on."""
BATCH = 16


@dataclass(frozen=True, eq=False)
class Cases:
    situation: str
    checking: bool
    candidates: Candidates
    sizes: Indices
    """The number of candidates of each request."""
    n_answers: Indices
    right: Mask
    chance: Weights
    """The probability with which each candidate was kept."""

    @property
    def request(self) -> np.ndarray:
        """The request of each candidate."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def only(self, names: Iterable[str], kept: Iterable[str]) -> "Cases":
        """The same candidates, with only some of the named signals."""
        return replace(self, candidates=self.candidates.only(np.isin(list(names), list(kept))))


def cases_of(graph: Graph, signals: Sequence[Signal | None], trial: Trial) -> list[Cases]:
    """Some cases to check on, and the rest thinned to learn from. A signal of None is always 0."""
    task = partial(_batch_of_cases, graph, signals, trial)
    return list(map_ranges(task, len(trial.queries), BATCH)) if trial.queries else []


def posed(
    graph: Graph, signals: Sequence[Signal | None], trial: Trial, start: int, stop: int
) -> Cases:
    """These requests of a trial, with all their candidates."""
    queries, answers = trial.queries[start:stop], trial.answers[start:stop]
    batch = Batch(queries, trial.allowed, [query.items for query in queries], DEPTH)
    listed = shortlist(graph, signals, batch, [DEPTH] * len(queries))
    sizes, n_answers = np.diff(listed.indptr), np.array([len(one) for one in answers], np.int32)
    firsts = np.arange(len(queries)) * graph.n_items
    offered = np.repeat(firsts, sizes) + listed.items
    right = np.isin(offered, np.repeat(firsts, n_answers) + np.concatenate(answers), True)
    candidates, chance = Candidates.of(graph, batch, listed), np.ones(len(right), np.float32)
    return Cases(trial.situation, True, candidates, sizes, n_answers, right, chance)


def _batch_of_cases(
    graph: Graph, signals: Sequence[Signal | None], trial: Trial, start: int, stop: int
) -> Cases:
    cases = posed(graph, signals, trial, start, stop)
    return cases if start // BATCH % CHECK_EVERY == 1 else _thinned(cases, seed=start)


def _thinned(cases: Cases, seed: int) -> Cases:
    """The wrong candidates that several signals favour teach the most, so more of them are kept."""
    request, right, n_requests = cases.request, cases.right, len(cases.sizes)
    appeal = np.maximum(cases.candidates.shares, 1e-6).sum(axis=1) ** 1.5
    chance = np.minimum(WRONG_KEPT * appeal / np.bincount(request, appeal)[request], 1)
    chance[right] = 1
    answerable = np.bincount(request[right], minlength=n_requests) > 0
    kept = answerable[request] & (np.random.default_rng(seed).random(len(right)) < chance)
    return Cases(
        cases.situation,
        False,
        cases.candidates.take(kept),
        np.bincount(request[kept], minlength=n_requests).astype(np.int32)[answerable],
        cases.n_answers[answerable],
        right[kept],
        chance[kept].astype(np.float32),
    )


def joined(parts: Sequence[Cases]) -> Cases:
    def column(owners: Sequence[object], name: str) -> np.ndarray:
        return np.concatenate([getattr(owner, name) for owner in owners])

    tables = [part.candidates for part in parts]
    candidates = Candidates(*(column(tables, name) for name in ("values", "shares", "situation")))
    rest = (column(parts, name) for name in ("sizes", "n_answers", "right", "chance"))
    return Cases(parts[0].situation, parts[0].checking, candidates, *rest)


def ndcg(cases: Cases, scores: Weights, k: int = 20) -> float:
    """The mean NDCG@k of the requests, with their candidates in the order of these scores."""
    request = cases.request
    place = np.arange(len(request)) - (np.cumsum(cases.sizes) - cases.sizes)[request]
    hits = cases.right[np.lexsort((-scores, request))] & (place < k)
    discounts = 1 / np.log2(np.arange(k) + 2)
    ideal = np.cumsum(discounts)[np.minimum(cases.n_answers, k) - 1]
    return float((discounts[place[hits]] / ideal[request[hits]]).sum() / len(cases.sizes))
