"""The rules that shape a ranked list: one edition of a work, caps, variety and reading order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

import numpy as np

from ...core.arrays import Indices, Mask, Weights
from ...core.sparse.links import Links
from ...core.sparse.products import dot_table
from ...core.sparse.top_k import best_first
from ..graph.editions import Equivalents
from ..graph.graph import Graph
from ..scoring.query import Query
from ..scoring.scorer import Evidence
from .entries import Entry
from .options import Options

MAX_RERANKED = 200
"""`variety` and `novelty` reorder at most this many of the best candidates."""
MIN_SCORED_TO_CHOOSE = 40
"""With a cap, `variety` or `novelty`, at least this many items are scored for a list."""
NEXT_VOLUME_WINDOW = 2
"""A next volume leads the list only if it follows one of this many latest items of the shopper."""


def length_to_score(options: Options) -> int:
    """Return how many items to score for a list of `options.k` items.

    Limits per author or series, `variety` and `novelty` need spare items to choose from.
    """
    if options.novelty or options.variety or options.per_author or options.per_series:
        return max(options.k, MIN_SCORED_TO_CHOOSE)
    return options.k


class ListBuilder:
    """Builds a list with one edition of each book, within the limits per author and per series."""

    def __init__(
        self, graph: Graph, options: Options, equivalents: Equivalents, *, one_equivalent: bool
    ) -> None:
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
        self._equivalents = {} if options.editions or not one_equivalent else equivalents
        self._lookalikes = {} if options.editions or not one_equivalent else graph.lookalikes
        self._hidden: set[int] = set()

    @property
    def full(self) -> bool:
        return len(self.entries) == self._length

    def extend(self, candidates: Iterable[Entry]) -> None:
        """Add candidates in order until the list is full.

        A second edition of a book is skipped, and so is an item over an author's or series' limit.
        """
        if self.full:
            return
        entries, works, taken = self.entries, self._works, self._taken
        equivalents, lookalikes, hidden = self._equivalents, self._lookalikes, self._hidden
        for entry in candidates:
            item = entry.item
            work = item if works is None else works.item(item)
            if work not in taken and item not in hidden and (not self._caps or self._admit(item)):
                taken.add(work)
                if item in equivalents:
                    hidden.update(equivalents[item])
                if item in lookalikes:
                    hidden.update(lookalikes[item])
                entries.append(entry)
                if len(entries) == self._length:
                    return

    def _admit(self, item: int) -> bool:
        """Count an item towards the list's limits per author and per series, and return True.

        If a limit is already reached, count nothing and return False.
        """
        groups = [(links.row(item)[0].tolist(), cap, tally) for links, cap, tally in self._caps]
        if any(tally[value] >= cap for values, cap, tally in groups for value in values):
            return False
        for values, _, tally in groups:
            tally.update(values)
        return True


def varied(
    graph: Graph, ranked: Iterator[Entry], options: Options, exposure: Weights | None
) -> Iterator[Entry]:
    """Reorder the best candidates according to the `variety` and `novelty` options.

    `variety` moves an item down if a similar item is higher in the list. `novelty` moves popular
    items down. `exposure` holds the share of shoppers' recommendation lists that contain each item,
    or is None if the shares are unknown.
    """
    if not (options.novelty or options.variety):
        return ranked
    head = list(islice(ranked, MAX_RERANKED))
    order = _reranked(graph, np.array([entry.item for entry in head], np.int32), options, exposure)
    return chain((head[place] for place in order), ranked)


def _reranked(
    graph: Graph, ranked: Indices, options: Options, exposure: Weights | None
) -> Iterator[int]:
    """Yield positions in `ranked` in a new order that favours varied and less popular items.

    The method is maximal marginal relevance (MMR). `options.novelty` lowers popular items:

    relevance(k) = (1 − novelty) · rank_score(k) − novelty · popularity(k)

    `rank_score` falls from 1 for the first item to 0 for the last. Popularity is the log of the
    item's sales, scaled to run from 0 to 1. `exposure`, if given, holds the share of shoppers'
    recommendation lists that contain each item. Popularity is raised to twice that share, up to 1,
    because a new item may be recommended to everyone although it has hardly sold.

    `options.variety` lowers the items that resemble earlier picks. Each pick has the highest (1 −
    v) · relevance − v · similarity to the most similar earlier pick, where v = 0.9 · variety.
    """
    if len(ranked) < 2:
        yield from range(len(ranked))
        return
    rank_score = 1 - np.log1p(np.arange(len(ranked))) / np.log(len(ranked))
    popularity = np.log1p(graph.sales[ranked])
    popularity /= popularity.max() or 1
    if exposure is not None:
        popularity = np.maximum(popularity, np.minimum(2 * exposure[ranked], 1))
    relevance = (1 - options.novelty) * rank_score - options.novelty * popularity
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
    """Return the matrices by which `items` are compared, each with a unit vector for every item.

    There is one matrix each for key phrases, buyers, authors and series.
    """
    attributes = graph.products.attributes
    aspects = [graph.products.descriptors, graph.purchases.T]
    aspects += [attributes[name].values for name in ("author", "series") if name in attributes]
    return [aspect.take(items).unit_rows() for aspect in aspects]


class ReadingOrder:
    """Tracks how far one shopper has got in each series, counting owned and listed volumes."""

    def __init__(self, graph: Graph, query: Query, allowed: Mask, barred: Indices) -> None:
        self._graph, self._query, self._allowed, self._barred = graph, query, allowed, barred
        self._spans = spans = graph.series.span_of
        self._reached: dict[int, int] = {}
        self._furthest_owned: dict[int, int] = {}
        """For each series, the latest volume that the shopper owns."""
        if spans:
            for item in query.taken.tolist():
                if item in spans and self._reach(item):
                    self._furthest_owned[spans[item].sequence] = item

    def next_volumes(self) -> list[Entry]:
        """Return the next volume of each series that the shopper has just been reading."""
        if not self._furthest_owned:
            return []
        graph, sources, found = self._graph, [*self._furthest_owned.values()], []
        all_steps = self._query.steps_since_taking(sources).tolist()
        for source, steps in zip(sources, all_steps, strict=True):
            if steps < NEXT_VOLUME_WINDOW:
                item = graph.series.next_volume(source, graph.sales, self._offered)
                if item is not None:
                    found.append((steps, item, source))
        for _, item, _ in found:
            self._reach(item)
        return [
            Entry(item, 0.0, evidence=[Evidence("next_volume", 0.0, (source,))])
            for _, item, source in sorted(found)
        ]

    def arranged(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Yield the entries, delaying each volume of a series until the previous one is listed."""
        spans, waiting = self._spans, defaultdict(list)
        entry = None
        for entry in entries:
            if entry.item not in spans:
                yield entry
                continue
            held = waiting[spans[entry.item].sequence]
            held.append(entry)
            while ready := next((one for one in held if self._is_ready(one.item)), None):
                held.remove(ready)
                self._reach(ready.item)
                yield _lowered(ready, entry.score)
        left = [one for held in waiting.values() for one in held]
        for one in sorted(left, key=lambda one: spans[one.item].start):
            yield _lowered(one, entry.score if entry else 0.0)

    def _is_ready(self, item: int) -> bool:
        """Return whether a volume of a series can be listed now, or must follow an earlier volume.

        The volume must wait if the previous volume could be recommended and is still new to the
        shopper. The previous volume stops being new once the shopper owns, or has been offered,
        that volume or a later volume.
        """
        span = self._spans[item]
        reached = self._reached.get(span.sequence, -1)
        earlier = self._graph.series.following.T.row(item)[0].tolist()
        return not any(self._spans[one].end > reached and self._offered(one) for one in earlier)

    def _offered(self, item: int) -> bool:
        return self._allowed.item(item) and item not in self._hidden

    @cached_property
    def _hidden(self) -> set[int]:
        return {*self._barred.tolist()}

    def _reach(self, item: int) -> bool:
        """Record that the shopper owns, or is being offered, this volume of a series.

        Returns whether it comes later in the series than every volume recorded before.
        """
        sequence, _, end = self._spans[item]
        if further := end > self._reached.get(sequence, -1):
            self._reached[sequence] = end
        return further


def _lowered(entry: Entry, score: float) -> Entry:
    """Lower an entry's score to at most `score`, after the entry was moved down its list.

    This keeps the list's scores in descending order.
    """
    if entry.score > score:
        entry.score, entry.lowered = score, entry.score - score
    return entry
