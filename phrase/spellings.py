"""Spellings of one term that differ only by a space or a middle dot: R語言 and R 語言."""

from itertools import islice, product

import numpy as np
from numpy.typing import NDArray

from ..core.text.joined_terms import JoinedTerms
from ..core.text.script import UNSPACED, lazy_pattern
from .characters import CHINESE, NAME_DOT
from .corpus import Corpus, excerpts

MAX_SPELLINGS = 16
"""The most combinations of spaces and dots that are tried for one term."""
_GAP = lazy_pattern(f"[ ·](?:(?=[{UNSPACED}])|(?<=[{UNSPACED}].))")


def closed_up(key: str) -> str:
    """Remove each space and middle dot that is beside a Chinese character in a normalised term.

    All spellings of one term give the same result.

    >>> closed_up("哈利·波特"), closed_up("r 语言"), closed_up("machine learning")
    ('哈利波特', 'r语言', 'machine learning')
    """
    return _GAP.sub("", key) if " " in key or "·" in key else key


def spellings_in(corpus: Corpus, keys: list[str]) -> tuple[list[str], NDArray[np.int64]]:
    """List the ways in which a corpus may write each term, with or without spaces and middle dots.

    For example, 哈利波特 may also be written 哈利·波特. `keys` holds the normalised terms. Returns
    `(spellings, offsets)`, where term i has `spellings[offsets[i]:offsets[i + 1]]`.
    """
    gaps = _gaps(corpus)
    joined = JoinedTerms(keys)
    may_vary = joined.holding(np.flatnonzero(joined.pairs_in(gaps) | joined.characters_in(" ·")))

    def spellings(key: str) -> list[str]:
        plain = closed_up(key)
        choices = [
            (character, *(character + gap for gap in gaps.get(plain[at : at + 2], "")))
            for at, character in enumerate(plain)
        ]
        found = {
            key,
            key.replace("·", " "),
            *map("".join, islice(product(*choices), MAX_SPELLINGS)),
        }
        # A pair is no name, so 上海·南京 does not spell 海南.
        return sorted(one for one in found if len(plain) > 2 or one == key or "·" not in one)

    listed, offsets = [], [0]
    for key, varies in zip(keys, may_vary.tolist(), strict=True):
        listed += spellings(key) if varies else (key,)
        offsets.append(len(listed))
    return listed, np.array(offsets)


def _gaps(corpus: Corpus) -> dict[str, str]:
    """Find the pairs of characters that the corpus sometimes writes with a space or a dot between.

    Returns each pair with the separators that were seen, such as · in 利·波. A space between two
    Chinese characters is left out, because such a space divides two terms.
    """
    text, kinds = corpus.normalised, corpus.kinds
    at = np.flatnonzero((text == ord(" ")) | (kinds == NAME_DOT))
    n_chinese = (kinds[at - 1] == CHINESE).astype(int) + (kinds[at + 1] == CHINESE)
    is_gap = np.where(kinds[at] == NAME_DOT, n_chinese > 0, n_chinese == 1)
    at = at[is_gap & (text[at - 1] > 0) & (text[at + 1] > 0)]
    gaps: dict[str, str] = {}
    for before, gap, after in sorted(set(excerpts(text, at - 1, np.full(len(at), 3)))):
        gaps[before + after] = gaps.get(before + after, "") + gap
    return gaps
