"""The rules that a shop's editors set: blocked items, pinned items and placements."""

import warnings
from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import Field

from ...core.arrays import Indices
from ...core.data.dataset import Catalogue
from ...core.data.layers import ProductLayer
from ...core.errors import InputError, RequestError
from ...core.settings import Settings
from ...core.storage.artifact import Artifact
from ..filtering.columns import Columns
from ..filtering.conditions import meeting
from ..shelves.placements import Placement, PlacementName
from .options import IdList


class Editors(Settings):
    """The rules set by a shop's staff: items never to offer, items to put first, and page layouts.

    An id that is not in the catalogue has no effect.
    """

    block: IdList = ()
    """Items that are never offered."""
    pins: dict[str, IdList] = Field(default_factory=dict)
    """For each item's id, the items to put first in its `similar` list, in order."""
    placements: dict[PlacementName, Placement] = Field(default_factory=dict)
    """The shop's own pages of shelves. A placement with a default's name replaces that default."""

    @classmethod
    def read(cls, artifact: Artifact) -> Self:
        """Read the shop's blocked items, pinned items and page layouts from a model's folder.

        They apply to all versions of the model.
        """
        policies = artifact.policies()
        if policies is None:
            warnings.warn(str(artifact.lost_policies("is missing")), stacklevel=3)
        try:
            return cls.model_validate((policies or {}).get("editors", {}))
        except ValueError as fault:
            raise artifact.lost_policies("is damaged") from fault

    def with_placements(self, placements: Mapping[str, Placement]) -> Self:
        """Return a copy with these page layouts added, replacing any that have the same name."""
        return self.model_copy(update={"placements": self.placements | dict(placements)})

    def check_placements(self, products: ProductLayer) -> None:
        """Raise `InputError` if a page layout names a category or column not in the catalogue."""
        columns = Columns(products)
        for name, placement in self.placements.items():
            for place, shelf in enumerate(placement, 1):
                try:
                    meeting(columns, shelf.category, shelf.where)
                    for field in shelf.fields:
                        columns.field(field)
                except RequestError as fault:
                    raise InputError(f"[placements] {name}, shelf {place}: {fault}") from None

    def blocked(self, catalogue: Catalogue) -> Indices:
        return _known(catalogue, self.block)

    def pinned(self, catalogue: Catalogue) -> dict[int, Indices]:
        """Map each item to the items that the shop's staff put first in its list of similar items.

        Items are given as positions in the catalogue. Unknown ids are left out.
        """
        pins = {}
        for source_id, item_ids in self.pins.items():
            if (source := catalogue.index(source_id)) >= 0:
                items = _known(catalogue, item_ids)
                pins[source] = items[items != source]
        return pins

    def unknown(self, catalogue: Catalogue) -> list[str]:
        """Return the blocked or pinned ids that are not in the catalogue."""
        named = {*self.block, *self.pins, *(item for items in self.pins.values() for item in items)}
        return sorted(item for item in named if catalogue.index(item) < 0)


def _known(catalogue: Catalogue, item_ids: tuple[str, ...]) -> Indices:
    positions = np.array([catalogue.index(item) for item in item_ids], np.int32)
    return positions[positions >= 0]
