"""Character tables: each code point's normalised form, and its kind, such as Han or letter."""

import sys
import unicodedata
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.data.normaliser import Normaliser
from ..core.text.script import UNSPACED_RANGES, simplified

Symbols = NDArray[np.uint32]
"""Code points."""
Integer = Any
"""An element of an array inside a kernel, whose type NumPy's annotations lose."""

N_SYMBOLS = sys.maxunicode + 1
BREAK, HAN, NAME_DOT, LETTER, DIGIT = range(5)

_NAME_DOTS = "・‧•∙"
_APOSTROPHE = "’"
_LAST_FOLDED = 0x323AF


def encode(text: str) -> Symbols:
    return np.frombuffer(bytearray(text, "utf-32-le", "replace"), np.uint32)


def decode(symbols: Symbols) -> str:
    return str(symbols.data, "utf-32-le")


@cache
def normaliser() -> Normaliser:
    """Match across script, width and case, one character to one character.

    >>> normaliser().normalise("機器學習 Ｃ＋＋ CAFÉ")
    '机器学习 c++ café'
    """
    table = normalising_table()
    source = np.flatnonzero(table != np.arange(N_SYMBOLS)).astype(np.uint32)
    return Normaliser(source, table[source])


@cache
def normalising_table() -> Symbols:
    """The normalised form of every code point."""
    table = np.arange(N_SYMBOLS, dtype=np.uint32)
    han = np.flatnonzero(kinds()[:_LAST_FOLDED] == HAN)
    table[han] = encode(simplified(decode(table[han])))
    for start, stop in (0, 0x3400), (0xA000, 0xAC00), (0xF900, 0x1FC00), (0x2F800, 0x2FA20):
        for point in range(start, stop):
            if (plain := _plain(chr(point))) != chr(point):
                table[point] = ord(plain)
    table[ord("锺")] = ord("钟")  # Publishers print one name both ways; OpenCC keeps them apart.
    table[encode(_NAME_DOTS)] = ord("·")
    table[ord(_APOSTROPHE)] = ord("'")
    # Follow chains such as 麼, 么, 幺 to their ends, so that normaliser twice changes nothing.
    for _ in range(3):
        table = table[table]
    return table


@cache
def kinds() -> NDArray[np.uint8]:
    """The kind of every code point."""
    table = np.full(N_SYMBOLS, BREAK, np.uint8)
    by_category = dict.fromkeys(("Lu", "Ll", "Lt", "Lo", "Mn", "Mc"), LETTER) | {"Nd": DIGIT}
    table[:0x2000] = [by_category.get(unicodedata.category(chr(p)), BREAK) for p in range(0x2000)]
    table[0xAC00:0xD7A4] = LETTER  # Hangul
    for first, last in UNSPACED_RANGES:
        table[first : last + 1] = HAN
    table[ord("·")] = NAME_DOT
    return table


def _plain(character: str) -> str:
    narrow = unicodedata.normalize("NFKC", character)
    lower = (narrow if len(narrow) == 1 else character).lower()
    return lower if len(lower) == 1 else character
