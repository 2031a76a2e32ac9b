"""The journal: the inbox for a shop's events, changes to items and lists shown. See schema.sql."""

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from ...core.data.live_state import Mark
from ...core.storage.artifact import POLICIES, Artifact
from ...core.storage.tombstones import Tombstones
from ..settings import LiveSettings
from .assignments import Draw, add_draws, note_missed, note_served, share_draws
from .database import Database, insert
from .feed_address import remember_feed
from .ids import first_list_at
from .visits import IDLE_SECONDS, settle_new_events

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
_LAST_ARRIVAL = "SELECT ifnull(max(received), 0) FROM events"
_DELETE_SOME_PAGES = "DELETE FROM pages WHERE id IN (SELECT id FROM pages WHERE id < ? LIMIT ?)"
_SIGNED_IN_ALREADY = f"""
SELECT json_group_array(key) FROM json_each(?) WHERE json_extract(value, '$[1]') = (
    SELECT customer FROM events WHERE session = json_extract(value, '$[0]')
    AND time BETWEEN json_extract(value, '$[2]') - {SIGN_IN_SECONDS} AND json_extract(value, '$[2]')
    ORDER BY time DESC, seq DESC LIMIT 1
)
"""


class EventRow(NamedTuple):
    """One live event, as stored in the table `events`, without its sequence number."""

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
    gift: bool | None = None


EVENTS = f"events ({', '.join(EventRow._fields)})"


class ChangeRow(NamedTuple):
    """A new `value` for one field of an item. `fact` is the field's name, such as `price`.

    `variant` is blank if the change is to the product as a whole.
    """

    item: str
    variant: str
    fact: str
    value: str | float


class ListRow(NamedTuple):
    """One recommendation list that was shown, as stored in the table `lists`."""

    id: int
    placement: str
    shelf: str
    customer: str | None
    session: str | None
    items: str
    query: str | None = None
    found: bool | None = None
    seen: bool = True


class PageRow(NamedTuple):
    """One page of a long recommendation list, as stored in the table `pages`."""

    id: int
    listing: int
    start: int
    items: str


class Showing(NamedTuple):
    """The record of one request: the shopper, the lists shown and its part in an experiment."""

    time: float
    customer: str | None
    session: str | None
    lists: Sequence[ListRow] = ()
    draw: Draw | None = None
    """The arm of a shopper who is new to an experiment."""
    served: str | None = None
    """The name of the experiment that the request took part in."""
    missed: str | None = None
    """The name of a running experiment that the request should have taken part in, but did not."""
    sighted: Sequence[int] = ()
    """The ids of earlier lists that have now come into view."""
    page: PageRow | None = None
    """The page of a list, whose items the list's next page must not repeat."""


