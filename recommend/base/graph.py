"""The two-layer graph: products, customers, and the weighted links from one to the other."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.arrays import DAY, NO_TIME, Indices, Mask, Times, Weights, require
from ...core.data.baskets import BULK_ITEMS, MIN_BASKETS, in_most_baskets
from ...core.data.dataset import Catalogue
from ...core.data.events import Events, Goal, Kind
from ...core.data.layers import CustomerLayer, ProductLayer
from ...core.data.time import Clock
from ...core.sparse.links import Links
from ...core.sparse.pairs import cells_of
from ...core.sparse.products import Support
from ...core.storage.serialisation import stored
from .claims import Claims
from .favour import combined_favour
from .habits import Habits, Trips
from .holdings import settle
from .method_settings import MethodSettings
from .series import Series
from .topics import Topics
from .twins import Twins, editions_of, with_namesakes

RECENT_SALES = 500
REACH = 4
"""One item is chosen soon after another if it is among the shopper's next so many."""
_NO_EVENTS = Events.of([])


@stored("series", "claims", "habits")
@dataclass(frozen=True, eq=False)
class Findings:
    """What follows from the rest of a graph, and takes too long to work out when it is opened."""

    series: Series
    claims: Claims | None = None
    habits: Habits | None = None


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
    "findings",
)
@dataclass(frozen=True, eq=False)
class Graph:
    """A shopper is a customer, or else one guest's visit. Customers come first, in their order."""

    products: ProductLayer
    customers: CustomerLayer
    purchases: Links
    """Shopper to item, weighted by favour."""
    times: Times
    """For each link in `purchases`, the time of its latest event."""
    disliked: Links
    """Shopper to the items that they rated low: seen, and never a liking."""
    baskets: Links
    """Order to item. Empty for a shop whose events name no orders."""
    now: int
    """The midnight after the last event, or `NO_TIME`."""
    events: Events
    """Every event that stands, returns included."""
    min_shoppers: int
    """How many shoppers a link through purchases needs, so that none gives one's history away."""
    goal: Goal = "sale"
    findings: Findings | None = None
    """One that is missing, as in an inner hold-out, is worked out when it is first needed."""

    def completed(self) -> "Graph":
        """The same graph, with its findings."""
        findings, done = Findings(self.series, self.claims, self.habits), copy(self)
        object.__setattr__(done, "findings", findings)  # `replace` would drop all that is cached.
        return done

    @cached_property
    def series(self) -> Series:
        return self.findings.series if self.findings else Series.of(self.products)

    @cached_property
    def editions(self) -> Twins:
        return editions_of(self.products.work_index, self.series.overlapping)

    @cached_property
    def namesakes(self) -> Twins:
        """Side by side on a page, two items with one title look like a mistake."""
        return with_namesakes(self.editions, self.items)

    @cached_property
    def claims(self) -> Claims:
        return (self.findings and self.findings.claims) or Claims.of(self)

    @cached_property
    def habits(self) -> Habits:
        return (self.findings and self.findings.habits) or Habits.of(self)

    @cached_property
    def trips(self) -> Trips | None:
        return Trips.of(self)

    @cached_property
    def event_links(self) -> Indices:
        """For each event, its link in `purchases`, or -1."""
        shoppers = self.events.shoppers(self.n_customers)[0]
        return cells_of(self.purchases, shoppers, self.events.item_index)

    def events_of(self, customer: int, items: Sequence[int]) -> Events:
        """Return a customer's stored events with these items, in time proportional to them."""
        keys, rows = self._customer_events
        wanted = np.array(items, np.int64) + customer * self.n_items
        starts, stops = keys.searchsorted(wanted), keys.searchsorted(wanted, "right")
        found = [
            rows[start:stop] for start, stop in zip(starts, stops, strict=True) if start < stop
        ]
        return self.events.take(np.concatenate(found)) if found else _NO_EVENTS

    @cached_property
    def _customer_events(self) -> tuple[NDArray[np.int64], Indices]:
        """Index the events by customer and item: the sorted keys, and the row of each key."""
        rows = np.flatnonzero(self.events.customer_index >= 0).astype(np.int32)
        keys = self.events.customer_index[rows] * np.int64(self.n_items)
        keys += self.events.item_index[rows]
        order = np.argsort(keys, kind="stable")
        return keys[order], rows[order]

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.products)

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
        return self.items.column("title").filled

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(self.times)

    @cached_property
    def span(self) -> int:
        """The age of the first dated link, or 0 if there are no dates."""
        dated = self.times[self.times != NO_TIME]
        return int(self.age_of(dated.min())) if len(dated) else 0

    @cached_property
    def ages(self) -> NDArray[np.float64]:
        """The age of each link in `purchases`. An undated one is as old as the oldest."""
        return np.minimum(self.age_of(self.times), self.span)

    def age_of(self, times: ArrayLike) -> NDArray[np.float64]:
        """The seconds from these times until now, on the clock that stops while nothing happens."""
        now = min(self.now, self.times.max() + self.clock.longest_wait)
        return np.maximum(self.clock.read(now) - self.clock.read(times), 0)

    @cached_property
    def sales(self) -> Weights:
        """Each item's favour, summed over shoppers."""
        return self.purchases.column_sums()

    @cached_property
    def best_sales(self) -> float:
        return float(self.sales.max(initial=0))

    @cached_property
    def shareable(self) -> Mask:
        """Which links in `purchases` may lead other shoppers anywhere.

        They are those to items that have `min_shoppers`. Where a shop has purchases, a guest counts
        only for what they bought, since anyone can make up anonymous views.
        """
        purchases, events = self.purchases, self.events
        counted = np.ones(purchases.n_links, bool)
        if self.min_shoppers == 1:
            return counted
        bought = (events.kind == Kind.PURCHASE) & (events.quantity > 0)
        if bought.any() and (~bought & (events.customer_index < 0) & (events.quantity > 0)).any():
            width = np.int64(self.n_items)
            pairs = events.shoppers(self.n_customers)[0][bought] * width + events.item_index[bought]
            counted = purchases.rows < self.n_customers
            counted |= np.isin(purchases.rows * width + purchases.indices, pairs)
        shoppers = np.bincount(purchases.indices[counted], minlength=self.n_items)
        return counted & (shoppers >= self.min_shoppers)[purchases.indices]

    @cached_property
    def shared(self) -> Links:
        """The `shareable` purchases."""
        return self.purchases.where(self.shareable)

    def support(self, histories: Links) -> Support:
        """What a link between items needs: `min_shoppers` of these histories must hold both."""
        return Support.of(histories.T, histories, self.min_shoppers)

    def without_outliers(self, baskets: Links) -> Links:
        """Histories or orders without the gifts in them, and with bulk ones left empty."""
        usual = (baskets.degrees <= BULK_ITEMS)[baskets.rows]
        return baskets.where(usual & ~self.gifts[baskets.indices])

    def successions(self) -> tuple[Indices, Indices, Indices]:
        """Pairs of one shopper's links, the second soon after the first, and the steps between."""
        shoppers, items = self.purchases.rows, self.purchases.indices
        links = np.flatnonzero((self.times != NO_TIME) & ~self.gifts[items]).astype(np.int32)
        links = links[np.lexsort((self.times[links], shoppers[links]))]
        who, when, found = shoppers[links], self.times[links], []
        for gap in range(1, REACH + 1):
            first = np.flatnonzero((who[gap:] == who[:-gap]) & (when[gap:] > when[:-gap]))
            found.append((links[first], links[first + gap], np.full(len(first), gap, np.int32)))
        first, then, gaps = map(np.concatenate, zip(*found, strict=True))
        return first, then, gaps

    def faded(self, half_life: float) -> Links:
        """The purchases, each halved for every `half_life` seconds of age."""
        if not self.span:
            return self.purchases
        fading = np.exp2(np.maximum(-self.ages / half_life, -60))
        return self.purchases.with_weights(self.purchases.weights * fading)

    def recent_sales(self, half_life: float | None = None) -> Weights:
        """By default a sale halves in a 64th of the history, or more if that had few sales."""
        if self.span and not half_life:
            many = len(self.ages) > RECENT_SALES
            enough = np.partition(self.ages, RECENT_SALES - 1)[RECENT_SALES - 1] if many else np.inf
            half_life = max(self.span / 64, enough)
        return self.faded(half_life or np.inf).column_sums()

    @cached_property
    def gifts(self) -> Mask:
        """Items that come with most orders and hardly ever alone. They say nothing of taste."""
        baskets, share = (self.baskets, 0.5) if self.baskets.n_rows else (self.purchases, 0.8)
        sizes = baskets.degrees
        together = np.bincount(baskets.indices, minlength=self.n_items)
        alone = np.bincount(
            baskets.indices[baskets.indptr[:-1][sizes == 1]], minlength=self.n_items
        )
        never_alone = (together > MIN_BASKETS) & (alone < 0.05 * together)
        return in_most_baskets(together, int(np.count_nonzero(sizes)), share) & never_alone

    def check(self) -> None:
        require(
            self.purchases.shape == self.disliked.shape
            and self.purchases.n_rows >= self.n_customers
            and self.purchases.n_columns == self.baskets.n_columns == self.n_items
            and len(self.times) == self.purchases.n_links
            and (
                self.findings is None
                or {len(self.habits.stages), len(self.habits.staples)} == {len(self.times)}
            ),
            "the purchases do not fit the layers",
        )


