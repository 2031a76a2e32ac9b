"""Keyness: a score for how likely a phrase is to name a subject.

A subject is frequent, and its occurrences cluster in few documents. Residual IDF (Church and Gale,
1995) measures that clustering. With df as the number of documents that contain the phrase:

    keyness = (min(residual IDF, 1.5) + 0.4) · log(1 + √(count · df)) · df / (df + 0.3) · length

Callers multiply this by the verdict of `terms.py`, so filler and pieces of clauses score zero. This
module is in `core` because a storage migration needs it too.
"""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from .script import UNSPACED, lazy_pattern

FULL_LENGTH = 4
"""Longer phrases are more specific, up to this many characters."""
MAX_BURSTINESS = 1.5
"""The cap on residual IDF. A higher value usually marks a person's name in one long synopsis."""
BASE_BURSTINESS = 0.4
"""Added to residual IDF, so that a phrase scores even if it never repeats within a document, as
in a list of titles.
"""

_CHINESE = lazy_pattern(f"[{UNSPACED}]+")
_CHARACTER_OR_WORD = lazy_pattern(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def term_lengths(keys: Iterable[str]) -> NDArray[np.float32]:
    """Return the length of each term, counting each Chinese character or Latin word as one.

    >>> term_lengths(["机器学习", "python", "c++ 入门", "+"]).tolist()
    [4.0, 1.0, 3.0, 1.0]
    """
    parts = (key if _CHINESE.fullmatch(key) else _CHARACTER_OR_WORD.findall(key) for key in keys)
    return np.fromiter(map(len, parts), np.float32).clip(min=1)


def residual_idf(counts: NDArray, frequencies: NDArray, n_documents: int) -> NDArray[np.float64]:
    """Measure how strongly each term's occurrences cluster in few documents.

        residual IDF = max(0, log(expected documents / actual documents))

    `counts` holds each term's occurrences, and `frequencies` its actual number of documents. The
    expected number assumes that the occurrences fall into documents at random.
    """
    n_documents = max(n_documents, 1)
    expected = -n_documents * np.expm1(-counts / n_documents)
    return np.log(np.maximum(expected / np.maximum(frequencies, 1), 1))


def keyness(
    keys: list[str],
    counts: NDArray,
    frequencies: NDArray,
    burstiness: NDArray | float = 0.0,
) -> NDArray[np.float64]:
    """Score how likely each normalised term is to name a subject.

    `counts` holds each term's occurrences, and `frequencies` its number of documents. `burstiness`
    says how strongly its occurrences cluster in few documents (its residual IDF).
    """
    counts, frequencies = np.maximum(counts, 1.0), np.maximum(frequencies, 1.0)
    weight = np.log1p(np.sqrt(counts * np.minimum(frequencies, counts)))
    # Lower the score of a term in very few documents: it is their jargon, not a shared subject.
    spread = frequencies / (frequencies + 0.3)
    lengths = term_lengths(keys).clip(2, FULL_LENGTH)
    clustering = np.minimum(burstiness, MAX_BURSTINESS) + BASE_BURSTINESS
    return clustering * weight * spread * lengths


def evidence(counts: NDArray) -> NDArray[np.float64]:
    """Return a factor that lowers the score of phrases with fewer than four occurrences.

    Most phrases that are so rare were extracted by chance.

    >>> evidence(np.array([2, 3, 4, 50])).round(2).tolist()
    [0.11, 0.44, 1.0, 1.0]
    """
    return ((counts.clip(2, 4) - 1) / 3) ** 2


def function_words() -> frozenset[str]:
    """Return the Chinese pronouns, conjunctions and other function words, normalised."""
    return word_list("function_words")


@cache
def word_list(name: str) -> frozenset[str]:
    """Read the named list of Chinese grammatical words, such as `light_verbs`, from filler.toml."""
    text = files(__name__.rpartition(".")[0]).joinpath("filler.toml").read_text("utf-8")
    words = tomllib.loads(text)[name]
    # The normaliser turns 么 into 幺, so include both spellings.
    return frozenset(f"{words} {words.replace('么', '幺')}".split())
