"""Every position of a corpus, in the order of the text that starts there.

Suffixes are compared for `DEPTH` characters at most, and never past the end of a document.
That bounds the work for each one, however repetitive the text.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask, require, within
from ..core.compiled import kernel
from .alphabet import N_SYMBOLS, Symbols
from .corpus import Corpus
from .occurrences import Occurrences

DEPTH = 20


@dataclass(frozen=True, eq=False)
class SuffixArray:
    corpus: Corpus
    order: Indices
    lcp: NDArray[np.uint8]
    """The characters that each suffix shares with the one before it. A last zero closes it."""

    @staticmethod
    def of(corpus: Corpus) -> "SuffixArray":
        order = _sort(corpus.folded)
        return SuffixArray(corpus, order, _common_prefixes(corpus.folded, order))

    def find(self, terms: Iterable[str], kept: Mask | None = None) -> Occurrences:
        """Where each term stands with all its characters kept, and cuts no Latin term."""
        corpus, sought = self.corpus, Corpus.of(terms)
        kept = np.ones(len(self.order), np.bool_) if kept is None else kept
        offsets, positions = _find(
            corpus.folded, self.order, corpus.inside_term, kept, sought.folded, sought.starts
        )
        return Occurrences(offsets, positions, np.diff(sought.starts) - 1)

    def check(self) -> None:
        n_positions = len(self.corpus.folded)
        require(
            (self.order.dtype, self.lcp.dtype) == (np.int32, np.uint8)
            and len(self.order) == len(self.lcp) - 1 == n_positions
            and within(self.order, 0, n_positions)
            and self.lcp[0] == self.lcp[-1] == 0,
            "the suffix array does not fit its text",
        )


def _sort(folded: Symbols) -> Indices:
    from pydivsufsort import divsufsort

    if not len(folded):
        return np.zeros(0, np.int32)
    used = np.zeros(N_SYMBOLS, np.bool_)
    used[folded] = True
    ranks = np.cumsum(used) - 1
    # The sort works on bytes, so the narrowest type is the fastest.
    return divsufsort(ranks.astype(np.min_scalar_type(ranks[-1]))[folded]).astype(np.int32)


@kernel
def _shared(text: Symbols, start: int, other: Symbols, other_start: int, most: int) -> int:
    length = 0
    while length < most:
        symbol = text[start + length]
        if symbol == 0 or symbol != other[other_start + length]:
            break
        length += 1
    return length


@kernel
def _common_prefixes(text: Symbols, order: Indices) -> NDArray[np.uint8]:
    lcp = np.zeros(len(order) + 1, np.uint8)
    for rank in range(1, len(order)):
        lcp[rank] = _shared(text, order[rank - 1], text, order[rank], DEPTH)
    return lcp


@kernel
def _bisect(
    text: Symbols, order: Indices, sought: Symbols, start: int, length: int, after: bool
) -> int:
    """The rank of the first suffix that starts with a string, or of the first after those."""
    low, high = 0, len(order)
    while low < high:
        middle = (low + high) // 2
        shared = _shared(text, order[middle], sought, start, length)
        below = after
        if shared < length:
            below = text[order[middle] + shared] < sought[start + shared]
        if below:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _find(
    text: Symbols, order: Indices, inside: Mask, kept: Mask, sought: Symbols, starts: Indices
) -> tuple[NDArray[np.int64], Indices]:
    n_terms = len(starts) - 1
    low, high = np.zeros(n_terms, np.int64), np.zeros(n_terms, np.int64)
    for term in range(n_terms):
        length = min(starts[term + 1] - starts[term] - 1, DEPTH)
        if length > 0:
            low[term] = _bisect(text, order, sought, starts[term], length, False)
            high[term] = _bisect(text, order, sought, starts[term], length, True)
    offsets = np.zeros(n_terms + 1, np.int64)
    positions = np.empty((high - low).sum(), np.int32)
    n_found = 0
    for term in range(n_terms):
        length = starts[term + 1] - starts[term] - 1
        for start in order[low[term] : high[term]]:
            stop = start + length
            if stop >= len(text) or inside[start] or inside[stop] or not kept[start:stop].all():
                continue
            if length <= DEPTH or _shared(text, start, sought, starts[term], length) == length:
                positions[n_found] = start
                n_found += 1
        offsets[term + 1] = n_found
    return offsets, positions[:n_found]
