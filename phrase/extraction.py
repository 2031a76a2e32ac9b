"""Find the phrases of a corpus, longest first, taking each out before its pieces are counted."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.data.texts import Texts
from ..core.runtime.progress import step
from .boundaries import Boundaries
from .characters import HAN
from .corpus import Corpus, excerpts, keys_of
from .latin import term_spans
from .lexicon import Lexicon
from .ngram_counts import NgramCounts, Ngrams, Numbers
from .occurrences import Occurrences
from .repeats import first_copies, long_repeats
from .settings import PhraseSettings
from .stop_list import outside_boilerplate, stop_keys
from .suffix_array import SuffixArray


class Entries(NamedTuple):
    """Entries of the lexicon, each as a place where it has its commonest spelling."""

    starts: Indices
    lengths: Indices
    counts: NDArray[np.int64]
    mi: Numbers

    @staticmethod
    def of(terms: Occurrences, corpus: Corpus, mi: Numbers | None = None) -> "Entries":
        found = terms.found()
        mi = np.ones(len(found.lengths)) if mi is None else mi[terms.counts > 0]
        return Entries(found.commonest(corpus), found.lengths, found.counts, mi)


def extract(
    texts: Iterable[str], settings: PhraseSettings | None = None, **changes: Any
) -> Lexicon:
    """The key phrases of some documents. A keyword replaces the setting of its name.

    >>> texts = ["機器學習入門", "我愛機器學習。", "用机器学习預測"]
    >>> list(extract(texts))
    [Phrase(phrase='機器學習', count=3, mi=1.0)]
    """
    settings = (settings or PhraseSettings()).overridden(**changes)
    with step("Sorting the text"):
        suffixes = SuffixArray.of(Corpus.of(texts))
    return extract_sorted(suffixes, settings)


def extract_sorted(suffixes: SuffixArray, settings: PhraseSettings) -> Lexicon:
    """The phrases of a sorted corpus, by count and then by MI."""
    corpus, stop = suffixes.corpus, stop_keys(settings.stop, settings.dictionary)
    with step("Finding phrases"):
        kept = outside_boilerplate(suffixes, settings.dictionary, settings.removed)
        kept &= first_copies(suffixes)
        parts = [*_han_phrases(suffixes, kept, settings), *_whole_terms(suffixes, kept, settings)]
        starts, lengths, counts, mi = map(np.concatenate, zip(*parts, strict=True))
        keys = excerpts(corpus.folded, starts, lengths)
        wanted = np.flatnonzero([key not in stop for key in keys])
        best = wanted[np.lexsort((-mi[wanted], -counts[wanted]))]
        phrases = Texts.of(excerpts(corpus.spelled, starts[best], lengths[best]))
        return Lexicon(phrases, counts[best], mi[best], long_repeats(suffixes), settings)


def _han_phrases(suffixes: SuffixArray, kept: Mask, settings: PhraseSettings) -> Iterator[Entries]:
    corpus, ngrams = suffixes.corpus, NgramCounts(suffixes, kept)
    boundaries = Boundaries(ngrams) if settings.method == "default" else None
    dictionary = keys_of(settings.dictionary)

    def take(found: Ngrams, passed: Mask) -> Entries:
        mi, ends = found.mi, corpus.kinds[[found.start, found.start + found.length - 1]]
        passed &= (mi >= settings.thresholds(found.length).mi) & np.all(ends == HAN, axis=0)
        # Of two rivals that overlap, the one with the higher MI goes first.
        chosen = np.flatnonzero(passed)[np.argsort(-mi[passed], kind="stable")]
        return Entries.of(ngrams.take(found, chosen, settings.min_count), corpus, mi[chosen])

    for length in range(settings.max_length, 1, -1):
        due = (key for key in dictionary if min(len(key), settings.max_length) == length)
        ngrams.remove(suffixes.find(due, kept))
        least = settings.thresholds(length)
        found = ngrams.candidates(length, settings.min_count, least.entropy)
        yield take(
            found, boundaries.passed(found, least) if boundaries else np.ones(len(found.low), bool)
        )
    if boundaries:
        # Only now that 目前 and 項目 are gone does it show that the rest of 目 is 目的.
        pairs = ngrams.candidates(2, settings.min_count, settings.thresholds(2).entropy)
        yield take(pairs, boundaries.bound_pairs(pairs))


def _whole_terms(suffixes: SuffixArray, kept: Mask, settings: PhraseSettings) -> Iterator[Entries]:
    """The user's dictionary, and then the Latin terms that stand outside its entries."""
    corpus, kept = suffixes.corpus, kept.copy()
    listed = suffixes.find(sorted(set(keys_of(settings.dictionary))), kept)
    yield Entries.of(listed, corpus)
    listed.mark(kept, False)
    latin = Counter(excerpts(corpus.folded, *term_spans(corpus.kinds, corpus.inside_term, kept)))
    common = sorted(key for key, count in latin.items() if count >= settings.min_count)
    yield Entries.of(suffixes.find(common, kept), corpus)
