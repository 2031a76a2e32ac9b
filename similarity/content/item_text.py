"""From the items' text fields to a lexicon, and to counts of descriptors."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial, reduce

import numpy as np
import xxhash

from ...core.arrays import Indices, Weights
from ...core.data.dataset import Catalogue
from ...core.data.layers import Attribute
from ...core.data.normaliser import Normaliser
from ...core.data.texts import Texts
from ...core.runtime.parallel import map_ranges
from ...core.sparse.links import Links
from ...core.text.keyness import function_words
from ...core.text.script import HAN
from ...phrase import Lexicon, PhraseSettings, extract, match
from ...phrase.repeats import MAX_SHARING
from ..attributes.names import Value, authors, keyword_list
from ..attributes.vocabulary import tabulate, united
from ..settings import FieldWeights
from .cluster_weight import document_frequencies

LEXICON_BYTES = 45_000_000
"""Phrases are learned from at most this much text: about 15 million Chinese characters."""
BATCH_BYTES = 20_000_000
"""Text is matched this much at a time, which bounds the memory."""
COUNTED_WHOLE = {"author": authors, "keywords": keyword_list}
_NAME_DOT = re.compile(rf"\s*[.·・•‧]\s*(?=[{HAN}])")


def weighted_fields(items: Catalogue, weights: FieldWeights) -> dict[str, float]:
    """The text fields that count, each with its weight."""
    return {name: weight for name, weight in weights if weight and name in items.columns}


def item_lexicon(items: Catalogue, weights: FieldWeights, settings: PhraseSettings) -> Lexicon:
    """The phrases of a catalogue, or of a sample of a very large one, without function words."""
    columns = [items.columns[name] for name in weighted_fields(items, weights) if name != "author"]
    sizes = sum((np.diff(column.offsets) for column in columns), np.zeros(len(items), np.int64))
    order = np.argsort([xxhash.xxh3_64_intdigest(id_.encode()) >> 1 for id_ in items.ids])
    sample = np.sort(order[np.cumsum(sizes[order]) - sizes[order] < LEXICON_BYTES]).tolist()
    texts = [text for column in columns for row in sample if (text := column[row])]
    return extract(texts, settings.overridden(stop=(*settings.stop, *sorted(function_words()))))


def descriptor_counts(
    items: Catalogue,
    works: Indices,
    lexicon: Lexicon,
    normaliser: Normaliser,
    weights: FieldWeights,
) -> Attribute:
    """Link each item to its descriptors with Σ tf · pw over the fields.

    An author or a keyword counts whole, whatever the lexicon holds. A passage that many works
    share, such as a shipping notice, does not count.
    """
    fields = weighted_fields(items, weights)
    stop = set(map(normaliser.normalise, lexicon.settings.stop))
    parts = [
        _whole(items.columns[name], split, normaliser, stop, fields.pop(name))
        for name, split in COUNTED_WHOLE.items()
        if name in fields
    ]
    if fields:
        n_batches = 1 + sum(len(items.columns[name].utf8) for name in fields) // BATCH_BYTES
        task = partial(_phrases, items, works, lexicon, fields)
        size = math.ceil(len(items) / n_batches)
        keys, names, batches = united(
            list(map_ranges(task, len(items), size, "Matching phrases", distribute=True))
        )
        parts.append(Attribute(keys, names, Links.stack(batches)))
    keys, names, counts = united(parts)
    return Attribute(keys, names, sum(counts, Links.empty(len(items), len(keys))))


def descriptor_keyness(counts: Attribute, lexicon: Lexicon) -> Weights:
    """The lexicon's keyness. That of an author or a keyword follows from how many items have it."""
    frequencies = document_frequencies(counts.values)
    return lexicon.keyness_of(list(counts.keys), frequencies, frequencies).astype(np.float32)


def without_notices(items: Catalogue, lexicon: Lexicon) -> Catalogue:
    """The items without the passages that the lexicon knows as shared by many.

    A few new items cannot show by themselves that a passage is a notice.
    """
    notices = [repeat.text for repeat in lexicon.repeats if repeat.count > MAX_SHARING]
    cut = {
        name: Texts.of(
            reduce(lambda rest, notice: rest.replace(notice, "\n"), notices, text) for text in cells
        )
        for name, cells in items.columns.items()
        if name in ("description", "foreword")
    }
    return replace(items, columns={**items.columns, **cut})


def _phrases(
    items: Catalogue,
    works: Indices,
    lexicon: Lexicon,
    fields: dict[str, float],
    start: int,
    stop: int,
) -> Attribute:
    rows = np.arange(start, stop)
    texts = [text for name in fields for text in items.columns[name].take(rows)]
    # Titles are one family, so that a long one counts however many volumes have it.
    families = [np.full(len(rows), -1) if name == "title" else works[rows] for name in fields]
    found = match(texts, lexicon, families=np.concatenate(families))
    cells_of_item = Links.from_pairs(
        np.tile(rows - start, len(fields)),
        np.arange(len(texts)),
        np.repeat(list(fields.values()), len(rows)),
        (len(rows), len(texts)),
    )
    return Attribute(found.keys, found.names, cells_of_item @ found.counts)


def _whole(
    cells: Texts,
    split: Callable[[str, Normaliser], list[Value]],
    normaliser: Normaliser,
    stop: set[str],
    weight: float,
) -> Attribute:
    """Keys are spelt like a phrase's, so that an author is also the keyword that names them."""

    @cache
    def key_of(name: str) -> str | None:
        return None if (key := normaliser.normalise(name)) in stop else _NAME_DOT.sub("·", key)

    def descriptors(cell: str) -> list[Value]:
        return [(key, name) for _, name in split(cell, normaliser) if (key := key_of(name))]

    found = tabulate(cells, descriptors)
    return replace(found, values=found.values * weight)
