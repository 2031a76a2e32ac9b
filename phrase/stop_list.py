"""Stop words and boilerplate, which say nothing about a document. See stop_list.toml."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import numpy as np

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from .characters import N_SYMBOLS, Integer, Symbols, encode
from .corpus import keys_of
from .suffix_array import SuffixArray

LONGEST_TAG = 16
_OPENING, _CLOSING = tuple(map(ord, "【[")), tuple(map(ord, "】]"))


def stop_keys(own: Iterable[str], dictionary: Iterable[str]) -> set[str]:
    """Return the terms that are never reported. The user dictionary outranks built-in lists."""
    built_in = {*_lists()["stop"], *_lists()["boilerplate"]}
    return built_in.difference(keys_of(dictionary)).union(keys_of(own))


def outside_boilerplate(
    suffixes: SuffixArray, dictionary: Iterable[str], removed: Iterable[str]
) -> Mask:
    """The characters that remain without 本書, 【限時免運】, their like, and removed phrases."""
    lists = _lists()
    kept = np.ones(len(suffixes.order), np.bool_)
    suffixes.find(lists["boilerplate"]).mark(kept, False)
    talk = suffixes.find(lists["boilerplate"] + lists["sales_talk"])
    _cut_tags(suffixes.corpus.normalised, talk.positions, kept)
    suffixes.find([*lists["lookalikes"], *dictionary]).mark(kept, True)
    suffixes.find(removed).mark(kept, False)
    return kept


@cache
def characters_in(*names: str) -> Mask:
    """By code point, whether a character is in one of these lists."""
    table = np.zeros(N_SYMBOLS, np.bool_)
    table[encode("".join(entry for name in names for entry in _lists()[name]))] = True
    return table


@cache
def _lists() -> dict[str, list[str]]:
    text = files(__name__.rpartition(".")[0]).joinpath("stop_list.toml").read_text("utf-8")
    return {name: keys_of(entries.split()) for name, entries in tomllib.loads(text).items()}


@kernel
def _cut_tags(text: Symbols, positions: Indices, kept: Mask) -> None:
    for position in positions:
        start = stop = position
        while start > 0 and position - start < LONGEST_TAG and not _ends_tag(text[start]):
            start -= 1
        while stop - start < LONGEST_TAG and not _ends_tag(text[stop]):
            stop += 1
        if np.int64(text[start]) in _OPENING and np.int64(text[stop]) in _CLOSING:
            kept[start:stop] = False


@kernel
def _ends_tag(symbol: Integer) -> bool:
    return symbol == 0 or np.int64(symbol) in _OPENING + _CLOSING
