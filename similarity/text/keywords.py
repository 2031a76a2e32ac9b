"""Keyword extraction: each document's phrases, ranked by TF-IDF, keyness and position."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from ...core.errors import InputError
from ...core.runtime.progress import step
from ...core.text.keyness import FULL_LENGTH, residual_idf, term_lengths
from ...phrase import Lexicon, Matches, PhraseSettings, match, normaliser
from ...phrase.corpus import checked
from ...phrase.extraction import keyword_candidates
from ...phrase.spellings import closed_up
from ..content.cluster_weight import document_frequencies, idf

OPENING_LENGTH = 10
"""A phrase scores 2 times at a document's start, and 1.5 times after this many characters."""
CLAUSE_LENGTH = 7
CLAUSE_WEIGHT = 0.6
"""The score factor for a phrase of `CLAUSE_LENGTH` characters or more, which is often a clause."""
PAIR_WEIGHT = 0.65
"""The score factor for a word of two characters, which is rarely specific enough."""
SPAN_GAIN = 1.5
"""What a phrase's score factor gains if the phrase runs from a document's start to its end."""


class Keyword(NamedTuple):
    """A key phrase of a document with its score, as returned by `keywords(scores=True)`."""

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
    """Return the best key phrases of each document.

    Filler, such as 我們, and pieces of clauses, such as 讲述了一个, are left out. A document may
    therefore get fewer than `top` keywords.

    >>> keywords(["機器學習入門", "用机器学习預測股價", "股價與Python"], top=2)
    [['機器學習'], ['机器学习', '股價'], ['Python', '股價']]
    >>> (found,) = keywords(["我們的園藝"], lexicon=Lexicon.of(["我們", "園藝"]), scores=True)
    >>> [(phrase, score > 0) for phrase, score in found]
    [('園藝', True)]

    Args:
        texts: The documents.
        top: The most keywords for each document.
        lexicon: The phrases to look for. By default they are found in the texts, where a phrase
            must occur twice, so pass a lexicon if you have only a few short documents. An
            extracted lexicon also records which phrases are common, which improves the ranking.
        settings: The `[phrase]` settings, used to find phrases if no lexicon is given.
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
    # Put identical documents in one family, so that their text is not mistaken for a notice.
    copies = {text: row for row, text in enumerate(texts)}
    if lexicon is None:
        lexicon = keyword_candidates(texts, settings or PhraseSettings())
    with step("Matching phrases"):
        found = match(texts, lexicon, families=[copies[text] for text in texts])
    keys, names, counts = list(found.keys), list(found.names), found.counts
    values = _scores(found, keys, lexicon, np.array([len(text) for text in texts]))
    terms = list(map(closed_up, keys))
    ranked = np.lexsort((-values, counts.rows))
    best = []
    for row, text in enumerate(texts):
        cells = ranked[counts.indptr[row] : counts.indptr[row + 1]]
        chosen = _distinct(counts.indices[cells], values[cells], terms, top)
        best.append(
            [Keyword(_spelt_as_in(text, names[term], keys[term]), score) for term, score in chosen]
        )
    return best if scores else [[keyword.phrase for keyword in row] for row in best]


def _scores(
    found: Matches, keys: list[str], lexicon: Lexicon, sizes: NDArray
) -> NDArray[np.float64]:
    """Score each term i in each document j, in the order of the entries of `found.counts`.

        score_ij = tf_ij · log((N / df_i) · w_i)^1.5 · keyness_i^¼ · √min(w_i, 4) · position_ij

    w_i is the term's length. N and df include the documents that the lexicon came from, so that
    even a single document can be scored.

    tf is the term's count in the document, df its number of documents, and N the number of all
    documents. Keyness is how likely the term is to name a subject. The position factor is higher
    for a term that first occurs early in the document, and for a term whose occurrences span much
    of the document. `sizes` holds the documents' lengths.
    """
    counts, lengths = found.counts, term_lengths(keys)
    n_documents, frequencies = int(np.count_nonzero(counts.degrees)), document_frequencies(counts)
    totals = counts.column_sums()
    burstiness = residual_idf(totals, frequencies, n_documents)
    keyness = lexicon.keyness_of(keys, totals, frequencies, burstiness)
    # Add one document, so that a Latin word that occurs in every document still has some weight.
    n_documents += lexicon.n_documents + 1
    rarity = idf(frequencies + lexicon.frequencies_of(keys), lengths, n_documents)
    factors = rarity**1.5 * keyness**0.25 * np.sqrt(np.minimum(lengths, FULL_LENGTH))
    factors[lengths >= CLAUSE_LENGTH] *= CLAUSE_WEIGHT
    factors[lengths == 2] *= PAIR_WEIGHT
    firsts = found.first_positions
    position = 1 + OPENING_LENGTH / (OPENING_LENGTH + firsts)
    position *= 1 + SPAN_GAIN * (found.last_positions - firsts) / sizes[counts.rows]
    return counts.weights * factors[counts.indices] * position


def _distinct(
    terms: NDArray, scores: NDArray, keys: list[str], top: int
) -> Iterable[tuple[int, float]]:
    """Return the first `top` terms with their scores, skipping any term inside an earlier term.

    `terms` holds indices into the strings `keys`, and must be sorted best first. Terms without a
    positive score are left out.
    """
    chosen: dict[int, float] = {}
    for term, score in zip(terms, scores, strict=True):
        if len(chosen) == top or score <= 0:
            break
        if not any(_is_part(keys[term], keys[earlier]) for earlier in chosen):
            chosen[term] = float(score)
    return chosen.items()


def _is_part(key: str, longer: str) -> bool:
    """Test whether a term is part of a longer term.

    A Latin term must be a whole word there: OK is part of 卡拉OK, but Java is not part of
    JavaScript.
    """
    if key not in longer:
        return False
    if not key.isascii():
        return True
    latin_words = "".join(c if c.isascii() else " " for c in longer).split()
    return key in latin_words


def _spelt_as_in(text: str, name: str, key: str) -> str:
    """Return a term as `text` spells it, given its usual spelling `name` and normalised `key`."""
    if name in text:
        return name
    text = unicodedata.normalize("NFC", text)
    pattern = "[ ·]?".join(map(re.escape, closed_up(key)))
    found = re.search(pattern, normaliser().normalise(text))
    return text[found.start() : found.end()] if found else name
