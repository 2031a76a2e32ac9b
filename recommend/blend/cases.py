"""Pose a trial's requests, and note which of their candidates were right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...core.arrays import Indices, Mask, Weights
from ...core.threads import map_ranges
from ..graph import Graph
from ..query import Batch
from ..signals import Signal
from .features import Candidates
from .shortlist import DEPTH, shortlist
from .trials import Trial

WRONG_KEPT = 80
"""About this many of a request's wrong candidates are learned from."""
CHECK_EVERY = 8
"""One batch of requests in this many is kept whole, and out of the fit, to check it on."""
_BATCH = 16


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


def cases_of(
    graph: Graph, signals: Mapping[str, Signal], names: Sequence[str], trial: Trial
) -> list[Cases]:
    """`names` are the model's signals. One that this fold lacks is 0 throughout."""
    task = partial(_cases, graph, [signals.get(name) for name in names], trial)
    return list(map_ranges(task, len(trial.queries), _BATCH)) if trial.queries else []


def _cases(
    graph: Graph, signals: Sequence[Signal | None], trial: Trial, start: int, stop: int
) -> Cases:
    queries, answers = trial.queries[start:stop], trial.answers[start:stop]
    batch = Batch(queries, trial.allowed, [query.items for query in queries], DEPTH)
    listed = shortlist(graph, signals, batch, [DEPTH] * len(queries))
    candidates, sizes = Candidates.of(graph, batch, listed), np.diff(listed.indptr)
    request = np.repeat(np.arange(len(queries)), sizes)
    keys = np.concatenate(
        [row * graph.n_items + one.astype(np.int64) for row, one in enumerate(answers)]
    )
    right = np.isin(request * graph.n_items + listed.items, keys, assume_unique=True)
    n_answers = np.array([len(one) for one in answers], np.int32)
    if start // _BATCH % CHECK_EVERY == 1:
        return Cases(
            trial.situation,
            True,
            candidates,
            sizes,
            n_answers,
            right,
            np.ones_like(right, np.float32),
        )

    # The wrong candidates that several signals favour teach the most, so more of them are kept.
    appeal = np.maximum(candidates.shares, 1e-6).sum(axis=1) ** 1.5
    chance = np.minimum(WRONG_KEPT * appeal / np.bincount(request, appeal)[request], 1)
    chance[right] = 1
    answerable = np.bincount(request[right], minlength=len(queries)) > 0
    kept = answerable[request] & (np.random.default_rng(start).random(len(right)) < chance)
    sizes = np.bincount(request[kept], minlength=len(queries)).astype(np.int32)
    return Cases(
        trial.situation,
        False,
        candidates.take(kept),
        sizes[answerable],
        n_answers[answerable],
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
    request = np.repeat(np.arange(len(cases.sizes)), cases.sizes)
    place = np.arange(len(request)) - (np.cumsum(cases.sizes) - cases.sizes)[request]
    hits = cases.right[np.lexsort((-scores, request))] & (place < k)
    discounts = 1 / np.log2(np.arange(k) + 2)
    ideal = np.cumsum(discounts)[np.minimum(cases.n_answers, k) - 1]
    return float((discounts[place[hits]] / ideal[request[hits]]).sum() / len(cases.sizes))
