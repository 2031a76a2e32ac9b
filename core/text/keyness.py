"""Keyness by residual IDF (Church and Gale, 1995): a subject is frequent, and comes in bursts.

    keyness = (min(residual IDF, 1.5) + 0.4) · log(1 + √(count · df)) · df / (df + 0.3) · length

It lives here because a migration needs it too. Filler, such as 我們 and 一個, has no keyness.
"""

import re
import tomllib
from collections.abc import Container, Iterable
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from .patterns import QUANTITY
from .script import UNSPACED

FULL_LENGTH = 4
"""Longer phrases are more specific, up to this many characters."""
MOST_BURSTY = 1.5
"""Past this, a higher residual IDF shows only a character in one long synopsis."""
EVEN = 0.4
"""What a phrase is worth that does not bunch at all, as none can in a list of titles."""
PART_FILLER = 0.1
"""What is left to a lone character, or a phrase with a function word at an end: 如何改變."""

_FRAGMENT = re.compile("^(?:[的了是]|[着把].$|一[个位种群本篇])|[的了是你她]$")
"""A particle, a pronoun or an article at an end: 著走, 打造你, 一個男人."""
_UNIT = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def term_lengths(keys: Iterable[str]) -> NDArray[np.float32]:
    """A Chinese character counts as one, and so does a whole Latin word.

    >>> term_lengths(["机器学习", "python", "c++ 入门", "+"]).tolist()
    [4.0, 1.0, 3.0, 1.0]
    """
    return np.fromiter((len(_UNIT.findall(key)) or 1 for key in keys), np.float32)


def substance(keys: Iterable[str], listed: Container[str] = ()) -> NDArray[np.float64]:
    """Score each normalised term from 0 (filler) to 1. A `listed` term is never filler.

    >>> substance(["我们", "第三章", "如何改变", "推理小说"]).tolist()
    [0.0, 0.0, 0.1, 1.0]
    """
    function, filler = function_words(), _words("light_words") | function_words()

    def of(key: str) -> float:
        if key in listed:
            return 1
        if key in filler or QUANTITY.fullmatch(key):
            return 0
        ends = key[:2], key[:3], key[-2:], key[-3:]
        whole = len(key) > 1 and function.isdisjoint(ends) and not _FRAGMENT.search(key)
        return 1 if whole else PART_FILLER

    return np.fromiter(map(of, keys), np.float64)


def residual_idf(counts: NDArray, frequencies: NDArray, n_documents: int) -> NDArray[np.float64]:
    """log(the documents that so many occurrences would fall in by chance / those that they do)"""
    n_documents = max(n_documents, 1)
    expected = -n_documents * np.expm1(-counts / n_documents)
    return np.log(np.maximum(expected / np.maximum(frequencies, 1), 1))


def keyness(
    keys: list[str],
    counts: NDArray,
    frequencies: NDArray,
    burstiness: NDArray | float = 0.0,
    listed: Container[str] = (),
) -> NDArray[np.float64]:
    """The score of normalised terms that occur `counts` times, in `frequencies` documents."""
    counts, frequencies = np.maximum(counts, 1.0), np.maximum(frequencies, 1.0)
    weight = np.log1p(np.sqrt(counts * np.minimum(frequencies, counts)))
    # What one document keeps saying is its own jargon, and no subject of the collection.
    spread = frequencies / (frequencies + 0.3)
    lengths = term_lengths(keys).clip(2, FULL_LENGTH)
    bunched = np.minimum(burstiness, MOST_BURSTY) + EVEN
    return bunched * weight * spread * lengths * substance(keys, listed)


def evidence(counts: NDArray) -> NDArray[np.float64]:
    """The share of its keyness that a phrase keeps in a lexicon, where most rare ones are chance.

    >>> evidence(np.array([2, 3, 4, 50])).round(2).tolist()
    [0.11, 0.44, 1.0, 1.0]
    """
    return ((counts.clip(2, 4) - 1) / 3) ** 2


def function_words() -> frozenset[str]:
    """Pronouns, conjunctions and their like, normalised."""
    return _words("function_words")


@cache
def _words(name: str) -> frozenset[str]:
    text = files(__name__.rpartition(".")[0]).joinpath("filler.toml").read_text("utf-8")
    words = tomllib.loads(text)[name]
    # The normaliser takes 么 one step further, to 幺.
    return frozenset(f"{words} {words.replace('么', '幺')}".split())
