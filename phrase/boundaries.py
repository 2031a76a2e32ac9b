"""Boundary tests: 學習的 and 在北京 are not phrases, and 經濟發展 is two words."""

import numpy as np

from ..core.arrays import Indices, Mask
from .ngram_counts import NgramCounts, Ngrams, Numbers, mutual_information
from .settings import Thresholds
from .stop_list import characters_in

MIN_LIFT = 20
"""Two characters cling if they meet this many times as often as chance would have it: 和平."""
MIN_SHARE = 0.5
"""Or if one of them, outside other phrases, stands with the function character this often: 目的."""
MIN_COHESION = 0.7
"""The share of its end pairs' occurrences that one word, such as 莫名其妙, accounts for."""
RARE = 10
"""With so few occurrences, two different neighbours can be chance, so entropy is not enough."""


class Boundaries:
    """Make this before any phrase is taken: it keeps the counts of characters and pairs."""

    def __init__(self, ngrams: NgramCounts) -> None:
        self._text, self._rank = ngrams.suffixes.corpus.folded, ngrams.rank
        self._characters, self._pairs = ngrams.character_counts, ngrams.counts(2)
        self._total = self._characters.sum()
        self._order = ngrams.suffixes.order
        self._never_first = characters_in("never_at_an_edge", "never_first")
        self._never_last = characters_in("never_at_an_edge", "never_last")
        self._particle = characters_in("particles")
        self._joining = characters_in("joining")

    def passed(self, found: Ngrams, least: Thresholds) -> Mask:
        """Which strings pass the edge tests."""
        passed = ~self._loose_end(found) & (
            ~self._joined(found) | (found.entropy >= least.joined_entropy)
        )
        if least.compound_entropy > least.entropy:
            passed &= ~self._compound(found) | (found.entropy >= least.compound_entropy)
        if found.length > 2:
            rare = np.flatnonzero(passed & (found.high - found.low <= RARE))
            passed[rare] = ~self._cuts_a_word(found.low[rare], found.high[rare], found.length)
        return passed

    def bound_pairs(self, pairs: Ngrams) -> Mask:
        """Which pairs have a function character on which the other character depends."""
        first = self._never_first[self._text[pairs.start]]
        last = self._never_last[self._text[pairs.start + 1]]
        other = np.maximum(first * pairs.right_frequency, last * pairs.left_frequency)
        return (first | last) & (pairs.frequency >= MIN_SHARE * other)

    def _loose_end(self, found: Ngrams) -> Mask:
        """Which strings have a function character at an end, and it does not cling."""
        last = found.start + found.length - 1
        opens, closes = (
            self._never_first[self._text[found.start]],
            self._never_last[self._text[last]],
        )
        particle = self._particle[self._text[last]] & (found.length > 2)
        return particle | self._loose(opens, found.start) | self._loose(closes, last - 1)

    def _joined(self, found: Ngrams) -> Mask:
        """Which strings have a function character inside, as 挪威的森林 has."""
        inner = found.start[:, None] + np.arange(1, found.length - 1)
        return np.any(self._joining[self._text[inner]], axis=1)

    def _compound(self, found: Ngrams) -> Mask:
        """Which strings start or end with a pair that often stands elsewhere."""
        first, last = (
            self._pair_count(found.start),
            self._pair_count(found.start + found.length - 2),
        )
        return found.frequency < MIN_COHESION * np.maximum(first, last)

    def _cuts_a_word(self, low: Indices, high: Indices, length: int) -> Mask:
        """Which strings have an end that always clings twice as hard outwards: 京大學教授."""
        sizes = high - low
        firsts = np.cumsum(sizes) - sizes
        starts = self._order[np.arange(sizes.sum()) + np.repeat(low - firsts, sizes)]
        cut = np.zeros(len(low), np.bool_)
        for inner, outer in (0, -1), (length - 2, length - 1):
            outward = np.minimum.reduceat(self._bond(starts + outer), firsts)
            cut |= outward > 2 * self._bond(starts[firsts] + inner)
        return cut

    def _bond(self, starts: Indices) -> Numbers:
        """The MI of the pairs that start here."""
        first, second = self._characters[self._text[[starts, starts + 1]]]
        return mutual_information(self._pair_count(starts), first, second)

    def _loose(self, suspect: Mask, pair_starts: Indices) -> Mask:
        starts = pair_starts[suspect]
        first, second = self._characters[self._text[[starts, starts + 1]]]
        loose = np.zeros(len(suspect), np.bool_)
        loose[suspect] = self._pair_count(starts) < MIN_LIFT * (first / self._total * second)
        return loose

    def _pair_count(self, starts: Indices) -> Indices:
        return self._pairs[self._rank[starts]]
