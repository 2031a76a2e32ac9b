"""Change the blocks and pins: one at a time from the page, or all of a settings file's at once.

`standing.json` holds the result under `editors`. Under `editors_by_source` it notes which entries
came from the file and which from the page, so that a new file replaces only the file's entries.
An entry with no noted source stays until it is lifted on the page, or a file takes it over.
"""

from collections.abc import Iterable, Mapping, Sequence

from ..core.data.dataset import Catalogue
from ..core.errors import ArtifactError
from ..core.settings import Settings
from ..core.storage.artifact import POLICIES, Artifact
from ..core.storage.atomic import write_json
from ..core.storage.serialisation import pack
from ..recommend import Editors


class Sources(Settings):
    """Blocked and pinned items, split by where they were set: the settings file or the web page."""

    file: Editors = Editors()
    page: Editors = Editors()


def with_file(editors: Editors, sources: Sources, given: Editors) -> tuple[Editors, Sources]:
    """Apply a new settings file's blocks, pins and placements (`given`) to the current `editors`.

    They replace those of the previous file. Entries that were made on the web page stay. Returns
    the result, and the updated `sources`, which records where each entry was set.
    """
    old, page = sources.file, sources.page
    new = old.model_copy(update={name: getattr(given, name) for name in given.model_fields_set})
    changes: dict[str, object] = {}
    if "placements" in given.model_fields_set:
        changes["placements"] = given.placements
    if "block" in given.model_fields_set:
        changes["block"] = _replaced(editors.block, old.block, page.block, new.block)
    if "pins" in given.model_fields_set:
        pins = {
            title: _replaced(*(one.pins.get(title, ()) for one in (editors, old, page, new)))
            for title in [*editors.pins, *new.pins]
        }
        changes["pins"] = {title: items for title, items in pins.items() if items}
    return editors.model_copy(update=changes), Sources(
        file=Editors(block=new.block, pins=new.pins), page=page
    )


def _replaced(
    stored: Sequence[str], old_file: Sequence[str], page: Sequence[str], new_file: Sequence[str]
) -> tuple[str, ...]:
    """Update a list of blocked or pinned item ids after the settings file has changed.

    The ids of `old_file` are removed from `stored`, and those of `new_file` are put at the end. An
    id in `page` was set by hand on the web page, and keeps its place.
    """
    of_files = {*old_file, *new_file}.difference(page)
    return _unique([*(id_ for id_ in stored if id_ not in of_files), *new_file])


def edit(
    artifact: Artifact,
    items: Catalogue,
    block: Sequence[str],
    unblock: Sequence[str],
    pins: Mapping[str, Sequence[str]],
) -> None:
    """Block, unblock and pin items in the model folder `artifact`, without saving a new version.

    `pins` replaces the pins of the items that it names, and an empty list removes them.
    """

    def own(id_: str) -> str:
        return items.ids[item] if (item := items.index(id_)) >= 0 else id_

    def edited(
        editors: Editors, block: Sequence[str], pins: Mapping[str, Sequence[str]]
    ) -> Editors:
        lifted = set(map(own, unblock))
        blocked = [id_ for id_ in map(own, [*editors.block, *block]) if id_ not in lifted]
        pinned = {
            own(id_): _unique(map(own, ids)) for id_, ids in [*editors.pins.items(), *pins.items()]
        }
        changes = {
            "block": _unique(blocked),
            "pins": {id_: ids for id_, ids in pinned.items() if ids},
        }
        return editors.model_copy(update=changes)

    try:
        with artifact.briefly_locked:
            if (policies := artifact.policies()) is None:
                raise artifact.lost_policies("is missing")
            editors, sources = (
                Editors.read(artifact),
                Sources.model_validate(policies.get("editors_by_source", {})),
            )
            sources = Sources(
                file=edited(sources.file, (), {}), page=edited(sources.page, block, pins)
            )
            changes = {"editors": edited(editors, block, pins), "editors_by_source": sources}
            write_json(artifact.folder / POLICIES, policies | pack(changes))
    except OSError as fault:
        raise ArtifactError(
            f"{artifact.folder} could not be written: {fault.strerror or fault}. Try again."
        ) from fault


def _unique(ids: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ids))
