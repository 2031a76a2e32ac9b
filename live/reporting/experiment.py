"""Assign shoppers to an experiment's two arms, and estimate the difference between the arms."""

import json
import time
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from math import exp, sqrt
from typing import Self

import numpy as np

from ...core.arrays import DAY
from ...core.errors import InputError
from ...recommend import Options
from ..settings import ExperimentSettings
from ..storage.ids import shopper_key
from ..storage.journal import Journal
from .figures import Gain

FEWEST_BUYERS = 30
"""The fewest buyers that each arm needs. With fewer, a confidence interval cannot be trusted."""
_Z_95 = 1.959964


@dataclass(frozen=True)
class Experiment:
    settings: ExperimentSettings
    start: float

    @classmethod
    def begun(cls, journal: Journal, settings: ExperimentSettings) -> Self:
        """Start an A/B test now, or resume it if it is already stored with the same settings."""
        with journal.writing() as connection:
            row = settings.name, time.time(), settings.model_dump_json()
            connection.execute("INSERT OR IGNORE INTO experiments VALUES (?, ?, ?)", row)
            query = "SELECT start, settings FROM experiments WHERE name = ?"
            start, saved = connection.execute(query, (settings.name,)).fetchone()
        if json.loads(saved) != json.loads(row[2]):
            raise InputError(
                f"The experiment {settings.name!r} has started with other settings: {saved}. "
                "Restore them, or give it a new name to start another."
            )
        return cls(settings, start)

    @classmethod
    def latest(cls, journal: Journal) -> Self | None:
        rows = journal.rows("SELECT settings, start FROM experiments ORDER BY start DESC LIMIT 1")
        return cls(ExperimentSettings.model_validate_json(rows[0][0]), rows[0][1]) if rows else None

    @property
    def end(self) -> float:
        return self.start + self.settings.days * DAY

    @cached_property
    def control(self) -> Options:
        return Options.checked(self.settings.options)

    @property
    def against_best_sellers(self) -> bool:
        return self.control.method in ("popular", "recent")

    def stored_arm(
        self, journal: Journal, customer: str | None, session: str | None
    ) -> bool | None:
        """Look up whether a shopper is in the control arm, or return None for a new shopper.

        A customer who has no arm yet keeps the arm that they had as a guest.
        """
        rows = journal.rows(
            "SELECT control FROM assignments WHERE experiment = ?1 "
            "AND shopper IN ('c:' || ?2, 's:' || ?3) AND (?2 IS NULL OR customer IS NULL) "
            "ORDER BY shopper",
            (self.settings.name, customer, session),
        )
        return bool(rows[0][0]) if rows else None

    def drawn_arm(self, customer: str | None, session: str | None) -> bool:
        """Decide whether a new shopper is in the control arm, by hashing the shopper's id."""
        text = f"{self.settings.name}\n{shopper_key(customer, session)}"
        digest = blake2b(text.encode(), digest_size=8).digest()
        return int.from_bytes(digest) < self.settings.share * 2**64


def relative_gain(usual: np.ndarray, control: np.ndarray) -> Gain | None:
    """Estimate how much more the usual group spends or orders than an A/B test's control group.

    The result is mean(usual) / mean(control) − 1, with a 95% interval by the delta method. Each
    array has a value for every shopper of its group. Returns None if too few values are above 0.
    """
    if min(np.count_nonzero(usual), np.count_nonzero(control)) < FEWEST_BUYERS:
        return None
    ratio = float(usual.mean() / control.mean())
    arms = usual, control
    spreads = [arm.var(ddof=1) / arm.mean() ** 2 for arm in arms]
    # Use at least the pooled variance. A small arm's own variance is too low when it happens to
    # have no big spender.
    pooled = np.average(spreads, weights=[*map(len, arms)])
    small = min(map(len, arms)) < max(map(len, arms)) / 2
    spreads = np.maximum(spreads, pooled) if small else spreads
    error = sqrt(sum(spread / len(arm) for spread, arm in zip(spreads, arms, strict=True)))
    reach = exp(_Z_95 * error)
    return {"estimate": ratio - 1, "low": ratio / reach - 1, "high": ratio * reach - 1}
