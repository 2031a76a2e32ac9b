"""Recognise an order line that is sent again, so that a sale counts once.

A repeat keeps the first time, and whatever else it leaves out. It may change the quantity or the
price. The overlay and the fold both use `without_repeats`.
"""

from collections.abc import Iterable

from ...core.arrays import DAY
from ...core.data.shop_clock import ShopClock
from .journal import EventRow

SAME_DAY_SECONDS = 14 * 3600
"""Two times this close may be on one day in the shop's real time zone, whatever the clock says."""


def without_repeats(
    purchases: Iterable[EventRow], clock: ShopClock, *, numbers_recur: bool = False
) -> list[EventRow]:
    """Merge each order line that was sent again into its first copy, so that the sale counts once.

    `purchases` must be in order of arrival. Rows for one line that arrived in the same batch are
    all kept. `numbers_recur` says that the shop reuses order numbers, as a cash register does. A
    guest's line on another day is then another sale.
    """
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
    if _day(first, clock) == _day(new, clock) or abs(new.time - first.time) < SAME_DAY_SECONDS:
        return True
    states_its_time = new.time != new.received
    return not (numbers_recur or states_its_time)


def _restated(first: EventRow, new: EventRow) -> EventRow:
    return first._replace(
        customer=new.customer or first.customer,
        session=first.session or new.session,
        quantity=first.quantity if new.quantity is None else new.quantity,
        price=first.price if new.price is None else new.price,
        list_id=first.list_id or new.list_id,
    )


def _day(row: EventRow, clock: ShopClock) -> int:
    return clock.local(row.time) // DAY
