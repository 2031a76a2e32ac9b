"""N-gram counts, mutual information and branching entropy, as phrases are taken out.

Everything is held by rank in the suffix array. A string's occurrences are then neighbours, and
counting all strings of one length is one pass through memory.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from ..core.text.keyness import function_words
from .characters import CHINESE, NAME_DOT, Integer, Symbols
from .occurrences import Occurrences
from .stop_list import characters_in
from .suffix_array import SORT_DEPTH, SuffixArray

Lengths = NDArray[np.uint8]
Numbers = NDArray[np.float64]

# Entropies are summed as integers, so that the order of the documents cannot change a digit.
_FIXED_POINT = 2.0**24


class Ngrams(NamedTuple):
    """Strings of one length that recur in the remainder, in code-point order."""

    length: int
    low: Indices
    """The first rank of each string."""
    high: Indices
    start: Indices
    """One position of each string."""
    frequency: Indices
    left_frequency: Indices
    """That of the string without its last character."""
    right_frequency: Indices
    entropy: Numbers
    """The lesser entropy, in nats, of the character before and the character after."""

    @property
    def mi(self) -> Numbers:
        return mutual_information(self.frequency, self.left_frequency, self.right_frequency)

    def only(self, rows: NDArray) -> "Ngrams":
        return self._make([self.length, *(column[rows] for column in self[1:])])


def mutual_information(whole: NDArray | int, left: NDArray | int, right: NDArray | int) -> Numbers:
    """MI(c) = f(c) / (f(left) + f(right) − f(c))"""
    return np.divide(whole, np.maximum(left + right - whole, 1))


class Frequencies(NamedTuple):
    """The counts of the strings of one length that recur."""

    low: Indices
    high: Indices
    counts: Indices

    def at(self, ranks: Indices) -> Indices:
        """The count of the string that starts at each rank, or zero if it does not recur."""
        if not len(self.low):
            return np.zeros_like(ranks)
        rows = np.searchsorted(self.low, ranks, "right") - 1
        return self.counts[rows] * ((rows >= 0) & (ranks < self.high[rows]))


class NgramCounts:
    """An occurrence counts for as long as none of its characters has been taken."""

    def __init__(self, suffixes: SuffixArray, kept: Mask) -> None:
        # NumPy allocates the large arrays, because it asks for huge pages and Numba does not.
        corpus, order = suffixes.corpus, suffixes.order
        self.suffixes = suffixes
        packed = np.zeros(len(order), np.uint32)
        self._parting = characters_in("joining", "parting")
        self.character_counts = np.zeros(corpus.n_symbols, np.int32)
        usable = kept & ((corpus.kinds == CHINESE) | (corpus.kinds == NAME_DOT))
        # A phrase that follows a unit or a function word starts there as surely as after a comma.
        closing = corpus.inside_quantity
        closing[suffixes.find(sorted(function_words())).ends - 1] = True
        _pack_surroundings(
            corpus.normalised,
            usable,
            self._parting,
            closing,
            SORT_DEPTH,
            packed,
            self.character_counts,
        )
        del usable, closing
        # Numbered from 1, the characters that recur all but always fit in half the space.
        recurs = self.character_counts > 1
        numbers = np.cumsum(recurs) * recurs
        numbers = numbers.astype(np.promote_types(np.min_scalar_type(numbers.max()), np.uint16))
        self._tally = np.zeros(np.count_nonzero(recurs) + 1, np.int32)
        self._before, self._reach = np.empty(len(order), numbers.dtype), np.empty_like(corpus.kinds)
        self.rank = packed.view(np.int32)
        _by_rank(order, packed, numbers, self.rank, self._reach, self._before)
        # The length of the longest phrase that could still start at each rank.
        self._room = self._reach.copy()

    def frequencies(self, length: int) -> Frequencies:
        low, high, _, counts = _common(self.suffixes.lcp, self._room, length, 2)
        return Frequencies(low, high, counts)

    def candidates(self, length: int, min_count: int, min_entropy: float) -> Ngrams:
        low, high, live, frequency, entropy = self._free(length, min_count, min_entropy)
        start, shorter = self.suffixes.order[live], self.frequencies(length - 1)
        left, right = shorter.at(low), shorter.at(self.rank[start + 1])
        return Ngrams(length, low, high, start, frequency, left, right, entropy)

    def _free(self, length: int, min_count: int, min_entropy: float) -> list[NDArray]:
        """What `_common` gives, and the entropy, for the strings with varied neighbours."""
        text, order = self.suffixes.corpus.normalised, self.suffixes.order
        lcp, room = self.suffixes.lcp, self._room
        low, high, live, frequency = _common(lcp, room, length, min_count)
        sums = np.maximum(
            _left_sums(room, self._before, low, high, length, self._tally),
            _right_sums(text, order, lcp, room, self._reach, low, high, length, self._parting),
        )
        # H = log n − Σ c·log c / n
        sums = sums / _FIXED_POINT / frequency
        entropy = np.subtract(np.log(frequency), sums, out=sums)
        free = np.flatnonzero(entropy >= min_entropy)
        return [column[free] for column in (low, high, live, frequency, entropy)]

    def take(self, found: Ngrams, min_count: int, glued: Mask) -> Occurrences:
        """Take each string in turn, if it still stands often enough with neither end `glued`."""
        text, order = self.suffixes.corpus.normalised, self.suffixes.order
        low, high = found.low, found.high
        offsets, taken = _take(
            text, order, self.rank, self._room, glued, low, high, found.length, min_count
        )
        return Occurrences(offsets, taken.copy(), np.full(len(low), found.length, np.int32))

    def remove(self, terms: Occurrences) -> None:
        """Take these occurrences, whatever is left of them."""
        _remove_all(self.rank, self._room, terms.positions, np.repeat(terms.lengths, terms.counts))


@kernel
def _pack_surroundings(
    text: Symbols,
    usable: Mask,
    parting: Mask,
    closing: Mask,
    max_reach: int,
    packed: Symbols,
    counts: Indices,
) -> None:
    """Note how far usable characters reach from each position, and the one before it or a zero.

    The two share a word so that one read from memory fetches both. Also counts the characters.
    """
    reach = 0
    for position in range(len(text) - 2, -1, -1):
        symbol = text[position] * usable[position]
        packed[position + 1] = (symbol * (not (parting[symbol] | closing[position])) << 8) + reach
        reach = min(reach + 1, max_reach) * usable[position]
        packed[position] = reach
        counts[symbol] += usable[position]


@kernel
def _by_rank(
    order: Indices,
    packed: Symbols,
    numbers: NDArray,
    ranks: Indices,
    reach: Lengths,
    before: NDArray,
) -> None:
    """`ranks` may share its memory with `packed`, which is read first."""
    for rank, position in enumerate(order):
        reach[rank], before[rank] = packed[position] & 255, numbers[packed[position] >> 8]
    for rank, position in enumerate(order):
        ranks[position] = rank


# This pass multiplies where it could branch, since no processor can predict the text.
@kernel
def _common(lcp: Lengths, room: Lengths, length: int, min_count: int) -> NDArray[np.int32]:
    """The low rank, high rank, a live rank and the count of each string that is common enough."""
    found = np.empty((4, len(room) // 2 + 1), np.int32)
    n_found = low = live = count = 0
    for rank in range(len(room)):
        continues, is_live = lcp[rank] >= length, room[rank] >= length
        low, live = max(low, rank * (1 - continues)), max(live, rank * is_live)
        count = count * continues + is_live
        if (count >= min_count) & (lcp[rank + 1] < length):
            found[0, n_found], found[1, n_found] = low, rank + 1
            found[2, n_found], found[3, n_found] = live, count
            n_found += 1
    return found[:, :n_found]


@kernel
def _left_sums(
    room: Lengths, before: NDArray, low: Indices, high: Indices, length: int, tally: Indices
) -> NDArray[np.int64]:
    """Σ c·log c over the characters before each string. Each comma counts as a different one."""
    sums = np.zeros(len(low), np.int64)
    for row in range(len(low)):
        for rank in range(low[row], high[row]):
            tally[before[rank]] += room[rank] >= length
        tally[0] = 0
        for rank in range(low[row], high[row]):
            sums[row] += _c_log_c(tally[before[rank]])
            tally[before[rank]] = 0
    return sums


@kernel
def _right_sums(
    text: Symbols,
    order: Indices,
    lcp: Lengths,
    room: Lengths,
    reach: Lengths,
    low: Indices,
    high: Indices,
    length: int,
    parting: Mask,
) -> NDArray[np.int64]:
    """The same for the characters after it, whose occurrences are already side by side."""
    sums = np.zeros(len(low), np.int64)
    for row in range(len(low)):
        count = 0
        for rank in range(low[row], high[row]):
            count += (room[rank] >= length) & (reach[rank] > length)
            if lcp[rank + 1] <= length:
                if count > 1 and not parting[text[order[rank] + length]]:
                    sums[row] += _c_log_c(count)
                count = 0
    return sums


@kernel
def _c_log_c(count: Integer) -> int:
    return int(count * np.log(count) * _FIXED_POINT) if count > 1 else 0


@kernel
def _take(
    text: Symbols,
    order: Indices,
    rank: Indices,
    room: Lengths,
    glued: Mask,
    low: Indices,
    high: Indices,
    length: int,
    min_count: int,
) -> tuple[NDArray[np.int64], Indices]:
    offsets = np.zeros(len(low) + 1, np.int64)
    taken = np.empty(len(order), np.int32)
    for row in range(len(low)):
        first = last = offsets[row]
        for entry in range(low[row], high[row]):
            if room[entry] >= length and not (glued[order[entry]] or glued[order[entry] + length]):
                taken[last] = order[entry]
                last += 1
        if last - first >= min_count and _may_overlap_itself(text, taken[first], length):
            last = first + _keep_apart(taken[first:last], length)
        offsets[row + 1] = last if last - first >= min_count else first
        for entry in range(first, offsets[row + 1]):
            _remove(rank, room, taken[entry], length)
    return offsets, taken[: offsets[-1]]


@kernel
def _remove(rank: Indices, room: Lengths, start: int, length: int) -> None:
    """Only strings no longer than this one are still to be counted, so only those are cut short."""
    for position in range(max(start - length + 1, 0), start + length):
        room[rank[position]] = min(room[rank[position]], max(start - position, 0))


@kernel
def _remove_all(rank: Indices, room: Lengths, starts: Indices, lengths: Indices) -> None:
    for entry, start in enumerate(starts):
        _remove(rank, room, start, lengths[entry])


@kernel
def _may_overlap_itself(text: Symbols, start: Integer, length: int) -> bool:
    overlaps = False
    for offset in range(1, length):
        overlaps |= text[start + offset] == text[start]
    return overlaps


@kernel
def _keep_apart(starts: Indices, length: int) -> int:
    """Move to the front, from left to right, the starts that do not overlap. Returns how many."""
    starts.sort()
    n_kept = 0
    for start in starts:
        if n_kept == 0 or start >= starts[n_kept - 1] + length:
            starts[n_kept] = start
            n_kept += 1
    return n_kept
