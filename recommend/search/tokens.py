"""Turn the catalogue's texts into tokens, and tokens into 64-bit keys.

A token is a string: one mark that gives its kind, and then the text of its units without spaces.
So SK-II and skii share a token, and so do xi an and xian. The catalogue's tokens are never made as
strings. A kernel computes their keys straight from the text, and `keys_of` gives a query's keys.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Indices, Mask
from ...core.runtime.jit import kernel
from .units import CHARACTERS, LETTERS, Symbols, encode_all

Keys = NDArray[np.uint64]

LITERAL = "="
"""One unit, or two units in a row."""
SOUND = "~"
"""The pinyin of one character, or of two characters in a row."""
PREFIX = "^"
"""The start of a Latin word, of at least `SHORTEST_PREFIX` letters."""
IN_PROSE = "?"
"""One character in a description. Most characters are indexed there only in pairs."""
TITLE, NAME, ID = "TNI"
"""A whole value. A name is that of an author, a series or a publisher."""
VOLUME = "V"
"""A whole title with its volume written in digits, such as 霧港 2 for 霧港（貳）."""
SHORTENED = "-"
"""A whole title without one of its characters."""
WHOLE_SOUND = "S"
"""The usual pinyin of a whole title, name or key phrase."""
INITIALS = "A"
"""The first letter of the pinyin of each character in a whole title or name."""

SHORTEST_PREFIX, LONGEST_PREFIX = 3, 12
LONGEST_SHORTENED = 10
"""A longer title has enough pairs to be found with a wrong or missing character."""
_OTHER, _PAUSE, CHARACTER, _LETTER, _DIGIT = range(5)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_START = np.uint64(0x243F6A8885A308D3)


class Alphabet(NamedTuple):
    """What the kernels know about each code point."""

    classes: NDArray[np.uint8]
    is_rare: Mask
    """Whether the character gets an `IN_PROSE` token."""
    sounds: NDArray[np.int16]
    spellings: NDArray[np.uint32]


@cache
def character_classes() -> NDArray[np.uint8]:
    """Classify each code point as a character, a letter, a digit, a pause or something else.

    A pause is punctuation such as a comma. Words on its two sides are not indexed as a pair.
    """
    classes = np.full(0x110000, _OTHER, np.uint8)
    every_character = np.arange(0x40000, dtype=np.uint32).tobytes().decode("utf-32-le", "replace")
    members = {_PAUSE: "|>,;!?。、\n", CHARACTER: CHARACTERS, _LETTER: LETTERS, _DIGIT: "0-9"}
    for number, characters in members.items():
        for run in re.finditer(f"[{characters}]+", every_character):
            classes[run.start() : run.end()] = number
    return classes


def droppable_places(length: int) -> range:
    """Return the positions in a title of this length where a shopper may leave out a character.

    A title of three characters may lose only the middle one, because two neighbouring characters of
    a title are usually another word.
    """
    if length == 3:
        return range(1, 2)
    return range(length if 3 < length <= LONGEST_SHORTENED else 0)


def keys_of(tokens: Iterable[str]) -> Keys:
    """Hash each token to the 64-bit number by which the search index looks the token up.

    A token is a piece of searchable text after a mark that gives its kind, such as `=三体` for two
    characters in a row. The index stores only hashes, so a query's tokens must be hashed too.
    """
    return _hash_all(*encode_all(tokens))


@kernel
def _hash_all(symbols: Symbols, offsets: NDArray[np.int64]) -> Keys:
    keys = np.full(len(offsets) - 1, _START)
    for token in range(len(keys)):
        for place in range(offsets[token], offsets[token + 1]):
            keys[token] = _with_symbol(keys[token], symbols[place])
    return keys


@kernel
def part_keys(
    symbols: Symbols, offsets: NDArray[np.int64], alphabet: Alphabet, is_prose: bool
) -> tuple[Keys, Indices, Indices]:
    """Hash every character, word and neighbouring pair in some normalised texts, for the index.

    Also returns each text's number of hashes, and its length in characters and words. A description
    (`is_prose`) gets no hashes of sounds or prefixes, because a long text holds nearly all of them.
    """
    classes, sounds = alphabet.classes, alphabet.sounds
    most_per_symbol = 2 if is_prose else 2 + sounds.shape[1] * (1 + sounds.shape[1])
    keys, n_keys = np.empty(most_per_symbol * len(symbols), np.uint64), 0
    counts, lengths = np.zeros(len(offsets) - 1, np.int32), np.zeros(len(offsets) - 1, np.int32)
    literal = _with_symbol(_START, ord(LITERAL))
    for text in range(len(counts)):
        start, end, first_key = offsets[text], offsets[text + 1], n_keys
        before, key_before = 0, literal  # The first symbol and the key of the previous unit.
        while start < end:
            symbol, stop = int(symbols[start]), start + 1
            kind = classes[symbol]
            if kind == _PAUSE:
                before = 0
            elif kind != _OTHER:
                if kind == CHARACTER:
                    key, pair = _with_symbol(literal, symbol), _with_symbol(key_before, symbol)
                else:
                    stop = _word_end(symbols, start, end, classes)
                    key = _with_word(literal, symbols[start:stop])
                    pair = _with_word(key_before, symbols[start:stop])
                if before:
                    keys[n_keys], n_keys = pair, n_keys + 1
                if not is_prose or kind != CHARACTER:
                    keys[n_keys], n_keys = key, n_keys + 1
                elif alphabet.is_rare[symbol]:
                    keys[n_keys] = _with_symbol(_with_symbol(_START, ord(IN_PROSE)), symbol)
                    n_keys += 1
                if not is_prose:
                    n_keys += _write_prefixes(keys[n_keys:], symbols[start:stop], kind)
                    n_keys += _write_sounds(keys[n_keys:], before, symbol, alphabet)
                before, key_before = symbol, key
                lengths[text] += 1
            start = stop
        counts[text] = n_keys - first_key
    return keys[:n_keys], counts, lengths


@kernel
def whole_keys(
    symbols: Symbols, offsets: NDArray[np.int64], alphabet: Alphabet, mark: int
) -> tuple[Keys, Keys]:
    """Return two hashes for each text, such as a title: one of its characters, one of its pinyin.

    `mark` says which kind of text it is, such as `TITLE`, and is part of the first hash.
    """
    written = np.full(len(offsets) - 1, _with_symbol(_START, mark))
    spoken = np.full(len(offsets) - 1, _with_symbol(_START, ord(WHOLE_SOUND)))
    for text in range(len(written)):
        start, end = offsets[text], offsets[text + 1]
        while start < end:
            symbol, stop = symbols[start], start + 1
            if alphabet.classes[symbol] > CHARACTER:
                stop = _word_end(symbols, start, end, alphabet.classes)
            if alphabet.classes[symbol] >= CHARACTER:
                written[text] = _with_word(written[text], symbols[start:stop])
                sound = alphabet.sounds[symbol, 0] if symbol < len(alphabet.sounds) else -1
                if sound >= 0:
                    spoken[text] = _with_pinyin(spoken[text], alphabet.spellings, sound)
                else:
                    spoken[text] = _with_word(spoken[text], symbols[start:stop])
            start = stop
    return written, spoken


@kernel
def _write_prefixes(keys: Keys, word: Symbols, kind: int) -> int:
    """Write a hash into `keys` for each beginning of a Latin word, and return how many.

    That lets `pyth` find `python`. A number gets none.
    """
    lengths = range(SHORTEST_PREFIX, min(len(word), LONGEST_PREFIX + 1) if kind == _LETTER else 0)
    for place, length in enumerate(lengths):
        keys[place] = _with_word(_with_symbol(_START, ord(PREFIX)), word[:length])
    return len(lengths)


@kernel
def _write_sounds(keys: Keys, before: int, symbol: int, alphabet: Alphabet) -> int:
    """Write the hashes that let pinyin find the character `symbol`, and return how many.

    `keys` receives a hash for each pronunciation of `symbol`, and a hash for each way to pronounce
    the previous character, `before`, followed by `symbol`.
    """
    sounds, spellings = alphabet.sounds, alphabet.spellings
    start, n_keys = _with_symbol(_START, ord(SOUND)), 0
    for own in range(sounds.shape[1] if symbol < len(sounds) else 0):
        if sounds[symbol, own] < 0:
            break
        keys[n_keys], n_keys = _with_pinyin(start, spellings, sounds[symbol, own]), n_keys + 1
        for other in range(sounds.shape[1] if before < len(sounds) else 0):
            if sounds[before, other] < 0:
                break
            first = _with_pinyin(start, spellings, sounds[before, other])
            keys[n_keys], n_keys = _with_pinyin(first, spellings, sounds[symbol, own]), n_keys + 1
    return n_keys


@kernel
def _word_end(symbols: Symbols, start: int, end: int, classes: NDArray[np.uint8]) -> int:
    """Return the position after the Latin word or the number that begins at `start`."""
    kind, stop = classes[symbols[start]], start + 1
    while stop < end and classes[symbols[stop]] == kind:
        stop += 1
    while kind == _LETTER and stop < end and symbols[stop] in (ord("+"), ord("#")):
        stop += 1
    return stop


@kernel
def _with_word(key: np.uint64, word: Symbols) -> np.uint64:
    """Add one Latin word or number to a running hash, and return the new hash.

    The word is spelt as `token_text` spells it, so that a query gives the same hash.
    """
    start = 0
    if ord("0") <= word[0] <= ord("9"):
        key = _with_symbol(key, ord("."))
        while start < len(word) - 1 and word[start] == ord("0"):
            start += 1
    for place in range(start, len(word)):
        key = _with_symbol(key, word[place])
    return key


@kernel
def _with_pinyin(key: np.uint64, spellings: NDArray[np.uint32], syllable: int) -> np.uint64:
    place = 0
    while spellings[syllable, 0, place]:
        key, place = _with_symbol(key, spellings[syllable, 0, place]), place + 1
    return key


@kernel
def _with_symbol(key: np.uint64, symbol: int) -> np.uint64:
    """Mix the code point `symbol` into the running hash `key`, and return the new hash.

    The high bits of the result depend on every code point that has been mixed in so far.
    """
    return (key ^ (key >> np.uint64(32)) ^ np.uint64(symbol)) * _MULTIPLIER
