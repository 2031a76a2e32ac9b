"""The steps that make every list and shelf: filter, score, apply list rules, fill and explain."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from ...core.arrays import Indices, Weights
from ...core.sparse.retrieval import Allowed
from ..filtering.filters import Filters, barred_items
from ..graph.graph import Graph
from ..graph.trend import Trend
from ..methods.blend.scorer import Blend
from ..methods.popular import Popular
from ..methods.similar_items import Similar
from ..reasons.choice import shown_causes
from ..scoring.link_weights import UNCHANGED
from ..scoring.query import Batch, Query
from ..scoring.scorer import Evidence, Scorer, Scores
from .entries import (
    Entry,
    Fillers,
    ScoreRanking,
    Shortlist,
    ShortlistRanking,
    search_entries,
)
from .list_rules import ListBuilder, ReadingOrder, length_to_score, varied
from .options import Options

Pins = Mapping[int, Indices]
"""Maps an item to the items that editors have put first in its list of similar items."""
MAX_EARLIER_PAGES = 20
"""For an offset of more pages than this, the earlier pages are rebuilt several at a time."""


class ListRules(NamedTuple):
    """Which optional rules, such as keeping a series in reading order, apply to a list."""

    promotions: bool
    """Whether a search's matches, or the next volume of a series, come first in the list."""
    reading_order: bool
    """Whether a volume of a series is moved after the earlier volumes in the list."""
    one_equivalent: bool
    """Whether a listed item also excludes its equivalents, such as a boxed set's volumes."""


_ALL_RULES = ListRules(promotions=True, reading_order=True, one_equivalent=True)
_NO_RULES = ListRules(promotions=False, reading_order=False, one_equivalent=False)


def rules_for(scorer: Scorer | Shortlist) -> ListRules:
    """Choose which optional rules, such as keeping a series in order, apply to a scorer's lists.

    Only `blend`, similar items and ready-ranked lists get any. Other methods get none, so that a
    method from a research paper keeps its own order.
    """
    if isinstance(scorer, Shortlist):
        return ListRules(promotions=False, reading_order=scorer.reading_order, one_equivalent=True)
    return _ALL_RULES if isinstance(scorer, (Blend, Similar)) else _NO_RULES


