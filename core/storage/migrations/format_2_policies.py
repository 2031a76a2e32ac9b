"""Convert the blocks that releases 0.1.0 and 0.2.0 stored beside a model's versions."""

from typing import Any


def policies(saved: dict[str, Any]) -> dict[str, Any]:
    """Mark each old block as a block of one edition, which is what a block meant then."""
    editors = saved.get("editors")
    if isinstance(editors, dict) and "one_edition" not in editors:
        return saved | {"editors": editors | {"one_edition": editors.get("block", [])}}
    return saved
