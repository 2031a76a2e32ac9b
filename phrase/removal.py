"""Extract phrases by longest-first removal.

Each phrase is removed from the text before shorter strings are counted, so that the pieces of a
phrase do not become phrases themselves.

Each pass works on a `replace`d copy of the suffix array. The copy caches `rank`, which is large and
is freed with the copy.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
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
"""The settings for a first pass, which finds the short words used to segment the text."""


class Taken(NamedTuple):
    """Some extracted phrases: their occurrences, and each phrase's mutual information."""

    terms: Occurrences
    mi: Numbers


def segmented(suffixes: SuffixArray, kept: Mask, settings: PhraseSettings) -> Mask:
    """Split the text into words, and return a mask of the characters that continue a word.

    For 機器 followed by 學習, the mask marks 器 and 習. The words are learned from the characters
    marked in `kept`. If `settings.method` is `paper` (the published algorithm), the text is not
    split and nothing is marked.
    """
    if settings.method == "paper":
        return np.zeros_like(kept)
    segmenting = SEGMENTING.overridden(dictionary=settings.dictionary)
    words = _longest_first(replace(suffixes), kept, suffixes.corpus.inside_quantity, segmenting)
    return inside_words(suffixes, Occurrences.joined(part.terms for part in words), kept)


def chinese_phrases(
    suffixes: SuffixArray, kept: Mask, glued: Mask, settings: PhraseSettings
) -> list[Taken]:
    """Extract the phrases that contain Chinese characters, except the user's dictionary terms.

    Only the characters marked in `kept` are used. No phrase starts or ends inside a word: `glued`
    marks every character of a word except the first.
    """
    if settings.method == "paper":
        return list(_longest_first(suffixes, kept, glued, settings))
    suffixes = replace(suffixes)
    mixed, mi = mixed_terms(suffixes, kept, glued, settings)
    return [Taken(mixed, np.array(mi)), *_longest_first(suffixes, kept, glued, settings, mixed)]


def _longest_first(
    suffixes: SuffixArray,
    kept: Mask,
    glued: Mask,
    settings: PhraseSettings,
    gone: Occurrences | None = None,
) -> Iterator[Taken]:
    """Yield the phrases of each length, longest first, and exclude each from later counts.

    The pieces of a phrase therefore do not become phrases themselves. Only characters marked in
    `kept` are used. No phrase splits a word: `glued` marks every character of a word except the
    first. No phrase overlaps `gone`, the occurrences of terms that were found earlier.
    """
    ngrams = NgramCounts(suffixes, kept, gone)
    dictionary = keys_of(settings.dictionary)
    boundaries = Boundaries(ngrams, settings) if settings.method == "default" else None

    def take(length: int, is_whole: Callable[[Ngrams], Mask] | None) -> Taken:
        def is_wanted(found: Ngrams) -> Mask:
            ends = suffixes.corpus.kinds[[found.start, found.start + found.length - 1]]
            wanted = np.all(ends == CHINESE, axis=0)
            return wanted & is_whole(found) if is_whole else wanted

        least = settings.thresholds(length)
        found = ngrams.candidates(length, settings.min_count, least.mi, least.entropy, is_wanted)
        # Where two candidates overlap, the one with the higher mutual information wins.
        found = found.only(np.argsort(-found.mi, kind="stable"))
        taken = ngrams.remaining.take(found.low, found.high, length, settings.min_count, glued)
        return Taken(taken, found.mi)

    for length in range(settings.max_length, 1, -1):
        due = (key for key in dictionary if min(len(key), settings.max_length) == length)
        ngrams.remaining.remove(suffixes.find(due, kept))
        yield take(length, boundaries.passed if boundaries else None)
    if boundaries:
        # Words such as 目的 come last. Only after 目前 and 項目 are removed do the counts show
        # that 目 is nearly always followed by 的.
        yield take(2, boundaries.bound_pairs)
