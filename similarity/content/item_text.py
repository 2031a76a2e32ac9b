"""Extract a lexicon from the items' text fields, and count each item's descriptors.

A descriptor is a key phrase, an author or a keyword.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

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
from ...core.text.script import HAN, lazy_pattern
from ...phrase import Lexicon, PhraseSettings, extract, match
from ...phrase.repeats import MAX_SHARING
from ..attributes.names import Value, authors, keyword_list
from ..attributes.vocabulary import tabulate, united
from ..settings import FieldWeights
from .cluster_weight import document_frequencies

LEXICON_BYTES = 45_000_000
"""Phrases are learned from at most this much text: about 15 million Chinese characters."""
BATCH_BYTES = 20_000_000
"""Phrases are matched in this many bytes of text at a time, to bound the memory."""
COUNTED_WHOLE = {"author": authors, "keywords": keyword_list}
"""The fields whose values are descriptors as they are, each with the function that splits it."""
_NAME_DOT = lazy_pattern(rf"\s*[.·・•‧]\s*(?=[{HAN}])")


def weighted_fields(items: Catalogue, weights: FieldWeights) -> dict[str, float]:
    """Return the weight of each text field that the catalogue has, except those weighted zero."""
    return {name: weight for name, weight in weights if weight and name in items.columns}


def item_lexicon(items: Catalogue, weights: FieldWeights, settings: PhraseSettings) -> Lexicon:
    """Extract the key phrases of a catalogue's text, leaving out function words.

    For a very large catalogue, only a sample of the items is read.
    """
    columns = [items.columns[name] for name in weighted_fields(items, weights) if name != "author"]
    sizes = sum((np.diff(column.offsets) for column in columns), np.zeros(len(items), np.int64))
    # Sample by a hash of the id, so that the same items are chosen on every run.
    order = np.argsort([xxhash.xxh3_64_intdigest(id_.encode()) >> 1 for id_ in items.ids])
    bytes_before = np.cumsum(sizes[order]) - sizes[order]
    sample = np.sort(order[bytes_before < LEXICON_BYTES]).tolist()
    texts = [text for column in columns for row in sample if (text := column[row])]
    return extract(texts, settings.overridden(stop=(*settings.stop, *sorted(function_words()))))


def descriptor_counts(
    items: Catalogue,
    works: Indices,
    lexicon: Lexicon,
    normaliser: Normaliser,
    weights: FieldWeights,
) -> Attribute:
    """Count each item's key phrases, authors and keywords, weighted by the field they occur in.

    An author or a keyword is counted as one term, whether or not the lexicon has it. A passage that
    many different books share, such as a shipping notice, is ignored. `works` gives each item a
    number that all editions of one book share.
    """
    fields = weighted_fields(items, weights)
    parts = []
    for name, split in COUNTED_WHOLE.items():
        if name in fields:
            weight = fields.pop(name)
            parts.append(
                _count_whole_values(items.columns[name], split, normaliser, lexicon, weight)
            )
    if fields:
        n_batches = 1 + sum(len(items.columns[name].utf8) for name in fields) // BATCH_BYTES
        task = partial(_count_phrases, items, works, lexicon, fields)
        size = math.ceil(len(items) / n_batches)
        keys, names, batches = united(
            list(map_ranges(task, len(items), size, "Matching phrases", distribute=True))
        )
        parts.append(Attribute(keys, names, Links.stack(batches)))
    keys, names, counts = united(parts)
    return Attribute(keys, names, sum(counts, Links.empty(len(items), len(keys))))


def descriptor_keyness(counts: Attribute, lexicon: Lexicon) -> Weights:
    """Score how likely each key phrase, author or keyword in `counts` is to name a subject.

    A phrase takes its score from the lexicon. The score of an author or a keyword is estimated from
    the number of items that have it.
    """
    frequencies = document_frequencies(counts.values)
    return lexicon.keyness_of(list(counts.keys), frequencies, frequencies).astype(np.float32)


def without_notices(items: Catalogue, lexicon: Lexicon) -> Catalogue:
    """Return the items with widely repeated passages, such as shipping terms, cut from their text.

    The passages are those that `lexicon` recorded when its phrases were extracted. They are not
    searched for again, because a few new items cannot show that a passage is widely repeated.
    """
    notices = [repeat.text for repeat in lexicon.repeats if repeat.count > MAX_SHARING]

    def cut(text: str) -> str:
        for notice in notices:
            text = text.replace(notice, "\n")
        return text

    columns = dict(items.columns)
    for name in ("description", "foreword"):
        if name in columns:
            columns[name] = Texts.of(map(cut, columns[name]))
    return replace(items, columns=columns)


def _count_phrases(
    items: Catalogue,
    works: Indices,
    lexicon: Lexicon,
    fields: dict[str, float],
    start: int,
    stop: int,
) -> Attribute:
    """Count the lexicon's phrases in the items from `start` up to `stop`.

    `fields` gives the text columns to read, each with the weight of one occurrence. `works` gives
    each item a number that all editions of one book share, so that text repeated across editions is
    not ignored as boilerplate.
    """
    rows = np.arange(start, stop)
    texts = [text for name in fields for text in items.columns[name].take(rows)]
    # Put all titles in one family, so that a long title that many volumes share is not mistaken
    # for a notice.
    families = [np.full(len(rows), -1) if name == "title" else works[rows] for name in fields]
    found = match(texts, lexicon, families=np.concatenate(families))
    cells_of_item = Links.from_pairs(
        np.tile(rows - start, len(fields)),
        np.arange(len(texts)),
        np.repeat(list(fields.values()), len(rows)),
        (len(rows), len(texts)),
    )
    return Attribute(found.keys, found.names, cells_of_item @ found.counts)


def _count_whole_values(
    cells: Texts,
    split: Callable[[str, Normaliser], list[Value]],
    normaliser: Normaliser,
    lexicon: Lexicon,
    weight: float,
) -> Attribute:
    """Build a sparse matrix with `weight` wherever an item's cell names an author or keyword.

    `split` divides a cell into authors or keywords. Those that are stop words in the lexicon's
    settings are left out. The rest take the spaces and middle dots that they have in the lexicon,
    so that the author 马克吐温 matches the keyword or phrase 马克·吐温.
    """
    stop = set(map(normaliser.normalise, lexicon.settings.stop))

    @cache
    def key_of(name: str) -> str | None:
        key = normaliser.normalise(name)
        return None if key in stop else lexicon.key_for(_NAME_DOT.sub("·", key))

    def descriptors(cell: str) -> list[Value]:
        return [(key, name) for _, name in split(cell, normaliser) if (key := key_of(name))]

    found = tabulate(cells, descriptors)
    return replace(found, values=found.values * weight)
