"""Recognise an order line or a return that is sent again, so that each counts once.

A repeat keeps the first time, and whatever else it leaves out. It may change the quantity or the
price. The overlay and the fold both use `without_repeats`.
"""

from collections.abc import Iterable

from ...core.arrays import DAY
from ...core.data.sale_lines import FURTHEST_ZONE
from ...core.data.shop_clock import ShopClock
from .journal import EventRow


def without_repeats(
    rows: Iterable[EventRow], clock: ShopClock, *, numbers_recur: bool = False
) -> list[EventRow]:
    """Merge each purchase or return that was sent again into its first copy, so it counts once.

    `rows` must be in order of arrival. Rows that arrived in the same batch are never merged.
    `numbers_recur` says that the shop reuses order numbers, as a cash register does. In that case,
    a guest's purchase with the same order number and item on another day is a separate sale.
    """
    by_event: dict[str, list[EventRow]] = {"purchase": [], "return": []}
    for row in rows:
        by_event[row.event].append(row)
    purchases = _merged_purchases(by_event["purchase"], clock, numbers_recur=numbers_recur)
    return purchases + _first_returns(by_event["return"], purchases)


def _first_returns(returns: list[EventRow], purchases: list[EventRow]) -> list[EventRow]:
    """Remove the product returns that the shop sent again in a later batch of events.

    A duplicate has the same order (or shopper, if there is no order id), item, variant and quantity
    as an earlier return. Its `event_id` is the same, or is left out. If the later return states a
    time, both times must be in the same second. If it states no time, it must arrive within a day
    after the earlier return. In that case a return without an order id is still kept if the
    shopper bought the item again in between.
    """
    bought_at: dict[object, list[float]] = {}
    for row in purchases if returns else ():
        bought_at.setdefault((row.customer or row.session, row.item), []).append(row.received)
    kept: dict[object, list[EventRow]] = {}
    for new in returns:
        shopper = new.customer or new.session
        key = new.order_id or shopper, new.item, new.variant, new.quantity or 1
        purchase_times = [] if new.order_id else bought_at.get((shopper, new.item), [])
        earlier = kept.setdefault(key, [])
        if not any(_is_repeated_return(first, new, purchase_times) for first in earlier):
            earlier.append(new)
    return [row for rows in kept.values() for row in rows]


def _is_repeated_return(first: EventRow, new: EventRow, purchase_times: list[float]) -> bool:
    if new.received == first.received or new.event_id not in (None, first.event_id):
        return False
    if new.time != new.received:
        return int(new.time) == int(first.time)
    has_bought_since = any(first.received < moment <= new.received for moment in purchase_times)
    return new.received - first.received < DAY and not has_bought_since


def _merged_purchases(
    purchases: list[EventRow], clock: ShopClock, *, numbers_recur: bool
) -> list[EventRow]:
    statements: dict[object, list[EventRow]] = {}
    for row in purchases:
        key = row.order_id, row.item, row.variant, row.received, row.customer, _day(row, clock)
        statements.setdefault(key, []).append(row)
    lines: dict[object, list[list[EventRow]]] = {}
    for rows in statements.values():
        new = rows[0]
        earlier_lines = lines.setdefault((new.order_id, new.item), [])
        for earlier in reversed(earlier_lines):
            if _is_repeat(earlier[0], new, clock, numbers_recur=numbers_recur):
                earlier[:] = [
                    _restated(earlier[min(place, len(earlier) - 1)], row)
                    for place, row in enumerate(rows)
                ]
                break
        else:
            earlier_lines.append(rows)
    return [row for same_number in lines.values() for line in same_number for row in line]


def _is_repeat(first: EventRow, new: EventRow, clock: ShopClock, *, numbers_recur: bool) -> bool:
    """Tell whether two purchases with the same order number and item are one sale."""
    other_variant = first.variant and new.variant and first.variant != new.variant
    if new.received == first.received or other_variant:
        return False
    if first.customer and new.customer:
        return first.customer == new.customer
    # Two close times may be on one day in the shop's real time zone, whatever the clock says.
    if _day(first, clock) == _day(new, clock) or abs(new.time - first.time) < FURTHEST_ZONE:
        return True
    states_its_time = new.time != new.received
    return not (numbers_recur or states_its_time)


def _restated(first: EventRow, new: EventRow) -> EventRow:
    return first._replace(
        customer=new.customer or first.customer,
        session=first.session or new.session,
        quantity=first.quantity if new.quantity is None else new.quantity,
        price=first.price if new.price is None else new.price,
        gift=first.gift if new.gift is None else new.gift,
        list_id=first.list_id or new.list_id,
    )


def _day(row: EventRow, clock: ShopClock) -> int:
    return clock.local(row.time) // DAY
