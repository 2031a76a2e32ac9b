"""Build the graph that every method scores on, and attach the facts that are derived from it."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from ...core.arrays import (
    DAY,
    NO_TIME,
    Indices,
    Mask,
    Times,
    Weights,
    ranks_within,
    require,
    within,
)
from ...core.data.events import Events, Goal
from ...core.data.layers import MAYBE_ONE_BOOK, SURELY_ONE_BOOK, CustomerLayer, ProductLayer
from ...core.settings import Settings
from ...core.sparse.links import Links
from ...core.storage.serialisation import stored
from .bursts import BurstGuard
from .categories import parents_of, typical_categories
from .claims import Claims
from .editions import (
    Equivalents,
    editions_of,
    near_works,
    title_groups,
    with_namesakes,
    with_near_works,
)
from .favour import FavourSettings, combined_favour
from .habits import Habits, Trips
from .holdings import reaches_goal, settle, stages_of
from .purchases import PurchaseGraph
from .series import Series
from .topics import Topics
from .trend import Trend

MAX_BROWSED_PAIRS = 200_000_000
"""Linking items costs a step for each pair of a buyer's browsed items. This bounds those steps."""


class GraphSettings(Settings):
    """The settings that decide how events, such as purchases, connect shoppers with items."""

    min_shoppers: PositiveInt = 2
    """How many shoppers must support a link between items. With 1, a list can reveal a history."""
    goal: Goal | None = None
    """The event that the shop wants more of. By default the first build's files decide it."""
    favour: FavourSettings = FavourSettings()


@stored("series", "claims", "habits", "trend", "near_works", "title_groups", "typical_categories")
@dataclass(frozen=True, eq=False)
class Findings:
    """Results that are saved with a model because they are slow to compute.

    They are the reading order of series, which statements such as "often bought together" are true,
    what each shopper owns or buys repeatedly, which items are chosen most at present, which works
    with similar titles may be one book, which items have the same title, and which categories are
    typical of each item.
    """

    series: Series
    claims: Claims | None = None
    habits: Habits | None = None
    trend: Trend | None = None
    near_works: Links | None = None
    title_groups: Indices | None = None
    typical_categories: Links | None = None


