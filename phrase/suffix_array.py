"""The suffix array: every position of a corpus, in the order of the text that starts there.

Suffixes are compared for `SORT_DEPTH` characters at most, and never past the end of a document.
That bounds the work for each one, however repetitive the text.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask, require, within
from ..core.runtime.jit import kernel
from ..core.storage.serialisation import stored
from .characters import Integer, Symbols
from .corpus import Corpus
from .occurrences import Occurrences

SORT_DEPTH = 20
_BLOCK = 512


@stored("corpus", "order", "lcp")
@dataclass(frozen=True, eq=False)
class SuffixArray:
    corpus: Corpus
    order: Indices
    lcp: NDArray[np.uint8]
    """The characters that each suffix shares with the one before it. A last zero closes it."""

    @staticmethod
    def of(corpus: Corpus) -> "SuffixArray":
        order = _sort(corpus.normalised)
        lcp = np.zeros(len(order) + 1, np.uint8)
        _fill_lcp(corpus.normalised, order, lcp, np.arange(len(order), dtype=np.int32))
        return SuffixArray(corpus, order, lcp)

    def merged(self, new: "SuffixArray") -> "SuffixArray":
        """With more documents. Binary search places each new suffix among the old."""
        if not len(self.order):
            return new
        old, corpus = self.corpus, self.corpus.joined(new.corpus)
        depths = np.full_like(new.order, SORT_DEPTH)
        places = _bisect(
            old.normalised, self.order, new.corpus.normalised, new.order, depths, False
        )
        order = np.insert(self.order, places, new.order + len(old.normalised))
        lcp = np.insert(self.lcp, places, 0)
        ranks = places + np.arange(len(places), dtype=np.int32)
        _fill_lcp(
            corpus.normalised,
            order,
            lcp,
            np.concatenate([ranks, ranks[ranks < len(order) - 1] + 1]),
        )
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
        lengths = np.diff(sought.starts) - 1
        search = (
            corpus.normalised,
            self.order,
            sought.normalised,
            sought.starts[:-1],
            lengths.clip(max=SORT_DEPTH),
        )
        low = _bisect(*search, False)
        high = np.where(lengths > 0, _bisect(*search, True), low)
        positions = np.empty((high - low).sum(), np.int32)
        offsets = _collect(
            corpus.normalised,
            self.order,
            inside,
            kept,
            sought.normalised,
            sought.starts,
            low,
            high,
            positions,
        )
        return Occurrences(offsets, positions[: offsets[-1]], lengths)

    def ranges(self, starts: Indices, lengths: Indices) -> tuple[Indices, Indices]:
        """The first rank, and the one after the last, of the strings at these places."""
        text = self.corpus.normalised
        search = text, self.order, text, starts.astype(np.int32), lengths.astype(np.int32)
        return _bisect(*search, False), _bisect(*search, True)

    def counts(self, starts: Indices, lengths: Indices) -> Indices:
        """How often the strings at these places, of `SORT_DEPTH` characters at most, occur in all."""
        low, high = self.ranges(starts, lengths)
        return high - low

    def check(self) -> None:
        n_positions = len(self.corpus.normalised)
        require(
            (self.order.dtype, self.lcp.dtype) == (np.int32, np.uint8)
            and len(self.order) == len(self.lcp) - 1 == n_positions
            and within(self.order, 0, n_positions)
            and self.lcp[0] == self.lcp[-1] == 0,
            "the suffix array does not fit its text",
        )


def _sort(normalised: Symbols) -> Indices:
    from pydivsufsort import divsufsort

    if not len(normalised):
        return np.zeros(0, np.int32)
    used = np.zeros(int(normalised.max()) + 1, np.bool_)
    used[normalised] = True
    ranks = np.cumsum(used) - 1
    # The sort works on bytes, so the narrowest type is the fastest.
    narrow = ranks.astype(np.min_scalar_type(ranks[-1]).newbyteorder(">"))[normalised]
    order = np.empty(len(normalised), np.int32)
    _whole_characters(divsufsort(narrow.view(np.uint8)), narrow.itemsize.bit_length() - 1, order)
    return order


@kernel
def _whole_characters(byte_order: Indices, shift: int, order: Indices) -> None:
    """Keep the suffixes that start at a character, each of which has 2^shift bytes."""
    rank = 0
    for start in byte_order:
        if rank < len(order):
            order[rank] = start >> shift
            rank += start & ((1 << shift) - 1) == 0


@kernel
def _shared(
    text: Symbols, start: Integer, other: Symbols, other_start: Integer, most: Integer
) -> int:
    length = 0
    while length < most:
        symbol = text[start + length]
        if symbol == 0 or symbol != other[other_start + length]:
            break
        length += 1
    return length


@kernel
def _fill_lcp(text: Symbols, order: Indices, lcp: NDArray[np.uint8], ranks: Indices) -> None:
    for block in range(0, len(ranks), _BLOCK):
        # First characters alone: with no branch between them, these reads of memory overlap.
        for rank in ranks[block : block + _BLOCK]:
            lcp[rank] = text[order[rank]] == text[order[rank - 1]]
        for rank in ranks[block : block + _BLOCK]:
            if lcp[rank]:
                lcp[rank] = _shared(text, order[rank - 1], text, order[rank], np.int32(SORT_DEPTH))


@kernel
def _bisect(
    text: Symbols, order: Indices, sought: Symbols, starts: Indices, lengths: Indices, after: bool
) -> Indices:
    """The rank of the first suffix that starts with each string, or of the first after those."""
    ranks = np.empty(len(starts), np.int32)
    for row, start in enumerate(starts):
        low, high = 0, len(order)
        while low < high:
            middle = (low + high) // 2
            shared = _shared(text, order[middle], sought, start, lengths[row])
            below = after
            if shared < lengths[row]:
                below = text[order[middle] + shared] < sought[start + shared]
            low, high = (middle + 1, high) if below else (low, middle)
        ranks[row] = low
    return ranks


@kernel
def _collect(
    text: Symbols,
    order: Indices,
    inside: Mask,
    kept: Mask,
    sought: Symbols,
    starts: Indices,
    low: Indices,
    high: Indices,
    positions: Indices,
) -> NDArray[np.int64]:
    """Fill `positions` with the occurrences that count. Returns each term's offset among them."""
    offsets = np.zeros(len(starts), np.int64)
    n_found = 0
    for term in range(len(low)):
        length = np.int32(starts[term + 1] - starts[term] - 1)
        for rank in range(low[term], high[term]):
            start = order[rank]
            if length > SORT_DEPTH and _shared(text, start, sought, starts[term], length) < length:
                continue
            counts = not (inside[start] or inside[start + length])
            for position in range(start, start + length):
                counts &= kept[position]
            positions[n_found] = start
            n_found += counts
        offsets[term + 1] = n_found
    return offsets
