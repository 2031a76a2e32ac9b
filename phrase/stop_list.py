"""Stop words and shop boilerplate, which extraction ignores. The lists are in stop_list.toml."""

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
"""The most characters in a bracketed sales tag, such as 【限時免運】."""
_OPENING, _CLOSING = tuple(map(ord, "【[")), tuple(map(ord, "】]"))


def stop_keys(own: Iterable[str], dictionary: Iterable[str]) -> set[str]:
    """Return the normalised stop words: the terms that are never extracted or matched as phrases.

    These are the user's `own` stop words, and the built-in stop words except those that the user
    lists in `dictionary`.
    """
    built_in = {*_lists()["stop"], *_lists()["boilerplate"]}
    return built_in.difference(keys_of(dictionary)).union(keys_of(own))


def outside_boilerplate(
    suffixes: SuffixArray, dictionary: Iterable[str], removed: Iterable[str]
) -> Mask:
    """Return a mask of the text that excludes shop boilerplate and the `removed` phrases.

    Boilerplate includes words such as 本書 and sales tags such as 【限時免運】. A term in
    `dictionary` is never treated as boilerplate.
    """
    lists = _lists()
    kept = np.ones(len(suffixes.order), np.bool_)
    suffixes.find(lists["boilerplate"]).mark(kept, value=False)
    talk = suffixes.find(lists["boilerplate"] + lists["sales_talk"])
    _cut_tags(suffixes.corpus.normalised, talk.positions, kept)
    suffixes.find([*lists["lookalikes"], *dictionary]).mark(kept, value=True)
    suffixes.find(removed).mark(kept, value=False)
    return kept


def characters_in(*names: str, size: int = N_SYMBOLS) -> Mask:
    """Return a mask, indexed by code point, of the characters in the named stop_list.toml lists.

    The mask covers the code points below `size`. A mask of all Unicode takes over a megabyte.
    """
    table = np.zeros(size, np.bool_)
    symbols = encode("".join(entry for name in names for entry in _lists()[name]))
    table[symbols[symbols < size]] = True
    return table


@cache
def _lists() -> dict[str, list[str]]:
    text = files(__name__.rpartition(".")[0]).joinpath("stop_list.toml").read_text("utf-8")
    return {name: keys_of(entries.split()) for name, entries in tomllib.loads(text).items()}


@kernel
def _cut_tags(text: Symbols, positions: Indices, kept: Mask) -> None:
    """Set `kept` to false over each short tag in brackets that contains one of the `positions`.

    An example is the sales tag 【限時免運】.
    """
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
    """Test whether a code point is one of the brackets 【】[], or the zero that ends a document."""
    return symbol == 0 or np.int64(symbol) in _OPENING + _CLOSING
