"""From the items' text fields to a lexicon, and to counts of descriptors."""

import math
import re
from collections.abc import Callable

import numpy as np
import xxhash

from ..core.arrays import Indices
from ..core.dataset import Catalogue
from ..core.folding import Folding
from ..core.layers import Attribute
from ..core.links import Links
from ..core.texts import Texts
from ..core.threads import map_ranges
from ..phrase import Lexicon, PhraseSettings, extract, match
from .names import Value, authors, keyword_list
from .settings import FieldWeights
from .vocabulary import tabulate, united

LEXICON_BYTES = 45_000_000
"""Phrases are learned from at most this much text: about 15 million Chinese characters."""
BATCH_BYTES = 20_000_000
_NAME_DOT = re.compile(r"\s*[.·・•‧]\s*(?=[\u3400-\u9fff])")


def weighted_fields(items: Catalogue, weights: FieldWeights) -> dict[str, float]:
    """The text fields that count, each with its weight."""
    return {name: weight for name, weight in weights if weight and name in items.columns}


def item_lexicon(items: Catalogue, weights: FieldWeights, settings: PhraseSettings) -> Lexicon:
    """The key phrases of a catalogue, or of a sample of a very large one."""
    columns = [items.columns[name] for name in weighted_fields(items, weights) if name != "author"]
    sizes = sum((np.diff(column.offsets) for column in columns), np.zeros(len(items), np.int64))
    order = np.argsort([xxhash.xxh3_64_intdigest(id_.encode()) >> 1 for id_ in items.ids])
    sample = np.sort(order[np.cumsum(sizes[order]) - sizes[order] < LEXICON_BYTES]).tolist()
    texts = [text for column in columns for row in sample if (text := column[row])]
    return extract(texts, settings)


def descriptor_counts(
    items: Catalogue, works: Indices, lexicon: Lexicon, folding: Folding, weights: FieldWeights
) -> Attribute:
    """Link each item to its descriptors with Σ tf · pw over the fields.

    An author or a keyword counts whole, whatever the lexicon holds. A passage that many works
    share, such as a shipping notice, does not count.
    """

    def count(name: str, cells: Texts) -> Attribute:
        if name == "author":
            return _whole(cells, authors, folding)
        if name == "keywords":
            return _whole(cells, keyword_list, folding)
        return _phrases(cells, lexicon, None if name == "title" else works)

    fields = weighted_fields(items, weights)
    keys, names, parts = united([count(name, items.columns[name]) for name in fields])
    weighted = (part * weight for part, weight in zip(parts, fields.values(), strict=True))
    return Attribute(keys, names, sum(weighted, Links.empty(len(items), len(keys))))


def _phrases(cells: Texts, lexicon: Lexicon, works: Indices | None) -> Attribute:
    """Match in batches, which bounds the memory. Shared passages count unless `works` is given."""

    def batch(start: int, stop: int) -> Attribute:
        texts = [cells[row] for row in range(start, stop)]
        if works is None:
            found = match(texts, lexicon, most_sharing=None)
        else:
            found = match(texts, lexicon, families=works[start:stop])
        return Attribute(found.keys, found.names, found.counts)

    size = math.ceil(len(cells) / (1 + len(cells.utf8) // BATCH_BYTES))
    keys, names, parts = united(list(map_ranges(batch, len(cells), size)))
    return Attribute(keys, names, Links.stack(parts))


def _whole(
    cells: Texts, split: Callable[[str, Folding], list[Value]], folding: Folding
) -> Attribute:
    """Keys are spelt like a phrase's, so that an author is also the keyword that names them."""

    def descriptors(cell: str) -> list[Value]:
        return [(_NAME_DOT.sub("·", folding.fold(name)), name) for _, name in split(cell, folding)]

    return tabulate(cells, descriptors)
