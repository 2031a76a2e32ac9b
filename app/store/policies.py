"""Policies: the erasures, blocks and pins that outlast every build, update and rollback."""

from dataclasses import replace
from typing import Self

from pydantic import Field

from ...core.data.live_state import Mark
from ...core.settings import Settings
from ...core.storage.artifact import POLICIES, Artifact
from ...core.storage.atomic import write_json
from ...core.storage.serialisation import pack
from ...ingest import IngestReport, IngestResult, IngestSettings, Records
from ...ingest.events.lines import NEW
from ...ingest.live import derive_with
from ...live.editing import Sources, with_file
from ...live.requested_erasures import RequestedErasures
from ...recommend import Editors
from .erasures import Erasures
from .feed import Feed
from .saved_model import SavedModel


class Policies(Settings):
    """Rules for all versions of a model: the editors' rules and the erased customers."""

    editors: Editors = Editors()
    editors_by_source: Sources = Sources()
    erasures: Erasures = Field(default_factory=Erasures)
    requested_erasures: RequestedErasures = RequestedErasures()
    catalogue_times: dict[str, float] = Field(default_factory=dict)
    """By checksum, the time that each recent catalogue file spoke for. Reading one adds to it."""

    @classmethod
    def read(cls, artifact: Artifact) -> Self:
        saved = artifact.policies()
        if saved is None and artifact.versions():
            raise artifact.lost_policies("is missing")
        try:
            return cls.model_validate(saved or {})
        except ValueError as fault:
            raise artifact.lost_policies("is damaged") from fault

    def write(self, artifact: Artifact, given: Editors | None = None) -> Editors:
        """Save the list of erased customers, and the editors' rules `given` by a settings file.

        The rules are blocks (items never to recommend), pins (items to list first) and placements
        (which lists a page shows). Return the rules that then apply. The stored rules are read
        again first, since a running service may have edited them.

        Hold the lock of the model folder `artifact`, and call this before saving a model version
        that depends on these changes.
        """
        with artifact.briefly_locked:
            stored = self if artifact.policies() is None else self.read(artifact)
            editors, sources = with_file(
                stored.editors, stored.editors_by_source, given or Editors()
            )
            changes = {
                "editors": editors,
                "editors_by_source": sources,
                "requested_erasures": stored.requested_erasures,
            }
            write_json(artifact.folder / POLICIES, pack(self.model_copy(update=changes)))
        return editors

    def derive(
        self, feed: Feed, records: Records, settings: IngestSettings, report: IngestReport
    ) -> tuple[IngestResult, bool]:
        """Build a dataset from the shop's files and live data, leaving out erased customers.

        `records` are the rows read from the files. `feed` holds the events and item changes that
        were sent to the service. Also return whether any event that was stored earlier belonged to
        an erased customer. In that case the model must be trained again.
        """
        clean = self.erasures.records_without(records, settings)
        n_new, n_stored = (
            len(records.lines.frame.filter(rows)) - len(clean.lines.frame.filter(rows))
            for rows in (NEW, ~NEW)
        )
        if n_new:
            report.notes.append(
                f"Of the rows kept, {n_new:,} belong to forgotten customers and were left out."
            )
        # If `forget` was killed, the journal may still hold some of their events.
        theirs = self.erasures.of_forgotten(feed.events["customer"])
        both = replace(feed, events=feed.events.filter(~theirs)).beside(clean, settings)
        return derive_with(both, feed.changes, settings, report), n_stored > 0

    def broken_by(self, model: SavedModel, journal: Mark) -> bool:
        """Tell whether a saved model version may still hold any data of the erased customers.

        `journal` is the present position of the log of live events.
        """
        if self.erasures.is_empty:
            return False
        if model.live.mark.events and not model.live.mark.shares_events_with(journal):
            return True
        records = model.records()
        clean = self.erasures.records_without(records, model.ingest) is records
        return not (clean and self.erasures.settings_without(model.settings) is model.settings)

    def applied_to(
        self, model: SavedModel, feed: Feed, teacher: SavedModel | None = None
    ) -> SavedModel:
        """Fit a saved model again, with the latest live data and without erased customers' data.

        `feed` holds the events and item changes that were sent to the service. `teacher` is another
        model version. If `teacher` is given, its ranking weights are reused and not learned again.
        """
        erased = self.broken_by(model, feed.mark)
        read, _ = self.derive(feed, model.records(), model.ingest, IngestReport())
        model = replace(model, settings=self.erasures.settings_without(model.settings))
        return model.refitted(read, feed.state_of(read), erased=erased, teacher=teacher)
