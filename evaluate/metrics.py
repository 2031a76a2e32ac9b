"""Metrics: precision, recall, NDCG, MAP, MRR, hit rate, coverage, novelty and concentration."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import partial
from itertools import chain
from statistics import NormalDist, fmean
from typing import Any

import numpy as np

from ..core.data.ids import normalised_id
from ..core.ndcg import ndcg
from .significance import LEVEL, Estimate, Values

Lists = Sequence[Sequence[str]]
"""One list for each shopper, with at most k distinct item ids, best first."""

METRIC_LABELS = {
    "precision": "precision",
    "recall": "recall",
    "ndcg": "NDCG",
    "map": "MAP",
    "mrr": "MRR",
    "hit_rate": "hit rate",
    "coverage": "coverage",
    "novelty": "novelty",
    "overlap": "overlap",
    "concentration": "concentration",
}
"""The name that reports show for each metric."""
N_BEST_SELLERS = 20
"""The number of best sellers whose share of the lists `concentration` measures."""


def score_lists(
    lists: Mapping[Any, Iterable[Any]], wanted: Mapping[Any, Iterable[Any]], k: int = 20
) -> dict[str, Estimate]:
    """Score recommendation lists from any library against the items that shoppers wanted.

    >>> score_lists({"ann": ["A", "B"]}, {"ann": ["B"], "bo": ["C"]}, k=2)["recall"].mean
    0.5

    Args:
        lists: By shopper id, item ids, best first.
        wanted: By shopper id, the relevant items. A shopper who has no list scores zero.
        k: The number of items to score from the top of each list.

    Returns:
        `precision`, `recall`, `ndcg`, `map`, `mrr` and `hit_rate`, each with its 95% interval.
    """
    given = distinct(lists)
    truth = {id_: set(items) for id_, items in distinct(wanted).items() if items}
    values = accuracy([given.get(id_, [])[:k] for id_ in truth], list(truth.values()), k)
    return {metric: Estimate.of(column) for metric, column in values.items()}


def distinct(lists: Mapping[Any, Iterable[Any]]) -> dict[str, list[str]]:
    """Normalise all the ids to text, and remove repeated items from each list."""
    text = partial(normalised_id, decimals=True)
    return {text(id_): list(dict.fromkeys(map(text, items))) for id_, items in lists.items()}


def accuracy(
    lists: Lists, wanted: Sequence[Set[str]], k: int, by_length: bool = False
) -> dict[str, Values]:
    """Compute each accuracy metric for each shopper's list.

    Below, h(r) is 1 if the item at rank r was wanted, and otherwise 0.

    precision = Σ h(r) / k, or Σ h(r) / the list's own length if `by_length` is true
    recall    = Σ h(r) / |wanted|
    NDCG      = Σ h(r) / log2(r + 1), divided by the same sum for a perfect list
    MAP       = Σ h(r) · (the precision of the first r) / min(k, |wanted|)
    MRR       = 1 / the first r with h(r) = 1
    """
    hits = np.zeros((len(lists), k), bool)
    for row, (items, truth) in enumerate(zip(lists, wanted, strict=True)):
        hits[row, : len(items)] = [item in truth for item in items]
    found, n_wanted = hits.sum(axis=1), np.array([len(truth) for truth in wanted], int)
    lengths = np.array([max(len(items), 1) for items in lists]) if by_length else k
    return {
        "precision": found / lengths,
        "recall": found / n_wanted,
        "ndcg": ndcg(hits, n_wanted),
        "map": (hits * hits.cumsum(axis=1) / np.arange(1, k + 1)).sum(axis=1) / n_wanted.clip(1, k),
        "mrr": (found > 0) / (hits.argmax(axis=1) + 1),
        "hit_rate": (found > 0).astype(float),
    }


def coverage(lists: Lists, offered: Set[str]) -> Estimate:
    """Return catalogue coverage: the share of the `offered` items that appear in any list.

    `offered` holds the items that could be recommended. The confidence interval is a jackknife
    estimate, which leaves out one list at a time.
    """
    counts = Counter(item for item in chain.from_iterable(lists) if item in offered)
    # Leaving out one list removes the items that appear in no other list.
    alone = np.array([sum(counts[item] == 1 for item in items) for items in lists])
    margin = NormalDist().inv_cdf(1 - LEVEL / 2) * float(np.sqrt((len(lists) - 1) * alone.var()))
    shares = (np.array([0, -margin, margin]) + len(counts)) / max(len(offered), 1)
    return Estimate(*shares.clip(0, 1).tolist())


def novelty(lists: Lists, buyers: Mapping[str, int], n_shoppers: int) -> Estimate:
    """Return how rarely bought the recommended items are, as mean self-information in bits.

    An item scores log2((shoppers + 1) / (the item's buyers + 1)). Empty lists are ignored.
    """
    most = float(np.log2(n_shoppers + 1))
    log_buyers = {item: float(np.log2(buyers.get(item, 0) + 1)) for item in set().union(*lists)}
    bits = [most - fmean([log_buyers[item] for item in items]) for items in lists if items]
    return Estimate.of(np.array(bits), most=most)


def overlap(lists: Lists, best_sellers: Lists) -> Estimate:
    """Return the mean share of recommended items that a best-seller list would also have shown.

    `lists` and `best_sellers` each hold one list per shopper, in the same order.
    """
    pairs = zip(lists, best_sellers, strict=True)
    shares = [len(set(items) & set(usual)) / len(items) for items, usual in pairs if items]
    return Estimate.of(np.array(shares))


def concentration(lists: Lists, best_sellers: Set[str]) -> Estimate:
    """Return the share of all list positions that are taken by the given best sellers."""
    taken = np.array([len(best_sellers & set(items)) for items in lists])
    return Estimate.of(taken * len(lists) / max(sum(map(len, lists)), 1))
