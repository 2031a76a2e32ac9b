"""The ways to read a query: as typed, in the other region's words, corrected, or as sounds."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice, product
from string import ascii_lowercase
from typing import NamedTuple

from ...core.data.normaliser import Normaliser
from ...core.text.keyness import function_words
from ...core.text.script import lazy_pattern
from . import tokens
from .index import SearchIndex
from .sounds import MAX_CUTS
from .units import CHARACTERS, LETTERS, UNIT, normalised, token_text

LONGEST_QUERY = 200
MAX_REWORDINGS = 8
SHORTEST_CORRECTED, LONGEST_CORRECTED = 4, 15
"""The lengths of the Latin words in which a typing error is corrected."""
MAX_CORRECTED = 4
"""The most words of one query that are corrected."""
TRUST_IN_EQUIVALENT, TRUST_IN_GUESS = 0.85, 0.8
"""The factors on the score of a reading in another region's words or numerals, and of a guess."""

_OPENING = "(?:我?想要?|我要|帮我|请|哪里有?)[买找看读查搜]|请问|求购|一下|[一几]本|适合"
_CLOSING = "[的这那]本?书|书籍|的小说|的作品|[写相有]关?的|多少钱|在哪里?|有?[吗呢]"
_AT_EITHER_END = "推荐|正版|正品|全新|包邮|现货"
_ENGLISH = "the|an?|of|to|for|and|about|how(?: to (?:use|make|learn))?|books?"
_TYPED_SOUND = re.compile("[ㄅ-ㄯ]+|[a-z]+(?:[1-5](?![0-9]))?")
_VOLUME = lazy_pattern(f"(?<=[{CHARACTERS}]) ?([1-9])$")
_ROMAN = "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"
_NUMERALS = "一二三四五六七八九", "壹贰叁肆伍陆柒捌玖", _ROMAN
_WORD = lazy_pattern(f"[{CHARACTERS}]+|[{LETTERS}]+[+#]*|[0-9]+")


class Unit(NamedTuple):
    """A character, a Latin word, a number or a typed syllable in a query."""

    text: str
    """The unit as a token spells it. It is empty for a typed syllable."""
    sounds: tuple[str, ...]
    is_word: bool = False
    """Whether the unit is a word alone, and so needs no neighbour to be found."""
    is_filler: bool = False


class Reading(NamedTuple):
    """One interpretation of a query: as typed, with a synonym, without a typo, or as pinyin."""

    units: Sequence[Unit]
    trust: float = 1.0
    """The factor on the scores of this reading."""
    is_literal: bool = True
    """Whether these are the shopper's words or their equivalents, and not a guess."""


