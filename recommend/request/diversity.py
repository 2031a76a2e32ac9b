"""Diversity: one edition of a work, caps on authors and series, and MMR re-ranking."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from ...core.arrays import Indices
from ...core.sparse.links import Links
from ...core.sparse.products import dot_table
from ...core.sparse.top_k import best_first
from ..graph.editions import Equivalents
from ..graph.graph import Graph
from .entry import Entry
from .options import Options

RERANKED = 200
"""How many of the best candidates the dials may reorder."""
CONSIDERED = 40


def considered(options: Options) -> int:
    """The length of list to score for. Dials and caps need more to choose from than they list."""
    choosy = options.novelty or options.variety or options.per_author or options.per_series
    return max(options.k, CONSIDERED) if choosy else options.k


class ListBuilder:
    """Builds a list with no work twice and no equivalents, within the caps on authors and series."""

    def __init__(self, graph: Graph, options: Options, equivalents: Equivalents) -> None:
        self.entries: list[Entry] = []
        self._length = options.k
        self._works = None if options.editions else graph.products.work_index
        attributes = graph.products.attributes
        self._caps = [
            (attributes[name].values, cap, Counter[int]())
            for name, cap in (("author", options.per_author), ("series", options.per_series))
            if cap and name in attributes
        ]
        self._taken: set[int] = set()
        self._equivalents, self._hidden = {} if options.editions else equivalents, set[int]()

    @property
    def full(self) -> bool:
        return len(self.entries) == self._length

    def extend(self, candidates: Iterable[Entry]) -> None:
        """Take what fits, in order, until the list is full."""
        entries, works, taken = self.entries, self._works, self._taken
        equivalents, hidden = self._equivalents, self._hidden
        for entry in () if self.full else candidates:
            item = entry.item
            work = item if works is None else works.item(item)
            if work not in taken and item not in hidden and (not self._caps or self._admit(item)):
                taken.add(work)
                if item in equivalents:
                    hidden.update(equivalents[item])
                entries.append(entry)
                if len(entries) == self._length:
                    return

    def _admit(self, item: int) -> bool:
        groups = [(links.row(item)[0].tolist(), cap, tally) for links, cap, tally in self._caps]
        if any(tally[value] >= cap for values, cap, tally in groups for value in values):
            return False
        for values, _, tally in groups:
            tally.update(values)
        return True


def varied(graph: Graph, ranked: Iterator[Entry], options: Options) -> Iterator[Entry]:
    """The same candidates, with the best of them reordered by the dials."""
    if not (options.novelty or options.variety):
        return ranked
    head = list(islice(ranked, RERANKED))
    order = _reranked(graph, np.array([entry.item for entry in head], np.int32), options)
    return chain((head[place] for place in order), ranked)


def _reranked(graph: Graph, ranked: Indices, options: Options) -> Iterator[int]:
    """Maximal marginal relevance: the candidates' places, in the order that the dials give.

    relevance(k) = (1 − novelty) · rank_score(k) − novelty · popularity(k)
    Both terms are logarithmic, from 0 to 1.
    Each pick has the best (1 − v) · relevance − v · similarity to earlier picks, where
    v = 0.9 · variety.
    """
    if len(ranked) < 2:
        yield from range(len(ranked))
        return
    rank_score = 1 - np.log1p(np.arange(len(ranked))) / np.log(len(ranked))
    popularity = np.log1p(graph.sales[ranked])
    relevance = (1 - options.novelty) * rank_score - options.novelty * popularity / (
        popularity.max() or 1
    )
    if not options.variety:
        yield from best_first(relevance).tolist()
        return
    aspects, dial = _aspects(graph, ranked), 0.9 * options.variety
    nearest, everyone = np.zeros(len(ranked)), np.arange(len(ranked), dtype=np.int32)
    for _ in ranked:
        pick = int(np.argmax((1 - dial) * relevance - dial * nearest))
        yield pick
        relevance[pick] = -np.inf
        for vectors in aspects:
            cosines = dot_table(vectors, everyone, everyone[pick : pick + 1])[:, 0]
            nearest = np.maximum(nearest, np.sqrt(cosines))


def _aspects(graph: Graph, items: Indices) -> list[Links]:
    """The items' unit vectors by phrases, buyers, author and series. The highest cosine counts."""
    attributes = graph.products.attributes
    aspects = [graph.products.descriptors, graph.purchases.T]
    aspects += [attributes[name].values for name in ("author", "series") if name in attributes]
    return [aspect.take(items).unit_rows() for aspect in aspects]
