"""Boundary tests, which reject frequent strings that start or end in the wrong place.

For example, 學習的 and 在北京 are not phrases, because each has a function character (a particle,
preposition or the like) at an end. With the `words` grain, 經濟發展 is rejected as two words.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from ..core.text.keyness import function_words
from .characters import CHINESE, N_SYMBOLS, Symbols, encode
from .ngram_counts import NgramCounts, Ngrams, Numbers, mutual_information
from .settings import PhraseSettings
from .stop_list import characters_in

MIN_LIFT = 20
"""A pair of characters, such as 和平, is strong if it occurs this many times as often as by
chance.
"""
MIN_BOUND_SHARE = 0.5
"""A character is bound to a function character, as 目 is in 目的, if their pair has at least
this share of a competing count: the character's own, or that of its pair with its other neighbour.
"""
MIN_COHESION = 0.7
"""A string is one word, such as 莫名其妙, if it has this share of the occurrences of its first
and last pairs of characters.
"""
MAX_RARE_COUNT = 10
"""A string with at most this many occurrences gets an extra test, as its entropy is unreliable."""
MIN_ALWAYS_COUNT = 3
"""The fewest occurrences needed to conclude that a part always occurs within one string."""
ALWAYS_SHARE = 0.9
"""A part counts as always occurring within a string if this share of its occurrences do."""
AFFIX_RATIO = 4
"""A character is a suffix, such as 者 or 化, if it ends clauses this many times as often as it
starts them. The reverse makes it a prefix.
"""


class Boundaries:
    """Tests of whether candidate phrases start and end at word boundaries.

    Create this before any phrase is removed from `ngrams`, because the tests need the original
    counts of characters and character pairs.
    """

    def __init__(self, ngrams: NgramCounts, settings: PhraseSettings) -> None:
        corpus = ngrams.suffixes.corpus
        self._suffixes = ngrams.suffixes
        self._settings = settings
        self._text = corpus.normalised
        self._rank = ngrams.suffixes.rank
        self._character_counts = ngrams.character_counts
        self._n_characters = self._character_counts.sum()
        self._pairs = ngrams.frequencies(2)
        listed = partial(characters_in, size=corpus.n_symbols)
        self._never_first = listed("never_at_an_edge", "never_first")
        self._preposition = listed("prepositions")
        self._never_last = listed("never_at_an_edge", "never_last")
        self._particle = listed("particles")
        self._joining = listed("joining")
        pairs = encode("".join(word for word in function_words() if len(word) == 2))
        self._function_words = _pair_codes(pairs, np.arange(0, len(pairs), 2))
        opens, closes = _clause_edges(
            self._text, corpus.kinds, CHINESE, self._particle, corpus.n_symbols
        )
        self._is_suffix = closes >= AFFIX_RATIO * opens
        self._is_prefix = opens >= AFFIX_RATIO * closes

    def passed(self, found: Ngrams) -> Mask:
        """Return a mask of the candidate phrases that seem to start and end at word boundaries.

        For example, 學習的 fails because it ends with a particle.
        """
        thresholds = self._settings.thresholds(found.length)
        passed = ~self._has_loose_end(found) & ~self._is_loosely_joined(
            found, thresholds.joined_entropy
        )
        passed &= ~self._has_stray_affix(found)
        if found.length > 3:
            passed &= ~self._has_function_word_at_end(found) | (
                found.entropy >= thresholds.joined_entropy
            )
        if thresholds.compound_entropy > thresholds.entropy:
            passed &= ~self._is_compound(found) | (found.entropy >= thresholds.compound_entropy)
        if found.length > 2:
            rare = np.flatnonzero(passed & (found.high - found.low <= MAX_RARE_COUNT))
            passed[rare] = ~self._cuts_a_word(found.low[rare], found.high[rare], found.length)
        return passed

    def bound_pairs(self, pairs: Ngrams) -> Mask:
        """Mark the two-character strings that are real words despite a particle or pronoun in them.

        For example, 目的 is a word although it ends with the particle 的. The test looks at the
        other character, here 目: the string is marked if at least half of the occurrences of 目 are
        in 目的.
        """
        function_first = self._never_first[self._text[pairs.start]]
        function_last = self._never_last[self._text[pairs.start + 1]]
        other_count = np.maximum(
            np.where(function_first, pairs.right_frequency, 0),
            np.where(function_last, pairs.left_frequency, 0),
        )
        return (function_first | function_last) & (pairs.frequency >= MIN_BOUND_SHARE * other_count)

    def _has_loose_end(self, found: Ngrams) -> Mask:
        """Mark the candidate phrases that start or end with a stray grammatical character.

        Examples are 在 in 在北京 and 的 in 學習的. A character that is part of a word is not stray.
        """
        first, last = self._text[found.start], self._text[found.start + found.length - 1]
        is_long = found.length > 2
        loose = self._particle[last] & is_long
        function_first = self._never_first[first] | (self._preposition[first] & is_long)
        rows = np.flatnonzero(function_first & ~loose)
        loose[rows] = ~self._end_belongs(found, rows, at_start=True)
        rows = np.flatnonzero(self._never_last[last] & ~loose)
        loose[rows] = ~self._end_belongs(found, rows, at_start=False)
        return loose

    def _end_belongs(self, found: Ngrams, rows: NDArray[np.intp], *, at_start: bool) -> Mask:
        """Test whether a grammatical character, such as 和, is part of a word, as it is in 和平.

        The character tested is the first of each string if `at_start` is true, and otherwise the
        last. The strings are the given `rows` of `found`.
        """
        start = found.start[rows]
        if at_start:
            end_pair, inner_pair, rest = start, start + 1, start + 1
        else:
            end_pair, inner_pair, rest = start + found.length - 2, start + found.length - 3, start
        belongs = self._is_strong_pair(end_pair)
        if found.length > 2:
            count = self._pair_count(end_pair)
            # A pair that occurs only in this string looks strong just because a character is rare.
            belongs &= count > found.frequency[rows]
            # Reject 分享你, where 享 forms a far more common pair with 分 than with 你.
            belongs &= count >= MIN_BOUND_SHARE * self._pair_count(inner_pair)
            always = self._part_occurs_only_here(found, rows, rest, found.length - 1)
            belongs |= always & ~self._particle[self._text[start]]
        return belongs

    def _is_loosely_joined(self, found: Ngrams, least_entropy: float) -> Mask:
        """Mark the strings that are probably two phrases joined by a character such as 的 or 和.

        A string is marked if a joining character is inside it, and the characters before or after
        the string vary too little: their entropy is below `least_entropy`.

        One exception keeps names such as 傲慢與偏見 whole. A joining character is ignored if the
        part before or after it (傲慢 or 偏見) occurs almost only within this string. The exception
        does not apply to 的 and 了.
        """
        loose = np.zeros(len(found.low), np.bool_)
        for offset in range(1, found.length - 1):
            joiner = self._text[found.start + offset]
            suspect = self._joining[joiner] & (found.entropy < least_entropy)
            loose |= suspect & self._particle[joiner]
            rows = np.flatnonzero(suspect & ~loose)
            start, n_after = found.start[rows], found.length - offset - 1
            before = self._part_occurs_only_here(found, rows, start, offset)
            after = self._part_occurs_only_here(found, rows, start + offset + 1, n_after)
            loose[rows] = ~(before | after)
        return loose

    def _has_function_word_at_end(self, found: Ngrams) -> Mask:
        """Mark the strings that start or end with a function word, such as 如何 or 我們."""
        ends = np.array([found.start, found.start + found.length - 2])
        first, last = np.isin(_pair_codes(self._text, ends), self._function_words)
        return first | last

    def _part_occurs_only_here(
        self, found: Ngrams, rows: NDArray[np.intp], starts: Indices, length: int
    ) -> Mask:
        """Test, for each string, whether a given part occurs almost only within that string.

        For example, 偏見 may occur almost only within 傲慢與偏見. The strings are the given `rows`
        of `found`. Each string's part begins at its text position in `starts`, and has `length`
        characters. A part of one character always gives false.
        """
        always = np.zeros(len(rows), np.bool_)
        if length > 1:
            # Most words have two characters, so a last part of three (神對話 in 與神對話) has
            # probably lost its first character. Such a part needs no minimum count.
            headless = (length == 3) & (starts > found.start[rows])
            enough = np.flatnonzero((found.frequency[rows] >= MIN_ALWAYS_COUNT) | headless)
            count = (found.high - found.low)[rows[enough]]
            part = self._suffixes.counts_up_to(2 * count, starts[enough], length)
            always[enough] = count >= ALWAYS_SHARE * part
        return always

    def _has_stray_affix(self, found: Ngrams) -> Mask:
        """Mark the strings that occur only twice, and start with a suffix or end with a prefix.

        A suffix here is a character, such as 者, that usually ends a word, and a prefix usually
        starts a word. In such a string, the character probably belongs to the neighbouring word.
        """
        stray = np.zeros(len(found.low), np.bool_)
        last = found.start + found.length - 1
        for affix, end, pair in (
            (self._is_suffix, found.start, found.start),
            (self._is_prefix, last, last - 1),
        ):
            rows = np.flatnonzero((found.frequency == 2) & affix[self._text[end]])
            stray[rows] |= self._pair_count(pair[rows]) <= 2
        return stray

    def _is_compound(self, found: Ngrams) -> Mask:
        """Mark the strings that are probably made of several words, as 機器學習 is.

        A string is marked if its first two characters (機器) or its last two characters (學習)
        often occur elsewhere in the text too.
        """
        first_pair = self._pair_count(found.start)
        last_pair = self._pair_count(found.start + found.length - 2)
        return found.frequency < MIN_COHESION * np.maximum(first_pair, last_pair)

    def _cuts_a_word(self, low: Indices, high: Indices, length: int) -> Mask:
        """Mark the strings that start or end in the middle of a word, as 京大學教授 does.

        A string is marked if, in every occurrence, an end character has more than twice as much
        mutual information with its outer neighbour as with its inner neighbour. `low` and `high`
        are each string's range of ranks in the suffix array.
        """
        sizes = high - low
        firsts = np.cumsum(sizes) - sizes
        starts = self._suffixes.positions_in(low, high)
        cut = np.zeros(len(low), np.bool_)
        for inner, outer in (0, -1), (length - 2, length - 1):
            outward = np.minimum.reduceat(self._pair_mi(starts + outer), firsts)
            cut |= outward > 2 * self._pair_mi(starts[firsts] + inner)
        return cut

    def _pair_mi(self, starts: Indices) -> Numbers:
        """Return the mutual information of the pair of characters at each text position."""
        first, second = self._character_counts[self._text[[starts, starts + 1]]]
        return mutual_information(self._pair_count(starts), first, second)

    def _is_strong_pair(self, starts: Indices) -> Mask:
        """Test whether the character pair at each position is far more frequent than chance."""
        first, second = self._character_counts[self._text[[starts, starts + 1]]]
        expected = first / self._n_characters * second
        return self._pair_count(starts) >= MIN_LIFT * expected

    def _pair_count(self, starts: Indices) -> Indices:
        return self._pairs.at(self._rank[starts])


def _pair_codes(text: Symbols, starts: NDArray) -> NDArray[np.int64]:
    """Encode the pair of characters at each position as one integer."""
    return text[starts].astype(np.int64) * N_SYMBOLS + text[starts + 1]


@kernel
def _clause_edges(
    text: Symbols, kinds: NDArray[np.uint8], chinese: int, particle: Mask, n_symbols: int
) -> tuple[Indices, Indices]:
    """Count how often each character starts a clause, and how often it ends a clause.

    Clauses are separated by particles such as 的, and by characters whose kind is not `chinese`.
    Both counts start at one, for smoothing.
    """
    opens, closes = np.ones(n_symbols, np.int32), np.ones(n_symbols, np.int32)
    for position in range(len(text) - 1):
        this, following = text[position], text[position + 1]
        opens[following] += (kinds[position] != chinese) | particle[this]
        closes[this] += (kinds[position + 1] != chinese) | particle[following]
    return opens, closes
