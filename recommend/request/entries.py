"""The sources of a list's entries: a scorer's ranking, a shortlist, a search and best sellers.

Every source yields its entries lazily and best first, so a list reads only as many as it needs.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.sparse.links import sets_of
from ...core.sparse.retrieval import MAX_SCORED_WITHOUT_SEARCH, Allowed
from ...core.sparse.top_k import best_positive, ranked_cells
from ..graph.graph import Graph
from ..graph.trend import Trend
from ..methods.popular import Popular
from ..reasons.choice import proved_cause, sales_reason
from ..scoring.query import Batch, SearchMatches
from ..scoring.scorer import Evidence, Scorer, Scores
from ..search.ranking import Tier
from .boosts import FULL_FACTOR, boosted, boosted_rows

N_MIXED = 100
MAX_BOOSTED = 200
"""Boosts reorder this many of a shortlist's first items."""
GROWTH = 8
"""When a list has used up the entries fetched so far, this many times as many are fetched."""


@dataclass(slots=True)
class Entry:
    """One item in a list that is being built. `item` is a position in the catalogue, not an id."""

    item: int
    score: float
    fallback: bool = False
    """Whether the item was chosen without using anything about this shopper."""
    evidence: Sequence[Evidence] = ()
    """The causes of the score, with the reason first. A ranked entry gets them at the last step."""
    lowered: float = 0.0
    """The amount taken from the score to place the item after an earlier volume of its series."""


