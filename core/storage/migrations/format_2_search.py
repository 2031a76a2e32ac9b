"""Add search to a model of format 2."""

from ..serialisation import Tree


def model(old: Tree) -> Tree:
    """Add the search fields to a model saved in file format 2, which had no search.

    The search settings are empty and the search index is None. The index is built when a search
    needs it, and is saved by the next update of the model.
    """
    return old | {"search": {}, "search_tables": None}
