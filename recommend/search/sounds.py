"""The sounds of Chinese characters, and the syllables in text that is typed as pinyin or zhuyin."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import require, within
from ...core.data.normaliser import Normaliser
from ...core.storage.serialisation import stored

PINYIN, ZHUYIN = 0, 1
LONGEST_SYLLABLE = 6
MAX_SOUNDS = 3
"""The most sounds that are kept for one character."""
MAX_CUTS = 3
"""The most ways in which one word is cut into syllables."""
_N_CHARACTERS = 0xA000
"""Characters beyond Unicode's main block of Han characters are too rare to be found by sound."""


@stored("of_character", "spellings")
@dataclass(frozen=True, eq=False)
class Sounds:
    """The toneless syllables of Mandarin, and the characters that have them.

    The table comes from `pypinyin`. A model stores a copy, because that library is slow to load.
    """

    of_character: NDArray[np.int16]
    """For each normalised code point, its syllables, with the usual one first and -1 after all."""
    spellings: NDArray[np.uint32]
    """For each syllable, the code points of its `PINYIN` and of its `ZHUYIN`, followed by zeros."""

    def of(self, unit: str) -> tuple[str, ...]:
        """Return every pronunciation of the Chinese character `unit`, in pinyin.

        The result is empty if `unit` is something else, such as a Latin word or a number.
        """
        if ord(unit[0]) >= len(self.of_character):
            return ()
        syllables = self.of_character[ord(unit[0])].tolist()
        return tuple(self._written[syllable][PINYIN] for syllable in syllables if syllable >= 0)

    def cuts(self, word: str) -> list[tuple[str, ...]]:
        """Return the ways to cut pinyin or zhuyin into the fewest syllables, each as pinyin.

        For example, fangan gives both fang an and fan gan. An English word usually gives nothing.
        """
        from_place: dict[int, list[tuple[str, ...]]] = {len(word): [()]}
        for start in reversed(range(len(word))):
            cuts = [
                (self._pinyin[word[start:stop]], *rest)
                for stop in range(min(start + LONGEST_SYLLABLE, len(word)), start, -1)
                if word[start:stop] in self._pinyin
                for rest in from_place[stop]
            ]
            fewest = min(map(len, cuts), default=0)
            from_place[start] = [cut for cut in cuts if len(cut) == fewest][:MAX_CUTS]
        return from_place[0]

    @cached_property
    def _written(self) -> list[list[str]]:
        return self.spellings.view(f"U{LONGEST_SYLLABLE + 1}")[:, :, 0].tolist()

    @cached_property
    def _pinyin(self) -> dict[str, str]:
        """Map each way to type a syllable to its pinyin. ü may be typed as v or as u."""
        typed = {pinyin.replace("v", "u"): pinyin for pinyin, _ in self._written}
        return typed | {spelling: both[PINYIN] for both in self._written for spelling in both}

    def check(self) -> None:
        require(
            self.spellings.shape[1:] == (2, LONGEST_SYLLABLE + 1)
            and not self.spellings[:, :, -1].any()
            and within(self.of_character.ravel(), -1, len(self.spellings)),
            "the table of sounds is out of bounds",
        )


def sounds_of(normaliser: Normaliser) -> Sounds:
    """Build the table of sounds for the characters that `normaliser` produces."""
    return _sounds(normaliser.normalise("".join(map(chr, range(_N_CHARACTERS)))))


@lru_cache(1)
def _sounds(normal_forms: str) -> Sounds:
    """Give each character its usual sound, and the other sounds that it has in common words.

    A dictionary also lists sounds that nobody types, which would only add wrong matches.
    """
    from pypinyin.constants import PHRASES_DICT, PINYIN_DICT
    from pypinyin.contrib.tone_convert import to_normal
    from pypinyin.style.bopomofo import converter

    toneless = cache(to_normal)
    in_words = Counter(
        (character, sounds[0])
        for word, word_sounds in PHRASES_DICT.items()
        for character, sounds in zip(word, word_sounds, strict=False)
    )
    heard = [(chr(point), sounds.partition(",")[0]) for point, sounds in PINYIN_DICT.items()]
    # Several characters may share a normal form, whose own usual sound must come first.
    own = [pair for pair in heard if pair[0] == normal_forms[ord(pair[0]) : ord(pair[0]) + 1]]
    by_character: dict[int, dict[str, None]] = defaultdict(dict)
    for character, sound in [*own, *(pair for pair, _ in in_words.most_common()), *heard]:
        is_syllable = not set(toneless(sound)).isdisjoint("aeiouv")  # Not a hum, such as ng.
        if ord(character) < _N_CHARACTERS and is_syllable:
            by_character[ord(normal_forms[ord(character)])][toneless(sound)] = None

    syllables = sorted({sound for sounds in by_character.values() for sound in sounds})
    numbers = {syllable: number for number, syllable in enumerate(syllables)}
    table = np.full((_N_CHARACTERS, MAX_SOUNDS), -1, np.int16)
    for point, sounds in by_character.items():
        if point < _N_CHARACTERS:
            table[point, : len(sounds)] = [numbers[sound] for sound in sounds][:MAX_SOUNDS]
    written = [(one, converter.to_bopomofo(one).rstrip("˙")) for one in syllables]
    spellings = np.array(written, f"U{LONGEST_SYLLABLE + 1}")[:, :, None].view(np.uint32)
    return Sounds(table, spellings)
