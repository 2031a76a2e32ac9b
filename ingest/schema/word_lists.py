"""The headers, layouts and words that are kept as data, and how spellings are matched to them."""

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
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def header_keys(header: str) -> tuple[str, str]:
    """A header's key with and without a closing remark: `定價(元)`, `ISBN [必填]`, `id:token`."""
    return key(header), key(_REMARK.sub("", header))


@cache
def words(path: str) -> tuple[str, ...]:
    """A list of words.toml, such as `titles.charges`, in both scripts and longest first."""
    found: Any = load("words")
    for name in path.split("."):
        found = found[name]
    return tuple(sorted({*found, *map(simplified, found)}, key=lambda word: (-len(word), word)))


@cache
def keys(path: str) -> frozenset[str]:
    return frozenset(map(key, words(path)))


@cache
def pattern(path: str) -> str:
    """A regular expression for any of these words. Latin words match only whole."""

    def whole(word: str) -> str:
        escaped = re.escape(word).replace(r"\ ", "[ _-]")
        return rf"(?-u:\b){escaped}(?-u:\b)" if re.fullmatch("[a-z].*[a-z]", word) else escaped

    return f"(?i:{'|'.join(map(whole, words(path)))})"
