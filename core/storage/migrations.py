"""Migrations: bring the contents of a version from an older format to the current one.

A step works on the stored tree alone, and names no class, so it outlives any change to the code.
Nothing on disk is rewritten: an old version is migrated in memory each time it is opened.
`tests/formats` holds what each released format saved.
"""

from collections.abc import Callable

from .serialisation import Tree

FORMAT = 2
"""The format that is written."""


def can_read(format: object) -> bool:
    return format == FORMAT or format in _STEPS


def migrated(contents: Tree, kind: str, format: int) -> Tree:
    """The contents of an artifact of this kind, as the current format has them."""
    for older in range(format, FORMAT):
        contents = _STEPS[older](contents, kind)
    return contents


def _from_format_1(contents: Tree, kind: str) -> Tree:
    if kind != "model":
        return contents
    prepared = {name: {"kind": name, "state": one} for name, one in contents["prepared"].items()}
    return contents | {"prepared": prepared, "recipe": contents["recipe"] or {}}


_STEPS: dict[object, Callable[[Tree, str], Tree]] = {1: _from_format_1}
"""By the format that each starts from."""
