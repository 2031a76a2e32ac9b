"""Count the goal events that arrive between two folds, so that lists follow what is chosen now.

Every worker reads the same rows of the journal in the same order, so all have the same counts.
"""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Mask
from ...core.data.live_state import Mark
from ...recommend import Model
from ...recommend.graph.bursts import BurstGuard
from ...recommend.request.actions import STARS
from ..storage.ids import shopper_key
from ..storage.journal import Journal

_SALES = ("purchase", "loan", "download", "rating")
GOAL_EVENTS = {"sale": _SALES, "view": (*_SALES, "view", "search", "cart", "wishlist", "remark")}
ROWS_AT_A_TIME = 20_000


class _Row(NamedTuple):
    seq: int
    time: float
    item: str
    customer: str | None
    session: str | None
    order_id: str | None


class TrendCounter:
    """Keeps the counts of recent sales up to date with the events that arrive at the service.

    One shopper counts once for an item, and a burst of guests' orders counts little. A return is
    subtracted only when the model is next updated.
    """

    def __init__(self, model: Model, folded: Mark) -> None:
        self.model, self.trend, self.last_seq = model, model.graph.trend, folded.events
        self._guard = BurstGuard(model.graph.n_items)
        self._counted: set[tuple[str, int]] = set()
        """The pairs of shopper and item that have been counted since the fold."""
        self._query = f"""SELECT {", ".join(_Row._fields)} FROM events WHERE seq > ? AND seq <= ?
            AND event IN {GOAL_EVENTS[model.graph.goal]}
            AND (rating IS NULL OR rating > {STARS * model.settings.favour.dislike})
            ORDER BY seq LIMIT {ROWS_AT_A_TIME}"""

    def catch_up(self, journal: Journal, last_seq: int) -> None:
        """Add new live events, up to event number `last_seq`, to the items' recent popularity."""
        while self.last_seq < last_seq:
            rows = [_Row(*row) for row in journal.rows(self._query, (self.last_seq, last_seq))]
            if rows:
                self._count(rows)
            self.last_seq = rows[-1].seq if len(rows) == ROWS_AT_A_TIME else last_seq

    def _count(self, rows: list[_Row]) -> None:
        items = self.model.graph.items.indices([row.item for row in rows])
        times = np.array([row.time for row in rows], np.int64)
        times += self.model.live.clock.offsets(times)
        by_guest = np.array([not r.customer and bool(r.order_id or not r.session) for r in rows])
        is_new = self._is_new(rows, items)
        items, times = items[is_new], times[is_new]
        passes = self._guard.passes(items, times, by_guest[is_new])
        self.trend = self.trend.after(items[passes], times[passes])

    def _is_new(self, rows: list[_Row], items: np.ndarray) -> Mask:
        """Return a mask of the events that should add to their items' recent popularity.

        An event is left out if the same shopper has already been counted for that item, in the
        model or in an earlier event. `items` holds each event's item position. An event with an
        unknown item (-1) is left out too.
        """
        graph, is_new = self.model.graph, items >= 0
        ids = graph.customers.customers.ids
        for place in np.flatnonzero(is_new).tolist():
            row, item = rows[place], items.item(place)
            customer = ids.index(row.customer) if row.customer else -1
            if customer >= 0 and graph.goal_links.has(customer, item):
                is_new[place] = False
            elif shopper := shopper_key(row.customer, row.session) or row.order_id:
                is_new[place] = (shopper, item) not in self._counted
                self._counted.add((shopper, item))
        return is_new
