"""Migrations: bring the contents of a version from an older format to the current one.

A step works on the stored tree alone, and names no class, so it outlives any change to the code.
Nothing on disk is rewritten: an old version is migrated in memory each time it is opened.
`tests/formats` holds what each released format saved.
"""

from collections.abc import Callable

from ..serialisation import Tree
from . import format_1_model, format_1_text
from .removed_signals import without_removed_signals

FORMAT = 2
"""The format that is written."""


def can_read(format: object) -> bool:
    return format == FORMAT or format in _STEPS


def migrated(contents: Tree, kind: str, format: int) -> Tree:
    """The contents of an artifact of this kind, as the current format has them."""
    for older in range(format, FORMAT):
        contents = _STEPS[older](contents, kind)
    if kind == "model" and format <= 2:
        contents = without_removed_signals(contents)
    return contents


def _from_format_1(contents: Tree, kind: str) -> Tree:
    return {
        "model": format_1_model.model,
        "product layer": format_1_text.product_layer,
        "lexicon": format_1_text.lexicon,
        "phrase index": format_1_text.phrase_index,
    }[kind](contents)


_STEPS: dict[object, Callable[[Tree, str], Tree]] = {1: _from_format_1}
"""By the format that each starts from."""
