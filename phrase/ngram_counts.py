"""Count n-grams, with their mutual information and entropy, while phrases are being removed.

A position is an index into the text, and a rank is an index into the suffix array. The arrays here
are indexed by rank. All occurrences of a string have consecutive ranks, so counting every string of
one length takes one pass through memory.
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
    """Statistics of the repeated strings of one length in a text, such as counts and entropy.

    Each array has one entry for each string.
    """

    length: int
    low: Indices
    """The first rank of each string in the suffix array."""
    high: Indices
    """The rank after the last rank of each string."""
    start: Indices
    """The text position of one occurrence of each string."""
    frequency: Indices
    """The number of occurrences that have not been removed."""
    left_frequency: Indices
    """The frequency of the string without its last character."""
    right_frequency: Indices
    """The frequency of the string without its first character."""
    entropy: Numbers
    """The entropy, in nats, of the preceding or of the following character, whichever is lower."""

    @property
    def mi(self) -> Numbers:
        return mutual_information(self.frequency, self.left_frequency, self.right_frequency)

    def only(self, rows: NDArray) -> "Ngrams":
        """Return only the strings that a mask or an array of rows selects."""
        return self._make([self.length, *(column[rows] for column in self[1:])])


def mutual_information(whole: NDArray | int, left: NDArray | int, right: NDArray | int) -> Numbers:
    """Measure how strongly a string holds together, from 0 to 1: whole / (left + right − whole).

    `whole` is the string's count. `left` is the count of the string without its last character, and
    `right` is the count of the string without its first character.
    """
    return np.divide(whole, np.maximum(left + right - whole, 1))


class Frequencies(NamedTuple):
    """The counts of all repeated strings of one length in a text.

    String i begins the suffixes from index `low[i]` up to `high[i]` of the text's suffix array.
    """

    low: Indices
    high: Indices
    counts: Indices

    def at(self, ranks: Indices) -> Indices:
        """Return the count of the string that begins the suffix at each suffix-array index.

        `ranks` holds those indices. A string that is not repeated gets 0.
        """
        if not len(self.low):
            return np.zeros_like(ranks)
        rows = np.searchsorted(self.low, ranks, "right") - 1
        is_repeated = (rows >= 0) & (ranks < self.high[rows])
        return np.where(is_repeated, self.counts[rows], 0)


class NgramCounts:
    """Counts of the Chinese strings in a corpus, which fall as phrases are removed from the text.

    An occurrence is counted only while none of its characters has been removed.
    """

    def __init__(self, suffixes: SuffixArray, kept: Mask) -> None:
        # NumPy allocates the large arrays, because it asks for huge pages and Numba does not.
        corpus, order = suffixes.corpus, suffixes.order
        self.suffixes = suffixes
        packed = np.zeros(len(order), np.uint32)
        self._parting = characters_in("joining", "parting")
        self.character_counts = np.zeros(corpus.n_symbols, np.int32)
        usable = kept & ((corpus.kinds == CHINESE) | (corpus.kinds == NAME_DOT))
        # The end of a quantity or of a function word is a word boundary, just as a comma is.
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
        # Number the repeated characters from 1. The numbers nearly always fit in 16 bits, which
        # halves the memory.
        recurs = self.character_counts > 1
        numbers = np.cumsum(recurs) * recurs
        numbers = numbers.astype(np.promote_types(np.min_scalar_type(numbers.max()), np.uint16))
        self._tally = np.zeros(np.count_nonzero(recurs) + 1, np.int32)
        # By rank: the number of the preceding character, and how many usable characters follow.
        self._before = np.empty(len(order), numbers.dtype)
        self._reach = np.empty_like(corpus.kinds)
        # By position: the rank. It reuses the memory of `packed`.
        self.rank = packed.view(np.int32)
        _by_rank(order, packed, numbers, self.rank, self._reach, self._before)
        # By rank: the length of the longest phrase that could still start there.
        self._room = self._reach.copy()

    def frequencies(self, length: int) -> Frequencies:
        """Count the strings of this length that occur at least twice in the remaining text."""
        low, high, _, counts = _frequent_strings(self.suffixes.lcp, self._room, length, 2)
        return Frequencies(low, high, counts)

    def candidates(self, length: int, min_count: int, min_entropy: float) -> Ngrams:
        """Return the strings of this length that are frequent and independent enough to be phrases.

        A string must occur at least `min_count` times. The characters before it, and those after
        it, must each have an entropy of at least `min_entropy` nats.
        """
        low, high, live, frequency, entropy = self._with_varied_neighbours(
            length, min_count, min_entropy
        )
        start, shorter = self.suffixes.order[live], self.frequencies(length - 1)
        left, right = shorter.at(low), shorter.at(self.rank[start + 1])
        return Ngrams(length, low, high, start, frequency, left, right, entropy)

    def _with_varied_neighbours(
        self, length: int, min_count: int, min_entropy: float
    ) -> list[NDArray]:
        """Find the frequent strings whose neighbouring characters have enough entropy on each side.

        Returns five arrays with an entry for each string: the start and the stop of its range in
        the suffix array, the suffix-array index of one remaining occurrence, its count, and its
        entropy.
        """
        text, order = self.suffixes.corpus.normalised, self.suffixes.order
        lcp, room = self.suffixes.lcp, self._room
        low, high, live, frequency = _frequent_strings(lcp, room, length, min_count)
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
        """Remove each string in `found` from the text in turn, and return the removed occurrences.

        Removed text is no longer counted. An occurrence is skipped if it would split a word:
        `glued` marks every character of a word except the first. A string is skipped if fewer than
        `min_count` occurrences are left.
        """
        text, order = self.suffixes.corpus.normalised, self.suffixes.order
        low, high = found.low, found.high
        offsets, taken = _take(
            text, order, self.rank, self._room, glued, low, high, found.length, min_count
        )
        return Occurrences(offsets, taken.copy(), np.full(len(low), found.length, np.int32))

    def remove(self, terms: Occurrences) -> None:
        """Exclude the given occurrences from later counts, even if partly excluded already."""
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
    """Fill `packed` with two values for each text position, and `counts` with character counts.

    The low 8 bits hold the number of consecutive `usable` characters from the position, up to
    `max_reach`. The higher bits hold the preceding character, or zero after a word boundary.
    Packing the two lets one memory read fetch both. A word boundary follows each unusable
    character, each code point marked in `parting`, and each position marked in `closing`.
    """
    reach = 0
    for position in range(len(text) - 2, -1, -1):
        symbol = text[position] * usable[position]
        is_boundary = parting[symbol] | closing[position]
        preceding = symbol * (not is_boundary)
        packed[position + 1] = (preceding << 8) + reach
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
    """Unpack the per-position values in `packed` into arrays that are in suffix-array order.

    `reach` receives the low 8 bits: how many usable characters start at the position. `before`
    receives the preceding character, renumbered by the table `numbers`. `ranks` receives each text
    position's index in the suffix array `order`. `ranks` may share its memory with `packed`,
    because `packed` is read completely first.
    """
    for rank, position in enumerate(order):
        reach[rank] = packed[position] & 255
        before[rank] = numbers[packed[position] >> 8]
    for rank, position in enumerate(order):
        ranks[position] = rank


# This loop multiplies by booleans instead of branching, because the branches are unpredictable.
@kernel
def _frequent_strings(
    lcp: Lengths, room: Lengths, length: int, min_count: int
) -> NDArray[np.int32]:
    """Find the strings of one length that occur at least `min_count` times in the remaining text.

    For each suffix in the suffix array, `lcp` is the length shared with the previous suffix, and
    `room` is the number of leading characters that are still usable. Returns four rows with a
    column for each string: the start and the stop of its range in the suffix array, the index there
    of one remaining occurrence, and its count.
    """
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
    """Return Σ c·log c for each string, where c counts each distinct character before the string.

    The sums are fixed-point integers, used to compute entropy. `low` and `high` give each string's
    range in the suffix array. Each word boundary, such as a comma, counts as a different character,
    so it adds nothing. `tally` is scratch space, and must be all zeros.
    """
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
    """Return Σ c·log c for each string, where c counts each distinct character after the string.

    The sums are fixed-point integers, used to compute entropy. `low` and `high` give each string's
    range in the suffix array. Occurrences with the same following character are adjacent there, so
    no table of counts is needed.
    """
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
    """Remove each string's occurrences from the countable text, and return where they were.

    String i has the range `low[i]` to `high[i]` in the suffix array `order`. An occurrence is
    skipped if it overlaps removed text, or starts or ends inside a word (`glued`). A string is
    skipped if fewer than `min_count` occurrences are left. Returns `(offsets, positions)`, where
    string i was removed at `positions[offsets[i]:offsets[i + 1]]`.
    """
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
    """Exclude the `length` characters at `start` from the text in which strings are counted.

    `room[rank[p]]` is the length of the longest string that may start at position p. It is
    shortened so that no string reaches the excluded characters. Only the `length - 1` positions
    before `start` need this, because phrases are removed longest first, so no longer string remains
    to be counted.
    """
    for position in range(max(start - length + 1, 0), start + length):
        room[rank[position]] = min(room[rank[position]], max(start - position, 0))


@kernel
def _remove_all(rank: Indices, room: Lengths, starts: Indices, lengths: Indices) -> None:
    for entry, start in enumerate(starts):
        _remove(rank, room, start, lengths[entry])


@kernel
def _may_overlap_itself(text: Symbols, start: Integer, length: int) -> bool:
    """Test whether the first character of the string at `start` occurs again in that string.

    If it does not, two occurrences of the string can never overlap.
    """
    overlaps = False
    for offset in range(1, length):
        overlaps |= text[start + offset] == text[start]
    return overlaps


@kernel
def _keep_apart(starts: Indices, length: int) -> int:
    """Move non-overlapping occurrences to the front of `starts`, and return their number.

    Where two occurrences overlap, the earlier one is kept.
    """
    starts.sort()
    n_kept = 0
    for start in starts:
        if n_kept == 0 or start >= starts[n_kept - 1] + length:
            starts[n_kept] = start
            n_kept += 1
    return n_kept