@stored("findings")
@dataclass(frozen=True, eq=False)
class Graph(PurchaseGraph):
    """Which shopper liked which item and how much, with data derived from that and the catalogue.

    The derived data includes editions, the reading order of series, and buying habits.
    """

    findings: Findings | None = None
    """The saved facts. Any that are missing are computed when they are first needed."""

    def completed(self) -> "Graph":
        """Return a copy to save, with the slow results, such as the order of series, computed."""
        findings = Findings(
            self.series,
            self.claims,
            self.habits,
            self.trend,
            self._near_works,
            self._title_groups,
            self.typical_categories,
        )
        done = copy(self)
        object.__setattr__(done, "findings", findings)  # `replace` would drop all that is cached.
        return done

    def with_attributes_of(self, products: ProductLayer) -> "Graph":
        """Return a copy with other attributes for the same items. Every category is typical."""
        categories = products.attributes.get("category")
        findings = self.findings or Findings(self.series)
        findings = replace(findings, typical_categories=categories and categories.values)
        return replace(self, products=products, findings=findings)

    @cached_property
    def series(self) -> Series:
        return self.findings.series if self.findings else Series.of(self.products)

    @cached_property
    def editions(self) -> Equivalents:
        """Map each item to all editions of the same book, and to its boxed sets or volumes."""
        works = self.products.work_index
        editions = editions_of(works, self.series.overlapping)
        return with_near_works(editions, works, self._near_works, SURELY_ONE_BOOK)

    def same_book(self, item: int) -> list[int]:
        """Return an item's other editions, without its boxed sets or volumes."""
        others = {*self.editions.get(item, ())} - {item}
        return sorted(others.difference(self.series.overlapping.row(item)[0].tolist()))

    @cached_property
    def lookalikes(self) -> Equivalents:
        """Map each item to the items that may be the same book under a slightly different title."""
        return with_near_works({}, self.products.work_index, self._near_works, MAYBE_ONE_BOOK)

    @cached_property
    def _near_works(self) -> Links:
        if self.findings and self.findings.near_works:
            return self.findings.near_works
        return near_works(self.products, self.series, self.goal_links)

    @cached_property
    def namesakes(self) -> Equivalents:
        """Map each item to its `editions` and to all items with the same title.

        A page uses this wider grouping, because two items with one title look like a mistake.
        """
        return with_namesakes(self.editions, self._title_groups)

    @cached_property
    def _title_groups(self) -> Indices:
        if self.findings and self.findings.title_groups is not None:
            return self.findings.title_groups
        return title_groups(self.products)

    @cached_property
    def claims(self) -> Claims:
        if self.findings and self.findings.claims:
            return self.findings.claims
        return Claims.of(self.of_goal)

    @cached_property
    def trend(self) -> Trend:
        if self.findings and self.findings.trend:
            return self.findings.trend
        return Trend.of(self.of_goal)

    @cached_property
    def stages(self) -> NDArray[np.int8]:
        if self.findings and self.findings.habits:
            return self.findings.habits.stages
        return super().stages

    @cached_property
    def habits(self) -> Habits:
        if self.findings and self.findings.habits:
            return self.findings.habits
        return Habits.of(self, self.trips)

    @cached_property
    def trips(self) -> Trips | None:
        return Trips.of(self)

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.products)

    @cached_property
    def typical_categories(self) -> Links:
        if self.findings and self.findings.typical_categories:
            return self.findings.typical_categories
        return typical_categories(self.products)

    @cached_property
    def category_parents(self) -> Indices:
        return parents_of(self.products.attributes["category"])

    @property
    def of_goal(self) -> "Graph":
        """Return a graph with only the events that the shop wants, such as sales, and no browsing.

        Anything that counts sales or measures their age must use this graph.
        """
        return self._without_browsing if self.has_browsing else self

    @cached_property
    def _without_browsing(self) -> "Graph":
        return self._where(self.is_goal)

    def with_buyers_browsing(self) -> "Graph":
        """Return a graph of purchases, plus the views and carts that may affect other shoppers.

        Only the views and carts of shoppers who have bought something are included, so a crawler
        has no effect.

        The purchases of an item with fewer than `min_shoppers` buyers are left out, for privacy.
        Otherwise someone could view that item from several accounts, and learn from the
        recommendations what else its buyer has. Views are easy to fake, so the returned graph's
        `min_shoppers` is one higher than usual.
        """
        purchases = self.purchases
        is_buyer = self.goal_links.degrees > 0
        is_rare = self.buyer_counts < self.min_shoppers
        kept = is_buyer[purchases.rows] & ~(self.is_goal & is_rare[purchases.indices])
        browsed = np.flatnonzero(kept & ~self.is_goal)
        places = ranks_within(purchases.rows[browsed], ~self.times[browsed])  # The latest first.
        kept[browsed[places >= _longest_affordable(np.bincount(purchases.rows[browsed]))]] = False
        return replace(self._where(kept), min_shoppers=self.min_shoppers + 1)

    def _where(self, links: Mask) -> "Graph":
        return replace(
            self,
            purchases=self.purchases.where(links),
            times=self.times[links],
            findings=Findings(self.series, habits=self.habits.where(links)),
        )

    def check(self) -> None:
        """Raise an error if the arrays of a graph that was read from disk do not fit together."""
        n_links = self.purchases.n_links
        fits = (
            self.purchases.shape == self.disliked.shape
            and self.purchases.n_rows >= self.n_customers
            and self.purchases.n_columns == self.baskets.n_columns == self.n_items
            and len(self.times) == n_links
        )
        if fits and self.findings:
            fits = len(self.habits.stages) == len(self.habits.staples) == n_links
        if fits and self.findings and self.findings.trend:
            fits = self.findings.trend.counts.shape[1] == self.n_items
        if fits and self.findings and self.findings.near_works:
            fits = self.findings.near_works.shape == (self.n_items, self.n_items)
        if fits and self.findings and (groups := self.findings.title_groups) is not None:
            fits = len(groups) == self.n_items and within(groups, 0, self.n_items)
        if fits and self.findings and self.findings.typical_categories:
            fits = self.findings.typical_categories.n_rows == self.n_items
        require(fits, "the purchases do not fit the layers")


