"""Shoppers' weighted links to items, and the statistics that follow directly from those links."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.arrays import NO_TIME, Indices, Mask, Times, Weights
from ...core.data.baskets import BULK_ITEMS, MIN_BASKETS, in_most_baskets
from ...core.data.dataset import Catalogue
from ...core.data.events import Events, Goal
from ...core.data.layers import CustomerLayer, ProductLayer
from ...core.data.time import Clock
from ...core.sparse.links import Links
from ...core.sparse.pairs import cells_of
from ...core.sparse.products import Support
from ...core.storage.serialisation import stored
from .holdings import Stage, reaches_goal, settle, stages_of

MIN_RECENT_SALES = 500
"""The default half-life of recent sales is long enough to cover this many sales."""
MAX_SUCCESSION_STEPS = 4
"""An item is chosen "soon after" another if it is at most this many choices later."""
_NO_EVENTS = Events.of([])


@stored(
    "products",
    "customers",
    "purchases",
    "times",
    "disliked",
    "baskets",
    "now",
    "events",
    "min_shoppers",
    "goal",
)
@dataclass(frozen=True, eq=False)
class PurchaseGraph:
    """The two-layer graph: items, shoppers, and a link from each shopper to each item they liked.

    A shopper is a customer or one guest's visit. Customers have the first rows, in the order of
    their ids. A link's weight is its favour: the strength of the liking, where a purchase is 1.
    """

    products: ProductLayer
    customers: CustomerLayer
    purchases: Links
    """Links from shoppers to the items that they bought, viewed or liked, weighted by favour."""
    times: Times
    """For each link, the time of its latest goal event, or else of its latest event."""
    disliked: Links
    """Links from shoppers to the items that they rated low. These never count as a liking."""
    baskets: Links
    """Links from orders to their items. Empty if the shop's events have no order ids."""
    now: int
    """The midnight after the last goal event, or `NO_TIME`."""
    events: Events
    """Every event that was not cancelled or superseded, including returns."""
    min_shoppers: int
    """How many shoppers must support a link between items, so that no list reveals a history."""
    goal: Goal = "sale"

    @cached_property
    def event_links(self) -> Indices:
        """Return the position of each event's shopper and item among the entries of `purchases`.

        The position is -1 if that sparse matrix has no entry for them.
        """
        shoppers = self.events.shoppers(self.n_customers)[0]
        return cells_of(self.purchases, shoppers, self.events.item_index)

    @cached_property
    def stages(self) -> NDArray[np.int8]:
        """Return the furthest step, such as viewed, in the cart or bought, of each shopper's items.

        The result has one `Stage` for each pair of shopper and item in `purchases`. If the shop
        wants views and not sales, as a news site does, a viewed item counts as owned.
        """
        n_links, is_linked = self.purchases.n_links, self.event_links >= 0
        if self.goal == "view":
            return np.full(n_links, Stage.OWN, np.int8)
        links = self.event_links[is_linked]
        return settle(self.events.take(is_linked), links, n_links).stages(links, n_links)

    @cached_property
    def is_goal(self) -> Mask:
        """Mark the pairs of shopper and item in `purchases` that ended as the shop wants.

        Most shops want a sale. The unmarked pairs are then only browsing: views, carts and wish
        lists that have not led to a sale. If the shop wants views, every pair is marked.
        """
        return reaches_goal(self.stages, self.goal)

    @cached_property
    def has_browsing(self) -> bool:
        """Return whether any shopper has viewed, wished for or carted an item they do not own."""
        return not self.is_goal.all()

    @cached_property
    def is_goal_event(self) -> Mask:
        """Mark the `events` of the kinds that the shop wants, such as purchases and loans."""
        return reaches_goal(stages_of(self.events), self.goal)

    @cached_property
    def goal_links(self) -> Links:
        """Return `purchases` without the views, carts and wish lists that have not led to a sale.

        If the shop wants views and not sales, as a news site does, nothing is removed.
        """
        return self.purchases.where(self.is_goal) if self.has_browsing else self.purchases

    def events_of(self, customer: int, items: Sequence[int]) -> Events:
        """Return a customer's stored events for the given items, without scanning all events."""
        starts, rows = self._customer_events
        own = rows[starts[customer] : starts[customer + 1]]
        found = own[np.isin(self.events.item_index[own], items)]
        return self.events.take(found) if len(found) else _NO_EVENTS

    @cached_property
    def _customer_events(self) -> tuple[NDArray[np.int64], Indices]:
        """Group the rows of `events` by customer. Return where each group starts, and the rows."""
        # Sorting numbers that hold both customer and row is several times faster than `argsort`.
        keys = self.events.customer_index.astype(np.int64) << 32
        keys += np.arange(len(keys))
        keys.sort()
        # There is one spare group, so that customer 0 can be looked up in a shop without customers.
        starts = keys.searchsorted(np.arange(self.n_customers + 2, dtype=np.int64) << 32)
        return starts, (keys & 0xFFFFFFFF).astype(np.int32)

    @cached_property
    def items(self) -> Catalogue:
        return self.products.items

    @cached_property
    def n_items(self) -> int:
        return len(self.products.items)

    @property
    def n_customers(self) -> int:
        return len(self.customers.customers)

    @property
    def attribute_names(self) -> list[str]:
        return [*self.products.attributes, *self.customers.attributes]

    @cached_property
    def titled(self) -> Mask:
        """Mark the items that have a title."""
        return self.items.column("title").filled

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(self.times)

    @cached_property
    def span(self) -> int:
        """Return the length of the shop's history in seconds, or 0 if it has no dates.

        This is the age of the oldest dated entry in `purchases`.
        """
        dated = self.times[self.times != NO_TIME]
        return int(self.age_of(dated.min())) if len(dated) else 0

    @cached_property
    def ages(self) -> NDArray[np.float64]:
        """Return the age in seconds of each entry in `purchases`. Undated ones are the oldest."""
        return np.minimum(self.age_of(self.times), self.span)

    def age_of(self, times: ArrayLike) -> NDArray[np.float64]:
        """Return the seconds from each time until now, not counting long gaps with no events."""
        now = min(self.now, self.times.max() + self.clock.longest_wait)
        return np.maximum(self.clock.read(now) - self.clock.read(times), 0)

    @cached_property
    def sales(self) -> Weights:
        """Return each item's sales, with each buyer weighted by how much they liked the item.

        If the shop wants views and not sales, as a news site does, viewers count as buyers.
        """
        return self.goal_links.column_sums()

    @cached_property
    def best_sales(self) -> float:
        return float(self.sales.max(initial=0))

    @cached_property
    def shareable(self) -> Mask:
        """Mark the entries of `purchases` that may affect other shoppers' recommendations.

        An entry qualifies if it is a sale (or a view, in a shop that wants views), and its item has
        at least `min_shoppers` such entries. That protects the privacy of a rare item's buyers.
        With `min_shoppers = 1` every entry qualifies, as in the methods from research papers.
        """
        if self.min_shoppers == 1:
            return np.ones(self.purchases.n_links, bool)
        return self.is_goal & (self.buyer_counts >= self.min_shoppers)[self.purchases.indices]

    @cached_property
    def buyer_counts(self) -> NDArray[np.int64]:
        """Count each item's buyers, or its viewers if the shop wants views and not sales."""
        return np.bincount(self.goal_links.indices, minlength=self.n_items)

    @property
    def counted(self) -> Links:
        """Return the shopper-by-item matrix that the methods from research papers use.

        Unlike `shared`, the matrix keeps the items with fewer buyers than the privacy threshold,
        `min_shoppers`. In a shop that wants sales, the views, carts and wish lists that led to no
        sale are included only if `min_shoppers` is 1.
        """
        return self.purchases if self.min_shoppers == 1 else self.goal_links

    @cached_property
    def shared(self) -> Links:
        """Return the shopper-by-item purchases that may affect others' recommendations."""
        return self.purchases.where(self.shareable)

    def support(self, histories: Links) -> Support:
        """Return a privacy test for item pairs: at least `min_shoppers` shoppers must have both.

        `histories` is the shopper-by-item matrix in which the shoppers are counted.
        """
        return Support.of(histories.T, histories, self.min_shoppers)

    def without_outliers(self, baskets: Links) -> Links:
        """Return a basket-by-item matrix without free gifts, and with very large baskets emptied.

        A basket is one order or one shopper's whole history.
        """
        usual = (baskets.degrees <= BULK_ITEMS)[baskets.rows]
        return baskets.where(usual & ~self.gifts[baskets.indices])

    def successions(self) -> tuple[Indices, Indices, Indices]:
        """Find every case where a shopper chose one item soon after another.

        Returns three arrays: the earlier choice's position among the entries of `purchases`, the
        later choice's position, and how many choices later it came.
        """
        shoppers, items = self.purchases.rows, self.purchases.indices
        links = np.flatnonzero((self.times != NO_TIME) & ~self.gifts[items]).astype(np.int32)
        links = links[np.lexsort((self.times[links], shoppers[links]))]
        who, when, found = shoppers[links], self.times[links], []
        for gap in range(1, MAX_SUCCESSION_STEPS + 1):
            first = np.flatnonzero((who[gap:] == who[:-gap]) & (when[gap:] > when[:-gap]))
            found.append((links[first], links[first + gap], np.full(len(first), gap, np.int32)))
        first, then, gaps = map(np.concatenate, zip(*found, strict=True))
        return first, then, gaps

    def faded(self, half_life: float) -> Links:
        """Return `purchases` with each weight halved for every `half_life` seconds of its age."""
        if not self.span:
            return self.purchases
        fading = np.exp2(np.maximum(-self.ages / half_life, -60))
        return self.purchases.with_weights(self.purchases.weights * fading)

    def recent_sales(self, half_life: float | None = None) -> Weights:
        """Return each item's sales, halving a sale's weight for every `half_life` seconds of age.

        The default half-life is 1/64 of the history, or longer if that period had few sales.
        """
        if self.span and not half_life:
            many = len(self.ages) > MIN_RECENT_SALES
            enough = (
                np.partition(self.ages, MIN_RECENT_SALES - 1)[MIN_RECENT_SALES - 1]
                if many
                else np.inf
            )
            half_life = max(self.span / 64, enough)
        return self.faded(half_life or np.inf).column_sums()

    @cached_property
    def gifts(self) -> Mask:
        """Mark the free gifts: items that are in most orders and are hardly ever ordered alone."""
        baskets, share = (self.baskets, 0.5) if self.baskets.n_rows else (self.goal_links, 0.8)
        sizes = baskets.degrees
        together = np.bincount(baskets.indices, minlength=self.n_items)
        alone = np.bincount(
            baskets.indices[baskets.indptr[:-1][sizes == 1]], minlength=self.n_items
        )
        never_alone = (together > MIN_BASKETS) & (alone < 0.05 * together)
        return in_most_baskets(together, int(np.count_nonzero(sizes)), share) & never_alone
