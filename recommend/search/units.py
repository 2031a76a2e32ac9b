"""Normalise text for search, and cut it into units: Chinese characters, Latin words and numbers."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ...core.data.normaliser import Normaliser
from ...core.text.script import UNSPACED, lazy_pattern

Symbols = NDArray[np.uint32]
"""Text as an array of Unicode code points."""

CHARACTERS = f"{UNSPACED}ㄅ-ㄯ가-힣"
"""The scripts in which each character is a unit: Han, kana, zhuyin and Hangul."""
LETTERS = "a-zß-öø-ɏͰ-ϿЀ-ԯ\u0590-\u1fff"
UNIT = lazy_pattern(f"[{CHARACTERS}]|[{LETTERS}]+[+#]*|[0-9]+")
_NOT_IN_UNIT = lazy_pattern(f"[^{CHARACTERS}{LETTERS}0-9+#\n]+")
_LEADING_ZEROS = re.compile("^0+(?=.)")


def normalised(text: str, normaliser: Normaliser) -> str:
    """Return text in Simplified script, half width and lower case, and without accents."""
    return normaliser.normalise(unicodedata.normalize("NFKC", text)).translate(_unaccented())


def bare(texts: Iterable[str], normaliser: Normaliser) -> list[str]:
    """Return each text normalised, and without spaces and punctuation."""
    lines = "".join(text.replace("\n", " ") + "\n" for text in texts)
    return _NOT_IN_UNIT.sub("", normalised(lines, normaliser)).split("\n")[:-1]


def normalising_table(normaliser: Normaliser) -> Symbols:
    """Map each code point to its normalised form, for texts that are too long for `normalised`."""
    unaccented = np.arange(len(normaliser.table), dtype=np.uint32)
    unaccented[list(_unaccented())] = list(_unaccented().values())
    return unaccented[normaliser.table]


def token_text(unit: str) -> str:
    """Return a character, word or number in the form that the search index uses.

    A number loses its leading zeros and gets a dot in front, so that 1.2 (the numbers 1 and 2)
    differs from 12. Other text is unchanged.

    >>> token_text("007"), token_text("林")
    ('.7', '林')
    """
    return "." + _LEADING_ZEROS.sub("", unit) if "0" <= unit[0] <= "9" else unit


def encode(text: str) -> Symbols:
    return np.frombuffer(bytearray(text, "utf-32-le", "replace"), np.uint32)


def encode_all(texts: Iterable[str]) -> tuple[Symbols, NDArray[np.int64]]:
    """Return texts as one array of code points, with the offset of each text and of the end."""
    texts = list(texts)
    offsets = np.fromiter(accumulate(map(len, texts), initial=0), np.int64)
    return encode("".join(texts)), offsets


@cache
def _unaccented() -> dict[int, int]:
    """Map each accented Latin letter to its plain letter. This also removes pinyin's tone marks."""
    plain = {point: unicodedata.normalize("NFD", chr(point))[0] for point in range(0xC0, 0x250)}
    return {point: ord(letter) for point, letter in plain.items() if letter.isascii()}
