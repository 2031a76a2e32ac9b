"""The request pipeline: filter, score, rank, vary, fill, explain. Each step has its own file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from ...core.arrays import Indices
from ...core.sparse.retrieval import Allowed
from ..filtering.filters import Filters
from ..graph.editions import Equivalents
from ..graph.graph import Graph
from ..methods.popular import Popular
from ..scoring.link_weights import UNCHANGED
from ..scoring.query import Batch, Query
from ..scoring.scorer import Evidence, Scorer, Scores
from .diversity import ListBuilder, considered, varied
from .entry import Entry
from .explanation import explain
from .fill import fillers
from .matches import matches
from .options import Options
from .ranking import Ranking
from .reading_order import ReadingOrder

Pins = Mapping[int, Indices]
"""For queries of one title each: by title, the items that head its list."""
MOST_PAGES = 20
"""Further into a list than this, earlier pages are made several at a time."""


@dataclass(eq=False)
class Pipeline:
    """What the lists of one call have in common."""

    graph: Graph
    scorer: Scorer
    best_sellers: Popular
    filters: Filters
    allowed: Allowed
    equivalents: Equivalents
    pins: Pins = field(default_factory=dict)
    curated: bool = False
    """Whether matches and next volumes lead. A published method keeps its own order."""

    def lists(self, queries: Sequence[Query], options: Options) -> list[list[Entry]]:
        """One list for each query."""
        return self.scored_lists(queries, options)[0]

    def scored_lists(
        self, queries: Sequence[Query], options: Options, scores: Scores | None = None
    ) -> tuple[list[list[Entry]], Scores]:
        """With their scores. Given those of a wider request, it chooses among its candidates."""
        if options.offset:
            batch, scores, lists = self._later_page(queries, options)
        else:
            batch, scores, lists = self._ranked(queries, options, scores)
        if options.reasons or options.breakdown:
            explain(self.graph, batch, lists, scores, options.breakdown)
        return lists, scores

    def _later_page(
        self, queries: Sequence[Query], options: Options
    ) -> tuple[Batch, Scores, list[list[Entry]]]:
        """Each earlier page is made as it was shown, so that no page repeats another.

        A longer list has more candidates, and may not start as a shorter one does.
        """
        offset = min(options.offset, self.graph.n_items)
        lists: list[list[Entry]] = [[] for _ in queries]
        ends = [*range(offset, 0, -max(options.k, offset // MOST_PAGES))][::-1]
        for end in [*ends, offset + options.k]:
            longer = options.model_copy(update={"k": end})
            batch, scores, fresh = self._ranked(queries, longer)
            for row, entries in enumerate(fresh):
                builder = self._builder(queries[row], longer)
                builder.extend(chain(lists[row], entries))
                lists[row] = builder.entries
        return batch, scores, [entries[offset:] for entries in lists]  # pyright: ignore[reportPossiblyUnboundVariable]

    def _ranked(
        self, queries: Sequence[Query], options: Options, scores: Scores | None = None
    ) -> tuple[Batch, Scores, list[list[Entry]]]:
        barred = [self.filters.barred(query, options, self.equivalents) for query in queries]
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
        scores = scores or self.scorer.score(self.graph, batch)
        ranking = Ranking(scores, batch, options.fill)
        lists = [
            self._list(batch, query, ranking.entries(row), barred[row], options)
            for row, query in enumerate(queries)
        ]
        return batch, scores, lists

    def _list(
        self, batch: Batch, query: Query, ranked: Iterator[Entry], barred: Indices, options: Options
    ) -> list[Entry]:
        """What leads the list whatever its score, then the ranked items, then best sellers."""
        graph, builder = self.graph, self._builder(query, options)
        entries, arranged = builder.entries, iter
        if self.pins:
            builder.extend(self._pinned(query))
        if self.curated:
            order = ReadingOrder(graph, query, self.allowed.mask, barred)
            arranged = order.arranged
            if query.search:
                unmatched = self.filters.barred(
                    query.with_looked_at_open(), options, self.equivalents
                )
                builder.extend(matches(graph, self.scorer, batch, query.search, unmatched))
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

    def _builder(self, query: Query, options: Options) -> ListBuilder:
        """A search finds both a set and its volumes, and a published method keeps both."""
        apart = self.curated and not query.search
        return ListBuilder(self.graph, options, self.equivalents if apart else {})

    def _pinned(self, query: Query) -> Iterator[Entry]:
        title = query.items.item(0)
        for item in self.pins.get(title, ()):
            if self.allowed.mask[item] and item not in query.skipped:
                yield Entry(int(item), 0.0, False, [Evidence("pinned", 0.0, (title,))])


def _lift(leading: Sequence[Entry], rest: Sequence[Entry]) -> None:
    """What leads scores above the rest, so that sorting by score keeps it in its place."""
    highest = max([0.0, *(entry.score for entry in rest)])
    for lead, entry in enumerate(reversed(leading), 1):
        entry.score = highest + lead
        entry.evidence = [entry.evidence[0]._replace(score=entry.score)]
