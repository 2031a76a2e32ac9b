"""A model as `build` saves it: with all that `update` and `forget` need to make it again."""

from dataclasses import dataclass
from typing import cast

from ...core.storage.serialisation import stored
from ...ingest import IngestSettings
from ...recommend import Model
from ...similarity import FittedLayer


@stored("recipe")
@dataclass(frozen=True, eq=False, kw_only=True)
class SavedModel(Model):
    ingest: IngestSettings
    """How the shop's files were read, for reading later ones in the same way."""

    @property
    def layer(self) -> FittedLayer:
        return cast(FittedLayer, self.graph.products)
