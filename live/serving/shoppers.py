"""Read a shopper's newest events from the journal, and add them to a request.

Events are looked up by index, so the cost depends on the shopper and not on the journal's length.
"""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import DAY, NO_TIME
from ...core.data.events import Kind
from ...core.data.shop_clock import ShopClock
from ...recommend import Model, Shopper
from ...recommend.graph.trend import Trend
from ...recommend.request.actions import Step
from ..settings import INBOX_DAYS
from ..storage.journal import EventRow, Journal
from ..storage.order_lines import without_repeats
from ..storage.visits import IDLE_SECONDS, SALES, SESSION_ROWS, VisitRow, handovers

HISTORY_VIEWS, SESSION_VIEWS = 200, 50
"""The most views that one request reads: of a customer since the last fold, and of a session."""
HISTORY_OTHERS, SESSION_OTHERS = 5_000, 200
"""The same for all other events. They are counted apart, so that no view hides a purchase."""

_HISTORY, _HISTORY_AND_SESSION, _SESSION, _OF_GUEST, _SIGNED_IN, _RETURN = range(6)
"""Why a row was read. It is newer than the model, or of this session, or both. Or it shows that
the session has a guest's event, or a sign-in. Or it is a return that names no customer."""
_HISTORY_SOURCE = f"iif(session = :session, {_HISTORY_AND_SESSION}, {_HISTORY})"


class _Row(NamedTuple):
    time: float
    seq: int
    source: int
    item: str
    event: str
    seconds: float | None
    rating: float | None
    quantity: float | None
    order_id: str | None
    variant: str | None
    received: float
    event_id: str | None
    gift: bool | None


def _latest(
    source: int | str, where: str, limit: int, tables: str = "events", order: str = "seq DESC"
) -> str:
    """Build an SQL query for the first `limit` events in `order`, by default the newest.

    `source` is a number or SQL expression that labels each row with where it came from. The query
    is quickest if an index already has the rows in `order`.
    """
    columns = ", ".join(_Row._fields).replace("source", str(source))
    query = f"SELECT {columns} FROM {tables} WHERE {where} ORDER BY {order} LIMIT {limit}"
    return f"SELECT * FROM ({query})"


def _views_and_others(source: int | str, where: str, limits: tuple[int, int]) -> str:
    views = _latest(source, f"{where} AND (event = 'view') = 1", limits[0])
    others = _latest(source, f"{where} AND (event = 'view') = 0 AND event <> 'sign_in'", limits[1])
    return f"{views} UNION ALL {others}"


_OWNER = "(SELECT owner FROM handovers WHERE handovers.seq = events.seq)"
_GUESTS = "session = :session AND (customer IS NULL) = 1"
_SIGNED = "session = :session AND (customer IS NULL) = 0"
_RECENT = f"time > :present - {INBOX_DAYS * DAY}"
_IN_SESSION = SESSION_VIEWS, SESSION_OTHERS
_FOLDED_OWN = """seq <= :folded AND event <> 'sign_in' AND (+customer = :customer OR EXISTS (
    SELECT 1 FROM handovers WHERE handovers.seq = events.seq
    AND +owner = :customer AND last_seq <= :folded
))"""
_NAMELESS_RETURN = "event = 'return' AND customer IS NULL AND order_id IS NOT NULL"

_CUSTOMER_QUERY = " UNION ALL ".join(
    [
        _views_and_others(
            _HISTORY_SOURCE,
            "customer = :customer AND seq > :folded",
            (HISTORY_VIEWS, HISTORY_OTHERS),
        ),
        _latest(
            _HISTORY_SOURCE,
            "owner = :customer AND last_seq > :folded",
            HISTORY_OTHERS,
            "handovers CROSS JOIN events USING (seq)",
            "last_seq DESC, handovers.seq DESC",
        ),
        _latest(_RETURN, f"{_NAMELESS_RETURN} AND seq > :folded", SESSION_OTHERS),
    ]
)
_SIGNED_IN_QUERY = " UNION ALL ".join(
    [
        _CUSTOMER_QUERY,
        _latest(_SESSION, f"session = :session AND {_FOLDED_OWN} AND {_RECENT}", SESSION_VIEWS),
        _latest(
            _OF_GUEST,
            f"{_GUESTS} AND time > :now - {IDLE_SECONDS} AND {_OWNER} IS NULL",
            1,
            order="NULL",  # Any such row will do.
        ),
    ]
)
_GUEST_QUERY = _views_and_others(
    _SESSION, f"{_GUESTS} AND {_OWNER} IS NULL AND {_RECENT}", _IN_SESSION
)
_LAST_SIGN_IN = _latest(_SIGNED_IN, _SIGNED, 1)
_BY_SEQ = _latest(_HISTORY_AND_SESSION, "seq IN (SELECT value FROM json_each(?))", HISTORY_VIEWS)
_RETURNS_OF_ORDERS = _latest(
    _RETURN,
    f"{_NAMELESS_RETURN} AND session IS NOT ? AND order_id IN (SELECT value FROM json_each(?))",
    SESSION_OTHERS,
)


