"""The journal: the inbox for a shop's events, changes to items and lists shown. See schema.sql."""

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from ..core.data.live_state import Mark
from ..core.storage.artifact import POLICIES, Artifact
from ..core.storage.tombstones import Tombstones
from .database import Database, insert
from .ids import shopper_key
from .settings import LiveSettings
from .visits import settle_new_events

SIGN_IN_SECONDS = 300
"""A request adds no sign-in if its session's last event is the same customer's, and this recent."""
REMEMBERED = ("keep_days", "credit_hours", "delete_views_after_days")
"""The `[live]` settings that the journal keeps for the folds, which run without a settings file."""

MARK = """
SELECT (SELECT value FROM meta WHERE name = 'id'),
    (SELECT value FROM meta WHERE name = 'deletions'),
    (SELECT seq FROM sqlite_sequence WHERE name = 'events'),
    (SELECT seq FROM sqlite_sequence WHERE name = 'changes')
"""
_SIGNED_IN_ALREADY = f"""
SELECT json_group_array(key) FROM json_each(?) WHERE json_extract(value, '$[1]') = (
    SELECT customer FROM events WHERE session = json_extract(value, '$[0]')
    AND time BETWEEN json_extract(value, '$[2]') - {SIGN_IN_SECONDS} AND json_extract(value, '$[2]')
    ORDER BY time DESC, seq DESC LIMIT 1
)
"""
_SHARE_ARM = (
    # The customer takes the session's arm unless they have one, and then the session takes theirs.
    "INSERT OR IGNORE INTO assignments SELECT 'c:' || value, experiment, control, time, NULL "
    "FROM json_each(?) CROSS JOIN assignments ON shopper = 's:' || key AND customer IS NULL",
    "REPLACE INTO assignments SELECT 's:' || key, experiment, control, time, value "
    "FROM json_each(?) CROSS JOIN assignments ON shopper = 'c:' || value",
)


class EventRow(NamedTuple):
    """A row of the table `events`, without its number."""

    received: float
    time: float
    event: str
    item: str
    variant: str | None = None
    customer: str | None = None
    session: str | None = None
    order_id: str | None = None
    quantity: float | None = None
    price: float | None = None
    catalogue_price: float | None = None
    rating: float | None = None
    seconds: float | None = None
    list_id: int | None = None
    event_id: str | None = None


EVENTS = f"events ({', '.join(EventRow._fields)})"


class ChangeRow(NamedTuple):
    """One fact about an item. `variant` is blank for the product as a whole."""

    item: str
    variant: str
    fact: str
    value: str | int


class ListRow(NamedTuple):
    """A row of the table `lists`."""

    id: int
    placement: str
    shelf: str
    customer: str | None
    session: str | None
    items: str
    query: str | None


class Showing(NamedTuple):
    """What the journal records about one request: its shopper, its lists, and any new arm."""

    time: float
    customer: str | None
    session: str | None
    lists: Sequence[ListRow] = ()
    arm: tuple[str, bool] | None = None
    """For a shopper who is new to an experiment: its name, and whether they are in the control."""


