"""Work out what a shopper's newest purchases and returns add to the sales that a model holds.

The new lines are merged with the stored lines by the functions that the next fold will use. The
difference that this makes is returned as actions for scoring.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np

from ...core.arrays import DAY, NO_TIME
from ...core.data.events import Kind
from ...core.data.isbn import isbn_key
from ...core.data.sale_lines import SaleLine, merged_sales, reuses_number
from ...core.data.shop_clock import ShopClock
from ...recommend import Model
from ...recommend.request.actions import Step
from ..storage.journal import EventRow
from ..storage.order_lines import without_repeats


class _Lines(NamedTuple):
    """One shopper's order lines for one item, before merging."""

    exported: list[SaleLine]
    live: list[SaleLine]


def new_sales(model: Model, rows: Sequence[EventRow], customer: str | None) -> Iterator[Step]:
    """Yield the purchases and returns to add to a shopper's history, for some new live events.

    `rows` are the events, in order of arrival. A sale that the model already holds is left out. A
    return that names no shopper counts only if its order is this shopper's. For a guest, `customer`
    is None and the history starts empty.
    """
    by_item: dict[str, list[EventRow]] = defaultdict(list)
    for row in rows:
        by_item[row.item].append(row)
    stored = _stored_lines(model, customer, [*by_item]) if customer else {}
    zone_known = model.live.utc_offset is not None
    for item, events in by_item.items():
        before = stored.get(item, _Lines([], []))
        after = _with_live_lines(model, before, events, customer)
        if after is not before:
            yield from _difference(item, _totals(before, zone_known), _totals(after, zone_known))


def _stored_lines(model: Model, customer: str, items: Sequence[str]) -> dict[str, _Lines]:
    """Return the order lines that the model holds for a customer, for each item that has any."""
    graph, by_item = model.graph, {}
    position = graph.customers.customers.ids.index(customer)
    if position >= 0:
        ids = {graph.items.index(item): item for item in items}
        events = graph.events_of(position, [*ids])
        for row in np.flatnonzero((events.kind == Kind.PURCHASE) & ~events.loan).tolist():
            order, time = events.order_index.item(row), events.time.item(row)
            line = SaleLine(
                row=row,
                order=events.order_ids[order] if order >= 0 else None,
                customer=customer,
                session=None,
                variant=None,
                time=None if time == NO_TIME else time,
                quantity=events.quantity.item(row),
                # The events do not record whether a quantity of 1 was stated or assumed.
                has_quantity=events.quantity.item(row) != 1,
            )
            lines = by_item.setdefault(ids[events.item_index.item(row)], _Lines([], []))
            (lines.live if events.live[row] else lines.exported).append(line)
    for item in items:
        exported, live = model.live.sale_details.of_customer(item, customer)
        if exported or live:
            by_item[item] = _Lines(exported, live)
    return by_item


def _with_live_lines(
    model: Model, stored: _Lines, events: Sequence[EventRow], customer: str | None
) -> _Lines:
    """Add the live `events` to a shopper's stored lines of one item, without repeats.

    A return that names no shopper is skipped unless its order is this shopper's. If every event is
    skipped, the result is the object `stored`.
    """
    clock, item = model.live.clock, events[0].item
    stored_orders = {line.order for line in (*stored.exported, *stored.live)}
    bought_orders = {row.order_id for row in events if row.event == "purchase"}
    exported, rows = [*stored.exported], [_as_event(line, item, clock) for line in stored.live]
    for row in events:
        names = _order_names(row, clock)
        order = next((name for name in names if name in stored_orders), row.order_id)
        if row.session is None and order not in stored_orders and order not in bought_orders:
            continue
        if row.event == "purchase" and order not in stored_orders:
            # A file may have the order without its customer, for example as cancelled.
            purchase = _as_line(row, 0, clock)
            for name in names:
                of_guest = model.live.sale_details.of_guest_order(item, name)[0]
                if of_guest and not reuses_number(purchase, of_guest[0]):
                    exported += of_guest
                    order = name
                    stored_orders.add(name)
        variant = row.variant and isbn_key(row.variant)
        rows.append(row._replace(customer=customer, order_id=order, variant=variant))
    if len(rows) == len(stored.live):
        return stored
    if len(rows) > 1:
        rows = without_repeats(rows, clock)
    numbers = count()
    return _Lines(
        exported=[line._replace(row=next(numbers), customer=customer) for line in exported],
        live=[_as_line(row, next(numbers), clock) for row in rows],
    )


def _order_names(row: EventRow, clock: ShopClock) -> tuple[str, ...]:
    """Return the ids that a model may have for an order. A reused number has its date appended."""
    if row.order_id is None:
        return ()
    day = date(1970, 1, 1) + timedelta(clock.local(row.time) // DAY)
    return row.order_id, f"{row.order_id} {day}"


def _as_event(line: SaleLine, item: str, clock: ShopClock) -> EventRow:
    """Convert a stored live line back to an event, so that a repeat of the event is recognised."""
    return EventRow(
        received=_in_utc(line.received or line.time or 0, clock),
        time=_in_utc(line.time or 0, clock),
        event="return" if line.quantity < 0 else "purchase",
        item=item,
        variant=line.variant,
        customer=line.customer,
        order_id=line.order,
        quantity=float(f"{abs(line.quantity):.7g}"),  # A model keeps seven digits.
        event_id=f"stored line {line.row}",  # Two stored returns are never repeats of each other.
        gift=line.gift,
    )


def _in_utc(local_seconds: int, clock: ShopClock) -> float:
    return clock.utc(datetime(1970, 1, 1) + timedelta(seconds=local_seconds))


def _as_line(row: EventRow, number: int, clock: ShopClock) -> SaleLine:
    units = row.quantity or 1
    return SaleLine(
        row=number,
        order=row.order_id,
        customer=row.customer,
        session=None,
        variant=row.variant,
        time=clock.local(row.time),
        quantity=-units if row.event == "return" else units,
        gift=bool(row.gift) and row.event == "purchase",
    )


def _totals(lines: _Lines, zone_known: bool) -> dict[tuple[str, float], float]:
    """Merge a shopper's lines, and add up the units of each kind of action at each time."""
    counted = lines.live
    if lines.exported:
        counted = merged_sales(lines.exported, lines.live, zone_known=zone_known)
    gift_orders = {line.order for line in (*lines.exported, *lines.live) if line.gift} - {None}
    totals: dict[tuple[str, float], float] = defaultdict(float)
    for line in counted:
        is_gift = line.gift or line.order in gift_orders
        if line.quantity > 0:
            time = NO_TIME if line.time is None else line.time
            totals["gift" if is_gift else "purchase", time] += line.quantity
        elif not is_gift:
            totals["return", inf if line.time is None else line.time] -= line.quantity
    return totals


def _difference(
    item: str, before: dict[tuple[str, float], float], after: dict[tuple[str, float], float]
) -> Iterator[Step]:
    """Yield the actions that turn the totals `before` into the totals `after`."""
    for event, time in before | after:
        added = after.get((event, time), 0) - before.get((event, time), 0)
        if added > 0:
            yield Step(item, event, None, None, added, time)
        elif added < 0 and event != "gift":
            undoing = "return" if event == "purchase" else "purchase"
            yield Step(item, undoing, None, None, -added, time)
