"""Longest-first removal: each phrase leaves the text before its own pieces are counted."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.arrays import Mask
from .boundaries import Boundaries
from .characters import CHINESE
from .corpus import keys_of
from .mixed_script import mixed_terms
from .ngram_counts import NgramCounts, Ngrams, Numbers
from .occurrences import Occurrences
from .segmentation import inside_words
from .settings import PhraseSettings
from .suffix_array import SuffixArray

SEGMENTING = PhraseSettings(grain="words", max_length=3)
"""How the vocabulary of the segmentation is found."""


class Taken(NamedTuple):
    terms: Occurrences
    mi: Numbers


def chinese_phrases(suffixes: SuffixArray, kept: Mask, settings: PhraseSettings) -> list[Taken]:
    """The phrases with Chinese characters in them, apart from the user's dictionary."""
    if settings.method == "paper":
        return list(_longest_first(suffixes, kept, np.zeros_like(kept), settings))
    segmenting = SEGMENTING.overridden(dictionary=settings.dictionary)
    words = _longest_first(suffixes, kept, suffixes.corpus.inside_quantity, segmenting)
    glued = inside_words(suffixes, Occurrences.joined(part.terms for part in words), kept)
    mixed, mi = mixed_terms(suffixes, kept, glued, settings)
    return [Taken(mixed, np.array(mi)), *_longest_first(suffixes, kept, glued, settings, mixed)]


def _longest_first(
    suffixes: SuffixArray,
    kept: Mask,
    glued: Mask,
    settings: PhraseSettings,
    gone: Occurrences | None = None,
) -> Iterator[Taken]:
    """No phrase starts at a `glued` character, ends before one, or touches what is `gone`."""
    ngrams = NgramCounts(suffixes, gone.outside(kept) if gone else kept)
    dictionary = keys_of(settings.dictionary)
    boundaries = Boundaries(ngrams) if settings.method == "default" else None

    def candidates(length: int) -> Ngrams:
        least = settings.thresholds(length)
        found = ngrams.candidates(length, settings.min_count, least.entropy)
        ends = suffixes.corpus.kinds[[found.start, found.start + length - 1]]
        return found.only((found.mi >= least.mi) & np.all(ends == CHINESE, axis=0))

    def take(found: Ngrams) -> Taken:
        # Of two rivals that overlap, the one with the higher MI goes first.
        found = found.only(np.argsort(-found.mi, kind="stable"))
        return Taken(ngrams.take(found, settings.min_count, glued), found.mi)

    for length in range(settings.max_length, 1, -1):
        due = (key for key in dictionary if min(len(key), settings.max_length) == length)
        ngrams.remove(suffixes.find(due, kept))
        found = candidates(length)
        if boundaries:
            found = found.only(boundaries.passed(found, settings.thresholds(length)))
        yield take(found)
    if boundaries:
        # Only now that 目前 and 項目 are gone does it show that the rest of 目 is 目的.
        pairs = candidates(2)
        yield take(pairs.only(boundaries.bound_pairs(pairs)))
