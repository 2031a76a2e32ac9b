"""The suffix array: every position of a corpus, sorted by the text that starts there.

An index into the text is called a position, and an index into the suffix array is called a rank.
Searches compare at most `SORT_DEPTH` characters, and never past the end of a document. That bounds
the work for each suffix, however repetitive the text is.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.arrays import Indices, Mask, require, within
from ..core.runtime.jit import kernel, prefetch
from ..core.runtime.parallel import map_ranges, thread_count
from ..core.storage.serialisation import stored
from .characters import Integer, Symbols, looked_up
from .corpus import Corpus
from .occurrences import TERMS_PER_TASK, Occurrences

SORT_DEPTH = 20
"""The number of leading characters by which suffixes are guaranteed to be sorted."""
RANKS_PER_TASK = 1 << 17
"""About this many suffixes are given to a thread at a time."""
_AHEAD = 32
"""A loop prefetches what it will read this many steps later."""


@stored("corpus", "order", "lcp")
@dataclass(frozen=True, eq=False)
class SuffixArray:
    """A corpus with its positions sorted by the text that follows, for fast substring search."""

    corpus: Corpus
    order: Indices
    """The text position of the suffix at each rank."""
    lcp: NDArray[np.uint8]
    """How many leading characters each suffix shares with the previous one, plus a final zero."""

    @staticmethod
    def of(corpus: Corpus) -> "SuffixArray":
        """Build the suffix array of a corpus."""
        order = _sort(corpus)
        lcp = np.zeros(len(order) + 1, np.uint8)

        def fill(low: int, high: int) -> None:
            _fill_lcp(corpus.normalised, order, lcp, np.arange(low, high, dtype=np.int32))

        list(map_ranges(fill, len(order), RANKS_PER_TASK))
        return SuffixArray(corpus, order, lcp)

    def merged(self, new: "SuffixArray") -> "SuffixArray":
        """Return a suffix array with the documents of `new` added, without sorting again.

        Binary search finds the place of each new suffix among the old suffixes.
        """
        if not len(self.order):
            return new
        old, corpus = self.corpus, self.corpus.joined(new.corpus)
        depths = np.full_like(new.order, SORT_DEPTH)
        places, _ = self._search(new.corpus.normalised, new.order, depths)
        order = np.insert(self.order, places, new.order + len(old.normalised))
        lcp = np.insert(self.lcp, places, 0)
        ranks = places + np.arange(len(places), dtype=np.int32)
        # Only the new suffixes, and the suffixes just after them, have a new predecessor.
        following = ranks[ranks < len(order) - 1] + 1
        _fill_lcp(corpus.normalised, order, lcp, np.concatenate([ranks, following]))
        return SuffixArray(corpus, order, lcp)

    def only(self, documents: Mask) -> "SuffixArray":
        """Return a suffix array of only the marked documents, without sorting again."""
        kept = self.corpus.per_character(documents)
        ranks = np.flatnonzero(kept[self.order])
        order = (np.cumsum(kept, dtype=np.int32) - 1)[self.order[ranks]]
        lcp = np.zeros(len(ranks) + 1, np.uint8)
        # The common prefix of two suffixes is the minimum of the LCP values between them.
        lcp[1:] = np.minimum.reduceat(self.lcp, ranks + 1)
        return SuffixArray(self.corpus.only(documents), order, lcp)

    @cached_property
    def rank(self) -> Indices:
        """For each text position, the index in the suffix array of the suffix that starts there."""
        ranks = np.empty_like(self.order)
        list(map_ranges(partial(_fill_ranks, self.order, ranks), len(ranks), RANKS_PER_TASK))
        return ranks

    def sections(self, size: int) -> list[int]:
        """Divide the suffix array into sections of about `size` suffixes, and return their bounds.

        All suffixes with the same first character are in one section.
        """
        firsts = np.flatnonzero(self.lcp == 0)
        bounds = firsts[np.searchsorted(firsts, np.arange(size, len(self.order), size))]
        return [0, *np.unique(np.append(bounds, len(self.order))).tolist()]

    def find(
        self, terms: Iterable[str], kept: Mask | None = None, *, whole: bool = True
    ) -> Occurrences:
        """Find where each term occurs in the text.

        The search ignores case, full or half width, and the difference between Traditional and
        Simplified Chinese. An occurrence must lie entirely on characters marked in `kept`. If
        `whole` is true, it also must not start or end inside a Latin-script word.
        """
        corpus, sought = self.corpus, Corpus.of(terms)
        kept = np.ones(len(self.order), np.bool_) if kept is None else kept
        inside = corpus.inside_term if whole else np.zeros(len(self.order), np.bool_)
        lengths = np.diff(sought.starts) - 1
        low, high = self._search(
            sought.normalised, sought.starts[:-1], lengths.clip(max=SORT_DEPTH)
        )
        high = np.where(lengths > 0, high, low)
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
        """Return the start and stop indices, in the suffix array, of each substring's occurrences.

        The substrings are given by their start positions and lengths in the corpus.
        """
        text = self.corpus.normalised
        return self._search(text, starts.astype(np.int32), lengths.astype(np.int32))

    def positions_in(self, low: Indices, high: Indices) -> Indices:
        """Return the text positions of each range of ranks, `low[i]` to `high[i]`, in turn."""
        positions = np.empty((high - low).sum(), np.int32)
        _positions_in(self.order, low, high, positions)
        return positions

    def _search(
        self, sought: Symbols, starts: Indices, lengths: Indices
    ) -> tuple[Indices, Indices]:
        """Return the start and stop indices, in the suffix array, of each string's occurrences.

        String i is the `lengths[i]` code points of `sought` that begin at `starts[i]`.
        """

        def search(start: int, stop: int) -> NDArray[np.int32]:
            rows = slice(start, stop)
            return _bisect(self.corpus.normalised, self.order, sought, starts[rows], lengths[rows])

        low, high = np.hstack([*map_ranges(search, len(starts), TERMS_PER_TASK)])
        return low, high

    def counts(self, starts: Indices, lengths: Indices) -> Indices:
        """Count all occurrences of the substrings that have the given starts and lengths.

        No substring may be longer than `SORT_DEPTH` characters.
        """
        low, high = self.ranges(starts, lengths)
        return high - low

    def counts_up_to(self, most: ArrayLike, starts: Indices, lengths: ArrayLike) -> Indices:
        """Count the occurrences of each substring of the corpus, but stop counting at `most`.

        The substrings are given by their start positions and lengths. None may be longer than
        `SORT_DEPTH` characters. Stopping early is much faster than a full count.
        """
        most, lengths = (np.full(len(starts), values, np.int32) for values in (most, lengths))
        return _counts_up_to(self.lcp, self.rank[starts], lengths, most)

    def check(self) -> None:
        n_positions = len(self.corpus.normalised)
        require(
            (self.order.dtype, self.lcp.dtype) == (np.int32, np.uint8)
            and len(self.order) == len(self.lcp) - 1 == n_positions
            and within(self.order, 0, n_positions)
            and self.lcp[0] == self.lcp[-1] == 0,
            "the suffix array does not fit its text",
        )


def _sort(corpus: Corpus) -> Indices:
    """Return the positions of a corpus, sorted by the suffix that starts at each."""
    from pydivsufsort import divsufsort

    normalised = corpus.normalised
    if not len(normalised):
        return np.zeros(0, np.int32)
    used = np.zeros(corpus.n_symbols, np.bool_)
    used[normalised] = True
    narrow = looked_up(_byte_codes(np.cumsum(used) - 1), normalised)
    if len(normalised) > RANKS_PER_TASK and thread_count() > 1:
        # The sort runs mostly on one core, so this thread analyses the text meanwhile.
        with ThreadPoolExecutor(1) as pool:
            sorting = pool.submit(divsufsort, narrow.view(np.uint8))
            corpus.analyse()
        order = sorting.result()
    else:
        order = divsufsort(narrow.view(np.uint8))
    _whole_characters(order, narrow.itemsize.bit_length() - 1)
    del narrow
    return order[: len(normalised)].copy()


def _byte_codes(numbers: NDArray[np.intp]) -> NDArray:
    """Convert the characters' ascending numbers to codes whose bytes sort in the same order.

    divsufsort sorts bytes, so the codes have the narrowest big-endian type that holds them all.
    """
    n_numbers = int(numbers[-1]) + 1
    if 256 < n_numbers <= 128 * 128:
        # divsufsort spends most of its time on the places where the bytes stop falling and start
        # to rise. A second byte just below the first byte nearly halves the number of such places.
        width = next(width for width in range(1, 129) if width * (256 - width) >= n_numbers)
        row, column = np.divmod(numbers, width)
        numbers = 256 * (row + width) + row + column
    return numbers.astype(np.min_scalar_type(numbers[-1]).newbyteorder(">"))


@kernel
def _whole_characters(order: Indices, shift: int) -> None:
    """Convert a suffix array that was sorted by bytes to one of whole characters.

    Each character takes 2^shift bytes, so suffixes that start inside a character are dropped. The
    result overwrites the start of `order`.
    """
    rank = 0
    for start in order:
        order[rank] = start >> shift
        rank += start & ((1 << shift) - 1) == 0


@kernel
def _positions_in(order: Indices, low: Indices, high: Indices, positions: Indices) -> None:
    n_found = 0
    for row in range(len(low)):
        prefetch(order, low[min(row + _AHEAD, len(low) - 1)])
        for rank in range(low[row], high[row]):
            positions[np.uint32(n_found)] = order[np.uint32(rank)]
            n_found += 1


@kernel
def _fill_ranks(order: Indices, ranks: Indices, low: int, high: int) -> None:
    for rank in range(low, high):
        ranks[np.uint32(order[rank])] = rank


@kernel
def _common_prefix(
    text: Symbols, start: Integer, other: Symbols, other_start: Integer, most: Integer
) -> int:
    """Return the length of two strings' common prefix, up to `most` or the end of a document."""
    # A `break` would make Numba count references to the arrays at each call, which is slow.
    length, goes_on = 0, most > 0
    while goes_on:
        symbol = text[np.uint32(start + length)]
        is_shared = (symbol != 0) & (symbol == other[np.uint32(other_start + length)])
        length += is_shared
        goes_on = is_shared & (length < most)
    return length


