"""Build and merge vocabularies: the sorted distinct values of a column, with links from rows."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from ...core.arrays import Indices
from ...core.data.ids import Ids
from ...core.data.layers import Attribute
from ...core.data.texts import Texts
from ...core.sparse.links import Links
from .names import Value

Column = TypeVar("Column", bound=Texts)


def tabulate(cells: Iterable[str], split: Callable[[str], list[Value]]) -> Attribute:
    """Split each cell into values, and build a sparse matrix of which rows have which values.

    `split` returns the normalised key and the spelling of each value in a cell. Every entry of the
    matrix is 1. Each value is named by its most common spelling.
    """
    # Many cells are equal, so split each distinct cell only once.
    distinct: dict[str, int] = {}
    rows = np.fromiter((distinct.setdefault(cell, len(distinct)) for cell in cells), np.int32)
    cell_values = [dict(split(cell)) if cell else {} for cell in distinct]
    spellings: Counter[Value] = Counter()
    for values, uses in zip(cell_values, np.bincount(rows).tolist(), strict=True):
        for value in values.items():
            spellings[value] += uses
    # The last spelling of each key wins: the most common, and in a tie the first alphabetically.
    ranked = sorted(spellings, reverse=True)
    ranked.sort(key=lambda value: spellings[value])
    names = dict(ranked)
    keys = sorted(names)
    position = {key: index for index, key in enumerate(keys)}
    links = Links.from_pairs(
        np.repeat(np.arange(len(cell_values)), [len(values) for values in cell_values]),
        [position[key] for values in cell_values for key in values],
        1,
        (len(cell_values), len(keys)),
    )
    return Attribute(Ids.of(keys), Texts.of(names[key] for key in keys), links.take(rows))


def united(parts: Sequence[Attribute]) -> tuple[Ids, Texts, list[Links]]:
    """Merge the distinct values of several encoded columns into one sorted vocabulary.

    Returns the normalised values (keys), their spellings, and each part's row-by-value matrix with
    its columns renumbered to the merged keys. If parts spell a key differently, the earliest part's
    spelling is kept.
    """
    if not parts:
        return Ids.of([]), Texts.of([]), []
    keys, names, links = parts[0].keys, parts[0].names, [parts[0].values]
    for part in parts[1:]:
        keys, names, old_index, new_index = extended(keys, names, part)
        links = [earlier.renumbered(old_index, len(keys)) for earlier in links]
        links.append(part.values.renumbered(new_index, len(keys)))
    return keys, names, links


def extended(keys: Ids, names: Texts, part: Attribute) -> tuple[Ids, Texts, Indices, Indices]:
    """Add the distinct values of the encoded column `part` to a sorted vocabulary.

    `keys` holds the vocabulary's normalised values, and `names` their spellings. Returns the merged
    keys, the merged names, the new position of each old key, and the new position of each key of
    `part`.
    """
    known, offered = _encoded(keys), _encoded(part.keys)
    places = np.fromiter((bisect_left(known, key) for key in offered), np.int32, len(offered))
    known.append(b"")  # A key that sorts after every known key is compared with this entry.
    is_new = np.array([known[at] != key for at, key in zip(places.tolist(), offered, strict=True)])
    new = np.flatnonzero(is_new)
    old = np.arange(len(keys))
    old_index = old + np.searchsorted(places[new], old, side="right")
    new_index = places + np.cumsum(is_new) - is_new
    return (
        _inserted(keys, places[new], part.keys.take(new)),
        _inserted(names, places[new], part.names.take(new)),
        old_index.astype(np.int32),
        new_index.astype(np.int32),
    )


def _encoded(keys: Ids) -> list[bytes]:
    """Return the keys as UTF-8 bytes, which sort like the strings and need no decoding."""
    utf8 = keys.utf8.tobytes()
    return [utf8[start:stop] for start, stop in pairwise(keys.offsets.tolist())]


def _inserted(texts: Column, places: Indices, additions: Texts) -> Column:
    """Return `texts` with each of `additions` inserted before the matching position in `places`."""
    sizes = np.diff(additions.offsets)
    utf8 = np.insert(texts.utf8, np.repeat(texts.offsets[places], sizes), additions.utf8)
    offsets = np.cumsum(np.insert(np.diff(texts.offsets), places, sizes))
    return type(texts)(utf8, np.insert(offsets, 0, 0))
