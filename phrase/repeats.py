"""Long passages that recur, such as shipping notices and series blurbs.

A window is the `DEPTH` characters from one position. Equal windows are neighbours in the suffix
array, and a passage is a run of windows that recur.
"""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.compiled import kernel
from .suffix_array import DEPTH, SuffixArray


def first_copies(suffixes: SuffixArray) -> Mask:
    """The characters that remain when each passage is kept once, whatever the row order."""
    corpus = suffixes.corpus
    precedence = np.argsort(np.argsort(corpus.fingerprints, kind="stable")).astype(np.int32)
    later = _later_windows(suffixes.order, _recurring(suffixes), corpus.per_character(precedence))
    return _outside(later, corpus.inside_term)


def outside_shared_passages(suffixes: SuffixArray, families: Indices, most: int) -> Mask:
    """The characters that remain without the passages that more than `most` families share."""
    corpus = suffixes.corpus
    shared = _shared_windows(
        suffixes.order, _recurring(suffixes), corpus.per_character(families), len(corpus), most
    )
    return _outside(shared, corpus.inside_term)


def _recurring(suffixes: SuffixArray) -> NDArray[np.intp]:
    """The first rank, and the one after the last, of each window that recurs."""
    same = suffixes.lcp >= DEPTH
    return np.flatnonzero(same[1:] != same[:-1]).reshape(-1, 2) + np.array([0, 1])


@kernel
def _later_windows(order: Indices, ranges: NDArray, precedence: Indices) -> Mask:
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
def _outside(windows: Mask, inside_term: Mask) -> Mask:
    """The characters that no run of these windows covers."""
    kept = np.ones(len(windows), np.bool_)
    start = 0
    while start < len(windows):
        stop = start
        while windows[stop]:
            stop += 1
        if stop > start and _is_long(inside_term, start, stop + DEPTH - 1):
            kept[start : stop + DEPTH - 1] = False
        start = stop + 1
    return kept


@kernel
def _is_long(inside_term: Mask, start: int, stop: int) -> bool:
    """A Latin word counts as one character, because twenty letters are only a name or a title."""
    return stop - start - inside_term[start:stop].sum() >= DEPTH
