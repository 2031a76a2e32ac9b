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
from .options import Options
from .ranking import Ranking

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

    def lists(self, queries: Sequence[Query], options: Options) -> list[list[Entry]]:
        """One list for each query."""
        graph, allowed = self.graph, self.allowed
        barred = [self.filters.barred(query, options) for query in queries]
        unscored, weights = self.filters.with_gifts(barred), options.weights or UNCHANGED
        batch = Batch(queries, allowed, unscored, considered(options), options.approach, weights)
        scores = self.scorer.score(graph, batch)
        ranking, lists = Ranking(scores, batch, options.fill), []
        for row, query in enumerate(queries):
            builder = ListBuilder(graph, options)
            if self.pins:
                builder.extend(self._pinned(query))
            n_pinned = len(builder.entries)
            if not (query.blank and scores.needs_a_shopper):
                builder.extend(varied(graph, ranking.entries(row), options))
            if options.fill and not builder.full:
                best = fillers(self.best_sellers, allowed, barred[row], 2 * options.k)
                builder.extend(varied(graph, best, options))
            if n_pinned:
                _lift(builder.entries[:n_pinned], builder.entries[n_pinned:])
            lists.append(builder.entries)
        if options.reasons or options.breakdown:
            explain(lists, queries, scores, options.breakdown)
        return lists

    def _pinned(self, query: Query) -> Iterator[Entry]:
        title = query.items.item(0)
        for item in self.pins.get(title, ()):
            if self.allowed.mask[item]:
                yield Entry(int(item), 0.0, False, [Evidence("pinned", 0.0, (title,))])


def _lift(pinned: Sequence[Entry], rest: Sequence[Entry]) -> None:
    """Pins score above the rest, so that sorting by score keeps them in their places."""
    highest = max((entry.score for entry in rest), default=0.0)
    for lead, entry in enumerate(reversed(pinned), 1):
        entry.score = highest + lead
        entry.evidence = [entry.evidence[0]._replace(score=entry.score)]
