"""Training examples for the ranker: held-out requests' candidates, labelled relevant or not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .....core.arrays import Indices, Mask, Weights, ranks_within
from .....core.ndcg import ndcg
from .....core.runtime.parallel import map_ranges
from .....core.sparse.links import sets_of
from ....graph.graph import Graph
from ....scoring.query import Batch
from ..candidates import select_candidates
from ..features import CandidateFeatures
from ..signals import Signal
from .holdout import HoldoutSet

NEGATIVES_KEPT = 80
"""Training samples about this many irrelevant candidates from each request."""
VALIDATE_EVERY = 8
"""One batch of requests in this many is used for validation, with all its candidates."""
REQUESTS_PER_BATCH = 16
TRAINING_LIST_LENGTH = 40
"""Candidates are collected for a list of this length, so that training also sees weak ones."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Training data: the candidate items of several requests, labelled relevant or not.

    The requests are all of one kind (`situation`), such as "members" or "visitors".
    """

    situation: str
    for_validation: bool
    candidates: CandidateFeatures
    sizes: Indices
    """The number of candidates of each request."""
    n_answers: Indices
    """The number of held-out items of each request, including any that are not candidates."""
    relevant: Mask
    """For each candidate, whether it is one of its request's held-out items."""
    sampling_rate: Weights
    """The probability with which each candidate was kept."""
    items: Indices
    """The item of each candidate."""

    @property
    def request(self) -> np.ndarray:
        """The index of the request that each candidate belongs to."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def only(self, names: Iterable[str], kept: Iterable[str]) -> "Examples":
        """Return the examples with the scores of only the recommenders that are named in `kept`.

        `names` lists, in order, all the recommenders whose scores the examples hold now.
        """
        return replace(self, candidates=self.candidates.only(np.isin(list(names), list(kept))))


def examples_of(
    graph: Graph, signals: Sequence[Signal | None], holdout: HoldoutSet
) -> list[Examples]:
    """Make batches of labelled training examples from requests whose true next items are known.

    Validation batches keep all their candidate items, and training batches only a sample of the
    irrelevant ones. A recommender in `signals` that is None scores 0.
    """
    task = partial(_batch_of_examples, graph, signals, holdout)
    return (
        list(map_ranges(task, len(holdout.queries), REQUESTS_PER_BATCH)) if holdout.queries else []
    )


def labelled(
    graph: Graph,
    signals: Sequence[Signal | None],
    holdout: HoldoutSet,
    start: int = 0,
    stop: int | None = None,
) -> Examples:
    """Collect the candidate items for requests `start` to `stop` of `holdout`, and label them.

    A candidate is relevant if it is among the shopper's items that were hidden for the test.
    """
    queries, answers = holdout.queries[start:stop], holdout.answers[start:stop]
    batch = Batch(
        queries,
        holdout.allowed,
        sets_of([holdout.barred(query) for query in queries]),
        TRAINING_LIST_LENGTH,
        trend=holdout.trend,
    ).without_browsing()
    chosen = select_candidates(graph, signals, batch)
    sizes, n_answers = np.diff(chosen.indptr), np.array([len(one) for one in answers], np.int32)
    # Encode each (request, item) pair as one integer, so that `isin` can match the pairs.
    offsets = np.arange(len(queries)) * graph.n_items
    offered = np.repeat(offsets, sizes) + chosen.items
    held_out = np.repeat(offsets, n_answers) + np.concatenate(answers)
    return Examples(
        situation=holdout.situation,
        for_validation=True,
        candidates=CandidateFeatures.of(graph, batch, chosen),
        sizes=sizes,
        n_answers=n_answers,
        relevant=np.isin(offered, held_out, assume_unique=True),
        sampling_rate=np.ones(len(offered), np.float32),
        items=chosen.items,
    )


def _batch_of_examples(
    graph: Graph, signals: Sequence[Signal | None], holdout: HoldoutSet, start: int, stop: int
) -> Examples:
    examples = labelled(graph, signals, holdout, start, stop)
    if start // REQUESTS_PER_BATCH % VALIDATE_EVERY == 1:
        return examples
    return with_sampled_negatives(examples, seed=start)


def with_sampled_negatives(examples: Examples, seed: int) -> Examples:
    """Keep every relevant candidate item, and a random sample of the irrelevant ones.

    An irrelevant candidate that many recommenders score highly teaches the model most, so it is
    more likely to be kept. Requests without a relevant candidate are dropped.
    """
    request, relevant, n_requests = examples.request, examples.relevant, len(examples.sizes)
    appeal = np.maximum(examples.candidates.shares, 1e-6).sum(axis=0) ** 1.5
    sampling_rate = np.minimum(NEGATIVES_KEPT * appeal / np.bincount(request, appeal)[request], 1)
    sampling_rate[relevant] = 1
    answerable = np.bincount(request[relevant], minlength=n_requests) > 0
    kept = answerable[request] & (np.random.default_rng(seed).random(len(relevant)) < sampling_rate)
    return Examples(
        situation=examples.situation,
        for_validation=False,
        candidates=examples.candidates.take(kept),
        sizes=np.bincount(request[kept], minlength=n_requests).astype(np.int32)[answerable],
        n_answers=examples.n_answers[answerable],
        relevant=relevant[kept],
        sampling_rate=sampling_rate[kept].astype(np.float32),
        items=examples.items[kept],
    )


def joined(parts: Sequence[Examples]) -> Examples:
    """Concatenate several batches of examples into one."""
    tables = zip(*(part.candidates for part in parts), strict=True)
    return Examples(
        situation=parts[0].situation,
        for_validation=parts[0].for_validation,
        candidates=CandidateFeatures(*(np.hstack(table) for table in tables)),
        sizes=np.concatenate([part.sizes for part in parts]),
        n_answers=np.concatenate([part.n_answers for part in parts]),
        relevant=np.concatenate([part.relevant for part in parts]),
        sampling_rate=np.concatenate([part.sampling_rate for part in parts]),
        items=np.concatenate([part.items for part in parts]),
    )


def mean_ndcg(examples: Examples, scores: Weights, k: int = 20) -> float:
    """Rank each request's candidates by `scores`, and return the mean NDCG@k."""
    places = ranks_within(examples.request, -scores)
    found = examples.relevant & (places < k)
    hits = np.zeros((len(examples.sizes), k), bool)
    hits[examples.request[found], places[found]] = True
    return float(ndcg(hits, examples.n_answers).mean())
