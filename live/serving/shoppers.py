"""Read a shopper's newest events from the journal, and add them to a request.

Events are looked up by index, so the cost depends on the shopper and not on the journal's length.
"""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...core.arrays import DAY
from ...recommend import Model, Shopper
from ...recommend.graph.trend import Trend
from ...recommend.request.actions import Step
from ..settings import INBOX_DAYS
from ..storage.journal import EventRow, Journal
from ..storage.visits import IDLE_SECONDS, SALES, SESSION_ROWS, VisitRow, handovers
from .new_sales import new_sales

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


def _steps(model: Model, rows: Sequence[_Row], customer: str | None = None) -> list[Step]:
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
        sent = [_event_row(row, customer) for row in sorted(sales, key=lambda row: row.seq)]
        steps = sorted([*steps, *new_sales(model, sent, customer)], key=lambda step: step.time)
    return steps


def _event_row(row: _Row, customer: str | None) -> EventRow:
    """Convert a purchase or a return. A return that names only an order gets no shopper."""
    is_own = row.source != _RETURN
    return EventRow(
        received=row.received,
        time=row.time,
        event=row.event,
        item=row.item,
        variant=row.variant,
        customer=customer if is_own else None,
        session="own" if is_own else None,
        order_id=row.order_id,
        quantity=row.quantity,
        event_id=row.event_id,
        gift=row.gift,
    )
