"""A model's folder: read its versions, and make a new one current."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import Self

from ...core.data.live_state import Mark
from ...core.errors import ArtifactError, DamageError
from ...core.runtime.progress import step
from ...core.storage.artifact import Artifact, Folder
from ...live.health import note_good_fold
from ...live.storage.archive import Archive
from ...live.storage.journal import Journal
from ...recommend import Editors, Recommender
from ...similarity import FittedLayer
from .feed import Feed
from .policies import Policies
from .saved_model import SavedModel


class ModelStore(Artifact):
    def __init__(self, folder: Folder) -> None:
        super().__init__(folder, "model", private=True)

    @classmethod
    def existing(cls, folder: Folder) -> Self:
        """Open a folder that must already hold a model. This creates no file."""
        store = cls(folder)
        store.current()
        return store

    def model(self, version: int | None = None) -> SavedModel:
        """Load a version of the model, by default the current one."""
        return self.load(SavedModel, version, [FittedLayer])

    def undamaged(self, versions: Sequence[int]) -> Iterator[tuple[SavedModel, int]]:
        """Load these versions and yield each with its number. Skip any version that is damaged."""
        for version in versions:
            with suppress(DamageError):
                yield self.model(version), version

    def journal_mark(self, latest: SavedModel | None = None) -> Mark:
        """Return the position of the end of the journal, the log of live events and item changes.

        Raises `ArtifactError` if live data is lost: if an archive file is missing, or the journal
        is not the one that the model `latest` was built with.
        """
        latest = latest or next((model for model, _ in self.undamaged(self.lineage())), None)
        with closing(Journal(self)) as journal:
            mark, archive = journal.mark(), Archive(journal)
            lost = [archive.folder / name for name in archive.missing()]
            if latest and latest.live.mark.journal not in ("", mark.journal):
                lost.insert(0, journal.path)
            if lost:
                raise ArtifactError(
                    f"{lost[0]} is missing or is another model's, so live events in this model "
                    "would be lost. Restore it from a backup with `tuijian restore`, or give them "
                    "up with `tuijian build --force`."
                )
        return mark

    def feed(self, model: SavedModel) -> Feed:
        """Read the live events and item changes that are needed to fit this model again."""
        return Feed.read(self, model.ingest, model.graph.goal)

    def publish(
        self,
        model: SavedModel,
        policies: Policies,
        given: Editors | None = None,
        earlier: Sequence[int] | None = None,
    ) -> Recommender:
        """Save a model as the current version, and return a `Recommender` for that version.

        `policies` is saved too. It lists the erased customers, the items never to recommend
        (blocks) and the items to list first (pins). `given` holds further blocks and pins from a
        settings file. `earlier` lists the versions to keep for rollback. The caller must hold the
        folder's lock.
        """
        if given:
            given.check(model.columns())
        with step("Saving the model"):
            editors = policies.write(self, given)
            version = self.save(model, earlier)
            note_good_fold(self)
            return Recommender(model, version, editors)
