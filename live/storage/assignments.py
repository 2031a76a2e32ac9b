"""Store which arm of an experiment each shopper is in, and whether the experiment is being served.

A draw is one random choice of an arm. A customer or session that is new to an experiment shares the
draw of the session or customer that it is first seen with. A draw never changes afterwards, so one
browser shows one arm, before and after a sign-in.
"""

import json
import time
from collections.abc import Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from .database import Database

LONGEST_PAUSE_SECONDS = 3600
"""An experiment resumes if shoppers were served without it for less than this, as in a restart."""

_SHARE_DRAW = (
    """INSERT OR IGNORE INTO assignments (shopper, experiment, control, draw, time)
    SELECT 'c:' || value, experiment, control, draw, min(time, :now)
    FROM json_each(:sign_ins) CROSS JOIN assignments ON shopper = 's:' || key""",
    """INSERT INTO assignments (shopper, experiment, control, draw, time, customer)
    SELECT 's:' || key, experiment, control, draw, :now, value
    FROM json_each(:sign_ins) CROSS JOIN assignments ON shopper = 'c:' || value WHERE true
    ON CONFLICT DO UPDATE SET customer = excluded.customer""",
)


class Draw(NamedTuple):
    """The arm that was chosen for a shopper who is new to an experiment."""

    shopper: str
    """The `shopper_key` of the customer, or else of the session."""
    experiment: str
    control: bool
    time: float


def add_draws(connection: Connection, draws: Sequence[Draw]) -> None:
    connection.executemany(
        "INSERT OR IGNORE INTO assignments (shopper, experiment, control, time, draw) "
        "VALUES (?, ?, ?, ?, random())",
        draws,
    )


def share_draws(connection: Connection, sign_ins: Mapping[str, str]) -> None:
    """Give a session and the customer who signed in to it the same A/B test group.

    `sign_ins` maps session ids to customer ids. If only the session or only the customer has a
    group, that group is copied to the other. An existing group never changes. The session's row
    also records the customer's id.
    """
    if sign_ins and connection.execute("SELECT 1 FROM assignments").fetchone():
        for statement in _SHARE_DRAW:
            connection.execute(statement, {"sign_ins": json.dumps(sign_ins), "now": time.time()})


def stored_arms(journal: Database, experiment: str, shoppers: Sequence[str]) -> dict[str, bool]:
    """Read the groups of one or two shoppers in an A/B test: True for control, False for usual.

    A shopper is written as `c:` plus a customer id, or `s:` plus a session id. A shopper who has no
    group yet is left out of the result.
    """
    query = "SELECT shopper, control FROM assignments WHERE experiment = ? AND shopper IN (?, ?)"
    rows = journal.rows(query, (experiment, shoppers[0], shoppers[-1]))
    return {shopper: bool(control) for shopper, control in rows}


def note_missed(connection: Connection, experiment: str, moment: float) -> None:
    """Mark an A/B test as interrupted, since a shopper was served without it at `moment`."""
    connection.execute(
        "UPDATE experiments SET stopped = coalesce(stopped, ?1), "
        "last_missed = max(coalesce(last_missed, 0), ?1) WHERE name = ?2",
        (moment, experiment),
    )


def note_served(connection: Connection, experiment: str) -> None:
    """Record that an A/B test is being served, which resumes the test after a short interruption.

    The test stays stopped if shoppers were served without it for `LONGEST_PAUSE_SECONDS` or more.
    """
    connection.execute(
        "UPDATE experiments SET stopped = NULL, last_missed = NULL "
        "WHERE name = ? AND last_missed - stopped < ?",
        (experiment, LONGEST_PAUSE_SECONDS),
    )
