"""Training examples for the ranker: each held-out request's candidates, labelled."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .....core.arrays import Indices, Mask, Weights, ranks_within
from .....core.ndcg import ndcg
from .....core.runtime.parallel import map_ranges
from .....core.sparse.links import sets_of
from ....base.graph import Graph
from ....base.query import Batch
from ..candidates import select_candidates
from ..features import CandidateFeatures
from ..signals import Signal
from .holdout import HoldoutSet

NEGATIVES_KEPT = 80
"""About this many of a request's wrong candidates are learned from."""
VALIDATE_EVERY = 8
"""One batch of requests in this many is kept whole, and out of the fit, for validation."""
BATCH = 16
LENGTH = 40
"""Candidates are gathered as for a list this long, so that the ranker also sees weak ones."""


@dataclass(frozen=True, eq=False)
class Examples:
    """The candidates of some requests of one situation, such as members, each labelled."""

    situation: str
    for_validation: bool
    candidates: CandidateFeatures
    sizes: Indices
    """The number of candidates of each request."""
    n_answers: Indices
    relevant: Mask
    sampling_rate: Weights
    """The probability with which each candidate was kept."""
    items: Indices
    """The item of each candidate."""

    @property
    def request(self) -> np.ndarray:
        """The request of each candidate."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def only(self, names: Iterable[str], kept: Iterable[str]) -> "Examples":
        """The same candidates, with only some of the named signals."""
        return replace(self, candidates=self.candidates.only(np.isin(list(names), list(kept))))


def examples_of(
    graph: Graph, signals: Sequence[Signal | None], holdout: HoldoutSet
) -> list[Examples]:
    """A hold-out's examples in batches: some whole, for validation, and the rest sampled.

    A signal of None is always 0.
    """
    task = partial(_batch_of_examples, graph, signals, holdout)
    return list(map_ranges(task, len(holdout.queries), BATCH)) if holdout.queries else []


def labelled(
    graph: Graph, signals: Sequence[Signal | None], holdout: HoldoutSet, start: int, stop: int
) -> Examples:
    """These requests of a hold-out, with all their candidates."""
    queries, answers = holdout.queries[start:stop], holdout.answers[start:stop]
    batch = Batch(
        queries, holdout.allowed, sets_of([holdout.barred(query) for query in queries]), LENGTH
    )
    chosen = select_candidates(graph, signals, batch)
    sizes, n_answers = np.diff(chosen.indptr), np.array([len(one) for one in answers], np.int32)
    firsts = np.arange(len(queries)) * graph.n_items
    offered = np.repeat(firsts, sizes) + chosen.items
    relevant = np.isin(
        offered, np.repeat(firsts, n_answers) + np.concatenate(answers), assume_unique=True
    )
    candidates, sampling_rate = (
        CandidateFeatures.of(graph, batch, chosen),
        np.ones(len(relevant), np.float32),
    )
    return Examples(
        holdout.situation, True, candidates, sizes, n_answers, relevant, sampling_rate, chosen.items
    )


def _batch_of_examples(
    graph: Graph, signals: Sequence[Signal | None], holdout: HoldoutSet, start: int, stop: int
) -> Examples:
    examples = labelled(graph, signals, holdout, start, stop)
    return (
        examples
        if start // BATCH % VALIDATE_EVERY == 1
        else _with_sampled_negatives(examples, seed=start)
    )


def _with_sampled_negatives(examples: Examples, seed: int) -> Examples:
    """Negative sampling. Wrong candidates that many signals favour teach most, so more are kept."""
    request, relevant, n_requests = examples.request, examples.relevant, len(examples.sizes)
    appeal = np.maximum(examples.candidates.shares, 1e-6).sum(axis=0) ** 1.5
    sampling_rate = np.minimum(NEGATIVES_KEPT * appeal / np.bincount(request, appeal)[request], 1)
    sampling_rate[relevant] = 1
    answerable = np.bincount(request[relevant], minlength=n_requests) > 0
    kept = answerable[request] & (np.random.default_rng(seed).random(len(relevant)) < sampling_rate)
    return Examples(
        examples.situation,
        False,
        examples.candidates.take(kept),
        np.bincount(request[kept], minlength=n_requests).astype(np.int32)[answerable],
        examples.n_answers[answerable],
        relevant[kept],
        sampling_rate[kept].astype(np.float32),
        examples.items[kept],
    )


def joined(parts: Sequence[Examples]) -> Examples:
    """Several batches of examples as one."""
    tables = zip(*(part.candidates for part in parts), strict=True)
    candidates = CandidateFeatures(*(np.hstack(table) for table in tables))
    names = "sizes", "n_answers", "relevant", "sampling_rate", "items"
    rest = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
    return Examples(parts[0].situation, parts[0].for_validation, candidates, *rest)


def mean_ndcg(examples: Examples, scores: Weights, k: int = 20) -> float:
    """The mean NDCG@k of the requests, with their candidates in the order of these scores."""
    places = ranks_within(examples.request, -scores)
    found = examples.relevant & (places < k)
    hits = np.zeros((len(examples.sizes), k), bool)
    hits[examples.request[found], places[found]] = True
    return float(ndcg(hits, examples.n_answers).mean())