def with_customer_events(
    journal: Journal, model: Model, folded: int, given: Shopper, customer: str, session: str | None
) -> Shopper:
    """Add a customer's newest live events to the shopper `given` in a request.

    Events of this `session` count as the current visit, and the others as history. `folded` is the
    number of the last event that the model already holds, so only later events are read.
    """
    now = time.time()
    asked = {"customer": customer, "session": session, "folded": folded, "now": now, "present": now}
    rows = _sorted_rows(journal.rows(_SIGNED_IN_QUERY if session else _CUSTOMER_QUERY, asked))
    if not rows:
        return given
    if any(row.source == _OF_GUEST for row in rows):
        rows = sorted(rows + _handed_over_now(journal, customer, session, now))
    wanted = (_HISTORY, _HISTORY_AND_SESSION, _RETURN)
    history = _steps(model, [row for row in rows if row.source in wanted], customer)
    # The history says what the customer owns. An item of the visit is hidden, even if returned.
    visit = [
        Step(row.item, "gift" if row.gift else row.event, row.seconds, row.rating)
        for row in rows
        if row.source in (_SESSION, _HISTORY_AND_SESSION)
        and (row.gift or row.event not in SALES)
        and model.graph.items.index(row.item) >= 0
    ]
    if given.search:  # The items of a request are hidden, and a search must find them.
        return replace(given, history=history)
    visit = visit[-SESSION_VIEWS:]
    return replace(given, history=history, actions=[*visit, *given.actions], n_recorded=len(visit))


def with_guest_events(
    journal: Journal, model: Model, given: Shopper, session: str, trend: Trend
) -> Shopper:
    """Return the shopper `given`, with the recent live events of the guest in `session` added.

    Events of signed-in customers are not read. Another person may be using the browser now, so
    items bought in an earlier visit are marked as never to be named in an explanation.
    """
    now = time.time()
    # Where views are the goal, the latest view is the present, also when an old log is replayed.
    present = min(now, trend.time) if model.graph.goal == "view" and trend.trust else now
    asked = {"session": session, "present": present}
    rows = _sorted_rows(journal.rows(_GUEST_QUERY, asked))
    if not rows:
        return given
    if sales := [row for row in rows if row.event in SALES]:
        start = _start_of_visit(_sorted_rows(rows + journal.rows(_LAST_SIGN_IN, asked)), now)
        given = replace(given, unnamed=[row.item for row in sales if row < start])
        orders = json.dumps([row.order_id for row in sales])
        rows = _sorted_rows(rows + journal.rows(_RETURNS_OF_ORDERS, (session, orders)))
    steps = _steps(model, rows)
    if given.search:  # The items of a request are hidden, and a search must find them.
        return replace(given, history=steps)
    return replace(given, actions=[*steps, *given.actions])


def _sorted_rows(rows: Iterable[Any]) -> list[_Row]:
    return sorted(map(_Row._make, rows))


def _start_of_visit(rows: Sequence[_Row], now: float) -> tuple[float, int]:
    """Return the time and sequence number of the first event of a guest's current visit.

    A visit starts after a pause of over `IDLE_SECONDS`, or after a signed-in customer's event.
    """
    start = now, 2**63
    for row in reversed(rows):
        if row.source == _SIGNED_IN or start[0] - row.time > IDLE_SECONDS:
            break
        start = row.time, row.seq
    return start


def _handed_over_now(
    journal: Journal, customer: str, session: str | None, now: float
) -> list[_Row]:
    """Return the events of a guest who has just signed in as `customer` with this request.

    Those events now belong to the customer, but the database does not record the sign-in yet.
    """
    rows = [VisitRow(*row) for row in journal.rows(SESSION_ROWS, [session])]
    sign_in = VisitRow(now, 2**63, now, "sign_in", customer)
    given = [seq for seq, to in handovers([*rows, sign_in]).items() if to is sign_in]
    return _sorted_rows(journal.rows(_BY_SEQ, [json.dumps(given)])) if given else []


def _steps(model: Model, rows: Sequence[_Row], customer: str = "") -> list[Step]:
    """Convert stored live events to a shopper's actions, for scoring.

    Events with unknown items are left out, and so are sales that the model already holds.
    """
    if not rows:
        return []
    # One offset serves for the few days of these rows, as it only orders them.
    offset = model.live.clock.local(rows[-1].time) - int(rows[-1].time)
    steps, sales = [], []
    for row in rows:
        if model.graph.items.index(row.item) < 0:
            continue
        if row.event in ("purchase", "return"):
            sales.append(row)
        else:
            steps.append(
                Step(row.item, row.event, row.seconds, row.rating, 1.0, int(row.time) + offset)
            )
    if sales:
        steps = sorted([*steps, *_new_sales(model, sales, customer)], key=lambda step: step.time)
    return steps


class _Stored(NamedTuple):
    """A purchase or, with a negative quantity, a return that the model holds."""

    order_id: str
    quantity: float
    time: int
    live: bool


