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
        lcp = np.zeros(len(order) + 1, np.uint8)
        _fill_lcp(corpus.folded, order, lcp, np.arange(len(order), dtype=np.int32))
        return SuffixArray(corpus, order, lcp)

    def merged(self, new: "SuffixArray") -> "SuffixArray":
        """With more documents. Binary search places each new suffix among the old."""
        if not len(self.order):
            return new
        old, corpus = self.corpus, self.corpus.joined(new.corpus)
        places = _places(old.folded, self.order, new.corpus.folded, new.order)
        order = np.insert(self.order, places, new.order + len(old.folded))
        lcp = np.insert(self.lcp, places, 0)
        ranks = places + np.arange(len(places), dtype=np.int32)
        _fill_lcp(corpus.folded, order, lcp, np.concatenate([ranks, ranks + 1]))
        return SuffixArray(corpus, order, lcp)

    def only(self, documents: Mask) -> "SuffixArray":
        """With only the documents that are marked. Their suffixes stay in order."""
        kept = self.corpus.per_character(documents)
        ranks = np.flatnonzero(kept[self.order])
        order = (np.cumsum(kept, dtype=np.int32) - 1)[self.order[ranks]]
        lcp = np.zeros(len(ranks) + 1, np.uint8)
        # Two suffixes share the least of what the neighbours between them share.
        lcp[1:] = np.minimum.reduceat(self.lcp, ranks + 1)
        return SuffixArray(self.corpus.only(documents), order, lcp)

    def find(
        self, terms: Iterable[str], kept: Mask | None = None, whole: bool = True
    ) -> Occurrences:
        """Where each term stands in kept characters. If `whole`, it cuts no Latin term."""
        corpus, sought = self.corpus, Corpus.of(terms)
        kept = np.ones(len(self.order), np.bool_) if kept is None else kept
        inside = corpus.inside_term if whole else np.zeros(len(self.order), np.bool_)
        offsets, positions = _find(
            corpus.folded, self.order, inside, kept, sought.folded, sought.starts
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
def _fill_lcp(text: Symbols, order: Indices, lcp: NDArray[np.uint8], ranks: Indices) -> None:
    for rank in ranks:
        if 0 < rank < len(order):
            lcp[rank] = _shared(text, order[rank - 1], text, order[rank], DEPTH)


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
def _places(text: Symbols, order: Indices, new_text: Symbols, new_order: Indices) -> Indices:
    places = np.empty(len(new_order), np.int32)
    for rank, start in enumerate(new_order):
        places[rank] = _bisect(text, order, new_text, start, DEPTH, False)
    return places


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
