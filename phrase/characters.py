"""Characters: their normalised forms, their kinds, and how they join into Latin terms.

A Latin term is a word in any script that is written with spaces. It is never split, even if it
contains punctuation: C++, Node.js, COVID-19, Café.
"""

import sys
import unicodedata
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.data.normaliser import Normaliser
from ..core.runtime.jit import kernel
from ..core.runtime.parallel import map_ranges
from ..core.text.script import UNSPACED_RANGES, simplified

Symbols = NDArray[np.uint32]
"""Text as an array of Unicode code points."""
Integer = Any
"""An integer read from an array inside a kernel. NumPy's annotations give it no exact type."""

N_SYMBOLS = sys.maxunicode + 1
OTHER, CHINESE, NAME_DOT, LETTER, DIGIT = range(5)
"""The kinds of character. `kind >= LETTER` tests for a letter or a digit.

`CHINESE` includes Japanese kana. `NAME_DOT` is the dot in a transliterated name, such as 安娜·林.
"""

_NAME_DOTS = "・‧•∙"
_CURLY_APOSTROPHE = "’"
_LAST_HAN = 0x323AF

LONGEST_TERM = 32
"""The most characters in a Latin term. A longer string is usually a web address or a code."""

CHARACTERS_PER_TASK = 1 << 18
"""About this many characters are given to a thread at a time."""

_JOINERS = tuple(map(ord, ".-'&_"))
_DOT, _PLUS, _SHARP, _APOSTROPHE, _S = map(ord, ".+#'s")


def encode(text: str) -> Symbols:
    """Convert a string to an array of code points."""
    # Encoding the text in parts avoids two temporary copies of the whole text.
    symbols = np.empty(len(text), np.uint32)
    for start in range(0, len(text), CHARACTERS_PER_TASK):
        part = slice(start, start + CHARACTERS_PER_TASK)
        symbols[part] = np.frombuffer(text[part].encode("utf-32-le", "replace"), np.uint32)
    return symbols


def decode(symbols: Symbols) -> str:
    """Convert an array of code points to a string."""
    return str(symbols.data, "utf-32-le")


def looked_up(table: NDArray, text: NDArray) -> NDArray:
    """Return `table[text]`, computed on all cores. `text` has one entry for each character."""
    values = np.empty(len(text), table.dtype)

    def fill(start: int, stop: int) -> None:
        values[start:stop] = table.take(text[start:stop])

    list(map_ranges(fill, len(text), CHARACTERS_PER_TASK))
    return values


@cache
def normaliser() -> Normaliser:
    """Return the normaliser that makes spellings match across Chinese script, width and case.

    It replaces each character by exactly one character.

    >>> normaliser().normalise("機器學習 Ｃ＋＋ CAFÉ")
    '机器学习 c++ café'
    """
    table = normalising_table()
    source = np.flatnonzero(table != np.arange(N_SYMBOLS)).astype(np.uint32)
    return Normaliser(source, table[source])


@cache
def normalising_table() -> Symbols:
    """Return an array that maps every code point to its Simplified, half-width, lower-case form."""
    table = np.arange(N_SYMBOLS, dtype=np.uint32)
    han = np.flatnonzero(kinds()[:_LAST_HAN] == CHINESE)
    table[han] = encode(simplified(decode(table[han])))
    for start, stop in (0, 0x3400), (0xA000, 0xAC00), (0xF900, 0x1FC00), (0x2F800, 0x2FA20):
        for point in range(start, stop):
            if (plain := _plain(chr(point))) != chr(point):
                table[point] = ord(plain)
    table[ord("锺")] = ord("钟")  # Publishers print the same name both ways.
    table[encode(_NAME_DOTS)] = ord("·")
    table[ord(_CURLY_APOSTROPHE)] = ord("'")
    # Follow chains such as 麼, 么, 幺 to their ends, so that normalising is idempotent.
    for _ in range(3):
        table = table[table]
    return table


@cache
def kinds() -> NDArray[np.uint8]:
    """Return an array that maps every code point to its kind, such as `CHINESE` or `LETTER`."""
    table = np.full(N_SYMBOLS, OTHER, np.uint8)
    by_category = dict.fromkeys(("Lu", "Ll", "Lt", "Lo", "Mn", "Mc"), LETTER) | {"Nd": DIGIT}
    table[:0x2000] = [by_category.get(unicodedata.category(chr(p)), OTHER) for p in range(0x2000)]
    table[0xAC00:0xD7A4] = LETTER  # Hangul
    for first, last in UNSPACED_RANGES:
        table[first : last + 1] = CHINESE
    table[ord("·")] = NAME_DOT
    return table


def _plain(character: str) -> str:
    """Return a character in half width and lower case, where that form is a single character."""
    narrow = unicodedata.normalize("NFKC", character)
    lower = (narrow if len(narrow) == 1 else character).lower()
    return lower if len(lower) == 1 else character


@kernel
def continues_term(normalised: Symbols, kinds: NDArray[np.uint8]) -> Mask:
    """Mark each character of a Latin-script word or a number, except its first character."""
    inside = np.zeros(len(normalised), np.bool_)
    start = 0
    while start < len(normalised):
        stop = start + 1
        if kinds[start] >= LETTER:
            stop = _term_end(normalised, kinds, start)
            inside[start + 1 : stop] = True
        start = stop
    return inside


@kernel
def _term_end(normalised: Symbols, kinds: NDArray[np.uint8], start: int) -> int:
    """Return the position just after the word or number, such as C++, that begins at `start`."""
    stop = start
    while kinds[stop] >= LETTER or _joins(normalised, kinds, stop):
        stop += 1
    if kinds[stop - 1] == LETTER:
        if normalised[stop] == _PLUS and normalised[stop + 1] == _PLUS:
            return stop + 2
        if normalised[stop] == _SHARP and stop == start + 1:
            return stop + 1
    return stop


@kernel
def _joins(normalised: Symbols, kinds: NDArray[np.uint8], position: int) -> bool:
    """Test whether the punctuation at `position` is part of a Latin term, as in Node.js.

    The dot in "1.Python" and the apostrophe in "Potter's" are not part of a term.
    """
    mark = np.int64(normalised[position])
    if mark not in _JOINERS or kinds[position + 1] < LETTER:
        return False
    if mark == _DOT:
        return kinds[position - 1] == LETTER or kinds[position + 1] != LETTER
    is_possessive = (
        mark == _APOSTROPHE and normalised[position + 1] == _S and kinds[position + 2] < LETTER
    )
    return not is_possessive


@kernel
def term_spans(
    kinds: NDArray[np.uint8], inside: Mask, kept: Mask, shortest: int
) -> tuple[Indices, Indices]:
    """Return the start and the length of each Latin-script word, such as Node.js, in a text.

    `kinds` gives each character's class, such as letter or digit. `inside` marks the characters
    that continue a word, as `continues_term` returns them. A word must contain a letter, have from
    `shortest` to `LONGEST_TERM` characters, and start and end on characters marked in `kept`.
    """
    starts, lengths = [], []
    for start in range(len(kinds) - 1):
        if kinds[start] >= LETTER and not inside[start]:
            stop = start + 1
            while inside[stop]:
                stop += 1
            has_letter = False
            for position in range(start, stop):
                has_letter |= kinds[position] == LETTER
            fits = shortest <= stop - start <= LONGEST_TERM
            if has_letter and fits and kept[start] and kept[stop - 1]:
                starts.append(start)
                lengths.append(stop - start)
    return np.array(starts, np.int32), np.array(lengths, np.int32)
