"""The corpus that is left as phrases are taken out of it, and the statistics of its strings.

Everything is held by rank in the suffix array. A string's occurrences are then neighbours, and
counting all strings of one length is one pass through memory.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.compiled import kernel
from .alphabet import HAN, N_SYMBOLS, NAME_DOT, Symbols
from .occurrences import Occurrences
from .suffix_array import DEPTH, SuffixArray

Lengths = NDArray[np.uint8]
Numbers = NDArray[np.float64]

# Entropies are summed as integers, so that the order of the documents cannot change a digit.
_FIXED_POINT = 2.0**24


class Candidates(NamedTuple):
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


def mutual_information(whole: NDArray | int, left: NDArray | int, right: NDArray | int) -> Numbers:
    """MI(c) = f(c) / (f(left) + f(right) − f(c))"""
    return np.divide(whole, np.maximum(left + right - whole, 1))


class Remainder:
    """An occurrence counts for as long as none of its characters has been taken."""

    def __init__(self, suffixes: SuffixArray, kept: Mask) -> None:
        self.suffixes = suffixes
        self.rank = _inverse(suffixes.order)
        reach, before = _surroundings(suffixes.corpus.folded, suffixes.corpus.kinds, kept)
        self._reach, self._before = _gather(reach, suffixes.order), _gather(before, suffixes.order)
        self.room = self._reach.copy()
        """By rank, the length of the longest phrase that could still start there."""
        self._shorter = np.empty(len(kept), np.int32)

    def candidates(self, length: int, min_count: int, min_entropy: float) -> Candidates:
        lcp, room, shorter = self.suffixes.lcp, self.room, self._shorter
        low, high, live, frequency = _count(lcp, room, length, min_count, shorter)
        entropy = _entropies(lcp, room, self._reach, self._before, low, high, frequency, length)
        free = np.flatnonzero(entropy >= min_entropy)
        low, start = low[free], self.suffixes.order[live[free]]
        left, right = shorter[low], shorter[self.rank[start + 1]]
        return Candidates(
            length, low, high[free], start, frequency[free], left, right, entropy[free]
        )

    def take(self, found: Candidates, chosen: NDArray[np.intp], min_count: int) -> Occurrences:
        """Take each string in turn, unless those before it have left it too few occurrences."""
        text, order = self.suffixes.corpus.folded, self.suffixes.order
        low, high = found.low[chosen], found.high[chosen]
        taken = _take(text, order, self.rank, self.room, low, high, found.length, min_count)
        return Occurrences(*taken, np.full(len(chosen), found.length, np.int32))

    def remove(self, terms: Occurrences) -> None:
        """Take these occurrences, whatever is left of them."""
        _remove_all(self.rank, self.room, terms.positions, np.repeat(terms.lengths, terms.counts))


@kernel
def _surroundings(text: Symbols, kinds: NDArray, kept: Mask) -> tuple[Lengths, Symbols]:
    """How far phrase characters reach from each position, and the one before it, or zero."""
    reach, before = np.zeros(len(text), np.uint8), np.zeros(len(text), np.uint32)
    for position in range(len(text) - 2, -1, -1):
        if kept[position] and (kinds[position] == HAN or kinds[position] == NAME_DOT):
            reach[position] = min(reach[position + 1] + 1, DEPTH)
            before[position + 1] = text[position]
    return reach, before


@kernel
def _gather(values: NDArray, order: Indices) -> NDArray:
    gathered = np.empty_like(values)
    for rank, position in enumerate(order):
        gathered[rank] = values[position]
    return gathered


@kernel
def _inverse(order: Indices) -> Indices:
    ranks = np.zeros(len(order), np.int32)
    for rank, position in enumerate(order):
        ranks[position] = rank
    return ranks


@kernel
def _count(
    lcp: Lengths, room: Lengths, length: int, min_count: int, shorter: Indices
) -> NDArray[np.int32]:
    """The low rank, high rank, a live rank and the count of each string that is common enough.

    Also fills `shorter`, by rank, with the counts of the recurring strings of one character less.
    """
    found = np.empty((4, len(room) // 2), np.int32)
    n_found = high = 0
    while high < len(room):
        if lcp[high + 1] < length - 1:
            high += 1
            continue
        outer, n_shorter = high, 0
        while high == outer or lcp[high] >= length - 1:
            low, count, live = high, 0, 0
            while high == low or lcp[high] >= length:
                n_shorter += room[high] >= length - 1
                count += room[high] >= length
                live = high if room[high] >= length else live
                high += 1
            if count >= min_count:
                found[0, n_found], found[1, n_found] = low, high
                found[2, n_found], found[3, n_found] = live, count
                n_found += 1
        for rank in range(outer, high):
            shorter[rank] = n_shorter
    return found[:, :n_found]


@kernel
def _entropies(
    lcp: Lengths,
    room: Lengths,
    reach: Lengths,
    before: Symbols,
    low: Indices,
    high: Indices,
    count: Indices,
    length: int,
) -> Numbers:
    """H = log n − Σ c·log c / n over the neighbours' counts c, for the side where it is less.

    Each neighbour that could not be in a phrase, such as a comma, counts as a different one.
    """
    entropies = np.empty(len(low))
    tally = np.zeros(N_SYMBOLS, np.int32)
    for row in range(len(low)):
        left = right = run = 0
        for rank in range(low[row], high[row]):
            if room[rank] >= length:
                tally[before[rank]] += 1
                run += reach[rank] > length
            if lcp[rank + 1] <= length:
                right += _c_log_c(run)
                run = 0
        tally[0] = 0
        for rank in range(low[row], high[row]):
            left += _c_log_c(tally[before[rank]])
            tally[before[rank]] = 0
        entropies[row] = np.log(count[row]) - max(left, right) / _FIXED_POINT / count[row]
    return entropies


@kernel
def _c_log_c(count: int) -> int:
    return int(count * np.log(count) * _FIXED_POINT) if count > 1 else 0


@kernel
def _take(
    text: Symbols,
    order: Indices,
    rank: Indices,
    room: Lengths,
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
            if room[entry] >= length:
                taken[last] = order[entry]
                last += 1
        if last - first >= min_count and _may_overlap_itself(text, taken[first], length):
            last = first + _keep_apart(taken[first:last], length)
        offsets[row + 1] = last if last - first >= min_count else first
        for start in taken[first : offsets[row + 1]]:
            _remove(rank, room, start, length)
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
def _may_overlap_itself(text: Symbols, start: int, length: int) -> bool:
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