def _new_sales(model: Model, rows: Sequence[_Row], customer: str) -> Iterator[Step]:
    """Yield a customer's live purchases and returns that the model does not hold yet.

    A sale may be in both an exported file and the live events, and must count only once.
    """
    clock = model.live.clock
    lines = without_repeats(
        (
            EventRow(row.received, row.time, row.event, row.item, row.variant, "own")._replace(
                order_id=row.order_id, quantity=row.quantity, event_id=row.event_id, gift=row.gift
            )
            for row in sorted(rows, key=lambda row: row.seq)
        ),
        clock,
    )
    lines = [row for row in lines if not _is_cancelled(model, row, customer)]
    purchases = [row for row in lines if row.event == "purchase"]
    position = model.graph.customers.customers.ids.index(customer) if customer else -1
    stored = _stored_sales(model, position, {row.item for row in rows})
    yield from _new_purchases(model, purchases, stored)
    nameless = {(row.received, row.order_id) for row in rows if row.source == _RETURN}
    for row in lines[len(purchases) :]:
        of_item = stored.get(row.item, ())
        if (row.received, row.order_id) in nameless and not (
            any(_is_order(one, row.order_id, clock.local(row.time) // DAY) for one in of_item)
            or any(one.order_id == row.order_id for one in purchases)
        ):
            continue  # The return is of another shopper's order.
        if not any(_is_same_return(row, one, clock) for one in of_item if one.quantity < 0):
            yield Step(row.item, "return", None, None, row.quantity or 1, clock.local(row.time))


def _new_purchases(
    model: Model, purchases: Sequence[EventRow], stored: dict[str, list[_Stored]]
) -> Iterator[Step]:
    """Yield the live purchases that the model does not hold yet, as actions for scoring.

    `stored` maps each item to the customer's sales that the model holds. If a live purchase was
    sent again with a new quantity, the difference is yielded as a purchase or a return.
    """
    clock = model.live.clock
    restated: dict[tuple[str, int], float] = {}
    for row in purchases:
        day = clock.local(row.time) // DAY
        sales = [one for one in stored.get(row.item, ()) if one.quantity > 0]
        same = [one for one in sales if _is_order(one, row.order_id, day)]
        same_day = (not one.order_id and one.time // DAY in (day, NO_TIME // DAY) for one in sales)
        if any(same_day):
            continue
        if row.gift:
            yield Step(row.item, "gift", None, None, 1.0, clock.local(row.time))
        elif not same:
            yield Step(row.item, "purchase", None, None, row.quantity or 1, clock.local(row.time))
        elif same[0].live and row.quantity:
            key = row.item, same[0].time
            restated[key] = restated.get(key, -sum(one.quantity for one in same)) + row.quantity
    for (item, first_time), added in restated.items():
        if added:
            yield Step(
                item, "purchase" if added > 0 else "return", None, None, abs(added), first_time
            )


def _is_cancelled(model: Model, row: EventRow, customer: str) -> bool:
    """Return whether the shop's exported orders list this live purchase or return as cancelled."""
    keys = (f"{row.order_id}\n{row.item}\n{buyer}" for buyer in ("", customer))
    return any(model.live.cancelled.position(key) >= 0 for key in keys)


def _is_same_return(row: EventRow, stored: _Stored, clock: ShopClock) -> bool:
    """Return whether the product return `row`, sent as a live event, duplicates `stored`.

    `stored` is a return that the model already holds, from an exported file or an earlier event.
    """
    moment = clock.local(row.time)
    day, stored_day = moment // DAY, stored.time // DAY
    is_of_order = _is_order(stored, row.order_id, day)
    if stored.live:
        is_same_line = is_of_order and -stored.quantity == (row.quantity or 1) and not row.event_id
        states_its_time = row.time != row.received
        return is_same_line and abs(moment - stored.time) < (1 if states_its_time else DAY)
    is_later = stored_day > day or stored.time == NO_TIME
    return stored_day in (day, day + 1) or (is_of_order and is_later)


def _is_order(sale: _Stored, order_id: str | None, day: int) -> bool:
    """Return whether a stored sale belongs to the order `order_id`, placed on `day`.

    If the shop reuses order numbers, the stored id has its date appended.
    """
    return sale.order_id in (order_id, f"{order_id} {np.datetime64(day, 'D')}")


def _stored_sales(model: Model, customer: int, item_ids: Iterable[str]) -> dict[str, list[_Stored]]:
    if customer < 0:
        return {}
    graph, by_item = model.graph, {}
    ids = {graph.items.index(item_id): item_id for item_id in item_ids}
    events = graph.events_of(customer, [*ids])
    for row in np.flatnonzero((events.kind == Kind.PURCHASE) & ~events.loan).tolist():
        order = events.order_index.item(row)
        sale = _Stored(
            order_id=events.order_ids[order] if order >= 0 else "",
            quantity=events.quantity.item(row),
            time=events.time.item(row),
            live=events.live.item(row),
        )
        by_item.setdefault(ids[events.item_index.item(row)], []).append(sale)
    return by_item
