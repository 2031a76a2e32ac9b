"""Inner hold-outs: hide part of the history, and pose requests whose answers were hidden.

They are made to look like use. With dates, the last stretch of time is hidden; without, a share of
some histories and some whole ones. Some whole items are hidden as well, to stand for new titles.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...core.arrays import DAY, NO_TIME, Indices, Mask
from ...core.links import Links
from ..favour import FavourSettings
from ..graph import Graph, build_graph
from ..query import Query
from ..seed import query_of

MOST_CASES = {"members": 4000, "visitors": 2000, "strangers": 2000, "new items": 1500}
LONGEST_VISIT = 10
MOST_FOLDS = 5
LINKS_FOR_ALL_FOLDS = 400_000


@dataclass(frozen=True, eq=False)
class Trial:
    """Requests of one situation, each with the items that would have been right."""

    situation: str
    allowed: Mask
    queries: list[Query]
    answers: list[Indices]


@dataclass(frozen=True, eq=False)
class Fold:
    graph: Graph
    """Built without anything that was hidden."""
    trials: list[Trial]


def folds(graph: Graph, favour: FavourSettings) -> Iterator[Fold]:
    """One fold for a large shop. A small one gets several, to have enough cases."""
    wanted = dict(MOST_CASES)
    n_folds = min(max(LINKS_FOR_ALL_FOLDS // (graph.purchases.n_links + 1), 1), MOST_FOLDS)
    cuts = _cut_offs(graph, n_folds)
    for number in range(len(cuts) - 1 if cuts else n_folds):
        rng = np.random.default_rng(number)
        stretch = (cuts[number + 1], cuts[number]) if cuts else None
        fold = _fold(graph, favour, stretch, wanted, rng)
        for trial in fold.trials:
            wanted[trial.situation] -= len(trial.queries)
        yield fold
        if max(wanted["members"], wanted["visitors"]) <= 0 or (not cuts and wanted["members"] <= 0):
            return


def _cut_offs(graph: Graph, n_folds: int) -> list[int]:
    """The ends of the last stretches, latest first, or none if the dates cannot be split on.

    A stretch is a twelfth of the history, but holds between 3% and 15% of the links.
    """
    times = np.sort(graph.times[graph.times != NO_TIME])
    if len(times) <= graph.purchases.n_links / 2:
        return []
    cuts = [int(times[-1]) + 1]
    for _ in range(n_folds):
        before = times[: times.searchsorted(cuts[-1])]
        earliest, latest = before[int(0.85 * len(before))], before[int(0.97 * len(before))]
        cut = int(np.clip(cuts[-1] - (cuts[-1] - times[0]) // 12, earliest, latest))
        midnight = (cut + DAY // 2) // DAY * DAY
        cut = midnight if earliest - DAY < midnight <= latest and graph.span > 7 * DAY else cut
        if times.searchsorted(cut) < len(times) / 2:
            break
        cuts.append(cut)
    return cuts if len(cuts) > 1 else []


def _fold(
    graph: Graph,
    favour: FavourSettings,
    stretch: tuple[int, int] | None,
    wanted: dict[str, int],
    rng: np.random.Generator,
) -> Fold:
    events, purchases = graph.events, graph.purchases
    shopper, n_shoppers = events.shoppers(graph.n_customers)
    described = graph.products.links.degrees > 0
    new = described & (rng.random(graph.n_items) < 0.03) & (graph.sales > 0)
    listed = np.ones(graph.n_items, bool)
    if stretch:
        hidden = events.time >= stretch[0]
        asked = hidden & (events.time < stretch[1])
        listed = graph.items.published < stretch[1]
    else:
        lot = rng.random(n_shoppers) * np.count_nonzero(purchases.degrees > 1)
        n_whole = min(wanted["visitors"], 0.1 * np.count_nonzero(purchases.degrees > 1))
        whole, member = lot < n_whole, lot < n_whole + 1.5 * wanted["members"]
        pairs, pair = np.unique(
            shopper * np.int64(graph.n_items) + events.item_index, return_inverse=True
        )
        hidden = asked = whole[shopper] | (member[shopper] & (rng.random(len(pairs)) < 0.2)[pair])
    kept = ~hidden & ~new[events.item_index]
    inner = build_graph(
        events.take(kept), graph.products, graph.customers, favour, stretch[0] if stretch else None
    )

    def links(rows: Mask) -> Links:
        """Those of the purchases that stand on these events."""
        found = Links.from_pairs(shopper[rows], events.item_index[rows], 1.0, purchases.shape)
        return Links.of(purchases.csr.multiply(found.csr > 0))

    answers = links(asked & ~new[events.item_index])
    new_answers = links(new[events.item_index] & (asked if stretch else True))
    known = inner.purchases.degrees[: graph.n_customers] > 0
    customers = rng.permutation(graph.n_customers)

    def trial(situation: str, allowed: Mask, cases: Iterator[tuple[Query, Indices]]) -> Trial:
        made = Trial(situation, allowed & ~graph.gifts, [], [])
        for query, right in cases:
            if len(made.queries) >= wanted[situation]:
                break
            right = np.setdiff1d(right[made.allowed[right]], query.items, assume_unique=True)
            if len(right) and not query.blank:
                made.queries.append(query)
                made.answers.append(right)
        return made

    def members(among: Mask, answers: Links) -> Iterator[tuple[Query, Indices]]:
        for customer in customers[(among & (answers.degrees[: len(among)] > 0))[customers]]:
            yield query_of(inner, int(customer)), answers.row(customer)[0]

    def visitors() -> Iterator[tuple[Query, Indices]]:
        stranger = np.ones(n_shoppers, bool)
        stranger[shopper[kept]] = False
        fit = (answers.degrees > 1) & (stranger | bool(stretch))
        for one in rng.permutation(np.flatnonzero(fit)):
            items, favours = answers.row(one)
            order = rng.permutation(len(items))
            if stretch:
                owned = purchases.row(one)[0]
                times = graph.times[purchases.indptr[one] + owned.searchsorted(items)]
                order = order[np.argsort(times[order], kind="stable")]
                end = len(items) - max(len(items) // 5, 1)
                head, tail = order[max(end - LONGEST_VISIT, 0) : end], order[end:]
            else:
                head, tail = np.split(order, [rng.integers(1, min(len(items), LONGEST_VISIT))])
            visit = dict(zip(items[head].tolist(), favours[head].tolist(), strict=True))
            yield query_of(inner, visit=visit), np.sort(items[tail])

    old = listed & ~new
    return Fold(
        inner,
        [
            trial("members", old, members(known, answers)),
            trial("visitors", old, visitors()),
            trial("strangers", old, members(~known & bool(graph.customers.attributes), answers)),
            trial("new items", listed & new, members(known, new_answers)),
        ],
    )
