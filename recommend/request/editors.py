"""The rules that a shop's editors set: blocks, pins, boosts, picked shelves and placements."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field

from ...core.arrays import Indices
from ...core.data.dataset import Catalogue
from ...core.errors import InputError, RequestError
from ...core.settings import Settings
from ...core.storage.artifact import Artifact
from ..filtering.columns import Columns
from ..filtering.conditions import meeting
from ..graph.graph import Graph
from ..shelves.placements import (
    MOST_SHELVES,
    PickedShelf,
    Placement,
    PlacementName,
    default_placements,
)
from .boosts import MOST_BOOSTS, Boost
from .options import IdList


def _distinct_names(rules: tuple[Boost | PickedShelf, ...]) -> tuple[Boost | PickedShelf, ...]:
    if len({rule.name for rule in rules}) < len(rules):
        raise ValueError("give each its own name")
    return rules


BoostList = Annotated[
    tuple[Boost, ...], Field(max_length=MOST_BOOSTS), AfterValidator(_distinct_names)
]
PickedList = Annotated[
    tuple[PickedShelf, ...], Field(max_length=5 * MOST_SHELVES), AfterValidator(_distinct_names)
]


class Editors(Settings):
    """The rules set by a shop's staff: what never to offer, what to favour, and pages' shelves.

    An id that is not in the catalogue has no effect.
    """

    block: IdList = ()
    """Items that are never offered, in any edition."""
    one_edition: IdList = ()
    """The items of `block` whose other editions may still be offered."""
    pins: dict[str, IdList] = Field(default_factory=dict)
    """For each item's id, the items to put first in its `similar` list, in order."""
    boosts: BoostList = ()
    """Rules that move the items that meet a condition up or down."""
    picked: PickedList = ()
    """Hand-picked shelves, each of which is added at the top of a placement."""
    placements: dict[PlacementName, Placement] = Field(default_factory=dict)
    """The shop's own pages of shelves. A placement with a default's name replaces that default."""

    @classmethod
    def read(cls, artifact: Artifact) -> Self:
        """Read the staff's rules, such as items never to offer, from a saved model's folder.

        The rules apply to every version of the model.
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

    def all_placements(self) -> dict[str, Placement]:
        """Return the shelves of every kind of page, such as `home`, including the default pages.

        Each shelf of items that the editors chose (`picked`) is added to its page. If the page has
        a shelf of the same name, the editors' shelf replaces that shelf. Otherwise the editors'
        shelf goes to the top of the page.
        """
        placements = default_placements() | self.placements
        for picked in reversed(self.picked):
            shelves = list(placements.get(picked.placement, ()))
            names = [shelf.name or shelf.shelf for shelf in shelves]
            if picked.name in names:
                place = names.index(picked.name)
                shelves[place] = picked.over(shelves[place])
            else:
                shelves.insert(0, picked.over(None))
            placements[picked.placement] = tuple(shelves)
        return placements

    def check(self, columns: Columns) -> None:
        """Raise `InputError` if a rule's dates are reversed, or it names an unknown column."""
        for name, placement in self.placements.items():
            for place, shelf in enumerate(placement, 1):
                try:
                    shelf.check_dates()
                    meeting(columns, shelf.category, shelf.where)
                    for field in shelf.fields:
                        columns.field(field)
                except RequestError as fault:
                    raise InputError(f"[placements] {name}, shelf {place}: {fault}") from None
        for rule in (*self.boosts, *self.picked):
            try:
                check_rule(rule, columns)
            except RequestError as fault:
                raise InputError(f"[editors] {rule.name}: {fault}") from None

    def blocked(self, graph: Graph) -> Indices:
        """Return the catalogue positions of the items that the shop's staff said never to offer.

        A blocked book's other editions are included, unless the book is listed in `one_edition`.
        """
        items = known_items(graph.items, [*self.block, *self.one_edition]).tolist()
        narrow = set(known_items(graph.items, self.one_edition).tolist())
        editions = [
            other for item in items if item not in narrow for other in graph.same_book(item)
        ]
        return np.array(items + editions, np.int32)

    def pinned(self, catalogue: Catalogue) -> dict[int, Indices]:
        """Map each item to the items that the shop's staff put first in its list of similar items.

        Items are given as positions in the catalogue. Unknown ids are left out.
        """
        pins = {}
        for source_id, item_ids in self.pins.items():
            if (source := catalogue.index(source_id)) >= 0:
                items = known_items(catalogue, item_ids)
                pins[source] = items[items != source]
        return pins

    def unknown(self, catalogue: Catalogue) -> list[str]:
        """Return the item ids that the staff's rules name but that are not in the catalogue."""
        shelves = [shelf for placement in self.all_placements().values() for shelf in placement]
        groups = [self.block, self.pins, *self.pins.values(), *(one.items for one in shelves)]
        return sorted({id_ for ids in groups for id_ in ids if catalogue.index(id_) < 0})


def check_rule(rule: Boost | PickedShelf, columns: Columns) -> None:
    """Raise `RequestError` if a staff rule, which promotes or hand-picks items, is invalid.

    A rule is invalid if its last day is before its first day. A `Boost`, which moves the items that
    meet some conditions up or down, is also invalid if a condition is malformed or does not fit the
    catalogue's `columns`.
    """
    rule.check_dates()
    if isinstance(rule, Boost):
        meeting(columns, (), rule.where)


def known_items(catalogue: Catalogue, item_ids: Iterable[str]) -> Indices:
    """Return the positions of these ids, in order, without the ids that the catalogue lacks."""
    positions = np.array([catalogue.index(item) for item in item_ids], np.int32)
    return positions[positions >= 0]
