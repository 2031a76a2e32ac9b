"""Change the editors' rules: a few at a time from the page, or all of a settings file's at once.

`standing.json` holds the result under `editors`. Under `editors_by_source` it notes which entries
came from the file and which from the page, so that a new file replaces only the file's entries.
An entry with no noted source stays until it is lifted on the page, or a file takes it over.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import xxhash
from pydantic import ConfigDict, Field

from ..core.errors import ArtifactError, ConflictError, RequestError
from ..core.settings import Settings
from ..core.storage.artifact import POLICIES, Artifact
from ..core.storage.atomic import write_json
from ..core.storage.serialisation import pack
from ..recommend import Boost, Editors, PickedShelf, Recommender
from ..recommend.request.editors import BoostList, PickedList, check_rule
from ..recommend.request.options import IdList

Rule = TypeVar("Rule", Boost, PickedShelf)


class Sources(Settings):
    """The editors' rules, split by where they were set: the settings file or the web page."""

    file: Editors = Editors()
    page: Editors = Editors()


class Edit(Settings):
    """A change to the editors' rules. Whatever it does not name stays as it is."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    block: IdList = ()
    """The ids of items that must never be offered, in any edition."""
    one_edition: bool = False
    """Block only the items that `block` names, and not their other editions."""
    unblock: IdList = ()
    """The ids of blocked items that may be offered again."""
    pins: dict[str, IdList] = Field(default_factory=dict)
    """For each item id, the items to put first in its `similar` list. An empty list removes that
    item's pins."""
    boosts: BoostList = ()
    """Boosts to add. Each replaces any boost of the same name."""
    end_boosts: IdList = ()
    """The names of boosts to remove."""
    picked: PickedList = ()
    """Hand-picked shelves to add. Each replaces any picked shelf of the same name."""
    end_picked: IdList = ()
    """The names of picked shelves to remove."""
    revision: str | None = None
    """The `revision` of the rules that this change was based on. If somebody else has changed the
    rules since, the change is refused."""


def revision_of(editors: Editors) -> str:
    """Return a hash of the editors' rules, which shows whether any rule has changed.

    The hash covers blocked, pinned and boosted items, and hand-picked shelves.
    """
    return xxhash.xxh3_64_hexdigest(editors.model_dump_json(exclude={"placements"}).encode())


def with_file(editors: Editors, sources: Sources, given: Editors) -> tuple[Editors, Sources]:
    """Replace the editors' rules that came from the old settings file by those of a new file.

    The rules block, pin or boost items, for example. `editors` holds the current rules, and `given`
    the new file's. Rules that were made on the web page stay. Returns the resulting rules, and the
    updated `sources`, which records where each rule was set.
    """
    old, page, stated = sources.file, sources.page, given.model_fields_set
    new = old.model_copy(update={name: getattr(given, name) for name in stated})
    changes: dict[str, Any] = {}
    if "placements" in stated:
        changes["placements"] = given.placements
    if stated & {"block", "one_edition"}:
        of_files = [(*one.block, *one.one_edition) for one in (old, new)]
        changes["block"] = _replaced(editors.block, of_files[0], page.block, of_files[1])
        # A stored block keeps its meaning, unless the file says which blocks are of one edition.
        restated = of_files[1] if "one_edition" in stated else ()
        narrow = [id_ for id_ in editors.one_edition if id_ not in restated] + [*new.one_edition]
        changes["one_edition"] = _unique(id_ for id_ in narrow if id_ in changes["block"])
    if "pins" in stated:
        pins = {
            title: _replaced(*(one.pins.get(title, ()) for one in (editors, old, page, new)))
            for title in [*editors.pins, *new.pins]
        }
        changes["pins"] = {title: items for title, items in pins.items() if items}
    for kind in stated & {"boosts", "picked"}:
        changes[kind] = _with_rules(getattr(new, kind), getattr(page, kind), ())
    of_file = new.model_copy(update={"placements": {}})
    return editors.model_copy(update=changes), Sources(file=of_file, page=page)


def _replaced(
    stored: Sequence[str], old_file: Sequence[str], page: Sequence[str], new_file: Sequence[str]
) -> tuple[str, ...]:
    """Update a list of blocked or pinned item ids after the settings file has changed.

    The ids of `old_file` are removed from `stored`, and those of `new_file` are put at the end. An
    id in `page` was set by hand on the web page, and keeps its place.
    """
    of_files = {*old_file, *new_file}.difference(page)
    return _unique([*(id_ for id_ in stored if id_ not in of_files), *new_file])


