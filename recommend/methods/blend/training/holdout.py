"""Hold-outs for training: hide part of the history, and make requests that should predict it.

The hold-outs imitate real use. If events have dates, the last window of time is hidden. Otherwise
random parts of some histories are hidden, and some whole histories. Some items are also hidden
completely, to imitate new items.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from .....core.arrays import DAY, NO_TIME, Indices, Mask, gather
from .....core.data.events import Events
from .....core.sparse.links import Links
from .....core.sparse.retrieval import Allowed
from ....graph.graph import Findings, Graph, build_graph
from ....graph.trend import Trend
from ....scoring.method_settings import MethodSettings
from ....scoring.query import Query, query_of, query_of_row
from ....scoring.visits import HeldOutVisit, held_out_visits
from .browsing import MIN_EVIDENCE, sales_after_browsing

REPEATS, BROWSERS = "buying again", "browsers"
MAX_REQUESTS = {
    "members": 4000,
    "visitors": 2000,
    "strangers": 2000,
    BROWSERS: 3000,
    "new items": 1500,
    REPEATS: 4000,
}
"""The most requests to make for each situation.

A stranger is known only by their attributes. A browser looked at other items before buying.
"""
HIDDEN_LINKS, HIDDEN_SHOPPERS, HIDDEN_ITEMS = 0.2, 0.1, 0.03
"""The shares to hide: of a history's items, of whole histories, and of whole items."""
MOST_HIDDEN_ITEMS, SMALL_SHOP = 0.15, 10_000
"""A shop with fewer purchase links than `SMALL_SHOP` hides a larger share of its items.

That gives it enough examples of new items. The share is at most `MOST_HIDDEN_ITEMS`.
"""
MAX_CHANCE_OF_VIEW = 0.05
MAX_SPLITS = 5
LINKS_FOR_ALL_SPLITS = 800_000
"""The number of splits is this budget divided by the shop's number of purchase links."""

TimeWindow = tuple[int, int] | None
"""The start and the end of the time that is hidden, or None to hide at random."""


@dataclass(frozen=True, eq=False)
class HoldoutSet:
    """Training requests, each with the hidden items that a good recommendation would contain.

    The requests are all of one kind (`situation`), such as "members" or "visitors".
    """

    situation: str
    allowed: Allowed
    queries: list[Query]
    answers: list[Indices]
    trend: Trend | None = None
    """The fading counts at the time of the requests, if the requests are to know them."""
    bars_browsed: bool = False
    """Whether the items that a shopper has only browsed are left out of the candidates too."""

    def add(self, query: Query, relevant: Indices) -> None:
        """Add a request with its hidden items, if the request is usable.

        A request is usable if something is known about its shopper, and at least one of its hidden
        items could be recommended to that shopper.
        """
        offerable = set(relevant[self.allowed.mask[relevant]].tolist())
        wanted = offerable - set(self.barred(query).tolist())
        if wanted and not query.blank:
            self.queries.append(query)
            self.answers.append(np.array(sorted(wanted), np.int32))

    def barred(self, query: Query) -> Indices:
        """Return the items not to recommend: the shopper's own, unless testing repeat buying."""
        if self.situation == REPEATS:
            return query.items[:0]
        return query.items if self.bars_browsed else query.taken


@dataclass(frozen=True, eq=False)
class TrainingSplit:
    """One split of the history into a graph to learn from and held-out requests to predict."""

    graph: Graph
    """The graph of the events that were not hidden."""
    holdouts: list[HoldoutSet]
    window: TimeWindow
    on_offer: Allowed
    ignore_newness: bool
    """Whether to switch the newness signal off for the "new items" requests.

    True if the hidden items' answers come from the whole history, where their age would mislead.
    """


