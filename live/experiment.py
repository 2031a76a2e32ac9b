"""Start and find experiments, and assign shoppers to an experiment's two arms."""

import logging
import time
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING, Literal, Self

from ..core.arrays import DAY
from ..core.errors import InputError
from .settings import ExperimentSettings
from .storage.assignments import note_served
from .storage.ids import shopper_key
from .storage.journal import Journal

if TYPE_CHECKING:
    from ..recommend import Options

Arm = Literal["usual", "control"]
log = logging.getLogger("tuijian")


@dataclass(frozen=True)
class Experiment:
    """An A/B test, as the journal stores it. Its times are in UTC seconds."""

    settings: ExperimentSettings
    start: float
    stopped: float | None = None
    """When shoppers were first served without the experiment, if that interrupted it."""

    @classmethod
    def begun(cls, journal: Journal, settings: ExperimentSettings) -> Self | None:
        """Start or resume an A/B test. Return None if it was interrupted for too long to resume.

        Starting a test interrupts any other test that is still running.
        """
        now = time.time()
        with journal.writing() as connection:
            is_new = connection.execute(
                "INSERT OR IGNORE INTO experiments (name, start, end, settings) "
                "VALUES (?, ?, ?, ?)",
                (settings.name, now, now + settings.days * DAY, settings.model_dump_json()),
            ).rowcount
            if is_new:
                connection.execute(
                    "UPDATE experiments SET stopped = coalesce(stopped, ?1), last_missed = 1e18 "
                    "WHERE name <> ?2 AND end > ?1",
                    (now, settings.name),
                )
            note_served(connection, settings.name)
        (stored,) = (one for one in cls.all(journal) if one.settings.name == settings.name)
        if stored.settings.model_dump() != settings.model_dump():
            raise InputError(
                f"The experiment {settings.name!r} has started with other settings: "
                f"{stored.settings.model_dump_json()}. Restore them, or give it a new name to "
                "start another."
            )
        if stored.stopped is not None:
            log.warning("The experiment was interrupted. Give it a new name to start again.")
            return None
        return stored

    @classmethod
    def all(cls, journal: Journal) -> list[Self]:
        """List every experiment that the shop has started, the latest first."""
        query = "SELECT settings, start, stopped FROM experiments ORDER BY start DESC"
        return [
            cls(ExperimentSettings.model_validate_json(settings), start, stopped)
            for settings, start, stopped in journal.rows(query)
        ]

    @property
    def end(self) -> float:
        """Return the time at which the A/B test is planned to end, in UTC seconds."""
        return self.start + self.settings.days * DAY

    @property
    def counted_until(self) -> float:
        """Return the time up to which orders and clicks count towards the A/B test's results.

        This is the test's planned end, or the time of the interruption if the test was interrupted.
        """
        return self.end if self.stopped is None else self.stopped

    @cached_property
    def control_options(self) -> "Options":
        from ..recommend import Options

        return Options.checked(self.settings.options)

    @property
    def against_best_sellers(self) -> bool:
        is_shown = self.settings.control != "none"
        return is_shown and self.settings.options.get("method") in ("popular", "recent")

    def covers(self, placement: str | None) -> bool:
        """Tell whether the A/B test is still on and includes this placement, such as `home`."""
        chosen = self.settings.placements
        return time.time() < self.end and (chosen is None or placement in chosen)

    def drawn_arm(self, customer: str | None, session: str | None) -> bool:
        """Return True if a hash of a new shopper's id selects the A/B test's control group."""
        text = f"{self.settings.name}\n{shopper_key(customer, session)}"
        digest = blake2b(text.encode(), digest_size=8).digest()
        return int.from_bytes(digest) < self.settings.share * 2**64
