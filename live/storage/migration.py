"""Convert a journal of schema 1 to the current schema, in one transaction."""

from sqlite3 import Connection

from .ids import COUNTER_BITS, session_id
from .visits import settle_all_sessions

_SET_ASIDE = """
DROP INDEX events_by_id; DROP INDEX events_by_customer; DROP INDEX events_by_session;
DROP INDEX lists_by_shopper;
ALTER TABLE events RENAME TO old_events;
ALTER TABLE changes RENAME TO old_changes;
ALTER TABLE lists RENAME TO old_lists;
ALTER TABLE experiments RENAME TO old_experiments;
ALTER TABLE assignments RENAME TO old_assignments;
"""
_COPY = f"""
-- Schema 1 gave a customer all of a session's earlier events, and noted that in `joined`. They are
-- the guest's again, and the sign-in becomes a row of its own. A placeholder is no session.
INSERT INTO events (seq, received, time, event, item, variant, customer, session, order_id,
    quantity, price, rating, seconds, list_id, event_id)
SELECT seq, received, time, event, item, variant, iif(joined IS NULL, customer, NULL),
    session_id(session), order_id, quantity, price, rating, seconds, list_id, event_id
FROM old_events;
INSERT INTO events (received, time, event, item, customer, session)
SELECT joined, joined, 'sign_in', '', customer, session FROM (
    SELECT joined, customer, session FROM old_events
    UNION SELECT joined, customer, session FROM sessions
) WHERE joined IS NOT NULL AND session_id(session) IS NOT NULL ORDER BY joined;
-- The model's versions hold the joined events as the customers', so the next update must fold anew.
UPDATE meta SET value = value + 1
WHERE name = 'deletions' AND EXISTS (SELECT 1 FROM old_events WHERE joined IS NOT NULL);

-- Schema 1 wrote a product's stock beside each variant's that decided it. That is now derived.
UPDATE sqlite_sequence SET seq = (SELECT coalesce(max(seq), 0) FROM old_changes)
WHERE name = 'changes';
INSERT INTO changes
SELECT seq, received, item, iif(instr(fact, 'variant:') = 1, substr(fact, 9), ''),
    iif(instr(fact, 'variant:') = 1, 'in_stock', fact), value
FROM old_changes AS own WHERE NOT (fact = 'in_stock' AND EXISTS (
    SELECT 1 FROM old_changes
    WHERE item = own.item AND seq = own.seq - 1 AND received = own.received
    AND instr(fact, 'variant:') = 1
));
-- A version does not hold a variant's sell-out that left its product in stock, so it is news again.
REPLACE INTO changes (received, item, variant, fact, value)
SELECT received, item, substr(fact, 9), 'in_stock', value FROM old_changes AS own
WHERE instr(fact, 'variant:') = 1 AND value = 0 AND NOT EXISTS (
    SELECT 1 FROM old_changes WHERE item = own.item AND fact = 'in_stock' AND seq > own.seq
) ORDER BY seq;

INSERT INTO lists (id, placement, shelf, customer, session, items)
SELECT id, placement, shelf, iif(shopper GLOB 'c:*', substr(shopper, 3), NULL),
    iif(shopper GLOB 's:*', session_id(substr(shopper, 3)), NULL), trim(items, char(10))
FROM old_lists;
-- Schema 1 also gave a guest's lists to the customer. They need the session again, so that the
-- guest's clicks are still credited to them.
CREATE INDEX sessions_by_sign_in ON sessions (customer, joined);
UPDATE lists SET session = (
    SELECT session_id(session) FROM sessions
    WHERE customer = lists.customer AND joined * 1000 >= lists.id >> {COUNTER_BITS} ORDER BY joined
) WHERE customer IS NOT NULL;

INSERT INTO experiments (name, start, end, settings)
SELECT name, start, start + json_extract(settings, '$.days') * 86400, settings FROM old_experiments;
INSERT INTO assignments (shopper, experiment, control, time, draw)
SELECT *, random() FROM old_assignments;
REPLACE INTO assignments (shopper, experiment, control, time, draw, customer)
SELECT 's:' || session, experiment, control, time, draw, sessions.customer
FROM sessions JOIN assignments ON shopper = 'c:' || sessions.customer;

DROP TABLE old_events; DROP TABLE old_changes; DROP TABLE old_lists; DROP TABLE old_assignments;
DROP TABLE old_experiments; DROP TABLE sessions;
"""


def migrate(connection: Connection, schema: str) -> None:
    """Upgrade an old database of live events in place. `schema` is the SQL for the new tables."""
    connection.create_function("session_id", 1, session_id, deterministic=True)
    with connection:
        connection.executescript(f"BEGIN IMMEDIATE; {_SET_ASIDE} {schema} {_COPY}")
        settle_all_sessions(connection)
