"""Count n-grams, with their mutual information and entropy, while phrases are being removed.

A position is an index into the text, and a rank is an index into the suffix array. All occurrences
of a string have consecutive ranks. So one pass over the ranks counts every string of one length,
and each thread can count a different section of the ranks.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel, prefetch
from ..core.runtime.parallel import map_ranges
from ..core.text.keyness import function_words
from .characters import CHINESE, DIGIT, NAME_DOT, looked_up
from .occurrences import Occurrences
from .remaining_text import Lengths, RemainingText
from .stop_list import characters_in
from .suffix_array import RANKS_PER_TASK, SORT_DEPTH, SuffixArray

Numbers = NDArray[np.float64]

STRINGS_PER_TASK = 1 << 14
"""This many candidate phrases are given to a thread at a time."""

# Entropies are summed as integers, so that the order of the documents cannot change a digit.
_FIXED_POINT = 2.0**24
_BLOCK = 32
"""`Frequencies` notes the first string of each block of this many ranks, to search faster."""
_AHEAD = 48
"""A loop prefetches what it will read this many steps later."""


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

    def only(self, rows: NDArray | slice) -> "Ngrams":
        """Return only the strings that a mask, a slice or an array of rows selects."""
        return self._make([self.length, *(column[rows] for column in self[1:])])


def mutual_information(whole: NDArray | int, left: NDArray | int, right: NDArray | int) -> Numbers:
    """Measure how strongly a string holds together, from 0 to 1: whole / (left + right − whole).

    `whole` is the string's count. `left` is the count of the string without its last character, and
    `right` is the count of the string without its first character.
    """
    return np.divide(whole, np.maximum(left + right - whole, 1))


class Frequencies:
    """How often each repeated string of one length occurs in a text.

    Each of `parts` is an array with a row for each string. Its three columns hold where the
    string's range in the suffix array starts, where that range stops, and the string's count.
    """

    def __init__(self, parts: list[NDArray[np.int32]], n_ranks: int) -> None:
        # A last string beyond all ranks ends every search.
        self._strings = np.vstack([*parts, np.full(3, n_ranks, np.int32)])
        first_blocks_after = (self._strings[:, 1] + _BLOCK - 1) // _BLOCK
        self._first_rows = np.bincount(first_blocks_after).cumsum(dtype=np.int32)

    def at(self, ranks: Indices) -> Indices:
        """Return how often the string that starts each of these suffixes occurs in the text.

        `ranks` holds the suffixes' indices in the suffix array. The strings all have the one length
        that this table counts. A string that occurs only once gets 0.
        """
        return _counts_at(self._strings, self._first_rows, ranks)


class NgramCounts:
    """Counts of the Chinese strings in a corpus, which fall as phrases are removed from the text.

    An occurrence is counted only while all its characters are in `remaining`. That starts as the
    characters marked in `kept`, without those of the occurrences in `gone`.
    """

    def __init__(self, suffixes: SuffixArray, kept: Mask, gone: Occurrences | None = None) -> None:
        corpus = suffixes.corpus
        self.suffixes, self._rank = suffixes, suffixes.rank
        function_word_ends = suffixes.find(sorted(function_words())).ends - 1
        usable = looked_up(np.isin(np.arange(DIGIT + 1), (CHINESE, NAME_DOT)), corpus.kinds)
        usable &= kept
        if gone:
            gone.mark(usable, value=False)
        self.character_counts = corpus.character_counts(usable)
        # Number the repeated characters from 1, and give 0 to those that mark a word boundary. The
        # numbers nearly always fit in 16 bits, which halves the memory.
        parting = characters_in("joining", "parting", size=corpus.n_symbols)
        numbered = (self.character_counts > 1) & ~parting
        self._n_numbers = int(numbered.sum()) + 1
        number_type = np.promote_types(np.min_scalar_type(2 * self._n_numbers), np.uint16)
        numbers = (np.cumsum(numbered) * numbered).astype(number_type)
        # Each position holds twice its character's number, plus 1 where a word is known to end.
        # One memory read thus fetches both facts.
        self._neighbours = looked_up(2 * numbers, corpus.normalised)
        self._neighbours *= usable
        # The end of a quantity or of a function word is a word boundary, just as a comma is.
        for closing in corpus.quantity_positions, function_word_ends:
            self._neighbours[closing] |= 1
        self.remaining = RemainingText(suffixes, usable)
        del usable
        self._sections = suffixes.sections(RANKS_PER_TASK)
        # A copy of `remaining.room` by rank. It is too high until `frequencies` refreshes it.
        self._room = np.full(len(kept), SORT_DEPTH, np.uint8)

    def frequencies(self, length: int) -> Frequencies:
        """Find the repeated strings of `length` characters, and return how often each occurs.

        Text that was already taken by a longer phrase is not counted.
        """

        def count(section: int, _stop: int) -> NDArray[np.int32]:
            first, order, lcp, room = self._section(section)
            live = _refreshed(
                room, _countable(lcp, room, length), order, self.remaining.room, length
            )
            low, high, counts, _ = _frequent_strings(lcp, live, length, 2)
            return np.column_stack([low + first, high + first, counts])

        return Frequencies([*map_ranges(count, len(self._sections) - 1, 1)], len(self._room))

    def candidates(
        self,
        length: int,
        min_count: int,
        min_mi: float,
        min_entropy: float,
        is_wanted: Callable[[Ngrams], Mask],
    ) -> Ngrams:
        """Return the strings of this length that are frequent and independent enough to be phrases.

        A string must occur at least `min_count` times, and have a mutual information of at least
        `min_mi`. The characters before it, and those after it, must each have an entropy of at
        least `min_entropy` nats. `is_wanted` then chooses among the strings, and is called on
        several threads.
        """
        found = self._measured(length, min_count, min_mi, min_entropy)

        def choose(start: int, stop: int) -> Mask:
            return is_wanted(found.only(slice(start, stop)))

        return found.only(np.concatenate([*map_ranges(choose, len(found.low), STRINGS_PER_TASK)]))

    def _measured(self, length: int, min_count: int, min_mi: float, min_entropy: float) -> Ngrams:
        """Return the strings of this length that reach all three thresholds."""
        # Counting the shorter strings also refreshes the room of every suffix that matters here.
        shorter = self.frequencies(length - 1)

        def count(section: int, _stop: int) -> Ngrams:
            first, order, lcp, room = self._section(section)
            live = _countable(lcp, room, length)
            low, high, frequency, offsets = _frequent_strings(lcp, live, length, min_count)
            low, high, start = low + first, high + first, order[live[offsets]]
            left, right = shorter.at(low), shorter.at(self._rank[start + 1])
            # Test the entropy last, because only that test reads the text at every occurrence.
            strong = np.flatnonzero(mutual_information(frequency, left, right) >= min_mi)
            counts = frequency[strong]
            starts = _starts(order, live, offsets[strong], counts)
            sums = _neighbour_sums(starts, counts, length, self._neighbours, self._n_numbers)
            # H = log n − Σ c·log c / n
            entropy = np.zeros(len(low))
            entropy[strong] = np.log(counts) - sums / _FIXED_POINT / counts
            found = Ngrams(length, low, high, start, frequency, left, right, entropy)
            return found.only(strong[entropy[strong] >= min_entropy])

        parts = [part[1:] for part in map_ranges(count, len(self._sections) - 1, 1)]
        return Ngrams(length, *map(np.concatenate, zip(*parts, strict=True)))

    def _section(self, section: int) -> tuple[int, Indices, Lengths, Lengths]:
        """Return one slice of the suffix array, so that a thread can count strings in it alone.

        The result is the position where the slice starts, and the matching slices of three arrays:
        the suffixes, their common prefix lengths, and their numbers of usable characters.
        """
        first, stop = self._sections[section : section + 2]
        order, lcp = self.suffixes.order, self.suffixes.lcp
        return first, order[first:stop], lcp[first : stop + 1], self._room[first:stop]


def _countable(lcp: Lengths, room: Lengths, length: int) -> NDArray[np.intp]:
    """Return the suffix array indices of the suffixes that begin with a repeated string.

    The string has `length` characters. For each suffix, `lcp` is the length shared with the
    previous suffix, and `room` is the number of leading characters that are still usable. An
    occurrence is left out if one of its characters was removed as part of a longer phrase.
    """
    return np.flatnonzero(np.minimum(np.maximum(lcp[:-1], lcp[1:]), room) >= length)


@kernel
def _counts_at(strings: NDArray[np.int32], first_rows: Indices, ranks: Indices) -> Indices:
    # The first rows are read in a loop without a branch, so the processor can overlap the reads.
    rows = first_rows[ranks // _BLOCK]
    found = np.empty(len(ranks), np.int32)
    for entry, rank in enumerate(ranks):
        prefetch(strings, 3 * rows[min(entry + _AHEAD, len(rows) - 1)])
        row = rows[entry]
        while strings[row, 1] <= rank:
            row += 1
        found[entry] = strings[row, 2] * (strings[row, 0] <= rank)
    return found


# Unsigned indices spare Numba's test for negative ones, which triples the cost of scattered reads.
@kernel
def _refreshed(
    by_rank: Lengths, ranks: NDArray, order: Indices, by_position: Lengths, length: int
) -> NDArray:
    """Copy the room of the suffixes at `ranks` from `by_position` into `by_rank`.

    Returns the ranks that still have room for `length` characters, and overwrites `ranks`.
    """
    n_live = 0
    for entry in range(len(ranks)):
        coming = ranks[np.uint32(min(entry + _AHEAD, len(ranks) - 1))]
        prefetch(by_position, order[np.uint32(coming)])
        rank = np.uint32(ranks[entry])
        room = by_position[np.uint32(order[rank])]
        by_rank[rank], ranks[np.uint32(n_live)] = room, rank
        n_live += room >= length
    return ranks[:n_live]


@kernel
def _frequent_strings(
    lcp: Lengths, live: NDArray, length: int, min_count: int
) -> NDArray[np.int32]:
    """Find the strings of one length that occur at least `min_count` times in the remaining text.

    For each suffix in the suffix array, `lcp` is the length shared with the previous suffix. `live`
    holds the ranks of the occurrences that count, in ascending order. Returns four rows with a
    column for each string: the start and the stop of its range in the suffix array, its count, and
    the index of its first occurrence in `live`.
    """
    found = np.empty((4, len(live) // 2 + 1), np.int32)
    n_found = first = 0
    while first < len(live):
        low, high, stop = live[first], live[first] + 1, first + 1
        while lcp[np.uint32(low)] >= length:
            low -= 1
        while lcp[np.uint32(high)] >= length:
            high += 1
        while stop < len(live) and live[np.uint32(stop)] < high:
            stop += 1
        found[0, n_found], found[1, n_found] = low, high
        found[2, n_found], found[3, n_found] = stop - first, first
        n_found += stop - first >= min_count
        first = stop
    return found[:, :n_found]


@kernel
def _starts(order: Indices, live: NDArray, offsets: Indices, counts: Indices) -> Indices:
    """Return the text positions of some strings' occurrences, one string after another.

    String i occurs at the `counts[i]` ranks from `live[offsets[i]]` on.
    """
    starts = np.empty(counts.sum(), np.int32)
    n_starts = 0
    for row, first in enumerate(offsets):
        for entry in range(first, first + counts[row]):
            starts[np.uint32(n_starts)] = order[np.uint32(live[np.uint32(entry)])]
            n_starts += 1
    return starts


@kernel
def _neighbour_sums(
    starts: Indices, counts: Indices, length: int, neighbours: NDArray, n_numbers: int
) -> NDArray[np.int64]:
    """Measure how repetitive the characters beside each string are, to compute their entropy.

    The measure is Σ c·log c, where c is how often each distinct character stands beside the string.
    The left and the right side are summed separately. The higher sum, which gives the lower
    entropy, is returned as a fixed-point integer. A word boundary, such as a comma, counts as a new
    character each time, and so adds nothing.

    Each string has `length` characters. `starts` holds the `counts[i]` positions of each string i
    in turn. `neighbours` holds twice the id of the character at each text position, plus 1 where a
    word is known to end. The ids are below `n_numbers`.
    """
    beside = np.empty((2, len(starts)), neighbours.dtype)
    for entry, start in enumerate(starts):
        prefetch(neighbours, starts[min(entry + _AHEAD, len(starts) - 1)])
        before = neighbours[start - 1]
        # A word ends at a closing character, so on the left it is a boundary.
        beside[0, entry] = (before >> 1) * (1 - (before & 1))
        beside[1, entry] = neighbours[np.uint32(start + length)] >> 1
    sums, tally = np.zeros(len(counts), np.int64), np.zeros(n_numbers, np.int32)
    for row, first in enumerate(np.cumsum(counts) - counts):
        for side in range(2):
            for entry in range(first, first + counts[row]):
                tally[beside[side, entry]] += 1
            tally[0], total = 0, 0
            for entry in range(first, first + counts[row]):
                count = tally[beside[side, entry]]
                if count > 1:
                    total += int(count * np.log(count) * _FIXED_POINT)
                tally[beside[side, entry]] = 0
            sums[row] = max(sums[row], total)
    return sums
