"""What the ends of a string show: 學習的 and 在北京 are not phrases, and 經濟發展 is two words."""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from .alphabet import N_SYMBOLS, encode
from .remainder import Candidates, Remainder
from .settings import Thresholds
from .stop_list import word_lists

MIN_LIFT = 20
"""Two characters cling if they meet this many times as often as chance would have it: 和平."""
MIN_SHARE = 0.3
"""Or if one of them, outside other phrases, stands with the function character this often: 目的."""
MIN_COHESION = 0.7
"""The share of its end pairs' occurrences that one word, such as 莫名其妙, accounts for."""


class Edges:
    """Make this before any phrase is taken: it keeps the counts of characters and pairs."""

    def __init__(self, remainder: Remainder) -> None:
        self._text, self._rank = remainder.suffixes.corpus.folded, remainder.rank
        self._counts = {length: _counts_by_rank(remainder, length) for length in (1, 2)}
        lists = word_lists()
        self._never_first = _table(lists["never_at_an_edge"] + lists["never_first"])
        self._never_last = _table(lists["never_at_an_edge"] + lists["never_last"])
        self._joining = _table(lists["joining"])

    def passed(self, found: Candidates, least: Thresholds) -> Mask:
        """Which strings pass the edge tests."""
        passed = ~self._loose_end(found) & (
            ~self._joined(found) | (found.entropy >= least.joined_entropy)
        )
        if least.compound_entropy > least.entropy:
            passed &= ~self._compound(found) | (found.entropy >= least.compound_entropy)
        return passed

    def bound_pairs(self, pairs: Candidates) -> Mask:
        """Which pairs have a function character on which the other character depends."""
        first = self._never_first[self._text[pairs.start]]
        last = self._never_last[self._text[pairs.start + 1]]
        other = np.maximum(first * pairs.right_frequency, last * pairs.left_frequency)
        return (first | last) & (pairs.frequency >= MIN_SHARE * other)

    def _loose_end(self, found: Candidates) -> Mask:
        """Which strings have a function character at an end, and it does not cling."""
        last = found.start + found.length - 1
        opens, closes = (
            self._never_first[self._text[found.start]],
            self._never_last[self._text[last]],
        )
        return self._loose(opens, found.start) | self._loose(closes, last - 1)

    def _joined(self, found: Candidates) -> Mask:
        """Which strings have a function character inside, as 挪威的森林 has."""
        inner = found.start[:, None] + np.arange(1, found.length - 1)
        return np.any(self._joining[self._text[inner]], axis=1)

    def _compound(self, found: Candidates) -> Mask:
        """Which strings start or end with a pair that often stands elsewhere."""
        first, last = self._count(found.start, 2), self._count(found.start + found.length - 2, 2)
        return found.frequency < MIN_COHESION * np.maximum(first, last)

    def _loose(self, suspect: Mask, pair_starts: Indices) -> Mask:
        starts = pair_starts[suspect]
        by_chance = self._count(starts, 1) / self._counts[1][1].sum() * self._count(starts + 1, 1)
        loose = np.zeros(len(suspect), np.bool_)
        loose[suspect] = self._count(starts, 2) < MIN_LIFT * by_chance
        return loose

    def _count(self, starts: Indices, length: int) -> Indices:
        first_ranks, counts = self._counts[length]
        return counts[np.searchsorted(first_ranks, self._rank[starts], "right") - 1]


def _counts_by_rank(remainder: Remainder, length: int) -> tuple[NDArray[np.intp], Indices]:
    """The first rank and the count of every string of this length."""
    first_ranks = np.flatnonzero(remainder.suffixes.lcp[:-1] < length)
    return first_ranks, np.add.reduceat(remainder.room >= length, first_ranks, dtype=np.int32)


def _table(characters: list[str]) -> Mask:
    table = np.zeros(N_SYMBOLS, np.bool_)
    table[encode("".join(characters))] = True
    return table
