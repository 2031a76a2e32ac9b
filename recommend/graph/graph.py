"""Build the graph that every method scores on, and attach the facts that are derived from it."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import PositiveInt

from ...core.arrays import DAY, NO_TIME, Indices, Mask, Weights, require
from ...core.data.events import Events, Goal
from ...core.data.layers import CustomerLayer, ProductLayer
from ...core.settings import Settings
from ...core.sparse.links import Links
from ...core.storage.serialisation import stored
from .claims import Claims
from .editions import Equivalents, editions_of, with_namesakes
from .favour import FavourSettings, combined_favour
from .habits import Habits, Trips
from .holdings import settle
from .purchases import PurchaseGraph
from .series import Series
from .topics import Topics


class GraphSettings(Settings):
    """The settings that decide how events, such as purchases, connect shoppers with items."""

    min_shoppers: PositiveInt = 2
    """How many shoppers must support a link between items. With 1, a list can reveal a history."""
    goal: Goal | None = None
    """The event that the shop wants more of. By default the first build's files decide it."""
    favour: FavourSettings = FavourSettings()


@stored("series", "claims", "habits")
@dataclass(frozen=True, eq=False)
class Findings:
    """Results that are saved with a model because they are slow to compute.

    They are the reading order of series, which statements such as "often bought together" are true,
    and what each shopper owns or buys repeatedly.
    """

    series: Series
    claims: Claims | None = None
    habits: Habits | None = None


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
        findings, done = Findings(self.series, self.claims, self.habits), copy(self)
        object.__setattr__(done, "findings", findings)  # `replace` would drop all that is cached.
        return done

    @cached_property
    def series(self) -> Series:
        return self.findings.series if self.findings else Series.of(self.products)

    @cached_property
    def editions(self) -> Equivalents:
        """Map each item to all editions of the same book, and to its boxed sets or volumes."""
        return editions_of(self.products.work_index, self.series.overlapping)

    @cached_property
    def namesakes(self) -> Equivalents:
        """Map each item to its `editions` and to all items with the same title.

        A page uses this wider grouping, because two items with one title look like a mistake.
        """
        return with_namesakes(self.editions, self.items)

    @cached_property
    def claims(self) -> Claims:
        if self.findings and self.findings.claims:
            return self.findings.claims
        return Claims.of(self)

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
    overrules their other events with that item.
    """
    n_items = len(products.items)
    shopper, n_shoppers = events.shoppers(len(customers.customers))
    pairs, pair = np.unique(shopper * np.int64(n_items) + events.item_index, return_inverse=True)
    settled, counted = settle(events, pair, len(pairs))
    strongest, disliked_pairs = combined_favour(settled, pair, counted, settings.favour)
    latest = np.full(len(pairs), NO_TIME)
    np.maximum.at(latest, pair[counted], events.time[counted])

    def links(keep: Mask, weights: Weights | float) -> Links:
        rows, columns = np.divmod(pairs[keep], max(n_items, 1))
        return Links.from_pairs(rows, columns, weights, (n_shoppers, n_items))

    liked = strongest > 0
    if now is None:
        now = (int(events.time.max()) // DAY + 1) * DAY if events.dated.any() else NO_TIME
    in_order = counted & liked[pair] & (events.order_index >= 0)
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
        goal=settings.goal or events.likely_goal(),
    )


def _baskets(order_index: Indices, item_index: Indices, n_items: int) -> Links:
    orders, rows = np.unique(order_index, return_inverse=True)
    return Links.from_pairs(rows, item_index, 1.0, (len(orders), n_items)).with_weights(1.0)
