"""Boundary tests: 學習的 and 在北京 are not phrases, and 經濟發展 is two words."""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from ..core.text.keyness import function_words
from .characters import CHINESE, N_SYMBOLS, Symbols, encode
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
MIN_ALWAYS = 3
"""How often a function character must stand beside a string for "always" to be more than chance."""
ALWAYS = 0.9
ONE_SIDED = 4
"""A suffix such as 者 or 化 ends a clause this many times as often as it starts one."""


class Boundaries:
    """Make this before any phrase is taken: it keeps the counts of characters and pairs."""

    def __init__(self, ngrams: NgramCounts) -> None:
        self._text, self._rank = ngrams.suffixes.corpus.normalised, ngrams.rank
        self._characters, self._pairs = ngrams.character_counts, ngrams.frequencies(2)
        self._total = self._characters.sum()
        self._suffixes, self._order = ngrams.suffixes, ngrams.suffixes.order
        self._never_first = characters_in("never_at_an_edge", "never_first")
        self._preposition = characters_in("prepositions")
        self._never_last = characters_in("never_at_an_edge", "never_last")
        self._particle = characters_in("particles")
        self._joining = characters_in("joining")
        pairs = encode("".join(word for word in function_words() if len(word) == 2))
        self._function_words = _pair_codes(pairs, np.arange(0, len(pairs), 2))
        corpus = ngrams.suffixes.corpus
        opens, closes = _clause_edges(
            self._text, corpus.kinds, CHINESE, self._particle, corpus.n_symbols
        )
        self._suffix, self._prefix = closes >= ONE_SIDED * opens, opens >= ONE_SIDED * closes

    def passed(self, found: Ngrams, least: Thresholds) -> Mask:
        """Which strings pass the edge tests."""
        passed = ~self._loose_end(found) & ~self._loosely_joined(found, least.joined_entropy)
        passed &= ~self._stray_affix(found)
        if found.length > 3:
            passed &= ~self._function_word_at_end(found) | (found.entropy >= least.joined_entropy)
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
        """Which strings have a function character at an end, and it does not belong there."""
        start, length = found.start, found.length
        last = start + length - 1
        loose = self._particle[self._text[last]] & (length > 2)
        opens = self._never_first[self._text[start]]
        opens |= self._preposition[self._text[start]] & (length > 2)
        for function, pair, inward, rest in (
            (opens, start, 1, start + 1),
            (self._never_last[self._text[last]], last - 1, -1, start),
        ):
            rows = np.flatnonzero(function & ~loose)
            belongs = self._clings(pair[rows])
            if length > 2:
                count = self._pair_count(pair[rows])
                # A pair that is seen nowhere else shows only that its other character is rare.
                belongs &= count > found.frequency[rows]
                # In 分享你, 享 belongs far more to 分享.
                belongs &= count >= MIN_SHARE * self._pair_count(pair[rows] + inward)
                always = self._always_with(found, rows, rest[rows], length - 1)
                belongs |= always & ~self._particle[self._text[start[rows]]]
            loose[rows] = ~belongs
        return loose

    def _loosely_joined(self, found: Ngrams, least_entropy: float) -> Mask:
        """Which strings have a function character inside, and too little to show they are one."""
        loose = np.zeros(len(found.low), np.bool_)
        for offset in range(1, found.length - 1):
            joiner = self._text[found.start + offset]
            suspect = self._joining[joiner] & (found.entropy < least_entropy)
            loose |= suspect & self._particle[joiner]
            rows = np.flatnonzero(suspect & ~loose)
            start, n_after = found.start[rows], found.length - offset - 1
            before = self._always_with(found, rows, start, offset)
            after = self._always_with(found, rows, start + offset + 1, n_after)
            loose[rows] = ~(before | after)
        return loose

    def _function_word_at_end(self, found: Ngrams) -> Mask:
        """Which strings start or end with a word such as 如何 or 我們."""
        ends = np.array([found.start, found.start + found.length - 2])
        first, last = np.isin(_pair_codes(self._text, ends), self._function_words)
        return first | last

    def _always_with(
        self, found: Ngrams, rows: NDArray[np.intp], starts: Indices, length: int
    ) -> Mask:
        """Which of these strings hold all the occurrences of a part of theirs."""
        always = np.zeros(len(rows), np.bool_)
        if length > 1:
            # Words are mostly pairs, so 神對話 lacks a character where 與餅乾 has one too many.
            headless = (length == 3) & (starts > found.start[rows])
            enough = np.flatnonzero((found.frequency[rows] >= MIN_ALWAYS) | headless)
            part = self._suffixes.counts(starts[enough], np.full(len(enough), length))
            always[enough] = (found.high - found.low)[rows[enough]] >= ALWAYS * part
        return always

    def _stray_affix(self, found: Ngrams) -> Mask:
        """Which strings, seen only twice, start with another word's suffix or end with a prefix."""
        stray = np.zeros(len(found.low), np.bool_)
        last = found.start + found.length - 1
        for affix, end, pair in (self._suffix, found.start, 0), (self._prefix, last, -1):
            rows = np.flatnonzero((found.frequency == 2) & affix[self._text[end]])
            stray[rows] |= self._pair_count(end[rows] + pair) <= 2
        return stray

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

    def _clings(self, starts: Indices) -> Mask:
        first, second = self._characters[self._text[[starts, starts + 1]]]
        return self._pair_count(starts) >= MIN_LIFT * (first / self._total * second)

    def _pair_count(self, starts: Indices) -> Indices:
        return self._pairs.at(self._rank[starts])


def _pair_codes(text: Symbols, starts: NDArray) -> NDArray[np.int64]:
    """One number for each pair of characters."""
    return text[starts].astype(np.int64) * N_SYMBOLS + text[starts + 1]


@kernel
def _clause_edges(
    text: Symbols, kinds: NDArray[np.uint8], chinese: int, particle: Mask, n_symbols: int
) -> tuple[Indices, Indices]:
    """One more than how often each character follows a pause, and precedes one. 的 is a pause."""
    opens, closes = np.ones(n_symbols, np.int32), np.ones(n_symbols, np.int32)
    for position in range(len(text) - 1):
        this, following = text[position], text[position + 1]
        opens[following] += (kinds[position] != chinese) | particle[this]
        closes[this] += (kinds[position + 1] != chinese) | particle[following]
    return opens, closes