def build_graph(
    events: Events,
    products: ProductLayer,
    customers: CustomerLayer,
    settings: MethodSettings,
    now: int | None = None,
) -> Graph:
    """Join the layers by the events. A link's weight is the favour of its strongest event.

    A shopper's returns cancel their earlier purchases of that item, and their latest rating
    overrules whatever else they did with it.
    """
    n_items = len(products.items)
    shopper, n_shoppers = events.shoppers(len(customers.customers))
    pairs, pair = np.unique(shopper * np.int64(n_items) + events.item_index, return_inverse=True)
    settled, stands = settle(events, pair, len(pairs))
    strongest, low = combined_favour(settled, pair, stands, settings.favour)
    latest = np.full(len(pairs), NO_TIME)
    np.maximum.at(latest, pair[stands], events.time[stands])

    def links(keep: Mask, weights: Weights | float) -> Links:
        rows, columns = np.divmod(pairs[keep], max(n_items, 1))
        return Links.from_pairs(rows, columns, weights, (n_shoppers, n_items))

    liked = strongest > 0
    if now is None:
        now = (int(events.time.max()) // DAY + 1) * DAY if events.dated.any() else NO_TIME
    in_order = stands & liked[pair] & (events.order_index >= 0)
    return Graph(
        products,
        customers,
        purchases=links(liked, strongest[liked]),
        times=latest[liked],
        disliked=links(low, 1.0),
        baskets=_baskets(events.order_index[in_order], events.item_index[in_order], n_items),
        now=now,
        events=events,
        min_shoppers=settings.min_shoppers,
        goal=settings.goal or events.likely_goal(),
    )


def _baskets(order_index: Indices, item_index: Indices, n_items: int) -> Links:
    orders, rows = np.unique(order_index, return_inverse=True)
    return Links.from_pairs(rows, item_index, 1.0, (len(orders), n_items)).with_weights(1.0)
