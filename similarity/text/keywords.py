"""Each document's best phrases."""

import unicodedata
from collections.abc import Iterable

import numpy as np

from ...core.arrays import Weights
from ...core.errors import InputError
from ...core.runtime.progress import step
from ...phrase import Lexicon, Matches, PhraseSettings, extract, folding, match
from ...phrase.corpus import checked
from ..content.descriptors import descriptor_lengths, descriptor_weights, document_frequencies

FULL_LENGTH = 4
"""Longer phrases make better keywords, up to this many characters."""


def keywords(
    texts: Iterable[str],
    top: int = 5,
    lexicon: Lexicon | None = None,
    settings: PhraseSettings | None = None,
) -> list[list[str]]:
    """Up to `top` phrases for each document, best first, as that document spells them.

    Without a lexicon, the documents and `settings` give one.

    >>> keywords(["機器學習入門", "用机器学习預測股價", "股價與Python"], top=2)
    [['機器學習'], ['机器学习', '股價'], ['股價', 'Python']]
    """
    if top < 1:
        raise InputError(f"top is {top}. Ask for at least one keyword.")
    texts = checked(texts)
    # Copies of one document are not unrelated documents that share a notice.
    copies = {text: row for row, text in enumerate(texts)}
    lexicon = extract(texts, settings) if lexicon is None else lexicon
    with step("Matching phrases"):
        found = match(texts, lexicon, families=[copies[text] for text in texts])
    keys, names, counts = list(found.keys), list(found.names), found.counts
    ranked = counts.indices[np.lexsort((-counts.weights, -_scores(found, keys), counts.rows))]
    return [
        [_spelt_as_in(text, names[term], keys[term]) for term in _distinct(terms, keys, top)]
        for text, terms in zip(texts, np.split(ranked, counts.indptr[1:])[:-1], strict=True)
    ]


def _scores(found: Matches, keys: list[str]) -> Weights:
    """score_ij = d_ij · √(min(w_i, 4) · Σ_j tf_ij / df_i)

    The last factor is high for a phrase that recurs wherever it appears, as a subject does.
    """
    recurrence = found.counts.column_sums() / document_frequencies(found.counts)
    factors = np.sqrt(np.minimum(descriptor_lengths(keys), FULL_LENGTH) * recurrence)
    return descriptor_weights(found.counts, keys).scaled(columns=factors).weights


def _distinct(terms: Iterable[int], keys: list[str], top: int) -> list[int]:
    """The first terms that are not part of an earlier one."""
    chosen: list[int] = []
    for term in terms:
        if not any(_is_part(keys[term], keys[earlier]) for earlier in chosen):
            chosen.append(term)
        if len(chosen) == top:
            break
    return chosen


def _is_part(key: str, longer: str) -> bool:
    return key in (longer.split() if key.isascii() else longer)


def _spelt_as_in(text: str, name: str, key: str) -> str:
    if name in text:
        return name
    text = unicodedata.normalize("NFC", text)
    start = folding().fold(text).find(key)
    return text[start : start + len(key)] if start >= 0 else name