class Journal(Database):
    """The database of the events and item changes that a shop sends live, and of the lists shown.

    Rows that name an erased customer are not written.
    """

    def __init__(self, artifact: Artifact) -> None:
        super().__init__(artifact)
        self._policies = self.path.with_name(POLICIES)
        self._tombstones: tuple[object, Tombstones] | None = None

    def mark(self) -> Mark:
        """Return the position of the end of this log of live events and item changes.

        A model version stores this position to record how much of the log it includes.
        """
        return mark_of(self.rows(MARK))

    def add_events(self, batches: Sequence[Sequence[EventRow]]) -> list[int]:
        """Write batches of events in one transaction.

        Returns, for each batch, how many events were skipped because their `event_id` was already
        stored.
        """
        with self.writing() as connection:
            tombstones, repeats, written = self.tombstones(), [], []
            (last_arrival,) = connection.execute(_LAST_ARRIVAL).fetchone()
            for batch in batches:
                kept = [row for row in batch if not tombstones.has_customer(row.customer)]
                repeats.append(len(kept) - insert(connection, EVENTS, kept))
                written += kept
            # A guest's event that is later than all stored events cannot precede a stored sign-in.
            unsettled = (row for row in written if row.customer or row.time <= last_arrival)
            settle_new_events(connection, ((r.session, r.customer, r.time) for r in unsettled))
            share_draws(connection, _sign_ins_of(written))
            return repeats

    def add_changes(self, changes: Sequence[ChangeRow], received: float) -> None:
        with self.writing() as connection:
            connection.executemany(
                "REPLACE INTO changes VALUES (NULL, ?, ?, ?, ?, ?)",
                [(received, *change) for change in changes],
            )

    def add_showings(self, showings: Sequence[Showing]) -> None:
        """Store the recommendation lists, sign-in and A/B test group of each served request.

        This does not wait for the disk, so a crash may lose the latest requests.
        """
        with self.writing(durable=False) as connection:
            tombstones = self.tombstones()
            showings = [one for one in showings if not tombstones.has_customer(one.customer)]
            insert(connection, "lists", [row for one in showings for row in one.lists])
            insert(connection, "sightings", [[id_] for one in showings for id_ in one.sighted])
            if pages := [one.page for one in showings if one.page]:
                insert(connection, "pages", pages)
                expired_id = first_list_at(showings[-1].time - IDLE_SECONDS)
                connection.execute(_DELETE_SOME_PAGES, (expired_id, 2 * len(pages) + 100))
            if draws := [one.draw for one in showings if one.draw]:
                add_draws(connection, draws)
            _add_sign_ins(connection, [one for one in showings if one.customer and one.session])
            share_draws(connection, _sign_ins_of(showings))
            for name, moment in {one.missed: one.time for one in showings if one.missed}.items():
                note_missed(connection, name, moment)
            for name in {one.served for one in showings if one.served}:
                note_served(connection, name)

    def tombstones(self) -> Tombstones:
        """Return the hashed ids of the customers whose data was erased.

        Call this inside a write transaction. Erasing a customer waits for open write transactions
        to end, so the erasure also deletes any row that was written before the id was listed.
        """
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
        """Store the settings that are named in `REMEMBERED`, if they were given and have changed.

        Later updates of the model need them, and run without a settings file.
        """
        if "feed" in settings.model_fields_set and self.writable:
            remember_feed(self.artifact, settings.feed)
        given = settings.model_dump(include={*REMEMBERED}, exclude_unset=True)
        if given and self.writable and self.settings().model_dump(include={*given}) != given:
            with self.writing() as connection:
                connection.executemany("REPLACE INTO meta VALUES (?, ?)", given.items())

    def settings(self) -> LiveSettings:
        """Return the `[live]` settings stored in the database, with defaults for the others."""
        stored = self.rows("SELECT name, value FROM meta")
        return LiveSettings.checked({name: value for name, value in stored if name in REMEMBERED})

    def oldest_unfolded(self, folded: Mark) -> float | None:
        """Return the arrival time of the oldest event or item change that a model lacks, or None.

        `folded` is the position in this log up to which the model includes the data.
        """
        rows = self.rows(
            "SELECT * FROM (SELECT received FROM events WHERE seq > ? ORDER BY seq LIMIT 1) UNION "
            "SELECT * FROM (SELECT received FROM changes WHERE seq > ? ORDER BY seq LIMIT 1)",
            (folded.events, folded.changes),
        )
        return min((received for (received,) in rows), default=None)


def _add_sign_ins(connection: Connection, requests: Sequence[Showing]) -> None:
    """Store a `sign_in` event for each request, to record which customer uses its session.

    A request is skipped if its session's last event is recent and has the same customer.
    """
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


def _sign_ins_of(rows: Iterable[EventRow | Showing]) -> dict[str, str]:
    return {row.session: row.customer for row in rows if row.session and row.customer}


def mark_of(rows: Sequence[Any]) -> Mark:
    """Turn the result of the SQL query `MARK` into a position in the log of live events.

    The position is empty if the log has never held an event or item change.
    """
    return Mark(*rows[0]) if rows and any(rows[0][1:]) else Mark()


def count_deletion(connection: Connection) -> None:
    """Record that live events were deleted, so that the next update rebuilds without them."""
    connection.execute("UPDATE meta SET value = value + 1 WHERE name = 'deletions'")
