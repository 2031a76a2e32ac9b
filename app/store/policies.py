"""Policies: the erasures, blocks and pins that outlast every build, update and rollback."""

from dataclasses import replace
from typing import Self

from pydantic import Field

from ...core.data.dataset import Catalogue
from ...core.errors import ArtifactError
from ...core.settings import Settings
from ...core.storage.artifact import POLICIES, Artifact
from ...core.storage.atomic import write_json
from ...core.storage.serialisation import pack
from ...ingest import IngestResult
from ...recommend import Editors, refit
from ...similarity import FittedLayer, customer_layer, product_layer
from .erasures import Erasures
from .saved_model import SavedModel


class Policies(Settings):
    """Kept beside the versions, so that it survives the loss of any of them."""

    editors: Editors = Editors()
    erasures: Erasures = Field(default_factory=Erasures)

    @classmethod
    def read(cls, artifact: Artifact) -> Self:
        path = artifact.folder / POLICIES
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValueError as fault:
            raise ArtifactError(
                f"{path} is damaged, and it says who was forgotten and what is blocked. Restore "
                "it from a copy. Or delete it, give the blocks and pins again, and repeat every "
                "`tuijian forget`."
            ) from fault

    def write(self, artifact: Artifact) -> None:
        """Call this with the lock held, and before any version that depends on it is saved."""
        write_json(artifact.folder / POLICIES, pack(self))

    def edited(self, given: Editors) -> Self:
        """A `block` or `pins` that is given replaces the stored one. One that is not leaves it."""
        editors = self.editors.overridden(**given.model_dump(exclude_unset=True))
        return self.model_copy(update={"editors": editors})

    def without_forgotten(self, reading: IngestResult) -> IngestResult:
        """The files without the forgotten customers, and a note of what that dropped."""
        dataset = self.erasures.dataset_without(reading.dataset)
        if dropped := len(reading.dataset.events) - len(dataset.events):
            reading.report.notes.append(
                f"Of the rows kept, {dropped:,} belong to forgotten customers and were left out."
            )
        return replace(reading, dataset=dataset)

    def applied_to(self, model: SavedModel) -> SavedModel:
        """A stored model that obeys these policies: the very same object if it does already."""
        if self.erasures.held_by(model):
            dataset = self.erasures.dataset_without(model.dataset)
            settings = self.erasures.settings_without(model.settings)
            layers = (
                _layer_for(dataset.items, model.layer),
                customer_layer(dataset.customers),
            )
            # What a model has learned, it learned from these customers too.
            model = refit(replace(model, settings=settings), dataset, *layers, retrain=True)
        in_line = pack(model.editors) == pack(self.editors)
        return model if in_line else replace(model, editors=self.editors)


def _layer_for(items: Catalogue, layer: FittedLayer) -> FittedLayer:
    """A title from one customer's order line may be about them, so its phrases go with it."""
    gone = items.ids.positions(layer.items.ids) < 0
    if not layer.descriptors.degrees[gone].any():
        return layer
    return product_layer(
        items, layer.fitted.settings, phrase_settings=layer.fitted.lexicon.settings
    )