def edit(artifact: Artifact, shop: Recommender, change: Edit) -> None:
    """Apply a change to the rules in the model folder `artifact`, without saving a new version.

    `shop` is that folder's current state. A change that is refused changes nothing.
    """
    items = shop.data.items

    def own(id_: str) -> str:
        return items.ids[item] if (item := items.index(id_)) >= 0 else id_

    endings = Edit(
        unblock=change.unblock, end_boosts=change.end_boosts, end_picked=change.end_picked
    )
    try:
        with artifact.briefly_locked:
            if (policies := artifact.policies()) is None:
                raise artifact.lost_policies("is missing")
            before = Editors.read(artifact)
            if change.revision not in (None, revision_of(before)):
                raise ConflictError("Somebody else has changed the rules. Read them again.")
            editors = _edited(before, change, own)
            _check(shop, change, before, editors)
            sources = Sources.model_validate(policies.get("editors_by_source", {}))
            sources = Sources(
                file=_edited(sources.file, endings, own), page=_edited(sources.page, change, own)
            )
            changes = {"editors": editors, "editors_by_source": sources}
            write_json(artifact.folder / POLICIES, policies | pack(changes))
    except OSError as fault:
        raise ArtifactError(
            f"{artifact.folder} could not be written: {fault.strerror or fault}. Try again."
        ) from fault


def _edited(editors: Editors, change: Edit, own: Callable[[str], str]) -> Editors:
    """Return the editors' rules, such as blocked and pinned items, with `change` applied.

    `own` converts an item's id to the spelling that the catalogue uses.
    """
    added, lifted = [*map(own, change.block)], set(map(own, change.unblock))
    block = [id_ for id_ in [*map(own, editors.block), *added] if id_ not in lifted]
    narrow = [id_ for id_ in map(own, editors.one_edition) if id_ not in added]
    narrow += added if change.one_edition else []
    pins = {
        own(id_): _unique(map(own, ids))
        for id_, ids in [*editors.pins.items(), *change.pins.items()]
    }
    picked = [one.overridden(items=_unique(map(own, one.items))) for one in change.picked]
    changes = {
        "block": _unique(block),
        "one_edition": _unique(id_ for id_ in narrow if id_ not in lifted),
        "pins": {id_: ids for id_, ids in pins.items() if ids},
        "boosts": _with_rules(editors.boosts, change.boosts, change.end_boosts),
        "picked": _with_rules(editors.picked, picked, change.end_picked),
    }
    return Editors.checked(dict(editors) | changes, error=RequestError)


def _with_rules(old: Sequence[Rule], new: Sequence[Rule], ended: Sequence[str]) -> tuple[Rule, ...]:
    by_name = {rule.name: rule for rule in [*old, *new]}
    return tuple(rule for name, rule in by_name.items() if name not in ended)


def _check(shop: Recommender, change: Edit, before: Editors, after: Editors) -> None:
    """Raise `RequestError` if an editor's change adds a rule that cannot work.

    Examples are an unknown item on a hand-picked shelf, a blocked item that is pinned, and an item
    that is pinned to itself. `before` and `after` are the rules without and with the change.
    """
    graph, items = shop.model.graph, shop.data.items
    for rule in (*change.boosts, *change.picked):
        check_rule(rule, shop.engine.filters.columns)
    picked_before = {id_ for shelf in before.picked for id_ in shelf.items}
    for id_ in (id_ for shelf in change.picked for id_ in shelf.items):
        if id_ not in picked_before:
            shop.engine.position(id_)
    blocked = set(after.blocked(graph).tolist()) if change.pins else set()
    for source, pinned in after.pins.items() if change.pins else ():
        for id_ in (id_ for id_ in pinned if id_ not in before.pins.get(source, ())):
            if id_ == source:
                raise RequestError(f"{id_!r} cannot be pinned to itself.", code="pin_self")
            if items.index(id_) in blocked:
                raise RequestError(f"{id_!r} is blocked. Unblock it first.", code="pin_blocked")


def _unique(ids: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ids))
