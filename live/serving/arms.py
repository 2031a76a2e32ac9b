"""Find the arm of each request's shopper, and notice when a running experiment is not served."""

import time
from contextlib import suppress

from ...core.errors import ArtifactError
from ..experiment import Arm, Experiment
from ..settings import ExperimentSettings
from ..storage.assignments import Draw, stored_arms
from ..storage.journal import Journal, Showing
from .recorder import Recorder

HEARTBEAT_SECONDS = 60


class Arms:
    """Assigns shoppers to the arms of the experiment in `settings`, if there is one."""

    def __init__(
        self, journal: Journal, recorder: Recorder, settings: ExperimentSettings | None
    ) -> None:
        self._journal, self._recorder = journal, recorder
        self.experiment = settings and Experiment.begun(journal, settings)
        self.control = self.experiment and self.experiment.settings.control
        self._last_heartbeat = time.time()
        self._missed: Experiment | None = None
        """The experiment that should be running now, although this shop was opened without it."""
        if settings is None:
            with suppress(ArtifactError):  # Lists are served even without the journal.
                self._missed = next(iter(Experiment.all(journal)), None)

    def assign(self, showing: Showing, placement: str | None) -> tuple[Showing, Arm | None]:
        """Choose the A/B test group (arm) of a request: "usual", "control", or None if not tested.

        Returns a copy of `showing`, the request's record, with the test's details added, and then
        the group. If the session and the customer are in different groups, the session's group is
        used, so that one browser never shows both groups' lists.
        """
        if self._missed and self._missed.covers(placement):
            return showing._replace(missed=self._missed.settings.name), None
        experiment = self.experiment
        if not (experiment and experiment.covers(placement)):
            return showing, None
        name = experiment.settings.name
        ids = {"s:": showing.session, "c:": showing.customer}
        keys = [prefix + id_ for prefix, id_ in ids.items() if id_]
        arms = self._recorder.waiting_arms(keys)
        with suppress(ArtifactError):
            arms |= stored_arms(self._journal, name, keys)
        control, draw = next((arms[key] for key in keys if key in arms), None), None
        if control is None:
            control = experiment.drawn_arm(showing.customer, showing.session)
            draw = Draw(keys[-1], name, control, showing.time)
        return showing._replace(draw=draw, served=name), "control" if control else "usual"

    def note_still_serving(self) -> None:
        """Record once a minute that this service is running the A/B test, even with no requests.

        A test counts as interrupted if for a long time shoppers are served only without it. On a
        quiet night, this record keeps a few calls from another process from having that effect.
        """
        experiment, now = self.experiment, time.time()
        is_due = now - self._last_heartbeat > HEARTBEAT_SECONDS
        if experiment and is_due and self._last_heartbeat < experiment.end:
            self._last_heartbeat = now
            if self._recorder.writable:
                self._recorder.add(Showing(now, None, None, served=experiment.settings.name))

    def note_start_of_service(self) -> None:
        """Mark a running A/B test as interrupted if this service starts without that test."""
        missed, now = self._missed, time.time()
        if missed and now < missed.end and self._recorder.writable:
            self._recorder.add(Showing(now, None, None, missed=missed.settings.name))