class Journal(Database):
    """Writes what a shop sends. Anything that names a forgotten customer is dropped."""

    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        self._policies = self.path.with_name(POLICIES)
        self._tombstones: tuple[object, Tombstones] | None = None

    def mark(self) -> Mark:
        """Return the journal's present extent, which a version stores when it has folded it in."""
        return mark_of(self.rows(MARK))

    def add_events(self, batches: Sequence[Sequence[EventRow]]) -> list[int]:
        """Write batches in one transaction. Count each batch's events whose id was known."""
        with self.writing() as connection:
            tombstones, repeats, written = self.tombstones(), [], []
            for batch in batches:
                kept = [row for row in batch if not tombstones.has_customer(row.customer)]
                repeats.append(len(kept) - insert(connection, EVENTS, kept))
                written += kept
            settle_new_events(
                connection, ((row.session, row.customer, row.time) for row in written)
            )
            _share_arms(connection, written)
            return repeats

    def add_changes(self, changes: Sequence[ChangeRow], received: float) -> None:
        with self.writing() as connection:
            connection.executemany(
                "REPLACE INTO changes VALUES (NULL, ?, ?, ?, ?, ?)",
                [(received, *change) for change in changes],
            )

    def add_showings(self, showings: Sequence[Showing]) -> None:
        """Write requests' lists, sign-ins and arms. A crash may lose the last of them."""
        with self.writing(durable=False) as connection:
            tombstones = self.tombstones()
            showings = [one for one in showings if not tombstones.has_customer(one.customer)]
            insert(connection, "lists", [row for one in showings for row in one.lists])
            arms = [
                (shopper_key(one.customer, one.session), *one.arm, one.time, None)
                for one in showings
                if one.arm
            ]
            insert(connection, "assignments", arms)
            _add_sign_ins(connection, [one for one in showings if one.customer and one.session])
            _share_arms(connection, showings)

    def tombstones(self) -> Tombstones:
        """Return who was forgotten. Call this inside a write, which `forget` waits for."""
        try:
            stat = self._policies.stat()
        except FileNotFoundError:
            raise self.artifact.lost_policies("is missing") from None
        stamp = stat.st_ino, stat.st_mtime_ns, stat.st_size
        if not self._tombstones or self._tombstones[0] != stamp:
            try:
                saved = (self.artifact.policies() or {}).get("erasures", {})
                self._tombstones = stamp, Tombstones.model_validate(saved)
            except ValueError as fault:
                raise self.artifact.lost_policies("is damaged") from fault
        return self._tombstones[1]

    def remember(self, settings: LiveSettings) -> None:
        """Store those of the `REMEMBERED` settings that were given, if they differ."""
        given = settings.model_dump(include={*REMEMBERED}, exclude_unset=True)
        if given and self.writable and self.settings().model_dump(include={*given}) != given:
            with self.writing() as connection:
                connection.executemany("REPLACE INTO meta VALUES (?, ?)", given.items())

    def settings(self) -> LiveSettings:
        """Return the remembered settings, with defaults for the others."""
        stored = self.rows("SELECT name, value FROM meta")
        return LiveSettings.checked({name: value for name, value in stored if name in REMEMBERED})

    def oldest_unfolded(self, folded: Mark) -> float | None:
        """Return when the first event or change that a version does not hold was received."""
        rows = self.rows(
            "SELECT * FROM (SELECT received FROM events WHERE seq > ? ORDER BY seq LIMIT 1) UNION "
            "SELECT * FROM (SELECT received FROM changes WHERE seq > ? ORDER BY seq LIMIT 1)",
            (folded.events, folded.changes),
        )
        return min((received for (received,) in rows), default=None)


def _add_sign_ins(connection: Connection, requests: Sequence[Showing]) -> None:
    """Add a sign-in for each of these requests that tells the journal something new."""
    if not requests:
        return
    probes = json.dumps([[one.session, one.customer, one.time] for one in requests])
    known = {*json.loads(connection.execute(_SIGNED_IN_ALREADY, [probes]).fetchone()[0])}
    rows = [
        EventRow(one.time, one.time, "sign_in", "", customer=one.customer, session=one.session)
        for place, one in enumerate(requests)
        if place not in known
    ]
    insert(connection, EVENTS, rows)
    settle_new_events(connection, ((row.session, row.customer, row.time) for row in rows))


def _share_arms(connection: Connection, rows: Iterable[EventRow | Showing]) -> None:
    """Put each session and the customer who signs in to it in the same arm of an experiment."""
    sign_ins = {row.session: row.customer for row in rows if row.session and row.customer}
    if sign_ins and connection.execute("SELECT 1 FROM experiments").fetchone():
        for statement in _SHARE_ARM:
            connection.execute(statement, [json.dumps(sign_ins)])


def mark_of(rows: Sequence[Any]) -> Mark:
    """Read the answer to `MARK`. A journal that has only ever held lists has nothing to fold."""
    return Mark(*rows[0]) if rows and any(rows[0][1:]) else Mark()


def count_deletion(connection: Connection) -> None:
    """Note that events were deleted, so that the next update folds the journal in again."""
    connection.execute("UPDATE meta SET value = value + 1 WHERE name = 'deletions'")
