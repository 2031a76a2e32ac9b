"""Add search to a model of format 2."""

from ..serialisation import Tree


def model(old: Tree) -> Tree:
    """Add empty search settings, and no tables. A search builds them, and an update stores them."""
    return old | {"search": {}, "search_tables": None}
