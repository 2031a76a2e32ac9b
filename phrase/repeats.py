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
from .corpus import Corpus, excerpts
from .lexicon import Repeat
from .occurrences import Occurrences
from .suffix_array import SORT_DEPTH, SuffixArray

MAX_SHARING = 9
"""A passage in more than this many unrelated documents is treated as a notice, and ignored."""
MAX_REPEATS = 100
"""The most repeated passages that a lexicon lists. Unlisted ones are still counted only once."""
PASSAGES_DEEP = 3
"""How many times a run of repeated windows is split, to separate adjacent passages."""


def long_repeats(suffixes: SuffixArray) -> tuple[Repeat, ...]:
    """Return the long repeated passages with their counts, ordered by length times count."""
    corpus, windows = suffixes.corpus, _recurring(suffixes)
    in_text_order = np.argsort(windows.positions)
    positions = windows.positions[in_text_order]
    # Windows that do not overlap cannot affect each other, so the gaps between them are shortened.
    cells = np.cumsum(np.diff(positions, prepend=0).clip(max=SORT_DEPTH))
    counts = np.zeros(cells.max(initial=0) + SORT_DEPTH, np.int32)
    counts[cells] = np.repeat(windows.counts, windows.counts)[in_text_order]
    spans = _passages(counts, cells, positions, corpus.inside_term, SORT_DEPTH)
    keys = excerpts(corpus.normalised, *spans)
    spellings = dict(sorted(zip(keys, excerpts(corpus.spelled, *spans), strict=True)))
    copies = [(spellings[key], count) for key, count in Counter(keys).items() if count > 1]
    copies.sort(key=lambda copy: (-len(copy[0]) * copy[1], copy[0]))
    return tuple(Repeat(text.strip(), count) for text, count in copies[:MAX_REPEATS])


def first_copies(suffixes: SuffixArray) -> Mask:
    """Return a mask of the text that excludes all except one copy of each long repeated passage.

    The copy that is kept does not depend on the order of the documents.
    """
    corpus, windows = suffixes.corpus, _recurring(suffixes)
    precedence = np.argsort(np.argsort(corpus.fingerprints))[corpus.documents_at(windows.positions)]
    later = _later_copies(windows.offsets, windows.positions, precedence)
    return _outside(windows.positions[later], corpus)


def outside_shared_passages(suffixes: SuffixArray, families: Indices, most: int) -> Mask:
    """Return a mask of the text that is false on long passages that many documents share.

    A passage is excluded if more than `most` groups of documents contain it. `families` gives each
    document's group, so that the editions of one book, for example, count only once.
    """
    corpus, windows = suffixes.corpus, _recurring(suffixes)
    owners = families[corpus.documents_at(windows.positions)]
    shared = _count_families(windows.offsets, owners, len(corpus)) > most
    return _outside(windows.positions[np.repeat(shared, windows.counts)], corpus)


def _recurring(suffixes: SuffixArray) -> Occurrences:
    """Find the strings of `SORT_DEPTH` characters that occur more than once in the text."""
    same_as_previous = suffixes.lcp >= SORT_DEPTH
    ranks = np.flatnonzero(same_as_previous[:-1] | same_as_previous[1:])
    offsets = np.append(np.flatnonzero(~same_as_previous[ranks]), len(ranks))
    lengths = np.full(len(offsets) - 1, SORT_DEPTH, np.int32)
    return Occurrences(offsets, suffixes.order[ranks], lengths)


def _outside(windows: Indices, corpus: Corpus) -> Mask:
    """Return a mask of the text that is false on the long passages that some windows form.

    `windows` holds the windows' positions, in any order.
    """
    kept = np.ones(len(corpus.normalised), np.bool_)
    _cut_passages(kept, np.sort(windows), corpus.inside_term, SORT_DEPTH)
    return kept


@kernel
def _later_copies(offsets: NDArray, positions: Indices, precedence: NDArray) -> Mask:
    """Mark all occurrences of some repeated strings, except one copy of each string.

    String i occurs at `positions[offsets[i]:offsets[i + 1]]`. The unmarked copy is the one with the
    lowest `precedence`, which has a value for each occurrence, and then with the lowest position.
    """
    later = np.ones(len(positions), np.bool_)
    for string in range(len(offsets) - 1):
        first = offsets[string]
        for copy in range(offsets[string], offsets[string + 1]):
            if (precedence[copy], positions[copy]) < (precedence[first], positions[first]):
                first = copy
        later[first] = False
    return later


@kernel
def _count_families(offsets: NDArray, families: Indices, n_families: int) -> Indices:
    """Count the groups of documents that contain each of some strings.

    The occurrences of string i are in the groups `families[offsets[i]:offsets[i + 1]]`.
    """
    counts = np.zeros(len(offsets) - 1, np.int32)
    last_seen = np.full(n_families, -1)
    for string in range(len(counts)):
        for family in families[offsets[string] : offsets[string + 1]]:
            counts[string] += last_seen[family] != string
            last_seen[family] = string
    return counts


@kernel
def _cut_passages(kept: Mask, windows: Indices, inside_term: Mask, width: int) -> None:
    """Set `kept` to false on long repeated passages.

    `windows` holds the ascending positions where a repeated string of `width` characters starts.
    Consecutive positions form one passage. A passage is long if it has at least `width` characters,
    not counting those marked in `inside_term`, so that a Latin-script word counts as one.
    """
    first = 0
    for last in range(len(windows)):
        if last + 1 == len(windows) or windows[last + 1] > windows[last] + 1:
            start, stop = int(windows[first]), windows[last] + width
            if _is_long(inside_term, start, stop, width):
                kept[start:stop] = False
            first = last + 1


@kernel
def _is_long(inside_term: Mask, start: int, stop: int, width: int) -> bool:
    """Test whether a span has at least `width` characters, counting each Latin word as one.

    Twenty Latin letters may be only a name or a title, which is not a passage.
    """
    return stop - start - inside_term[start:stop].sum() >= width


@kernel
def _passages(
    counts: Indices, cells: NDArray, positions: Indices, inside_term: Mask, width: int
) -> tuple[Indices, Indices]:
    """Return the start and the length of every copy of each long repeated passage in a text.

    The `width` characters from `positions[i]` occur `counts[cells[i]]` times. The positions ascend,
    and all other counts are 0. This function overwrites `counts`. A passage is long if it has at
    least `width` characters, counting a Latin-script word as one: `inside_term` marks every letter
    of such a word except the first.
    """
    starts = np.empty(len(counts) // width, np.int32)
    lengths = np.empty(len(counts) // width, np.int32)
    stack = np.empty(len(counts), np.int32)
    n_found = 0
    for _ in range(PASSAGES_DEEP):
        stop = 0
        for window, start in enumerate(cells):
            if start < stop or not counts[start]:
                continue
            stop = start
            while counts[stop]:
                stop += 1
            first, last = _most_repeated(counts, start, stop, stack, width)
            counts[max(first - width + 1, 0) : last + width] = 0
            position, length = positions[window] + first - start, last + width - first
            if _is_long(inside_term, position, position + length, width):
                starts[n_found], lengths[n_found] = position, length
                n_found += 1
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
