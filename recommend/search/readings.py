"""The ways to read a query: as typed, in the other region's words, corrected, or as sounds."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import compress, islice, product
from string import ascii_lowercase
from typing import NamedTuple

from ...core.data.normaliser import Normaliser
from ...core.text.script import lazy_pattern
from ...core.text.volumes import Volume
from . import tokens
from .filler import filler_places
from .index import SearchIndex
from .numerals import DIGITS, NUMERAL, in_digits, in_numerals, volume_in_query, volume_words
from .sounds import MAX_CUTS
from .units import CHARACTERS, LETTERS, UNIT, normalised, token_text

LONGEST_QUERY = 200
MAX_REWORDINGS, MAX_SPOKEN = 8, 6
"""The most readings of one query with a synonym, and as pinyin or zhuyin."""
LONGEST_FILLER_IN_TITLE = 8
"""The most units at the start or the end of a title that may look like filler."""
SHORTEST_CORRECTED, LONGEST_CORRECTED = 4, 15
"""The lengths of the Latin words in which a typing error is corrected."""
MAX_CORRECTED = 4
"""The most words of one query that are corrected."""
TRUST_IN_EQUIVALENT, TRUST_IN_GUESS = 0.85, 0.8
"""The factors on the score of a reading in another region's words or numerals, and of a guess."""