def build_graph(
    events: Events,
    products: ProductLayer,
    customers: CustomerLayer,
    settings: GraphSettings,
    now: int | None = None,
) -> Graph:
    """Link shoppers to items by their events. A link's weight is that of its strongest event.

    A shopper's returns cancel their earlier purchases of an item, and their latest rating
    overrules their other events with that item. A burst of guests' orders makes only a few links.
    """
    n_items, n_customers = len(products.items), len(customers.customers)
    goal = settings.goal or events.likely_goal()
    shopper, n_shoppers = events.shoppers(n_customers)
    pairs, pair = np.unique(shopper * np.int64(n_items) + events.item_index, return_inverse=True)
    settled = settle(events, pair, len(pairs))
    counted, favour = settled.counts, settings.favour.for_goal(goal)
    strongest, disliked_pairs = combined_favour(settled.events, pair, counted, favour)
    is_goal_event = reaches_goal(stages_of(events), goal)
    is_goal = reaches_goal(settled.stages(pair, len(pairs)), goal)
    # Viewing an item again does not make its sale more recent.
    timed = counted & (is_goal_event | ~is_goal[pair])
    latest = np.full(len(pairs), NO_TIME)
    np.maximum.at(latest, pair[timed], events.time[timed])
    liked = strongest > 0
    liked &= ~_in_bursts(events, pair, latest, is_goal & liked, n_items)

    def links(keep: Mask, weights: Weights | float) -> Links:
        rows, columns = np.divmod(pairs[keep], max(n_items, 1))
        return Links.from_pairs(rows, columns, weights, (n_shoppers, n_items))

    if now is None:
        last = int(events.time[is_goal_event].max(initial=NO_TIME))
        now = (last // DAY + 1) * DAY if last != NO_TIME else NO_TIME
    in_order = counted & (liked & is_goal)[pair] & (events.order_index >= 0)
    return Graph(
        products,
        customers,
        purchases=links(liked, strongest[liked]),
        times=latest[liked],
        disliked=links(disliked_pairs, 1.0),
        baskets=_baskets(events.order_index[in_order], events.item_index[in_order], n_items),
        now=now,
        events=events,
        min_shoppers=settings.min_shoppers,
        goal=goal,
    )


def _longest_affordable(lengths: NDArray[np.int64]) -> int:
    """Return the length to cut shoppers' histories to, so that their item pairs fit in memory.

    The limit on the pairs of all histories together is `MAX_BROWSED_PAIRS`.
    """
    longest = int(lengths.max(initial=0))
    while (np.minimum(lengths, longest) ** 2).sum() > MAX_BROWSED_PAIRS:
        longest = longest * 3 // 4
    return longest


def _in_bursts(events: Events, pair: NDArray, times: Times, is_sale: Mask, n_items: int) -> Mask:
    """Mark the purchases to ignore because guests ordered one item too often within an hour.

    A purchase is a pair of shopper and item, and `pair` gives each event's pair. `times` and
    `is_sale` have a value for each pair.
    """
    by_guest, items = np.zeros(len(times), bool), np.zeros(len(times), np.int32)
    is_order = (events.order_index >= 0) | (events.session_index < 0)
    by_guest[pair[(events.customer_index < 0) & is_order]] = True
    in_burst = np.zeros(len(times), bool)
    if by_guest.any():
        items[pair] = events.item_index
        sales = np.flatnonzero(is_sale)
        sales = sales[np.argsort(times[sales], kind="stable")]
        in_burst[sales] = ~BurstGuard(n_items).passes(items[sales], times[sales], by_guest[sales])
    return in_burst


def _baskets(order_index: Indices, item_index: Indices, n_items: int) -> Links:
    orders, rows = np.unique(order_index, return_inverse=True)
    return Links.from_pairs(rows, item_index, 1.0, (len(orders), n_items)).with_weights(1.0)