@kernel
def _fill_lcp(text: Symbols, order: Indices, lcp: NDArray[np.uint8], ranks: Indices) -> None:
    """Compute the longest common prefix (LCP) of some suffixes with the suffix before each.

    `ranks` holds their indices in the suffix array `order`. The lengths, at most `SORT_DEPTH`, are
    written into `lcp` at the same indices.
    """
    for entry, rank in enumerate(ranks):
        coming = order[ranks[min(entry + _AHEAD, len(ranks) - 1)]]
        prefetch(text, coming)
        prefetch(text, coming + 7)  # A common prefix often reaches into the next cache line.
        lcp[rank] = _common_prefix(text, order[rank - 1], text, order[rank], np.int32(SORT_DEPTH))


@kernel
def _bisect(
    text: Symbols, order: Indices, sought: Symbols, starts: Indices, lengths: Indices
) -> NDArray[np.int32]:
    """Binary-search the suffix array `order` for the start and the stop of each string's range.

    String i is the `lengths[i]` code points of `sought` that begin at `starts[i]`. Returns two
    rows: the starts and the stops.
    """
    bounds = np.zeros((2, len(starts)), np.int32)
    for side in range(2):
        # Each bound is at most `size` ranks after its present value. All the searches take each
        # step together, so that the processor can overlap their memory reads.
        size = len(order)
        while size:
            half = size // 2
            middles = order[bounds[side] + half]
            for row, start in enumerate(starts):
                prefetch(text, middles[min(row + _AHEAD, len(starts) - 1)])
                shared = _common_prefix(text, middles[row], sought, start, lengths[row])
                is_lower = text[middles[row] + shared] < sought[start + shared]
                is_passed = is_lower if shared < lengths[row] else side == 1
                bounds[side, row] += is_passed * (size - half)
            size = half
    return bounds


