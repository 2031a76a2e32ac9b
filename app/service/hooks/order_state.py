"""Work out which purchases and returns bring the journal up to an order's newest state.

A webhook states a whole order. Only the difference from the remembered state becomes events, so a
repeated delivery adds nothing. A cancellation is a return of every unit that is left.
"""

from typing import Any

import xxhash
from pydantic import BaseModel

from ....ingest.events.reopened_orders import reopened_id

Event = dict[str, Any]
"""The fields of a `LiveEvent`, except its shopper."""


class Line(BaseModel):
    """All the units of one variant in an order."""

    item_id: str
    quantity: float
    price: float | None
    line_ids: list[str] = []
    """The shop's ids of the order lines, by which a refund names them."""
    returned: float = 0
    is_undone: bool = False
    """Whether the order was cancelled, or the line was removed from the order."""


class Refund(BaseModel):
    line_id: str
    quantity: float
    time: float | None
    is_recorded: bool = False


class OrderState(BaseModel):
    """What has been recorded of one order. It names no customer and no session."""

    name: str = ""
    """The order's id in the shop's exports. It is blank until the order itself has arrived."""
    updated: float = 0
    cancelled: bool = False
    reopenings: int = 0
    awaits_payment: bool = False
    """Whether the order has arrived only as an unfinished checkout so far."""
    lines: dict[str, Line] = {}
    """By key, which is the shop's id of the variant or else of the product."""
    refunds: dict[str, Refund] = {}

    @property
    def order_id(self) -> str:
        return reopened_id(self.name, self.reopenings)

    def keys_by_line_id(self) -> dict[str, str]:
        return {id_: key for key, line in self.lines.items() for id_ in line.line_ids}

    def restate(self, lines: dict[str, Line], created: float | None) -> list[Event]:
        """Update the stored order to match `lines`, and return events for what has changed.

        `lines` are all the order's present lines, each a product with its quantity and price. For
        example, a new line gives a purchase event, and a removed line gives a return event.
        `created` is the time of the order, which the purchase events take as their time.
        """
        events = []
        if not self.cancelled and any(
            self.lines[key].is_undone for key in self.lines.keys() & lines
        ):
            events += self._reopen()
        has_changed = False
        for key, new in lines.items():
            old = self.lines.get(key)
            if old is None:
                self.lines[key], has_changed = new, True
            elif not old.is_undone:
                has_changed |= (old.quantity, old.price) != (new.quantity, new.price)
                old.quantity, old.price, old.line_ids = new.quantity, new.price, new.line_ids
        if has_changed:  # A purchase that is sent again replaces the earlier one.
            events += [self._event("purchase", line, created) for line in self.lines.values()]
        events += self.record_refunds()
        for key, line in self.lines.items():
            if self.cancelled or key not in lines:
                line.is_undone = True
                events += self._take_back(key, line.quantity, self.updated or None)
        return events

    def record_refunds(self) -> list[Event]:
        """Mark the order's new refunds as recorded, and create a return event for each refund.

        A refund can arrive before the order line that it refunds. Such a refund is left for a later
        call.
        """
        keys, events = self.keys_by_line_id(), []
        for refund in self.refunds.values():
            if not refund.is_recorded and refund.line_id in keys:
                refund.is_recorded = True
                events += self._take_back(keys[refund.line_id], refund.quantity, refund.time)
        return events

    def _reopen(self) -> list[Event]:
        """Restart the order under a new id, because a cancelled or removed product is in it again.

        Return a list of return events for all the units that are not yet returned.

        The cancellation was recorded as a return event, which cannot be withdrawn. Under the old
        order id, the shop's next export of orders would replace the new purchase with the original
        purchase. The earlier return event would then cancel that purchase.
        """
        events = []
        for key, line in self.lines.items():
            events += self._take_back(key, line.quantity, self.updated or None)
        for refund in self.refunds.values():
            refund.is_recorded = False
        self.lines = {}
        self.reopenings += 1
        return events

    def _take_back(self, key: str, quantity: float, time: float | None) -> list[Event]:
        """Mark up to `quantity` units of an order line as returned, and create the return event.

        `key` is the line's variant id or product id. The result is a list with one event, or an
        empty list if no units are left to return.
        """
        line = self.lines[key]
        quantity = min(quantity, line.quantity - line.returned)
        if quantity <= 0:
            return []
        line.returned += quantity
        event_id = xxhash.xxh3_128_hexdigest(f"{self.order_id}\n{key}\n{line.returned}".encode())
        return [self._event("return", line, time) | {"quantity": quantity, "event_id": event_id}]

    def _event(self, event: str, line: Line, time: float | None) -> Event:
        own = line.model_dump(include={"item_id", "quantity", "price"})
        return own | {"event": event, "order_id": self.order_id, "time": time}