class ScoreRanking:
    """Yields each query's scored items that pass the filters, from the highest score down.

    Only the top of each row is sorted at first. Equal scores are ordered by item id. If `fill` is
    false, items whose scores do not depend on the shopper are left out.
    """

    def __init__(
        self, graph: Graph, scores: Scores, batch: Batch, fill: bool, boosts: Weights | None
    ) -> None:
        self.scores = scores
        self._graph, self._batch, self._boosts = graph, batch, boosts
        self._links, self._impersonal = scores.links, scores.impersonal
        if not fill and scores.impersonal is not None:
            self._links, self._impersonal = scores.links.where(~scores.impersonal), None
        self._sort(batch.length + batch.length // 2 + 1)

    def entries(self, row: int) -> Iterator[Entry]:
        """Yield the items that pass the filters for shopper `row` of the batch, best first."""
        blank = self._batch.queries[row].blank
        if blank and self.scores.needs_a_shopper:
            return
        n_yielded = 0
        while True:
            cells, depth = range(self._bounds[row], self._bounds[row + 1]), self._depth
            items, values, impersonal = self._columns
            for cell in islice(cells, n_yielded, None):
                yield Entry(items[cell], values[cell], impersonal[cell] if impersonal else blank)
            n_yielded = len(cells)
            if n_yielded < depth:
                return
            self._sort(GROWTH * depth)

    def explain(self, lists: Sequence[Sequence[Entry]], whole: bool) -> None:
        """Set `evidence`, the reason for the recommendation, on each entry that has none yet.

        With `whole`, every other cause of the entry's score is added too.
        """
        unexplained = [
            (row, entry)
            for row, entries in enumerate(lists)
            for entry in entries
            if not entry.evidence
        ]
        if not unexplained:
            return
        rows = np.array([row for row, _ in unexplained], np.int32)
        items = np.array([entry.item for _, entry in unexplained], np.int32)
        graph, batch, scores = self._graph, self._batch, self.scores
        for (row, entry), causes in zip(
            unexplained, scores.explain(rows, items, whole), strict=True
        ):
            if not scores.proved:
                causes = [proved_cause(graph, batch, row, entry.item, cause) for cause in causes]
            if whole and self._boosts is not None:
                causes = [*causes, *self._boost_part(row, entry)]
            if entry.lowered:
                causes = [*causes, Evidence("order", -entry.lowered)]
            entry.evidence = causes

    def _boost_part(self, row: int, entry: Entry) -> list[Evidence]:
        """Return the part of an entry's score due to staff rules that promote or demote items.

        The result is a list of one `Evidence`, or an empty list if no such rule applies to the
        item.
        """
        items, scores = self._links.row(row)
        added = entry.score + entry.lowered - scores.item(items.searchsorted(entry.item))
        is_boosted = self._boosts is not None and self._boosts[entry.item] != 1
        return [Evidence("boost", added)] if is_boosted else []

    def _sort(self, depth: int) -> None:
        """Find and sort each shopper's `depth` highest-scoring items that pass the filters."""
        links, impersonal, batch = self._links, self._impersonal, self._batch
        if self._boosts is None:
            indptr, cells = ranked_cells(links, depth, batch.allowed.mask, batch.barred)
            scores = links.weights.take(cells)
        else:
            ranked = ranked_cells(links, links.n_columns, batch.allowed.mask, batch.barred)
            indptr, cells, scores = boosted_rows(*ranked, *links.arrays[1:], self._boosts, depth)
        self._depth, self._bounds = depth, indptr.tolist()
        self._columns = (
            links.indices.take(cells).tolist(),
            scores.tolist(),
            None if impersonal is None else impersonal.take(cells).tolist(),
        )


class Shortlist(NamedTuple):
    """A ready-ranked list of items for one shopper, such as an author's books, with reasons.

    It can be used in place of a `Scorer` to make a list, and is much faster than scoring items.
    """

    items: Indices
    """The items, best first. The pipeline skips those that may not be offered."""
    scores: np.ndarray
    reasons: Callable[[list[int]], Sequence[Evidence]]
    """A function that returns a true reason for each of the given positions in `items`."""
    own_items: bool = False
    """Whether these are the shopper's own items, which are then not hidden."""
    reading_order: bool = True
    """Whether a volume of a series is moved after the earlier volumes."""
    boostable: bool = True
    """Whether the editors' boosts may change the order."""


class ShortlistRanking:
    """Yields the items of a ready-ranked list that pass the filters, keeping their order."""

    def __init__(
        self,
        shortlist: Shortlist,
        query_is_blank: bool,
        allowed: Allowed,
        barred: set[int],
        boosts: Weights | None,
    ) -> None:
        self._shortlist, self._blank = shortlist, query_is_blank
        self._allowed, self._barred = allowed, barred
        self._boosts = boosts if shortlist.boostable else None
        self._places: dict[int, int] = {}
        """The first position in the shortlist of each item that has been yielded."""

    def entries(self, row: int) -> Iterator[Entry]:
        """Yield the items that pass the filters, best first. `row`, the shopper, is always 0."""
        items = self._shortlist.items
        places = self._allowed.mask.take(items).nonzero()[0]
        scores = self._shortlist.scores.take(places)
        if self._boosts is not None:
            head = slice(MAX_BOOSTED)
            order, moved = boosted(items[places[head]], scores[head].astype("f4"), self._boosts)
            places[head], scores[head] = places[order], moved
        for place, score in zip(places, scores, strict=True):
            item = items.item(place)
            if item not in self._barred:
                self._places.setdefault(item, int(place))
                yield Entry(item, float(score), self._blank)

    def explain(self, lists: Sequence[Sequence[Entry]], whole: bool) -> None:
        """Set each entry's `evidence` to the reason for recommending the entry's item.

        If an editor's boost moved the item, the change in score is listed as a second cause.
        """
        (entries,) = lists
        if not entries:
            return
        places = [self._places[entry.item] for entry in entries]
        for entry, place, reason in zip(
            entries, places, self._shortlist.reasons(places), strict=True
        ):
            kind, _, via, words, signal = reason
            entry.evidence = [Evidence(kind, entry.score, via, words, signal)]
            if self._boosts is not None and self._boosts[entry.item] != 1:
                own = self._shortlist.scores.item(place) - entry.lowered
                entry.evidence = [reason._replace(score=own), Evidence("boost", entry.score - own)]


def search_entries(
    graph: Graph, scorer: Scorer, batch: Batch, matches: SearchMatches, barred: Indices
) -> Iterator[Entry]:
    """Yield the search results that pass the filters and are not `barred`, best first."""
    offered = batch.allowed.mask[matches.items] & ~np.isin(matches.items, barred)
    matches = SearchMatches(matches.items[offered], matches.strengths[offered], matches.shopper)
    items, strengths = in_order_of_taste(graph, scorer, batch, matches)
    return map(search_entry, map(int, items), strengths)


def search_entry(item: int, strength: float) -> Entry:
    kind = "search" if strength >= Tier.PARTIAL else "near_search"
    return Entry(item, 0.0, evidence=[Evidence(kind, 0.0)])


def in_order_of_taste(
    graph: Graph, scorer: Scorer, batch: Batch, matches: SearchMatches
) -> tuple[Indices, Weights]:
    """Sort search results by how well they match, breaking ties by the shopper's taste.

    Returns the items and the strength of each item's match. Only the best few hundred items are
    scored for taste. All editions of a book share one taste score, so sales decide between
    editions.
    """
    items, strengths, shopper = matches
    best = items[:MAX_SCORED_WITHOUT_SEARCH]
    if shopper.blank or np.diff(strengths[: len(best)]).all():
        return items, strengths
    is_best = np.zeros(graph.n_items, bool)
    is_best[best] = True
    among_best = replace(
        batch,
        queries=[shopper],
        allowed=batch.allowed.narrowed(is_best),
        barred=sets_of([best[:0]]),
        damping=False,
    )
    scores, works = scorer.score(graph, among_best).links, graph.products.work_index
    taste = np.full(graph.n_items, -np.inf, np.float32)
    np.maximum.at(taste, works[scores.indices], scores.weights)
    order = np.lexsort((-taste[works[items]], -strengths))
    return items[order], strengths[order]


class Fillers(NamedTuple):
    """Yields the items that complete a short list: what sells best, and is not `barred`.

    Every entry gets the same `score`, and is marked as a `fallback`: an item that was not chosen
    for this shopper.
    """

    graph: Graph
    best_sellers: Popular
    allowed: Allowed
    barred: Indices
    score: float
    boosts: Weights | None

    def trending(self, trend: Trend) -> Iterator[Entry]:
        """Yield a mix of the best sellers and of what shoppers are choosing now.

        The more events the shop has lately sent in real time, the more the recent choices weigh.
        These items come ahead of `best_selling`, which knows only the sales that are stored in the
        model.
        """
        fast, slow = trend.scores
        trust, best_sellers = trend.trust, self.best_sellers
        rankings = [(best_sellers, 1 - trust), (fast, trust), (slow, trust / 4)]
        items = np.unique(np.concatenate([one.order[:N_MIXED] for one, _ in rankings]))
        mixed = np.zeros(len(items))
        for ranking, share in rankings:
            values = ranking.values[items]
            mixed += share * values / (values.max(initial=0) or 1)
        mixed[~self.allowed.mask[items] | self.graph.gifts[items]] = 0
        unwanted = set(self.barred.tolist())
        for item in self._boosted(items[best_positive(mixed, N_MIXED)]).tolist():
            if item not in unwanted:
                yield self._entry(item, trend)

    def best_selling(self, count: int) -> Iterator[Entry]:
        """Yield every item that passes the filters, best seller first.

        Items are fetched in growing batches. `count` sets the size of the first batch.
        """
        n_yielded, barred = 0, sets_of([self.barred])
        if self.boosts is not None:
            count *= FULL_FACTOR // 2
        while True:
            count = min(count, len(self.allowed.mask) + 1)
            items = self.best_sellers.best(self.allowed, barred, count)[0, n_yielded:]
            for item in self._boosted(items[items >= 0]).tolist():
                yield self._entry(item, None)
            if items[-1] < 0:
                return
            n_yielded, count = count, GROWTH * count

    def _boosted(self, items: Indices) -> Indices:
        if self.boosts is None:
            return items
        return items[boosted(items, np.zeros(len(items), np.float32), self.boosts)[0]]

    def _entry(self, item: int, trend: Trend | None) -> Entry:
        evidence = [sales_reason(self.graph, item, self.score, trend)]
        if self.boosts is not None and self.boosts[item] != 1:
            evidence.append(Evidence("boost", 0.0))
        return Entry(item, self.score, fallback=True, evidence=evidence)