@dataclass(eq=False)
class Pipeline:
    """Makes recommendation lists with one scorer: filters, ranks, fills and adds reasons."""

    graph: Graph
    scorer: Scorer | Shortlist
    best_sellers: Popular
    filters: Filters
    allowed: Allowed
    trend: Trend
    pins: Pins = field(default_factory=dict)
    boosts: Weights | None = None
    """For each item, the factor by which the editors' boosts divide its place."""
    default_reason: Evidence | None = None
    """A reason that is true of every item in the list, and replaces any vague reason."""
    is_withheld: Callable[[int], bool] | None = None
    """Tests for items that are scored, but not listed. The scores can then serve another list."""
    hides_namesakes: bool = False
    """Whether items with the same title count as the same product, as editions always do."""

    def __post_init__(self) -> None:
        self.rules, self.equivalents = rules_for(self.scorer), self.graph.editions
        if self.hides_namesakes:
            self.rules = self.rules._replace(one_equivalent=True)
            self.equivalents = self.graph.namesakes

    def lists(self, queries: Sequence[Query], options: Options) -> list[list[Entry]]:
        """Make one list for each query."""
        return self.lists_and_scores(queries, options)[0]

    def lists_and_scores(
        self, queries: Sequence[Query], options: Options, scores: Scores | None = None
    ) -> tuple[list[list[Entry]], Scores | None]:
        """Make one list for each query, and also return the scorer's `Scores`, if it made any.

        Pass the `scores` of an earlier call with wider filters to choose among that call's
        candidates without scoring again.
        """
        if options.offset:
            lists, ranking = self._later_page(queries, options)
        else:
            lists, ranking = self._first_page(queries, options, scores)
        if options.reasons or options.breakdown:
            ranking.explain(lists, options.breakdown)
            for query, entries in zip(queries, lists, strict=True):
                self._check_reasons(query, entries)
        return lists, ranking.scores if isinstance(ranking, ScoreRanking) else None

    def _first_page(
        self, queries: Sequence[Query], options: Options, scores: Scores | None = None
    ) -> tuple[list[list[Entry]], ScoreRanking | ShortlistRanking]:
        """Build the first `options.k` recommendations for each shopper, without their reasons.

        Also returns the ranking that they were taken from, which can supply the reasons later.
        """
        scorer = self.scorer
        repeats = scorer.own_items if isinstance(scorer, Shortlist) else options.repeats
        equivalents = {} if options.editions else self.equivalents
        barred = [barred_items(query, repeats, equivalents) for query in queries]
        if isinstance(scorer, Shortlist):
            unwanted = {*barred[0].tolist(), *self.filters.gifts.tolist()}
            blank = queries[0].blank
            ranking = ShortlistRanking(scorer, blank, self.allowed, unwanted, self.boosts)
        else:
            batch = self._batch(queries, barred, options)
            scores = scores or scorer.score(self.graph, batch)
            ranking = ScoreRanking(self.graph, scores, batch, options.fill, self.boosts)
        lists = [
            self._list(query, ranking.entries(row), barred[row], options)
            for row, query in enumerate(queries)
        ]
        return lists, ranking

    def _later_page(
        self, queries: Sequence[Query], options: Options
    ) -> tuple[list[list[Entry]], ScoreRanking | ShortlistRanking]:
        """Build the recommendations after position `options.offset`, repeating no earlier page.

        If every query lists the items already `shown`, those items are the earlier pages. Otherwise
        each earlier page is rebuilt. Cutting one long list would not work, because a longer list
        has more candidates and may start differently.
        """
        offset = min(options.offset, self.graph.n_items)
        lists = [[Entry(item, 0.0) for item in query.shown] for query in queries]

        def extend_to(length: int) -> ScoreRanking | ShortlistRanking:
            longer = options.model_copy(update={"k": length})
            fresh, ranking = self._first_page(queries, longer)
            for row, entries in enumerate(fresh):
                builder = self._builder(queries[row], longer)
                builder.extend(chain(lists[row], entries))
                lists[row] = builder.entries
            return ranking

        page_length = max(options.k, offset // MAX_EARLIER_PAGES)
        if not all(lists):
            for page_end in reversed(range(offset, 0, -page_length)):
                extend_to(page_end)
        ranking = extend_to(offset + options.k)
        return [entries[offset:] for entries in lists], ranking

    def _batch(
        self, queries: Sequence[Query], barred: Sequence[Indices], options: Options
    ) -> Batch:
        return Batch(
            queries,
            self.allowed,
            self.filters.with_gifts(barred),
            length_to_score(options),
            options.approach,
            options.weights or UNCHANGED,
            options.repeats,
            options.damping,
            self.trend,
        )

    def _list(
        self, query: Query, ranked: Iterator[Entry], barred: Indices, options: Options
    ) -> list[Entry]:
        """Build one shopper's list from the `ranked` items, adding best sellers if it is too short.

        Items that the shop's staff pinned come first, then search matches or a series' next
        volumes.
        """
        graph, rules, builder = self.graph, self.rules, self._builder(query, options)
        order = (
            ReadingOrder(graph, query, self.allowed.mask, barred) if rules.reading_order else None
        )

        blend = self.scorer if isinstance(self.scorer, Blend) else None

        def add(candidates: Iterator[Entry]) -> None:
            if is_withheld := self.is_withheld:
                candidates = (entry for entry in candidates if not is_withheld(entry.item))
            candidates = varied(graph, candidates, options, blend and blend.exposure.shares)
            builder.extend(order.arranged(candidates) if order else candidates)

        entries = builder.entries
        if self.pins:
            builder.extend(self._pinned(query))
        if rules.promotions and order:
            builder.extend(self._promoted(query, order, barred, options))
        n_leading = len(entries)
        add(ranked)
        if options.fill and not builder.full and not isinstance(self.scorer, Shortlist):
            score = min([0.0, *(entry.score for entry in entries)])
            fillers = Fillers(graph, self.best_sellers, self.allowed, barred, score, self.boosts)
            if blend and self.trend.trust:
                add(fillers.trending(self.trend))
            add(fillers.best_selling(2 * options.k))
        if n_leading:
            _score_above(entries[:n_leading], entries[n_leading:])
        matched = (entry.evidence[0].kind == "search" for entry in entries[:n_leading])
        if rules.promotions and query.search and not any(matched):
            for entry in entries:
                entry.fallback = True
        return entries

    def _builder(self, query: Query, options: Options) -> ListBuilder:
        # A search must find both a boxed set and its volumes.
        one_equivalent = self.rules.one_equivalent and not query.search
        return ListBuilder(self.graph, options, self.equivalents, one_equivalent=one_equivalent)

    def _pinned(self, query: Query) -> Iterator[Entry]:
        """Yield the items that the shop's staff put first in the list of items similar to one item.

        That item is the only item in `query`.
        """
        source = query.items.item(0)
        for item in self.pins.get(source, ()):
            if self.allowed.mask[item] and not (item in query.skipped or item in query.disliked):
                yield Entry(int(item), 0.0, evidence=[Evidence("pinned", 0.0, (source,))])

    def _promoted(
        self, query: Query, order: ReadingOrder, barred: Indices, options: Options
    ) -> Iterable[Entry]:
        """Return the items to put ahead of the ranked items in a list.

        They are the matches of the shopper's search, or else the next volumes of the series that
        the shopper read last.
        """
        if query.search and not isinstance(self.scorer, Shortlist):
            equivalents = {} if options.editions else self.equivalents
            unwanted = barred_items(query.with_looked_at_open(), options.repeats, equivalents)
            batch = self._batch([query], [barred], options)
            return search_entries(self.graph, self.scorer, batch, query.search, unwanted)
        weights = options.weights or UNCHANGED
        if options.approach != "collaborative" and weights.attribute("series"):
            return order.next_volumes()
        return ()

    def _check_reasons(self, query: Query, entries: Sequence[Entry]) -> None:
        """Edit the entries' reasons so that none names a private item or an item only searched for.

        A general reason, such as "chosen by people with tastes like yours", is replaced by
        `default_reason` if that is set.
        """
        default = self.default_reason
        if default or query.unnamed or len(query.matched):
            for entry in entries:
                entry.evidence = shown_causes(
                    query, entry.item, entry.evidence, entry.fallback, default
                )


def _score_above(leading: Sequence[Entry], rest: Sequence[Entry]) -> None:
    """Give the leading entries scores above the rest, so that sorting by score keeps the order."""
    highest = max([0.0, *(entry.score for entry in rest)])
    for lead, entry in enumerate(reversed(leading), 1):
        entry.score = highest + lead
        entry.evidence = [entry.evidence[0]._replace(score=entry.score)]
