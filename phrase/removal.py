"""Longest-first removal: each phrase leaves the text before its own pieces are counted."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.arrays import Mask
from .boundaries import Boundaries
from .characters import HAN
from .corpus import keys_of
from .mixed_script import mixed_terms
from .ngram_counts import NgramCounts, Ngrams, Numbers
from .occurrences import Occurrences
from .segmentation import word_boundaries
from .settings import PhraseSettings
from .suffix_array import SuffixArray

SEGMENTING = PhraseSettings(grain="words", max_length=3)
"""How the vocabulary of the segmentation is found."""


class Taken(NamedTuple):
    terms: Occurrences
    mi: Numbers


def chinese_phrases(suffixes: SuffixArray, kept: Mask, settings: PhraseSettings) -> list[Taken]:
    """The phrases with Chinese characters in them, apart from the user's dictionary."""
    ngrams = NgramCounts(suffixes, kept)
    if settings.method == "paper":
        return list(_longest_first(ngrams, kept, np.ones_like(kept), settings, None))
    boundaries, corpus = Boundaries(ngrams), suffixes.corpus
    segmenting = SEGMENTING.overridden(dictionary=settings.dictionary)
    words = Occurrences.joined(
        part.terms
        for part in _longest_first(ngrams, kept, ~corpus.inside_quantity, segmenting, boundaries)
    )
    cuts = word_boundaries(suffixes, words, kept)
    del words
    unlisted = kept.copy()
    suffixes.find(settings.dictionary, kept).mark(unlisted, False)
    mixed, mi = mixed_terms(suffixes, unlisted, cuts, settings)
    ngrams.restore()
    ngrams.remove(mixed)
    return [Taken(mixed, np.array(mi)), *_longest_first(ngrams, kept, cuts, settings, boundaries)]


def _longest_first(
    ngrams: NgramCounts,
    kept: Mask,
    cuts: Mask,
    settings: PhraseSettings,
    boundaries: Boundaries | None,
) -> Iterator[Taken]:
    """Only an occurrence that starts and ends at one of the `cuts` is taken."""
    suffixes, dictionary = ngrams.suffixes, keys_of(settings.dictionary)

    def take(found: Ngrams, passed: Mask) -> Taken:
        mi, ends = found.mi, suffixes.corpus.kinds[[found.start, found.start + found.length - 1]]
        passed &= (mi >= settings.thresholds(found.length).mi) & np.all(ends == HAN, axis=0)
        # Of two rivals that overlap, the one with the higher MI goes first.
        chosen = np.flatnonzero(passed)[np.argsort(-mi[passed], kind="stable")]
        return Taken(ngrams.take(found, chosen, settings.min_count, cuts), mi[chosen])

    for length in range(settings.max_length, 1, -1):
        due = (key for key in dictionary if min(len(key), settings.max_length) == length)
        ngrams.remove(suffixes.find(due, kept))
        least = settings.thresholds(length)
        found = ngrams.candidates(length, settings.min_count, least.entropy)
        yield take(
            found, boundaries.passed(found, least) if boundaries else np.ones(len(found.low), bool)
        )
    if boundaries:
        # Only now that 目前 and 項目 are gone does it show that the rest of 目 is 目的.
        pairs = ngrams.candidates(2, settings.min_count, settings.thresholds(2).entropy)
        yield take(pairs, boundaries.bound_pairs(pairs))
