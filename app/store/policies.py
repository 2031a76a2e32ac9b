"""Policies: the erasures, blocks and pins that outlast every build, update and rollback."""

from dataclasses import replace
from typing import Self

from pydantic import Field

from ...core.settings import Settings
from ...core.storage.artifact import POLICIES, Artifact
from ...core.storage.atomic import write_json
from ...core.storage.serialisation import pack
from ...ingest import IngestReport, IngestResult, IngestSettings, Records, derive
from ...recommend import Editors
from .erasures import Erasures
from .saved_model import SavedModel


class Policies(Settings):
    """Kept beside the versions, so that it survives the loss of any of them."""

    editors: Editors = Editors()
    erasures: Erasures = Field(default_factory=Erasures)

    @classmethod
    def read(cls, artifact: Artifact) -> Self:
        saved = artifact.policies()
        if saved is None and artifact.versions():
            raise artifact.lost_policies("is missing")
        try:
            return cls.model_validate(saved or {})
        except ValueError as fault:
            raise artifact.lost_policies("is damaged") from fault

    def write(self, artifact: Artifact) -> None:
        """Call this with the lock held, and before any version that depends on it is saved."""
        write_json(artifact.folder / POLICIES, pack(self))

    def edited(self, given: Editors) -> Self:
        """A `block` or `pins` that is given replaces the stored one. One that is not leaves it."""
        editors = self.editors.overridden(**given.model_dump(exclude_unset=True))
        return self.model_copy(update={"editors": editors})

    def derive(
        self, records: Records, settings: IngestSettings, report: IngestReport
    ) -> tuple[IngestResult, bool]:
        """The dataset without the forgotten customers, and whether stored lines were theirs."""
        clean = self.erasures.records_without(records, settings)
        before, after = (one.lines.frame["file"] for one in (records, clean))
        if dropped := len(before.filter(before >= 0)) - len(after.filter(after >= 0)):
            report.notes.append(
                f"Of the rows kept, {dropped:,} belong to forgotten customers and were left out."
            )
        return derive(clean, settings, report), len(before) - len(after) > dropped

    def broken_by(self, model: SavedModel) -> bool:
        """Whether a stored model holds anything of the forgotten customers."""
        if not self.erasures.customers:
            return False
        records = model.records()
        clean = self.erasures.records_without(records, model.ingest) is records
        return not (clean and self.erasures.settings_without(model.settings) is model.settings)

    def applied_to(self, model: SavedModel, teacher: SavedModel | None = None) -> SavedModel:
        """A stored model without the forgotten customers: the very same object if it has none."""
        if not self.broken_by(model):
            return model
        read = derive(self.erasures.records_without(model.records(), model.ingest), model.ingest)
        settings = self.erasures.settings_without(model.settings)
        return replace(model, settings=settings).refitted(read, erased=True, teacher=teacher)
