"""The request pipeline: filter, score, rank, vary, fill, explain. Each step has its own file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...core.arrays import Indices
from ...core.sparse.allowed import Allowed
from ..base.graph import Graph
from ..base.link_weights import UNCHANGED
from ..base.query import Batch, Query
from ..base.scorer import Evidence, Scorer
from ..methods.popular import Popular
from .diversity import ListBuilder, considered, varied
from .entry import Entry
from .explanation import explain
from .fill import fillers
from .filters import Filters
from .matches import matches
from .options import Options
from .ranking import Ranking
from .reading_order import ReadingOrder

Pins = Mapping[int, Indices]
"""For queries of one title each: by title, the items that head its list."""


@dataclass(eq=False)
class Pipeline:
    """What the lists of one call have in common."""

    graph: Graph
    scorer: Scorer
    best_sellers: Popular
    filters: Filters
    allowed: Allowed
    pins: Pins
    curated: bool
    """Whether matches and next volumes lead. A published method keeps its own order."""

    def lists(self, queries: Sequence[Query], options: Options) -> list[list[Entry]]:
        """One list for each query."""
        barred = [self.filters.barred(query, options) for query in queries]
        batch = Batch(
            queries,
            self.allowed,
            self.filters.with_gifts(barred),
            considered(options),
            options.approach,
            options.weights or UNCHANGED,
            options.repeats,
            options.damping,
        )
        scores = self.scorer.score(self.graph, batch)
        ranking = Ranking(scores, batch, options.fill)
        lists = [
            self._list(batch, query, ranking.entries(row), barred[row], options)
            for row, query in enumerate(queries)
        ]
        if options.reasons or options.breakdown:
            explain(self.graph, batch, lists, scores, options.breakdown)
        return lists

    def _list(
        self, batch: Batch, query: Query, ranked: Iterator[Entry], barred: Indices, options: Options
    ) -> list[Entry]:
        """What leads the list whatever its score, then the ranked items, then best sellers."""
        graph, builder = self.graph, ListBuilder(self.graph, options)
        entries, arranged = builder.entries, iter
        if self.pins:
            builder.extend(self._pinned(query))
        if self.curated:
            order = ReadingOrder(graph, query, self.allowed.mask, barred)
            arranged = order.arranged
            if query.search:
                builder.extend(matches(graph, self.scorer, batch, query.search, barred))
            elif batch.approach != "collaborative" and batch.weights.attribute("series"):
                builder.extend(order.next_volumes())
        n_leading = len(entries)
        builder.extend(arranged(varied(graph, ranked, options)))
        if options.fill and not builder.full:
            score = min([0.0, *(entry.score for entry in entries)])
            best = fillers(graph, self.best_sellers, self.allowed, barred, 2 * options.k, score)
            builder.extend(arranged(varied(graph, best, options)))
        if n_leading:
            _lift(entries[:n_leading], entries[n_leading:])
        elif self.curated and query.search:
            for entry in entries:
                entry.fallback = True
        return entries

    def _pinned(self, query: Query) -> Iterator[Entry]:
        title = query.items.item(0)
        for item in self.pins.get(title, ()):
            if self.allowed.mask[item]:
                yield Entry(int(item), 0.0, False, [Evidence("pinned", 0.0, (title,))])


def _lift(leading: Sequence[Entry], rest: Sequence[Entry]) -> None:
    """What leads scores above the rest, so that sorting by score keeps it in its place."""
    highest = max([0.0, *(entry.score for entry in rest)])
    for lead, entry in enumerate(reversed(leading), 1):
        entry.score = highest + lead
        entry.evidence = [entry.evidence[0]._replace(score=entry.score)]
