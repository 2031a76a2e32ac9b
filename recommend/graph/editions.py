"""Group the items that a shopper would regard as the same product, such as a book's editions."""

from collections import defaultdict

import numpy as np

from ...core.arrays import Indices
from ...core.data.dataset import Catalogue
from ...core.sparse.links import Links

Equivalents = dict[int, list[int]]
"""Maps an item to the items that count as the same product, which may include itself."""


def editions_of(works: Indices, overlapping: Links) -> Equivalents:
    """Map each item to all editions of the same book, and to its boxed sets or volumes.

    `works` gives each item a number that its editions share. `overlapping` connects each boxed set
    with its volumes.
    """
    items = np.flatnonzero(np.bincount(works)[works] > 1).astype(np.int32)
    items = items[np.argsort(works[items], kind="stable")]
    groups = np.split(items, np.flatnonzero(np.diff(works[items])) + 1)
    editions = {item: group for group in map(np.ndarray.tolist, groups) for item in group}
    for item in np.flatnonzero(overlapping.degrees).tolist():
        editions[item] = editions.get(item, []) + overlapping.row(item)[0].tolist()
    return editions


def with_namesakes(editions: Equivalents, items: Catalogue) -> Equivalents:
    """Extend a mapping of editions, so that items with the same title are equivalent too."""
    holders, equivalents = defaultdict(list), dict(editions)
    for item, title in enumerate(items.column("title")):
        holders[title].append(item)
    for title, members in holders.items():
        if title and len(members) > 1:
            for item in members:
                equivalents[item] = equivalents[item] + members if item in equivalents else members
    return equivalents


def with_equivalents(items: Indices, equivalents: Equivalents) -> Indices:
    """Return `items` followed by every item that is equivalent to one of them."""
    if not equivalents:
        return items
    own = items.tolist()
    others = [other for item in own if item in equivalents for other in equivalents[item]]
    return np.array(own + others, np.int32) if others else items