def training_splits(graph: Graph, settings: MethodSettings) -> Iterator[TrainingSplit]:
    """Yield ways to divide the shop's events into a visible part and a hidden part.

    Each division gives practice questions for the ranker: from a shopper's visible events, predict
    the hidden ones. A large shop gets enough questions from one division, and a small shop needs up
    to `MAX_SPLITS`.
    """
    wanted = dict(MAX_REQUESTS)
    n_splits = min(max(LINKS_FOR_ALL_SPLITS // (graph.goal_links.n_links + 1), 1), MAX_SPLITS)
    for seed, window in enumerate(_windows(graph, n_splits) or [None] * n_splits):
        split = _split(graph, settings, window, wanted, np.random.default_rng(seed))
        yield split
        for holdout in split.holdouts:
            wanted[holdout.situation] -= len(holdout.queries)
        if not (wanted["members"] if graph.n_customers else wanted["visitors"]):
            break
    if graph.has_browsing:
        yield _browsers_split(graph, settings)


def _windows(whole: Graph, count: int) -> list[TimeWindow]:
    """Choose up to `count` consecutive periods to hide from training and predict, the latest first.

    A period is a twelfth of the shop's history, adjusted to hold between 3% and 15% of the
    purchases. Returns no periods if the dates are too few or too alike to split on.

    If the browsing covers only the end of the history, the latest period is shortened. Some of the
    browsing then comes before the period, so that its worth can be learned.
    """
    graph, informed = whole.of_goal, np.sort(whole.times[sales_after_browsing(whole)])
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
        if earliest - DAY < midnight <= latest and graph.span > 7 * DAY:
            cut = midnight
        if len(cuts) == 1 and len(informed) >= MIN_EVIDENCE:
            cut = max(cut, int(informed[len(informed) // 2]))
        if times.searchsorted(cut) < len(times) / 2:
            break
        cuts.append(cut)
    return [(start, stop) for stop, start in pairwise(cuts)]


def _split(
    graph: Graph,
    settings: MethodSettings,
    window: TimeWindow,
    wanted: Mapping[str, int],
    rng: np.random.Generator,
) -> TrainingSplit:
    """Hide part of the shop's history, and make training requests that should predict that part.

    The events from the start of `window` on are hidden, or random events if it is None. `wanted`
    gives the largest number of requests of each kind, such as "members" or "visitors".
    """
    events, purchases = graph.events, graph.goal_links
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
        hidden = asked = _hidden_at_random(graph.of_goal, shopper, wanted, rng)
    # Only a goal event is an answer. Without dates, browsing counts as earlier, and stays visible.
    is_goal = graph.is_goal_event
    asked, hidden = asked & is_goal, hidden if window else hidden & is_goal
    kept = events.take(~hidden & ~of_new)
    inner = inner_graph(graph, kept, settings, window[0] if window else None)

    def purchases_among(rows: Mask) -> Links:
        """Return the shopper-by-item purchases that have at least one event marked in `rows`."""
        found = Links.from_pairs(shopper[rows], events.item_index[rows], 1.0, purchases.shape)
        return Links.of(purchases.csr.multiply(found.csr > 0))

    answers = purchases_among(asked & ~of_new)
    new_answers = purchases_among(of_new & (asked if window and smallness == 1 else is_goal))
    remembered = np.bincount(shopper[~hidden & is_goal], minlength=purchases.n_rows) > 0
    known = inner.purchases.degrees[: graph.n_customers] > 0
    examples = {
        "members": _customers(inner, known, answers, rng),
        "visitors": held_out_visits(graph, ~remembered | bool(window), answers, bool(window), rng),
        "strangers": _customers(inner, ~known & bool(graph.customers.attributes), answers, rng),
        "new items": _customers(inner, known, new_answers, rng),
        REPEATS: _customers(inner, known & bool(window and inner.of_goal.trips), answers, rng),
    }
    new_items, old_items = Allowed(on_offer).narrowed(new), Allowed(on_offer & ~new)
    holdouts = []
    for situation, requests in examples.items():
        allowed = new_items if situation == "new items" else old_items
        holdouts.append(_holdout(situation, allowed, requests, wanted[situation]))
    ignore_newness = bool(window) and smallness > 1
    return TrainingSplit(inner, holdouts, window, Allowed(on_offer), ignore_newness)


def _hidden_at_random(
    graph: Graph, shopper: Indices, wanted: Mapping[str, int], rng: np.random.Generator
) -> Mask:
    """Choose random events to hide from training, so that they can be used as answers to predict.

    Some shoppers' whole histories are hidden, and parts of other histories. `wanted` gives the
    number of training requests to make of each kind. No more is hidden than those requests need, so
    that the remaining history resembles the full one.
    """
    degrees, n_links = graph.purchases.degrees, graph.purchases.n_links
    n_useful = np.count_nonzero(degrees > 1)
    # Only buyers and their links are drawn, so that other visitors do not change the draws.
    draws = np.full(len(degrees), np.inf)
    draws[degrees > 0] = rng.random(np.count_nonzero(degrees)) * n_useful
    n_whole, draw = min(wanted["visitors"], HIDDEN_SHOPPERS * n_useful), draws[shopper]
    drawn = gather(rng.random(n_links) < HIDDEN_LINKS, graph.event_links, missing=False)
    return (draw < n_whole) | (drawn & (draw < n_whole + 1.5 * wanted["members"]))


def _customers(
    inner: Graph, among: Mask, answers: Links, rng: np.random.Generator
) -> Iterator[HeldOutVisit]:
    """Yield a request and the items it should predict, for each customer marked in `among`.

    The request is built from `inner`, the history that was not hidden. The items are the customer's
    row of `answers`. Customers with an empty row are skipped, and the order is random.
    """
    for customer in rng.permutation(np.flatnonzero(among & (answers.degrees[: len(among)] > 0))):
        yield query_of(inner, int(customer)), answers.row(customer)[0]


def _browsers_split(graph: Graph, settings: MethodSettings) -> TrainingSplit:
    """Make training requests from shoppers who viewed items before they bought one.

    One purchase of each shopper is hidden, and is what the request should predict. The shopper's
    views of that item are hidden too, because they would give the answer away. Hiding a period of
    time cannot teach this, since most purchases follow the views of the same day.
    """
    rng, purchases = np.random.default_rng(0), graph.purchases
    links = rng.permutation(sales_after_browsing(graph))
    links = rng.permutation(links[np.unique(purchases.rows[links], return_index=True)[1]])
    links = links[: min(MAX_REQUESTS[BROWSERS], int(HIDDEN_LINKS * graph.goal_links.n_links))]
    # A hidden event stays with a weight of 0, so that the guests keep their numbers.
    kept = replace(graph.events, weight=graph.events.weight * ~np.isin(graph.event_links, links))
    inner = inner_graph(graph, kept, settings, None)
    # The other browsed items are examples of items passed over. That holds only if the hidden item
    # would seldom have been among them by chance.
    browsed = purchases.where(~graph.is_goal).take(purchases.rows[links])
    by_chance = graph.sales[browsed.indices].sum() / graph.sales.sum() / len(links)
    holdout = HoldoutSet(
        BROWSERS, Allowed(~graph.gifts), [], [], bars_browsed=by_chance > MAX_CHANCE_OF_VIEW
    )
    for shopper, item in zip(purchases.rows[links].tolist(), purchases.indices[links], strict=True):
        holdout.add(query_of_row(inner, shopper), np.array([item]))
    return TrainingSplit(inner, [holdout], None, holdout.allowed, ignore_newness=False)


def inner_graph(graph: Graph, kept: Events, settings: MethodSettings, now: int | None) -> Graph:
    """Build a shopper-item graph from only the `kept` events, such as those not hidden for a test.

    The catalogue and the customers are those of `graph`.
    """
    inner = build_graph(kept, graph.products, graph.customers, settings, now)
    return replace(inner, findings=Findings(graph.series))


def _holdout(
    situation: str, allowed: Allowed, examples: Iterator[HeldOutVisit], most: int
) -> HoldoutSet:
    """Collect up to `most` usable training requests, each given with its hidden items."""
    holdout = HoldoutSet(situation, allowed, [], [])
    for query, relevant in examples:
        if len(holdout.queries) == most:
            break
        holdout.add(query, relevant)
    return holdout