_WHOLE_MARKS = tokens.TITLE, tokens.VOLUME, tokens.NAME
_LONG_PINYIN = re.compile("[a-z]{9,30}")
"""Shorter pinyin is not corrected, because one edit often turns it into another real word."""
_TYPED_SOUND = re.compile("([ㄅ-ㄯ]+|[a-z]+)([1-5](?![0-9]))?")
_WORD = lazy_pattern(
    f"[{CHARACTERS}]+|[{LETTERS}]+[+#]*|[0-9]+(?:[{CHARACTERS}](?![{CHARACTERS}]))?"
)
"""A word of a query. A number and one character after it, such as 3岁, are one word."""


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
    is_strict: bool = False
    """Whether the reading gives no near matches. 三岁 read as 3岁 must not find every volume 3."""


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

    def readings(self, query: str, volume: Volume | None = None) -> list[Reading]:
        """Return the possible interpretations of a search query, starting with the query as typed.

        The other interpretations use synonyms, Taiwan's or the mainland's words, or other numerals,
        or read the letters as pinyin or zhuyin, or correct a typo. `volume` is the volume that the
        query asks for, if any.
        """
        typed = normalised(query, self._normaliser)[:LONGEST_QUERY]
        regional = [
            normalised(text, self._normaliser)[:LONGEST_QUERY]
            for text in self._regional(query, typed)
        ]
        trusts = dict.fromkeys([typed, *islice(self._reworded(typed), MAX_REWORDINGS)], 1.0)
        trusts |= {text: TRUST_IN_EQUIVALENT for text in regional if text not in trusts}
        readings = [Reading(self._units(text), trust) for text, trust in trusts.items()]

        volumes = [text for one in trusts for text in self._by_volume(one)]
        respelt: list[str] = []
        # If the number is certainly a volume, `volumes` already holds its other spellings.
        if not (volumes and volume and volume.certain):
            respelt = [*self._in_digits(typed), *_in_numerals(typed)]
        if not volumes:  # 三体二 has a volume only when it is read as 三体2.
            volumes = [text for one in respelt for text in self._by_volume(one)]
        readings += [
            Reading(self._units(text), TRUST_IN_EQUIVALENT, is_strict=True)
            for text in dict.fromkeys([*volumes, *respelt])
        ]

        spoken = (units for text in [typed, *respelt] for units in self._spoken(text))
        guesses = list(islice(spoken, MAX_SPOKEN))
        if (corrected := self._corrected(typed)) != typed:
            guesses.append(self._units(corrected))
        if (corrected := self._corrected_pinyin(typed)) != typed:
            guesses += self._spoken(corrected)
        if volume:
            # A first volume often has no number, and the rest of the series is the next best thing.
            guesses.append(self._units(f"{volume.stem} {volume.subtitle}"))
        readings += [Reading(units, TRUST_IN_GUESS, is_literal=False) for units in guesses]

        distinct: dict[tuple[Unit, ...], Reading] = {}
        for reading in readings:
            distinct.setdefault(tuple(reading.units), reading)
        return [reading for reading in distinct.values() if reading.units]

    def volume(self, query: str) -> Volume | None:
        """Parse the volume that a query asks for, as in 三体第二部有货吗, or return None."""
        typed = normalised(query, self._normaliser)[:LONGEST_QUERY]
        return self._volume_in(typed) or next(map(self._volume_in, self._in_digits(typed)), None)

    def _volume_in(self, text: str) -> Volume | None:
        return volume_in_query(self._trimmed(text), self._normaliser)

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

    def _by_volume(self, text: str) -> Iterator[str]:
        """Yield the text with its volume spelt as in the index (4) and as in prose (第四)."""
        if volume := self._volume_in(text):
            yield f"{volume.stem} {volume_words(volume)} {volume.subtitle}"
            if volume.first == volume.last > 0:
                yield f"{volume.stem} 第{in_numerals(str(volume.first))[0]} {volume.subtitle}"

    def _in_digits(self, text: str) -> list[str]:
        """Return the text with digits for its Chinese numerals, or nothing if no numeral changes.

        A single numeral usually belongs to an ordinary word, such as 二战. So a single numeral
        changes only if the result is a whole title, or if the catalogue prefers the digit there.
        For example, 三岁 becomes 3岁 if more items contain 3岁 than 三岁.
        """

        def convert(found: re.Match[str]) -> str:
            numeral, digits = found[0], in_digits(found[0])
            before, after = text[: found.start()], text[found.end() :]

            def pair_count(number: str) -> int:
                pairs = {_spelling(before[-1:] + number), _spelling(number + after[:1])}
                pairs.discard(_spelling(number))
                return self._index.counts(tokens.LITERAL + pair for pair in pairs).sum()

            whole = _spelling(before + digits + after)
            is_title = self._index.counts([tokens.TITLE + whole, tokens.VOLUME + whole]).any()
            if len(numeral) > 1 or is_title or pair_count(digits) > pair_count(numeral):
                return digits
            return numeral

        text = self._trimmed(text)
        converted = NUMERAL.sub(convert, text)
        return [converted] if converted != text else []

    def _filler(self, text: str) -> set[int]:
        """Return the positions of the filler in normalised text, such as 我想买.

        Words that look like filler are not filler if they belong to a whole title or name. For
        example, 我们 is not filler in 我想买我们仨.
        """
        filler = filler_places(text)
        if not filler:
            return filler
        spans = [found.span() for found in UNIT.finditer(text)]
        kept = [at for at, (start, _) in enumerate(spans) if start not in filler]
        if not kept:
            return set()
        starts = [start for start, _ in spans[: kept[0] + 1]][-LONGEST_FILLER_IN_TITLE - 1 :]
        stops = [stop for _, stop in spans[kept[-1] :]][: LONGEST_FILLER_IN_TITLE + 1]
        runs = [range(start, stop) for start in starts for stop in stops]
        wholes = [_spelling(text[run.start : run.stop]) for run in runs]
        counts = self._index.counts(mark + whole for whole in wholes for mark in _WHOLE_MARKS)
        is_whole = counts.reshape(len(runs), -1).sum(axis=1) > 0
        return filler.difference(max(compress(runs, is_whole), key=len, default=()))

    def _trimmed(self, text: str) -> str:
        """Return normalised text without the filler at its start and at its end."""
        filler = self._filler(text)
        spans = [found.span() for found in UNIT.finditer(text) if found.start() not in filler]
        return text[spans[0][0] : spans[-1][1]] if filler and spans else text

    def _units(self, text: str) -> list[Unit]:
        """Cut normalised text into characters, Latin words and numbers, and mark the filler."""
        filler = self._filler(text)
        spans = [found.span() for found in UNIT.finditer(text)]
        # 的, 和 and 与 also occur inside words, such as 目的地, so they separate no words.
        gaps = {at for at in filler if text[at] not in "的和与"}
        rest = "".join(" " if at in gaps else one for at, one in enumerate(text))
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
        """Yield the text with its pinyin and zhuyin cut into syllables. Tones are ignored.

        A digit after one syllable is a tone, as in san1. After several it is a number: santi2.
        """
        choices: list[list[list[Unit]]] = []
        end = 0
        for word in _TYPED_SOUND.finditer(text):
            if cuts := self._index.sounds.cuts(word[1]):
                choices.append([self._units(text[end : word.start()])])
                choices.append([[Unit("", (sound,)) for sound in cut] for cut in cuts])
                end = word.end() if len(cuts[0]) == 1 else word.end(1)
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

    def _corrected_pinyin(self, text: str) -> str:
        """Correct one letter in the pinyin of a whole title or name: xiaowangzhi to xiaowangzi."""
        letters = text.replace(" ", "")
        if not _LONG_PINYIN.fullmatch(letters):
            return text
        if self._index.counts([tokens.WHOLE_SOUND + letters, tokens.LITERAL + letters]).any():
            return text
        words = _one_edit_from(letters)
        counts = self._index.counts([tokens.WHOLE_SOUND + word for word in words])
        return words[counts.argmax()] if counts.any() else text


def _spelling(text: str) -> str:
    """Return normalised text as a token spells it, which is without spaces and punctuation."""
    return "".join(map(token_text, UNIT.findall(text)))


def _in_numerals(text: str) -> list[str]:
    """Return the text with its first number written in Chinese numerals, in each possible way."""
    if not (found := DIGITS.search(text)):
        return []
    before, after = text[: found.start()], text[found.end() :]
    return [before + numeral + after for numeral in in_numerals(found[0])]


def _one_edit_from(word: str) -> list[str]:
    """List the words that differ by one missing, added or wrong letter, or by two swapped ones."""
    words = []
    for place in range(len(word) + 1):
        head, tail = word[:place], word[place:]
        words += [head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]]
        words += [head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])]
    return words


@cache
def _converter(name: str) -> Callable[[str], str]:
    from opencc import OpenCC

    return OpenCC(name).convert