class Reader:
    """Lists the interpretations of a query, such as with synonyms, for one catalogue."""

    def __init__(
        self,
        index: SearchIndex,
        normaliser: Normaliser,
        synonyms: Sequence[Sequence[str]],
        is_traditional: bool,
    ) -> None:
        self._index, self._normaliser, self._is_traditional = index, normaliser, is_traditional
        self._synonyms = [[normalised(word, normaliser) for word in group] for group in synonyms]

    def readings(self, query: str) -> list[Reading]:
        """Return the possible interpretations of a search query, starting with the query as typed.

        The other interpretations use synonyms, Taiwan's or the mainland's words, or other numerals,
        or read the letters as pinyin or zhuyin, or correct a typo.
        """
        typed = normalised(query, self._normaliser)[:LONGEST_QUERY]
        regional = [
            normalised(text, self._normaliser)[:LONGEST_QUERY]
            for text in self._regional(query, typed)
        ]
        trusts = dict.fromkeys([typed, *islice(self._reworded(typed), MAX_REWORDINGS)], 1.0)
        others = [*regional, *_with_other_numerals(typed)]
        trusts |= {text: TRUST_IN_EQUIVALENT for text in others if text not in trusts}
        readings = [Reading(self._units(text), trust) for text, trust in trusts.items()]
        guesses = [*self._spoken(typed)]
        if (corrected := self._corrected(typed)) != typed:
            guesses.append(self._units(corrected))
        readings += [Reading(units, TRUST_IN_GUESS, is_literal=False) for units in guesses]
        return [reading for reading in readings if reading.units]

    def _regional(self, query: str, typed: str) -> list[str]:
        """Return the query as the other region would word it: Taiwan's 軟體 is the mainland's 软件.

        Every query is converted to mainland words. A Simplified query is also converted to Taiwan's
        words if the catalogue is Traditional.

        The mainland form is made from both `query` and its normalised form `typed`, because OpenCC
        turns 程式設計 into 编程 but 程式设计 into 程序设计.
        """
        if query.isascii():
            return []
        texts = [_converter("tw2sp")(query), _converter("tw2sp")(typed)]
        if self._is_traditional and typed == query.lower():
            texts.append(_converter("s2twp")(query))
        return texts

    def _reworded(self, text: str) -> Iterator[str]:
        """Yield the text with one of its words replaced by a synonym, in every possible way."""
        for group in self._synonyms:
            for word in (word for word in group if word in text):
                whole_word = f"(?<![a-z](?=[a-z])){re.escape(word)}(?!(?<=[a-z])[a-z])"
                parts = re.split(whole_word, text)
                yield from (other.join(parts) for other in group if other != word)

    def _units(self, text: str) -> list[Unit]:
        """Cut normalised text into characters, Latin words and numbers.

        Words such as 我想买 are marked as filler, unless the text is the whole title of an item.
        """
        filler = {place for found in _filler().finditer(text) for place in range(*found.span())}
        spans = [found.span() for found in UNIT.finditer(text)]
        whole = "".join(token_text(text[start:stop]) for start, stop in spans)
        if filler and (
            all(start in filler for start, _ in spans)
            or self._index.counts([tokens.TITLE + whole, tokens.NAME + whole]).any()
        ):
            filler = set()
        # 的 also occurs inside words, such as 目的地, so it does not set its neighbours apart.
        rest = "".join(" " if at in filler and one != "的" else one for at, one in enumerate(text))
        words = {found.span() for found in _WORD.finditer(rest)}
        return [
            Unit(
                token_text(text[start:stop]),
                self._index.sounds.of(text[start]),
                is_word=(start, stop) in words,
                is_filler=start in filler,
            )
            for start, stop in spans
        ]

    def _spoken(self, text: str) -> Iterator[list[Unit]]:
        """Yield the text with its pinyin and zhuyin cut into syllables. Tones are ignored."""
        choices: list[list[list[Unit]]] = []
        end = 0
        for word in _TYPED_SOUND.finditer(text):
            if cuts := self._index.sounds.cuts(word[0].rstrip("12345")):
                choices.append([self._units(text[end : word.start()])])
                choices.append([[Unit("", (sound,)) for sound in cut] for cut in cuts])
                end = word.end()
        if choices:
            for parts in islice(product(*choices, [self._units(text[end:])]), MAX_CUTS):
                yield [unit for part in parts for unit in part]

    def _corrected(self, text: str) -> str:
        """Correct the misspelt Latin words in a query, such as `pyhton` to `python`.

        A word counts as misspelt if no item contains it. Among the words that are one edit away,
        the word that most items contain replaces it. If the catalogue has no such word, the word
        stays.
        """

        def correct(found: re.Match[str]) -> str:
            if self._index.counts([tokens.LITERAL + found[0]])[0]:
                return found[0]
            words = _one_edit_from(found[0])
            counts = self._index.counts([tokens.LITERAL + word for word in words])
            return words[counts.argmax()] if counts.any() else found[0]

        word = rf"(?<![a-z])[a-z]{{{SHORTEST_CORRECTED},{LONGEST_CORRECTED}}}(?![a-z])"
        return re.sub(word, correct, text, count=MAX_CORRECTED)


def _with_other_numerals(text: str) -> list[str]:
    """Spell the volume number that ends a text in other ways: 三体2 as 三体二 and 三体Ⅱ."""
    if not (volume := _VOLUME.search(text)):
        return []
    return [text[: volume.start()] + numerals[int(volume[1]) - 1] for numerals in _NUMERALS]


def _one_edit_from(word: str) -> list[str]:
    """List the words that differ by one missing, added or wrong letter, or by two swapped ones."""
    words = []
    for place in range(len(word) + 1):
        head, tail = word[:place], word[place:]
        words += [head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]]
        words += [head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])]
    return words


@cache
def _filler() -> re.Pattern[str]:
    """Return a pattern for the words of a query that do not say what is wanted.

    They are 的, a few English words, and the asking and grammatical words at either end of the
    query, such as 我想买, 有没有关于 and 的书.
    """
    grammatical = "|".join(sorted(function_words(), key=lambda word: (-len(word), word)))
    opening = rf"^\W*(?:(?>{_OPENING}|{_AT_EITHER_END}|{grammatical})\W*)+"
    closing = rf"(?:(?>{_CLOSING}|{_AT_EITHER_END})\W*)+$|(?<=\w\w)书$"
    return re.compile(rf"{opening}|{closing}|的|\b(?:{_ENGLISH})\b")


@cache
def _converter(name: str) -> Callable[[str], str]:
    from opencc import OpenCC

    return OpenCC(name).convert
