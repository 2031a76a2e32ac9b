"""Reading order: the next volume leads a list, and no volume comes before the one before it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from ...core.arrays import Indices, Mask
from ..graph.graph import Graph
from ..scoring.query import Query
from ..scoring.scorer import Evidence
from .entry import Entry

LATEST = 2
"""A next volume leads the list if it follows one of the shopper's latest so many items."""


class ReadingOrder:
    """How far one shopper has come in each sequence, by what they have and what is listed."""

    def __init__(self, graph: Graph, query: Query, allowed: Mask, barred: Indices) -> None:
        self._graph, self._query, self._allowed, self._barred = graph, query, allowed, barred
        self._spans = spans = graph.series.span_of
        self._reached: dict[int, int] = {}
        self._latest: dict[int, int] = {}
        """By sequence, the shopper's own item that reaches furthest."""
        for item in query.taken.tolist() if spans else ():
            if item in spans and self._reach(item):
                self._latest[spans[item].sequence] = item

    def next_volumes(self) -> list[Entry]:
        """The best-selling edition of each volume that follows one of the latest items."""
        if not self._latest:
            return []
        graph, query, found = self._graph, self._query, []
        all_steps = query.steps
        for source in self._latest.values():
            steps = all_steps.item(query.items.searchsorted(source))
            following = graph.series.following.row(source)[0].tolist() if steps < LATEST else ()
            if offered := [item for item in following if self._offered(item)]:
                found.append((steps, max(offered, key=graph.sales.item), source))
        for _, item, _ in found:
            self._reach(item)
        return [
            Entry(item, 0.0, False, [Evidence("next_volume", 0.0, (source,))])
            for _, item, source in sorted(found)
        ]

    def arranged(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """The same entries, but a volume waits until the one before it has been listed."""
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
        sequence, _, end = self._spans[item]
        if further := end > self._reached.get(sequence, -1):
            self._reached[sequence] = end
        return further


def _lowered(entry: Entry, score: float) -> Entry:
    if entry.score > score:
        entry.score, entry.lowered = score, entry.score - score
    return entry
