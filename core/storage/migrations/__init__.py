"""Migrations: convert a saved version from an older format to the current format.

A migration step works on the stored tree and not on the model's classes, so it keeps working when
those classes change. Nothing on disk is rewritten: an old version is migrated in memory each time
it is opened. `tests/formats` holds samples of each released format.
"""

from collections.abc import Callable

from ..serialisation import Tree
from . import (
    format_1_model,
    format_1_text,
    format_2_lists,
    format_2_model,
    format_2_search,
    format_2_text,
)

FORMAT = 3
"""The number of the format that this release writes."""


def can_read(format: object) -> bool:
    return format == FORMAT or format in _STEPS


def migrated(contents: Tree, kind: str, format: int) -> Tree:
    """Convert a saved object's data from the file format number `format` to the current format.

    `kind` says what the object is, such as "model" or "lexicon".
    """
    for older in range(format, FORMAT):
        contents = _STEPS[older](contents, kind)
    return contents


def _from_format_1(contents: Tree, kind: str) -> Tree:
    return {
        "model": format_1_model.model,
        "product layer": format_1_text.product_layer,
        "lexicon": format_1_text.lexicon,
        "phrase index": format_1_text.phrase_index,
    }[kind](contents)


def _from_format_2(contents: Tree, kind: str) -> Tree:
    contents = format_2_text.converted(contents, kind)
    if kind == "model":
        for step in format_2_model, format_2_lists, format_2_search:
            contents = step.model(contents)
    return contents


_STEPS: dict[object, Callable[[Tree, str], Tree]] = {1: _from_format_1, 2: _from_format_2}
"""For each old format, the function that converts it to the next format."""
