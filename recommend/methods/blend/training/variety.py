"""Tune the damping on held-out requests, so that lists are varied and lose little accuracy."""

from itertools import product
from typing import NamedTuple

import numpy as np

from .....core.arrays import Mask, Weights
from .....core.ndcg import ndcg
from .....core.sparse.links import Links
from .....core.sparse.top_k import ranked_cells
from ....graph.graph import Graph
from ..damping import Damping, best_sellers, fame_of
from .examples import Examples

MIN_TUNING_REQUESTS = 100
VARIETY_LENGTH, ACCURACY_LENGTH = 10, 20
"""Variety is measured on a list's first 10 items, and accuracy on its first 20."""
HEAD_PENALTIES = (0.0, 0.15, 0.3, 0.4, 0.5, 0.6)
"""The values of `Damping.head` to try."""
AUTHOR_PENALTIES = (0.0, 0.2, 0.4, 0.5)
"""The values of `Damping.authors` to try."""
MAX_NDCG_LOSS = 0.02
LOSS_WEIGHT = 8
"""Losing 1% of NDCG is accepted only if it cuts `_Trial.excess` by 8 percentage points."""
EXPECTED_SHARE, EXPECTED_ERROR = 0.5, 0.01
"""The real loss of NDCG is about half the predicted loss, with a standard error of 0.01."""
FAIR_SHARE = 0.12
"""The 20 best sellers may fill this share of all places, or twice their sales share if larger."""
CROWDED = 0.15
"""At most this share of lists may be half filled by one author."""


class _Trial(NamedTuple):
    """The variety and accuracy of the validation lists, for one choice of score penalties."""

    excess: float
    """The sum of the amounts by which the lists exceed the `FAIR_SHARE` and `CROWDED` limits."""
    ndcgs: np.ndarray
    expected: float
    """The DCG that the ranker's own probabilities predict."""


def chosen_damping(graph: Graph, examples: Examples, scores: Weights) -> Damping | None:
    """Tune the score penalties for best sellers and repeated authors, for accuracy and variety.

    Tries a grid of values on the validation requests. Returns None if the requests are too few.
    """
    if (n_requests := len(examples.sizes)) < MIN_TUNING_REQUESTS:
        return None
    whole = Links.from_arrays(
        np.append(0, np.cumsum(examples.sizes)), examples.items, scores, graph.n_items
    )
    kept = _contenders(graph, whole)
    table, relevant = whole.where(kept), examples.relevant[kept]
    request, items, scores = table.rows, table.indices, table.weights
    odds = np.exp(whole.weights.astype(float) - scores.max())
    chances = odds[kept] / np.bincount(whole.rows, odds)[request]
    (leaders, sales_share), fame = best_sellers(graph), fame_of(graph)
    authors = graph.products.attributes.get("author")

    def trial(damping: Damping) -> _Trial:
        damped = table.with_weights(scores - damping.penalties(graph, fame, table))
        bounds, cells = ranked_cells(damped, ACCURACY_LENGTH)
        places = np.arange(len(cells)) - bounds[request[cells]]
        hits = np.zeros((n_requests, ACCURACY_LENGTH), bool)
        hits[request[cells], places] = relevant[cells]
        shown = cells[places < VARIETY_LENGTH]
        share = np.isin(items[shown], leaders).mean()
        past_fair, crowded = share - max(FAIR_SHARE, 2 * sales_share), 0.0
        if authors:
            lists = Links.from_pairs(request[shown], items[shown], 1, table.shape)
            counts = lists @ authors.values.with_weights(1)
            crowded = len(np.unique(counts.rows[counts.weights >= VARIETY_LENGTH / 2])) / n_requests
        excess = max(crowded - CROWDED, 0) + max(past_fair, 0)
        return _Trial(
            excess, ndcg(hits, examples.n_answers), chances[cells] @ (1 / np.log2(places + 2))
        )

    plain = trial(Damping(0.0, 0.0))
    choices = [(plain.excess, 0.0, 0.0)]
    if not plain.excess:
        return Damping(0.0, 0.0)
    heads = HEAD_PENALTIES if Damping.fixed(graph).head else [0.0]
    steps = AUTHOR_PENALTIES if authors else [0.0]
    for head, step in product(heads, steps):
        damped = trial(Damping(head, step))
        if (loss := max(_loss(plain, damped), 0)) <= MAX_NDCG_LOSS:
            choices.append((damped.excess + LOSS_WEIGHT * loss, head, step))
    _, head, step = min(choices)
    return Damping(head, step)


def _loss(plain: _Trial, damped: _Trial) -> float:
    """Estimate the share of accuracy (NDCG) lost by penalising best sellers and repeated authors.

    `plain` is the result without the penalties, and `damped` the result with them.

    A few hundred requests can seldom measure a loss of 1%. So the measured loss is averaged, by
    inverse variance, with the loss that the ranker's own probabilities predict.
    """
    losses = (plain.ndcgs - damped.ndcgs) / (plain.ndcgs.mean() or 1)
    expected = EXPECTED_SHARE * (1 - damped.expected / plain.expected)
    variance = losses.var() / len(losses)
    trust = EXPECTED_ERROR**2 / (EXPECTED_ERROR**2 + variance)
    return float(trust * losses.mean() + (1 - trust) * expected)


def _contenders(graph: Graph, scores: Links) -> Mask:
    """Mark the entries of `scores` that are high enough to have a chance of being recommended.

    These are each request's 60 best items, keeping only the best edition of each book.
    """
    _, cells = ranked_cells(scores, 3 * ACCURACY_LENGTH)
    kept = np.zeros(scores.n_links, bool)
    works = (
        scores.rows[cells] * np.int64(graph.n_items)
        + graph.products.work_index[scores.indices[cells]]
    )
    kept[cells[np.unique(works, return_index=True)[1]]] = True
    return kept
