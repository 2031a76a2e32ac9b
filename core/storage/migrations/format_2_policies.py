"""Convert the blocks that releases 0.1.0 and 0.2.0 stored beside a model's versions."""

from typing import Any


def policies(saved: dict[str, Any]) -> dict[str, Any]:
    """Convert the rules that an old release saved, so that blocked items keep their meaning.

    A block is a rule that an item is never offered. An old block covered only the named edition of
    a book, and not its other editions. So each old block is listed under `one_edition`.
    """
    editors = saved.get("editors")
    if isinstance(editors, dict) and "one_edition" not in editors:
        return saved | {"editors": editors | {"one_edition": editors.get("block", [])}}
    return saved
