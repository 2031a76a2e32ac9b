"""Keyword extraction: each document's phrases, ranked by TF-IDF, keyness and position."""

import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from ...core.errors import InputError
from ...core.runtime.progress import step
from ...core.text.keyness import FULL_LENGTH, residual_idf, term_lengths
from ...phrase import Lexicon, Matches, PhraseSettings, extract, match, normaliser
from ...phrase.corpus import checked
from ..content.cluster_weight import document_frequencies, idf

OPENING = 10
"""A phrase counts double at the very start, and half as much again after this many characters."""
CLAUSE_LENGTH = 7
CLAUSE_WEIGHT = 0.6
"""A string of `CLAUSE_LENGTH` characters or more is as often a clause as a term."""


class Keyword(NamedTuple):
    """A key phrase of a document, as `keywords` gives it with `scores=True`."""

    phrase: str
    score: float


@overload
def keywords(
    texts: Iterable[str],
    top: int = 5,
    lexicon: Lexicon | None = None,
    settings: PhraseSettings | None = None,
    *,
    scores: Literal[False] = False,
) -> list[list[str]]: ...
@overload
def keywords(
    texts: Iterable[str],
    top: int = 5,
    lexicon: Lexicon | None = None,
    settings: PhraseSettings | None = None,
    *,
    scores: Literal[True],
) -> list[list[Keyword]]: ...
def keywords(
    texts: Iterable[str],
    top: int = 5,
    lexicon: Lexicon | None = None,
    settings: PhraseSettings | None = None,
    *,
    scores: bool = False,
) -> list[list[str]] | list[list[Keyword]]:
    """Find each document's best phrases. Filler, such as 我們 and 一個, is never one.

    >>> keywords(["機器學習入門", "用机器学习預測股價", "股價與Python"], top=2)
    [['機器學習'], ['机器学习', '股價'], ['Python', '股價']]
    >>> (found,) = keywords(["我們的園藝"], lexicon=Lexicon.of(["我們", "園藝"]), scores=True)
    >>> [(phrase, score > 0) for phrase, score in found]
    [('園藝', True)]

    Args:
        texts: The documents.
        top: The most keywords for each.
        lexicon: The phrases to look for. By default they are found in the texts, where a phrase
            must occur twice, so give one for a few short documents. An extracted lexicon also
            knows which of its phrases are common.
        settings: The `[phrase]` settings for finding them.
        scores: Give each keyword as a `Keyword`, with `phrase` and `score`.

    Returns:
        For each text its keywords, best first, as that text spells them.

    Raises:
        InputError: If `top` is under 1, a document is not text, or both `lexicon` and `settings`
            are given.
    """
    if top < 1:
        raise InputError(f"top is {top}. Ask for at least one keyword.")
    if lexicon is not None and settings is not None:
        raise InputError(
            "settings are for finding a lexicon. Give them or one, not both. "
            "lexicon.amended(settings) adds their dictionary and stop list to a lexicon."
        )
    texts = checked(texts)
    # Copies of one document are not unrelated documents that share a notice.
    copies = {text: row for row, text in enumerate(texts)}
    lexicon = extract(texts, settings) if lexicon is None else lexicon
    with step("Matching phrases"):
        found = match(texts, lexicon, families=[copies[text] for text in texts])
    keys, names, counts = list(found.keys), list(found.names), found.counts
    values = _scores(found, keys, lexicon)
    ranked = np.lexsort((-values, counts.rows))
    best = [
        [
            Keyword(_spelt_as_in(text, names[term], keys[term]), score)
            for term, score in _distinct(counts.indices[cells], values[cells], keys, top)
        ]
        for text, cells in zip(texts, np.split(ranked, counts.indptr[1:])[:-1], strict=True)
    ]
    return best if scores else [[keyword.phrase for keyword in row] for row in best]


def _scores(found: Matches, keys: list[str], lexicon: Lexicon) -> NDArray[np.float64]:
    """score_ij = tf_ij · log((N / df_i) · w_i)^1.5 · keyness_i^¼ · √min(w_i, 4) · position_ij

    N and df count the lexicon's documents with these, so that one document alone has them too.
    """
    counts, lengths = found.counts, term_lengths(keys)
    n_documents, frequencies = int(np.count_nonzero(counts.degrees)), document_frequencies(counts)
    totals = counts.column_sums()
    burstiness = residual_idf(totals, frequencies, n_documents)
    keyness = lexicon.keyness_of(keys, totals, frequencies, burstiness)
    # One document more, or a Latin word that stands in all of them would weigh nothing.
    n_documents += lexicon.n_documents + 1
    rarity = idf(frequencies + lexicon.frequencies_of(keys), lengths, n_documents)
    factors = rarity**1.5 * keyness**0.25 * np.sqrt(np.minimum(lengths, FULL_LENGTH))
    factors[lengths >= CLAUSE_LENGTH] *= CLAUSE_WEIGHT
    position = 1 + OPENING / (OPENING + found.first_positions)
    return counts.weights * factors[counts.indices] * position


def _distinct(
    terms: NDArray, scores: NDArray, keys: list[str], top: int
) -> Iterable[tuple[int, float]]:
    """The first terms with a score that are not part of an earlier one."""
    chosen: dict[int, float] = {}
    for term, score in zip(terms, scores, strict=True):
        if len(chosen) == top or score <= 0:
            break
        if not any(_is_part(keys[term], keys[earlier]) for earlier in chosen):
            chosen[term] = float(score)
    return chosen.items()


def _is_part(key: str, longer: str) -> bool:
    """A Latin term must be a whole word of the longer one: OK of 卡拉OK, not Java of JavaScript."""
    if key not in longer:
        return False
    return not key.isascii() or key in "".join(c if c.isascii() else " " for c in longer).split()


def _spelt_as_in(text: str, name: str, key: str) -> str:
    if name in text:
        return name
    text = unicodedata.normalize("NFC", text)
    start = normaliser().normalise(text).find(key)
    return text[start : start + len(key)] if start >= 0 else name
