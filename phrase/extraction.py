"""Find the phrases of a corpus, longest first, taking each out before its pieces are counted."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..core.arrays import Mask
from ..core.progress import step
from ..core.texts import Texts
from .alphabet import HAN, encode
from .corpus import Corpus, keys_of
from .lexicon import Lexicon
from .remainder import Candidates, Remainder
from .repeats import first_copies
from .settings import PhraseSettings
from .stop_list import outside_boilerplate, stop_keys
from .suffix_array import SuffixArray


def extract(
    texts: Iterable[str], settings: PhraseSettings | None = None, **changes: Any
) -> Lexicon:
    """The key phrases of some documents. A keyword replaces the setting of its name.

    >>> texts = ["機器學習入門", "我愛機器學習。", "用机器学习預測"]
    >>> list(extract(texts))
    [Phrase(phrase='機器學習', count=3, mi=1.0)]
    """
    settings = PhraseSettings(**dict(settings or ()) | changes)
    with step("Sorting the text"):
        suffixes = SuffixArray.of(Corpus.of(texts))
    kept = outside_boilerplate(suffixes, settings.dictionary) & first_copies(suffixes)
    remainder = Remainder(suffixes, kept)
    rows = []
    for length in range(settings.max_length, 1, -1):
        found = remainder.candidates(length, settings.min_count)
        chosen = np.flatnonzero(_passes(found, suffixes, length, settings))
        chosen = chosen[np.argsort(-found.mi[chosen], kind="stable")]
        taken = remainder.take(found.ranks[chosen], length, settings.min_count)
        chosen, taken = chosen[taken.counts > 0], taken.found()
        rows += zip(
            taken.spellings(suffixes.corpus),
            taken.counts.tolist(),
            found.mi[chosen].tolist(),
            strict=True,
        )
    stop = stop_keys(settings.stop, settings.dictionary)
    keys = keys_of(row[0] for row in rows)
    rows = [row for row, key in zip(rows, keys, strict=True) if row[1] and key not in stop]
    rows.sort(key=lambda row: (-row[1], -row[2], row[0]))
    counts, mi = np.array([row[1] for row in rows], np.int64), np.array([row[2] for row in rows])
    return Lexicon(Texts.of(row[0] for row in rows), counts, mi, (), settings)


def _passes(
    found: Candidates, suffixes: SuffixArray, length: int, settings: PhraseSettings
) -> Mask:
    corpus, starts = suffixes.corpus, suffixes.order[found.ranks[:, 0]]
    edges = np.array([starts, starts + length - 1])
    loose = np.isin(corpus.folded[edges], encode("的了和是在与及")).any(axis=0)
    min_mi, min_entropy = (0.3, 1.5) if settings.grain == "words" else (0.1, 0.5)
    if length == 2:
        min_mi, min_entropy = 0.005, 0.5
    return (
        (corpus.kinds[edges] == HAN).all(axis=0)
        & ~loose
        & (found.mi >= min_mi)
        & (np.minimum(found.left_entropy, found.right_entropy) >= min_entropy)
    )