@kernel
def _counts_up_to(
    lcp: NDArray[np.uint8], ranks: Indices, lengths: Indices, most: Indices
) -> Indices:
    """Count how often each of some strings occurs in the text, but stop counting at `most`.

    String i is the first `lengths[i]` characters of the suffix at `ranks[i]` in the suffix array.
    """
    counts = np.empty(len(ranks), np.int32)
    for row, rank in enumerate(ranks):
        low, high = rank, rank + 1
        while high - low < most[row] and lcp[low] >= lengths[row]:
            low -= 1
        while high - low < most[row] and lcp[high] >= lengths[row]:
            high += 1
        counts[row] = high - low
    return counts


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
    """Write the text positions of each term's valid occurrences into `positions`.

    Term i is in `sought` at `starts[i]`, and has the range `low[i]` to `high[i]` in the suffix
    array `order`. An occurrence is valid if all its characters are `kept`, and neither end is
    `inside` a Latin-script word. Returns the offset at which each term's positions begin.
    """
    offsets = np.zeros(len(starts), np.int64)
    n_found = 0
    for term in range(len(low)):
        length = np.int32(starts[term + 1] - starts[term] - 1)
        for rank in range(low[term], high[term]):
            coming = order[min(rank + _AHEAD, len(order) - 1)]
            prefetch(inside, coming)
            prefetch(kept, coming)
            start = order[rank]
            if (
                length > SORT_DEPTH
                and _common_prefix(text, start, sought, starts[term], length) < length
            ):
                continue
            is_valid = not (inside[start] or inside[start + length])
            for position in range(start, start + length):
                is_valid &= kept[position]
            positions[n_found] = start
            n_found += is_valid
        offsets[term + 1] = n_found
    return offsets
