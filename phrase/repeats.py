"""Find long passages that occur several times, such as shipping notices and series blurbs.

A window is the `SORT_DEPTH` characters that start at one position. The kernels receive that length
as `width`. Equal windows are adjacent in the suffix array, and a passage is a run of consecutive
windows that are all repeated.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from .corpus import excerpts
from .lexicon import Repeat
from .suffix_array import SORT_DEPTH, SuffixArray

MAX_SHARING = 9
"""A passage in more than this many unrelated documents is treated as a notice, and ignored."""
MAX_REPEATS = 100
"""The most repeated passages that a lexicon lists. Unlisted ones are still counted only once."""
PASSAGES_DEEP = 3
"""How many times a run of repeated windows is split, to separate adjacent passages."""


def long_repeats(suffixes: SuffixArray) -> tuple[Repeat, ...]:
    """Return the long repeated passages with their counts, ordered by length times count."""
    corpus = suffixes.corpus
    spans = _passages(
        _window_counts(suffixes.order, _recurring(suffixes)), corpus.inside_term, SORT_DEPTH
    )
    keys = excerpts(corpus.normalised, *spans)
    spellings = dict(sorted(zip(keys, excerpts(corpus.spelled, *spans), strict=True)))
    copies = [(spellings[key], count) for key, count in Counter(keys).items() if count > 1]
    copies.sort(key=lambda copy: (-len(copy[0]) * copy[1], copy[0]))
    return tuple(Repeat(text.strip(), count) for text, count in copies[:MAX_REPEATS])


def first_copies(suffixes: SuffixArray) -> Mask:
    """Return a mask of the text that excludes all except one copy of each long repeated passage.

    The copy that is kept does not depend on the order of the documents.
    """
    corpus = suffixes.corpus
    precedence = np.argsort(np.argsort(corpus.fingerprints)).astype(np.int32)
    later = _later_windows(suffixes.order, _recurring(suffixes), corpus.per_character(precedence))
    return _outside(later, corpus.inside_term, SORT_DEPTH)


def outside_shared_passages(suffixes: SuffixArray, families: Indices, most: int) -> Mask:
    """Return a mask of the text that is false on long passages that many documents share.

    A passage is excluded if more than `most` groups of documents contain it. `families` gives each
    document's group, so that the editions of one book, for example, count only once.
    """
    corpus = suffixes.corpus
    shared = _shared_windows(
        suffixes.order, _recurring(suffixes), corpus.per_character(families), len(corpus), most
    )
    return _outside(shared, corpus.inside_term, SORT_DEPTH)


def _recurring(suffixes: SuffixArray) -> NDArray[np.intp]:
    """Find the strings of `SORT_DEPTH` characters that occur more than once in the text.

    Returns a row (start, stop) for each string: its range in the suffix array.
    """
    same_as_previous = suffixes.lcp >= SORT_DEPTH
    # The changes alternate between the first rank of a repeated window and its last rank.
    ranges = np.flatnonzero(same_as_previous[1:] != same_as_previous[:-1]).reshape(-1, 2)
    ranges[:, 1] += 1
    return ranges


@kernel
def _later_windows(order: Indices, ranges: NDArray, precedence: Indices) -> Mask:
    """Mark the text positions where a repeated string starts, except one copy of each string.

    Each row of `ranges` is one string's range in the suffix array `order`. The unmarked copy is the
    one whose position has the lowest value in `precedence`.
    """
    later = np.zeros(len(order), np.bool_)
    for low, high in ranges:
        first = order[low]
        for start in order[low:high]:
            later[start] = True
            if (precedence[start], start) < (precedence[first], first):
                first = start
        later[first] = False
    return later


@kernel
def _shared_windows(
    order: Indices, ranges: NDArray, family: Indices, n_families: int, most: int
) -> Mask:
    """Mark the start positions of the strings that occur in more than `most` document groups.

    Each row of `ranges` is one repeated string's range in the suffix array `order`. `family` gives
    the group of each text position, such as all editions of one book.
    """
    shared = np.zeros(len(order), np.bool_)
    last_seen = np.full(n_families, -1)
    for low, high in ranges:
        n_sharing = 0
        for start in order[low:high]:
            n_sharing += last_seen[family[start]] != low
            last_seen[family[start]] = low
        for start in order[low:high]:
            shared[start] = n_sharing > most
    return shared


@kernel
def _outside(windows: Mask, inside_term: Mask, width: int) -> Mask:
    """Return a mask of the text that is false on long repeated passages.

    `windows` marks the positions where a repeated string of `width` characters starts. Consecutive
    marks form one passage. A passage is long if it has at least `width` characters, not counting
    those marked in `inside_term`, so that a Latin-script word counts as one.
    """
    kept = np.ones(len(windows), np.bool_)
    start = 0
    while start < len(windows):
        stop = start
        while windows[stop]:
            stop += 1
        if stop > start and _is_long(inside_term, start, stop + width - 1, width):
            kept[start : stop + width - 1] = False
        start = stop + 1
    return kept


@kernel
def _is_long(inside_term: Mask, start: int, stop: int, width: int) -> bool:
    """Test whether a span has at least `width` characters, counting each Latin word as one.

    Twenty Latin letters may be only a name or a title, which is not a passage.
    """
    return stop - start - inside_term[start:stop].sum() >= width


@kernel
def _window_counts(order: Indices, ranges: NDArray) -> Indices:
    """Return, for each text position, how often the repeated string that starts there occurs.

    Each row of `ranges` is the range, in the suffix array `order`, of one repeated string of
    `SORT_DEPTH` characters. A position where no such string starts gets 0.
    """
    counts = np.zeros(len(order), np.int32)
    for low, high in ranges:
        for start in order[low:high]:
            counts[start] = high - low
    return counts


@kernel
def _passages(counts: Indices, inside_term: Mask, width: int) -> tuple[Indices, Indices]:
    """Return the start and the length of every copy of each long repeated passage in a text.

    `counts[p]` says how often the `width` characters from position p occur, or is 0 if they occur
    once. This function overwrites `counts`. A passage is long if it has at least `width`
    characters, counting a Latin-script word as one: `inside_term` marks every letter of such a word
    except the first.
    """
    starts = np.empty(len(counts) // width, np.int32)
    lengths = np.empty(len(counts) // width, np.int32)
    stack = np.empty(len(counts), np.int32)
    n_found = 0
    for _ in range(PASSAGES_DEEP):
        start = 0
        while start < len(counts):
            stop = start
            while counts[stop]:
                stop += 1
            if stop > start:
                first, last = _most_repeated(counts, start, stop, stack, width)
                counts[max(first - width + 1, 0) : last + width] = 0
                if _is_long(inside_term, first, last + width, width):
                    starts[n_found], lengths[n_found] = first, last + width - first
                    n_found += 1
            start = stop + 1
    return starts[:n_found], lengths[:n_found]


@kernel
def _most_repeated(
    counts: Indices, start: int, stop: int, stack: Indices, width: int
) -> tuple[int, int]:
    """Find the passage between `start` and `stop` with the greatest length × (copies − 1).

    `counts[p]` says how often the `width` characters from position p occur. Returns the first and
    the last such position p of the passage. This selects a repeated notice, such as shipping terms,
    without the few adjacent words that only some copies share. The algorithm finds the largest
    rectangle under a histogram, and `stack` is its scratch space.
    """
    best, first, last, height = 0, start, start, 0
    for position in range(start, stop + 1):
        while height and counts[stack[height - 1]] >= counts[position]:
            height -= 1
            left = int(stack[height - 1]) + 1 if height else start
            area = (position - left + width - 1) * (counts[stack[height]] - 1)
            if area > best:
                best, first, last = area, left, position - 1
        stack[height] = position
        height += 1
    return first, last
