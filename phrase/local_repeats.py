"""Find the strings that one document repeats, which are candidates for that document's keywords.

Longest-first removal misses many of them. It gives every occurrence of 路径规划 to longer phrases,
such as 装备保障路径规划, and it rejects a term that is rare beside its own parts.
"""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from .boundaries import Boundaries
from .characters import CHINESE
from .ngram_counts import NgramCounts, Ngrams
from .occurrences import Occurrences
from .removal import Taken
from .settings import PhraseSettings
from .suffix_array import SuffixArray


def local_repeats(
    suffixes: SuffixArray, kept: Mask, glued: Mask, settings: PhraseSettings
) -> list[Taken]:
    """Find the Chinese strings that are repeated within one document, as possible keywords.

    A string must seem to start and end at word boundaries. The result has one entry for each string
    length. The entry holds the strings' occurrences in the documents that repeat them. Strings may
    overlap each other.

    Only the characters marked in `kept` are searched. `glued` marks every character of a word
    except the first, and an occurrence that would split a word is dropped.
    """
    corpus, ngrams = suffixes.corpus, NgramCounts(suffixes, kept)
    boundaries = Boundaries(ngrams, settings)
    document = corpus.per_character(np.arange(len(corpus), dtype=np.int32))

    def is_whole(found: Ngrams) -> Mask:
        ends = corpus.kinds[[found.start, found.start + found.length - 1]]
        return np.all(ends == CHINESE, axis=0) & boundaries.passed(found)

    def of_length(length: int) -> Taken:
        least_mi, least_entropy = settings.min_mi or 0, settings.thresholds(length).entropy
        found = ngrams.candidates(length, settings.min_count, least_mi, least_entropy, is_whole)
        positions = np.empty((found.high - found.low).sum(), np.int32)
        fits = ngrams.remaining.room >= length
        fits[:-length] &= ~glued[:-length] & ~glued[length:]
        offsets = _repeated(suffixes.order, document, fits, found.low, found.high, positions)
        lengths = np.full(len(found.low), length, np.int32)
        return Taken(Occurrences(offsets, positions[: offsets[-1]].copy(), lengths), found.mi)

    return [of_length(length) for length in range(2, settings.max_length + 1)]


@kernel
def _repeated(
    order: Indices,
    document: Indices,
    fits: Mask,
    low: Indices,
    high: Indices,
    positions: Indices,
) -> NDArray[np.int64]:
    """Find each string's occurrences in the documents that contain the string at least twice.

    String i has the range `low[i]` to `high[i]` in the suffix array `order`. `document` gives the
    document of each text position. An occurrence counts only if `fits` is true at its start.

    Writes the occurrences' text positions into `positions`, and returns the offset at which each
    string's positions begin.
    """
    offsets = np.zeros(len(low) + 1, np.int64)
    tally = np.zeros(document[-1] + 1 if len(document) else 0, np.int32)
    n_found = 0
    for row in range(len(low)):
        starts = order[low[row] : high[row]]
        for start in starts:
            tally[document[start]] += fits[start]
        for start in starts:
            positions[n_found] = start
            n_found += fits[start] & (tally[document[start]] > 1)
        for start in starts:
            tally[document[start]] = 0
        offsets[row + 1] = n_found
    return offsets
