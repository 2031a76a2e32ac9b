"""Chinese script: the ranges of Han characters, Simplified forms, and keys for comparing words."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from typing import cast

HAN_RANGES = (
    (0x3005, 0x3007),
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFD),
)
KANA_RANGES = ((0x3041, 0x3096), (0x30A1, 0x30FA), (0x30FC, 0x30FE))
UNSPACED_RANGES = HAN_RANGES + KANA_RANGES
"""The code points of scripts written without spaces. Japanese kana form phrases as Han does."""

HAN = "".join(f"{first:c}-{last:c}" for first, last in HAN_RANGES)
"""The Han characters, for use inside `[]` in a regular expression."""
UNSPACED = "".join(f"{first:c}-{last:c}" for first, last in UNSPACED_RANGES)
"""The Han characters and kana, for use inside `[]` in a regular expression."""


class _LazyPattern:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def __getattr__(self, name: str) -> object:
        method = getattr(re.compile(self.pattern), name)
        setattr(self, name, method)
        return method


def lazy_pattern(pattern: str) -> re.Pattern[str]:
    """Return a regular expression that is compiled when it is first used.

    Each range of Han characters takes about 4 ms to compile, and a command needs few of them.
    """
    return cast(re.Pattern[str], _LazyPattern(pattern))


_UNSPACED = lazy_pattern(f"[{UNSPACED}]")
_PUNCTUATION = re.compile(r"[^\w+#]+|_")


def simplified(text: str) -> str:
    """Convert text to Simplified Chinese, one character at a time and regardless of context.

    >>> simplified("訂單編號 ID")
    '订单编号 ID'
    """
    if text.isascii():
        return text
    # Line breaks between the characters stop OpenCC from converting whole words.
    converted = _converter()("\n".join(text))
    return converted[::2]


def without_punctuation(text: str) -> str:
    """Remove spaces and punctuation, except + and #, which distinguish C++ from C#."""
    return _PUNCTUATION.sub("", text)


def name_ending(name: str) -> str:
    """Return the last three characters of a name in Chinese script, or any other name unchanged.

    Authors are compared by this ending. It covers a whole Chinese name. It also matches a
    transliterated name with or without the given name: 马尔克斯 and 加西亚·马尔克斯.
    """
    return name[-3:] if _UNSPACED.match(name[-1:]) else name


@cache
def _converter() -> Callable[[str], str]:
    from opencc import OpenCC

    return OpenCC("tw2s").convert


@lru_cache(1 << 12)
def key(text: str) -> str:
    """Return a lookup key for a header or word, ignoring case, width, punctuation and script.

    Spaces are ignored too. Text that has only punctuation is returned unchanged.

    >>> key("Customer_ID "), key("訂單\\n編號") == key("订单编号")
    ('customerid', True)
    """
    lower_case = unicodedata.normalize("NFKC", text).casefold()
    letters_and_digits = re.sub(r"[\W_]", "", lower_case)
    return simplified(letters_and_digits) or text
