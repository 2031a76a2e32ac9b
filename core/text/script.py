"""Chinese script: which characters are Han, their Simplified forms, and punctuation."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

HAN_RANGES = (
    (0x3005, 0x3007),
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFD),
)
KANA_RANGES = ((0x3041, 0x3096), (0x30A1, 0x30FA), (0x30FC, 0x30FE))
UNSPACED_RANGES = HAN_RANGES + KANA_RANGES
"""Kana are written without spaces too, so they form phrases as Han characters do."""

HAN, UNSPACED = (
    "".join(f"{first:c}-{last:c}" for first, last in ranges)
    for ranges in (HAN_RANGES, UNSPACED_RANGES)
)
"""The same ranges, to stand between the brackets of a regular expression."""

_UNSPACED = re.compile(f"[{UNSPACED}]")
_PUNCTUATION = re.compile(r"[^\w+#]+|_")


def simplified(text: str) -> str:
    """Each character in its Simplified form, whatever stands beside it.

    >>> simplified("訂單編號 ID")
    '订单编号 ID'
    """
    # With a line break between them, no character changes how its neighbour converts.
    return text if text.isascii() else _converter()("\n".join(text))[::2]


def without_punctuation(text: str) -> str:
    """Only the letters and digits, and the marks that tell C++ from C#."""
    return _PUNCTUATION.sub("", text)


def name_ending(name: str) -> str:
    """A name in Chinese is known by its last three characters.

    That is the whole of a Chinese name, and enough of a foreign one, whose given names come and go
    from one edition to the next: 马尔克斯 is 加西亚·马尔克斯.
    """
    return name[-3:] if _UNSPACED.match(name[-1:]) else name


@cache
def _converter() -> Callable[[str], str]:
    from opencc import OpenCC

    return OpenCC("tw2s").convert


@lru_cache(1 << 12)
def key(text: str) -> str:
    """What is left of a word without case, width, spacing, punctuation and script.

    >>> key("Customer_ID "), key("訂單\\n編號") == key("订单编号")
    ('customerid', True)
    """
    return simplified(re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())) or text
