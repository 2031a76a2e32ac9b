"""Inner hold-outs: hide part of the history, and make requests whose answers were hidden.

They are made to look like use. With dates, the last window of time is hidden; without, a share of
some histories and some whole ones. Some whole items are hidden as well, to stand for new titles.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from .....core.arrays import DAY, NO_TIME, Indices, Mask
from .....core.sparse.allowed import Allowed
from .....core.sparse.links import Links
from ....base.graph import Findings, Graph, build_graph
from ....base.holdings import Stage, stages_of
from ....base.method_settings import MethodSettings
from ....base.query import Query, query_of
from ....base.visits import Request, held_out_visits

REPEATS = "buying again"
MAX_REQUESTS = {
    "members": 4000,
    "visitors": 2000,
    "strangers": 2000,
    "new items": 1500,
    REPEATS: 4000,
}
"""A stranger is a customer who is known only by attributes."""
HIDDEN_LINKS, HIDDEN_SHOPPERS, HIDDEN_ITEMS = 0.2, 0.1, 0.03
MOST_HIDDEN_ITEMS, SMALL_SHOP = 0.15, 10_000
"""A shop with fewer links than this hides more items, to have as many cases of new titles."""
MAX_FOLDS = 5
LINKS_FOR_ALL_FOLDS = 800_000

TimeWindow = tuple[int, int] | None
"""The start and the end of the time that is hidden, or None to hide at random."""


@dataclass(frozen=True, eq=False)
class HoldoutSet:
    """Requests of one situation, each with the items that would have been right."""

    situation: str
    allowed: Allowed
    queries: list[Query]
    answers: list[Indices]

    def barred(self, query: Query) -> Indices:
        return query.items[:0] if self.situation == REPEATS else query.taken


@dataclass(frozen=True, eq=False)
class Fold:
    graph: Graph
    """Built without anything that was hidden."""
    holdouts: list[HoldoutSet]
    ageless: bool
    """Whether the hidden items are judged by all their sales, so that their age would mislead."""


def folds(graph: Graph, settings: MethodSettings) -> Iterator[Fold]:
    """One fold for a large shop. A small one gets several, to have enough examples."""
    wanted = dict(MAX_REQUESTS)
    n_folds = min(max(LINKS_FOR_ALL_FOLDS // (graph.purchases.n_links + 1), 1), MAX_FOLDS)
    for seed, window in enumerate(_windows(graph, n_folds) or [None] * n_folds):
        fold = _fold(graph, settings, window, wanted, np.random.default_rng(seed))
        yield fold
        for holdout in fold.holdouts:
            wanted[holdout.situation] -= len(holdout.queries)
        if not (wanted["members"] if graph.n_customers else wanted["visitors"]):
            return


def _windows(graph: Graph, count: int) -> list[TimeWindow]:
    """The last windows of time, latest first, or none if the dates cannot be split on.

    A window is a twelfth of the history, but holds between 3% and 15% of the links.
    """
    times = np.sort(graph.times[graph.times != NO_TIME])
    if len(times) <= graph.purchases.n_links / 2:
        return []
    cuts = [int(times[-1]) + 1]
    for _ in range(count):
        before = times[: times.searchsorted(cuts[-1])]
        earliest, latest = before[int(0.85 * len(before))], before[int(0.97 * len(before))]
        start, end = graph.clock.read([times[0], cuts[-1]])
        cut = int(np.clip(graph.clock.time_of(end - (end - start) // 12), earliest, latest))
        midnight = (cut + DAY // 2) // DAY * DAY
        cut = midnight if earliest - DAY < midnight <= latest and graph.span > 7 * DAY else cut
        if times.searchsorted(cut) < len(times) / 2:
            break
        cuts.append(cut)
    return [(start, stop) for stop, start in pairwise(cuts)]


def _fold(
    graph: Graph,
    settings: MethodSettings,
    window: TimeWindow,
    wanted: Mapping[str, int],
    rng: np.random.Generator,
) -> Fold:
    events, purchases = graph.events, graph.purchases
    shopper, _ = events.shoppers(graph.n_customers)
    described = (graph.products.links.degrees > 0) & (graph.sales > 0)
    smallness = max(SMALL_SHOP / purchases.n_links, 1)
    new = described & (rng.random(graph.n_items) < min(HIDDEN_ITEMS * smallness, MOST_HIDDEN_ITEMS))
    of_new, on_offer = new[events.item_index], ~graph.gifts
    if window:
        hidden = events.time >= window[0]
        asked = hidden & (events.time < window[1])
        on_offer &= graph.items.published < window[1]
    else:
        hidden = asked = _hidden_at_random(graph, shopper, wanted, rng)
    if graph.habits.any_open:
        # A look that led to a purchase is no answer in itself. Without dates, it came first.
        links = graph.event_links
        led_on = (
            (stages_of(events) < Stage.OWN)
            & (links >= 0)
            & (graph.habits.stages[links] >= Stage.OWN)
        )
        hidden, asked = hidden & (~led_on | bool(window)), asked & ~led_on
    kept = events.take(~hidden & ~of_new)
    inner = build_graph(
        kept, graph.products, graph.customers, settings, window[0] if window else None
    )
    inner = replace(inner, findings=Findings(graph.series))

    def standing(rows: Mask) -> Links:
        """Those of the purchases that stand on these events."""
        found = Links.from_pairs(shopper[rows], events.item_index[rows], 1.0, purchases.shape)
        return Links.of(purchases.csr.multiply(found.csr > 0))

    answers = standing(asked & ~of_new)
    new_answers = standing(of_new & asked if window and smallness == 1 else of_new)
    remembered = np.bincount(shopper[~hidden], minlength=purchases.n_rows) > 0
    known = inner.purchases.degrees[: graph.n_customers] > 0
    examples = {
        "members": _customers(inner, known, answers, rng),
        "visitors": held_out_visits(graph, ~remembered | bool(window), answers, bool(window), rng),
        "strangers": _customers(inner, ~known & bool(graph.customers.attributes), answers, rng),
        "new items": _customers(inner, known, new_answers, rng),
        REPEATS: _customers(inner, known & bool(window and inner.trips), answers, rng),
    }
    offers = {"new items": Allowed(on_offer).narrowed(new)}
    holdouts = [
        _holdout(
            situation, offers.get(situation, Allowed(on_offer & ~new)), some, wanted[situation]
        )
        for situation, some in examples.items()
    ]
    return Fold(inner, holdouts, ageless=bool(window) and smallness > 1)


def _hidden_at_random(
    graph: Graph, shopper: Indices, wanted: Mapping[str, int], rng: np.random.Generator
) -> Mask:
    """Events to hide, and no more than is needed, so that the inner graph is like the real one."""
    n_useful = np.count_nonzero(graph.purchases.degrees > 1)
    draw = (rng.random(graph.purchases.n_rows) * n_useful)[shopper]
    n_whole = min(wanted["visitors"], HIDDEN_SHOPPERS * n_useful)
    pairs = shopper * np.int64(graph.n_items) + graph.events.item_index
    distinct, pair = np.unique(pairs, return_inverse=True)
    drawn = (rng.random(len(distinct)) < HIDDEN_LINKS)[pair]
    return (draw < n_whole) | (drawn & (draw < n_whole + 1.5 * wanted["members"]))


def _customers(
    inner: Graph, among: Mask, answers: Links, rng: np.random.Generator
) -> Iterator[Request]:
    for customer in rng.permutation(np.flatnonzero(among & (answers.degrees[: len(among)] > 0))):
        yield query_of(inner, int(customer)), answers.row(customer)[0]


def _holdout(
    situation: str, allowed: Allowed, examples: Iterator[Request], most: int
) -> HoldoutSet:
    holdout = HoldoutSet(situation, allowed, [], [])
    for query, relevant in examples:
        if len(holdout.queries) == most:
            break
        wanted = set(relevant[allowed.mask[relevant]].tolist()) - set(
            holdout.barred(query).tolist()
        )
        if wanted and not query.blank:
            holdout.queries.append(query)
            holdout.answers.append(np.array(sorted(wanted), np.int32))
    return holdout
