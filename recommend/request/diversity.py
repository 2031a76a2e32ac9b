"""Diversity: one edition of a work, caps on authors and series, and MMR re-ranking."""

from collections import Counter

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.sparse.top_k import best_first
from ..base.graph import Graph
from .options import Options


class ListBuilder:
    """Builds a list with one edition of each work, within the caps on authors and series."""

    def __init__(self, graph: Graph, options: Options) -> None:
        self.items: list[int] = []
        self._length = options.k
        self._works = None if options.editions else graph.products.work_index
        attributes = graph.products.attributes
        self._caps = [
            (attributes[name].values, cap, Counter[int]())
            for name, cap in (("author", options.per_author), ("series", options.per_series))
            if cap and name in attributes
        ]
        self._taken: set[int] = set()

    @property
    def full(self) -> bool:
        return len(self.items) == self._length

    def extend(self, candidates: Indices) -> None:
        """Take what fits, in order, until the list is full."""
        for place in range(len(candidates)):
            if len(self.items) == self._length:
                return
            item = candidates.item(place)
            work = item if self._works is None else self._works.item(item)
            if work not in self._taken and (not self._caps or self._admit(item)):
                self._taken.add(work)
                self.items.append(item)

    def _admit(self, item: int) -> bool:
        groups = [(links.row(item)[0].tolist(), cap, tally) for links, cap, tally in self._caps]
        if any(tally[value] >= cap for values, cap, tally in groups for value in values):
            return False
        for values, _, tally in groups:
            tally.update(values)
        return True


def reranked(graph: Graph, ranked: Indices, options: Options) -> Indices:
    """Reorder candidates by the dials for novelty and variety (maximal marginal relevance).

    relevance(k) = (1 − novelty) · rank_score(k) − novelty · popularity(k)
    Both terms are logarithmic, from 0 to 1.
    Each pick has the best (1 − v) · relevance − v · similarity to earlier picks, where
    v = 0.9 · variety.
    """
    if len(ranked) < 2 or not (options.novelty or options.variety):
        return ranked
    rank_score = 1 - np.log1p(np.arange(len(ranked))) / np.log(len(ranked))
    popularity = np.log1p(graph.sales[ranked])
    relevance = (1 - options.novelty) * rank_score - options.novelty * popularity / (
        popularity.max() or 1
    )
    if not options.variety:
        return ranked[best_first(relevance)]
    similarity, dial = _similarity(graph, ranked), 0.9 * options.variety
    nearest = np.zeros(len(ranked))
    order = []
    for _ in ranked:
        order.append(np.argmax((1 - dial) * relevance - dial * nearest))
        relevance[order[-1]] = -np.inf
        nearest = np.maximum(nearest, similarity[order[-1]])
    return ranked[order]


def _similarity(graph: Graph, items: Indices) -> Weights:
    """For each pair, the highest cosine by phrases, by buyers, by author or by series."""
    attributes = graph.products.attributes
    aspects = [graph.products.descriptors, graph.purchases.T]
    aspects += [attributes[name].values for name in ("author", "series") if name in attributes]
    rows = [aspect.take(items).normalised().csr for aspect in aspects]
    return np.sqrt(np.max([(row @ row.T).toarray() for row in rows], axis=0))
