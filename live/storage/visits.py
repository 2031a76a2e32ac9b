"""Split a browser's events into visits, and decide which of them a sign-in gives to a customer.

A session is a browser, and not a person. So only a sign-in during the same visit shows that a
guest's events were the customer's. Any event with both a customer and a session is a sign-in.
"""

import json
from collections.abc import Iterable, Iterator
from math import inf
from sqlite3 import Connection
from typing import NamedTuple

IDLE_SECONDS = 30 * 60
"""A visit ends after this long without an event."""
SALES = ("purchase", "loan", "renewal", "return", "download", "rating")
"""A sign-in never gives these events to the customer, since a stranger may have made them."""
MOST_ROWS = 1_000
"""A sign-in looks at no more of a session's latest events than this."""

SESSION_ROWS = f"""
SELECT time, seq, received, event, customer, owner, item FROM events LEFT JOIN handovers USING (seq)
WHERE session = ? ORDER BY seq DESC LIMIT {MOST_ROWS}
"""
_UNSETTLED = f"""
WITH new(session, customer, time) AS (
    SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]')
    FROM json_each(?)
)
SELECT json_group_array(DISTINCT session) FROM new WHERE EXISTS (
    SELECT 1 FROM events WHERE session = new.session AND (customer IS NULL) = 0
    AND time >= new.time AND customer IS NOT new.customer
) OR customer IS NOT NULL AND EXISTS (
    SELECT 1 FROM events WHERE session = new.session AND (customer IS NULL) = 1
    AND time >= new.time - {IDLE_SECONDS} AND seq NOT IN (SELECT seq FROM handovers)
)
"""
"""Finds the sessions in which a new event precedes another shopper's sign-in, or a new sign-in
follows a guest's event that has not been given away."""


class VisitRow(NamedTuple):
    """One event of a browser session, as read from the database by the query `SESSION_ROWS`."""

    time: float
    seq: int
    received: float
    event: str
    customer: str | None
    owner: str | None = None
    """The customer whom a guest's event has been given to so far."""
    item: str | None = None


def visits(rows: Iterable[VisitRow]) -> Iterator[list[VisitRow]]:
    """Split a browser session's events into visits.

    A visit ends after `IDLE_SECONDS` without an event, or when a different customer signs in.
    """
    visit: list[VisitRow] = []
    customer = None
    for row in sorted(rows):
        another = row.customer and customer and row.customer != customer
        if visit and (another or row.time - visit[-1].time > IDLE_SECONDS):
            yield visit
            visit, customer = [], None
        visit.append(row)
        customer = row.customer or customer
    if visit:
        yield visit


def handovers(rows: Iterable[VisitRow]) -> dict[int, VisitRow]:
    """Find the guest events that belong to a customer who signs in later in the same visit.

    Returns a map from each such event's sequence number (`seq`) to the sign-in event.
    """
    given = {}
    for visit in visits(rows):
        next_sign_in, bought_later = None, set()
        for row in reversed(visit):
            # A guest's purchase stays with the guest, so it could not empty the customer's cart.
            has_left_cart = row.event == "cart" and row.item in bought_later
            if row.customer:
                next_sign_in, bought_later = row, set()
            elif row.event == "purchase":
                bought_later.add(row.item)
            elif next_sign_in and row.event not in SALES and not has_left_cart:
                given[row.seq] = next_sign_in
    return given


def settle_new_events(
    connection: Connection, events: Iterable[tuple[str | None, str | None, float]]
) -> None:
    """Update the table `handovers`, which assigns guest events to the customer who then signed in.

    `events` holds the session, customer and time of each new event.
    """
    earliest: dict[tuple[str, str | None], float] = {}
    for session, customer, time in events:
        if session and time < earliest.get((session, customer), inf):
            earliest[session, customer] = time
    if earliest:
        probes = json.dumps([[*key, time] for key, time in earliest.items()])
        settle_sessions(
            connection, json.loads(connection.execute(_UNSETTLED, [probes]).fetchone()[0])
        )


def settle_sessions(connection: Connection, sessions: Iterable[str]) -> None:
    """Recompute which guest events in these sessions belong to a customer who then signed in.

    The result is stored in the table `handovers`. It does not depend on the order in which the
    events arrived.
    """
    for session in sessions:
        rows = [VisitRow(*row) for row in connection.execute(SESSION_ROWS, [session]).fetchall()]
        given = handovers(rows)
        for row in rows:
            sign_in = given.get(row.seq)
            if sign_in and sign_in.customer != row.owner:
                connection.execute(
                    "REPLACE INTO handovers SELECT ?, ?, ?, seq FROM sqlite_sequence "
                    "WHERE name = 'events'",
                    (row.seq, sign_in.customer, sign_in.received),
                )
            elif row.owner and not sign_in:
                connection.execute("DELETE FROM handovers WHERE seq = ?", [row.seq])


def settle_all_sessions(connection: Connection) -> None:
    """Recompute, for all sessions, which guest events belong to a customer who then signed in."""
    mixed = connection.execute(
        "SELECT session FROM events LEFT JOIN handovers USING (seq) WHERE session IS NOT NULL "
        "GROUP BY session HAVING count(owner) OR count(customer) BETWEEN 1 AND count(*) - 1"
    )
    settle_sessions(connection, [session for (session,) in mixed.fetchall()])
