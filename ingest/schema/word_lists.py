"""Load the headers, layouts and word lists from this folder's TOML files, and match them."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from ...core.text.script import key, simplified

__all__ = ["header_keys", "key", "keys", "load", "pattern", "words"]

_REMARK = re.compile(r"(?<=.)(?:[(（\[][^()（）]*[)）\]]\W*|:(?:token|float)(?:_seq)?)$")


@cache
def load(name: str) -> dict[str, Any]:
    """Parse and cache the file `{name}.toml` in this folder."""
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def header_keys(header: str) -> tuple[str, str]:
    """Return a header in normalised form twice: whole, and without any trailing remark.

    Examples of trailing remarks are in `定價(元)`, `ISBN [必填]` and `id:token`.
    """
    return key(header), key(_REMARK.sub("", header))


@cache
def words(path: str) -> tuple[str, ...]:
    """Return the word list at a dotted `path` in words.toml, such as `titles.charges`.

    Simplified Chinese spellings are added, and the longest words come first.
    """
    found: Any = load("words")
    for name in path.split("."):
        found = found[name]
    return tuple(sorted({*found, *map(simplified, found)}, key=lambda word: (-len(word), word)))


@cache
def keys(path: str) -> frozenset[str]:
    """Return the word list at `path` in words.toml, as a set of normalised spellings."""
    return frozenset(map(key, words(path)))


@cache
def pattern(path: str) -> str:
    """Return a regular expression that matches any word of the list at `path` in words.toml.

    Case is ignored, and an English word matches only as a whole word.
    """

    def whole(word: str) -> str:
        escaped = re.escape(word).replace(r"\ ", "[ _-]")
        return rf"(?-u:\b){escaped}(?-u:\b)" if re.fullmatch("[a-z].*[a-z]", word) else escaped

    return f"(?i:{'|'.join(map(whole, words(path)))})"
