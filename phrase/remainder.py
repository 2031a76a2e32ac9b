"""The corpus that is left as phrases are taken out of it, and the statistics of its strings."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.compiled import kernel
from .alphabet import HAN, N_SYMBOLS, NAME_DOT, Symbols
from .occurrences import Occurrences
from .suffix_array import DEPTH, SuffixArray

# Entropies are summed as integers, so that the order of the documents cannot change a digit.
_FIXED_POINT = 2.0**24


class Candidates(NamedTuple):
    """The strings of one length that recur in the remainder, in code-point order."""

    ranks: NDArray[np.int32]
    """The range of each string in the suffix array."""
    count: NDArray[np.float64]
    left_count: NDArray[np.float64]
    """The count of the string without its last character."""
    right_count: NDArray[np.float64]
    left_entropy: NDArray[np.float64]
    """The entropy, in nats, of the character before it. Every punctuation mark is a new one."""
    right_entropy: NDArray[np.float64]

    @property
    def mi(self) -> NDArray[np.float64]:
        """MI(c) = f(c) / (f(left) + f(right) − f(c))"""
        return self.count / (self.left_count + self.right_count - self.count)


class Remainder:
    """An occurrence counts for as long as none of its characters has been taken."""

    def __init__(self, suffixes: SuffixArray, kept: Mask) -> None:
        self.suffixes = suffixes
        self._room = _room(suffixes.corpus.kinds, kept)
        self._rank = _inverse(suffixes.order)
        self._shorter = np.empty(len(kept), np.int32)

    def candidates(self, length: int, min_count: int) -> Candidates:
        corpus, order, lcp = self.suffixes.corpus, self.suffixes.order, self.suffixes.lcp
        found = _count(order, lcp, self._room, length, min_count, self._shorter)
        ranks, count, start = np.ascontiguousarray(found[:, :2]), found[:, 2], found[:, 3]
        left, right = self._shorter[ranks[:, 0]], self._shorter[self._rank[start + 1]]
        entropies = _entropies(corpus.folded, corpus.kinds, order, self._room, ranks, length)
        return Candidates(ranks, count * 1.0, left * 1.0, right * 1.0, *entropies)

    def take(self, ranks: NDArray[np.int32], length: int, min_count: int) -> Occurrences:
        """Take each string in turn, unless those before it have left it too few occurrences."""
        text, order = self.suffixes.corpus.folded, self.suffixes.order
        offsets, positions = _take(text, order, self._room, ranks, length, min_count)
        return Occurrences(offsets, positions, np.full(len(ranks), length, np.int32))


@kernel
def _room(kinds: NDArray[np.uint8], kept: Mask) -> NDArray[np.uint8]:
    """The length of the longest phrase that could start at each position."""
    room = np.zeros(len(kinds), np.uint8)
    for position in range(len(kinds) - 2, -1, -1):
        if kept[position] and (kinds[position] == HAN or kinds[position] == NAME_DOT):
            room[position] = min(room[position + 1] + 1, DEPTH)
    return room


@kernel
def _inverse(order: Indices) -> Indices:
    ranks = np.zeros(len(order), np.int32)
    for rank, position in enumerate(order):
        ranks[position] = rank
    return ranks


@kernel
def _count(
    order: Indices, lcp: NDArray, room: NDArray, length: int, min_count: int, shorter: Indices
) -> NDArray[np.int32]:
    """Rows of (low rank, high rank, count, one position) for each string that is common enough.

    Also fills `shorter`, by rank, with the counts of the recurring strings of one character less.
    """
    found = np.empty((len(order) // 2, 4), np.int32)
    n_found = high = 0
    while high < len(order):
        if lcp[high + 1] < length - 1:
            high += 1
            continue
        outer, n_shorter = high, 0
        while high == outer or lcp[high] >= length - 1:
            low, count, start = high, 0, 0
            while high == low or lcp[high] >= length:
                position = order[high]
                n_shorter += room[position] >= length - 1
                count += room[position] >= length
                start = position if room[position] >= length else start
                high += 1
            if count >= min_count:
                found[n_found, 0], found[n_found, 1] = low, high
                found[n_found, 2], found[n_found, 3] = count, start
                n_found += 1
        shorter[outer:high] = n_shorter
    return found[:n_found]


@kernel
def _entropies(
    text: Symbols, kinds: NDArray, order: Indices, room: NDArray, ranks: NDArray, length: int
) -> NDArray[np.float64]:
    """H = log n − Σ c·log c / n, over the counts c of the Han characters on each side."""
    entropies = np.empty((2, len(ranks)))
    tally = np.zeros(N_SYMBOLS, np.int32)
    seen = np.empty(N_SYMBOLS, np.uint32)
    for row, (low, high) in enumerate(ranks):
        for side, offset in enumerate((-1, length)):
            count = n_seen = total = 0
            for start in order[low:high]:
                if room[start] >= length:
                    count += 1
                    if kinds[start + offset] == HAN:
                        symbol = text[start + offset]
                        seen[n_seen] = symbol
                        n_seen += tally[symbol] == 0
                        tally[symbol] += 1
            for symbol in seen[:n_seen]:
                if tally[symbol] > 1:
                    total += int(tally[symbol] * np.log(tally[symbol]) * _FIXED_POINT)
                tally[symbol] = 0
            entropies[side, row] = np.log(count) - total / _FIXED_POINT / count
    return entropies


@kernel
def _take(
    text: Symbols, order: Indices, room: NDArray, ranks: NDArray, length: int, min_count: int
) -> tuple[NDArray[np.int64], Indices]:
    offsets = np.zeros(len(ranks) + 1, np.int64)
    taken = np.empty(len(order), np.int32)
    for row, (low, high) in enumerate(ranks):
        first = last = offsets[row]
        for start in order[low:high]:
            if room[start] >= length:
                taken[last] = start
                last += 1
        if _overlaps_itself(text, order[low], length):
            last = first + _keep_apart(taken[first:last], length)
        if last - first < min_count:
            last = first
        for start in taken[first:last]:
            room[start : start + length] = 0
            before = start - 1
            while before >= 0 and room[before] > start - before:
                room[before] = start - before
                before -= 1
        offsets[row + 1] = last
    return offsets, taken[: offsets[-1]]


@kernel
def _overlaps_itself(text: Symbols, start: int, length: int) -> bool:
    for offset in range(1, length):  # noqa: SIM110 (Numba has no generator expressions)
        if text[start + offset] == text[start]:
            return True
    return False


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
