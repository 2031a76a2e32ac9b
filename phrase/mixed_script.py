"""Terms of mixed script: a Latin term with the Chinese words beside it, as in 維生素C and T恤."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Mask
from ..core.text.keyness import substance
from .characters import CHINESE, term_spans
from .corpus import Corpus, excerpts
from .ngram_counts import mutual_information
from .occurrences import Occurrences
from .settings import PhraseSettings
from .stop_list import characters_in, stop_keys
from .suffix_array import SORT_DEPTH, SuffixArray

MOST_HAN = 5
"""The most Chinese characters on one side of the Latin term."""
ABBREVIATION = 3
"""Only a Latin term this short joins a lone character (pH值), or across a space (3D 列印)."""
ONE_WORD = 3
"""The most characters that are taken for one word."""
MIN_MI = 0.1
MIN_SHARE = 0.3
"""The MI does not matter if one Chinese word stands with the Latin this often: T is anywhere,
but 恤 is not."""


class Candidate(NamedTuple):
    key: str
    before: int
    """How many Chinese characters stand before the Latin term."""
    after: int


def mixed_terms(
    suffixes: SuffixArray, kept: Mask, glued: Mask, settings: PhraseSettings
) -> tuple[Occurrences, list[float]]:
    """The terms that pass the MI and entropy tests, and the MI of each. The longest go first."""
    corpus, kept = suffixes.corpus, suffixes.find(settings.dictionary, kept).outside(kept)
    starts, lengths = term_spans(corpus.kinds, corpus.inside_term, kept, 1)
    latin_counts = Counter(excerpts(corpus.normalised, starts, lengths))
    places = _candidates(suffixes, starts, starts + lengths, kept, glued, settings.min_count)
    han_counts = _han_counts(suffixes, places)
    taken, scores, stop = [], [], stop_keys((), ())
    for term in sorted(places, key=lambda term: (-len(term.key), -len(places[term]), term)):
        size = len(term.key)
        free = [start for start in places[term] if kept[start : start + size].all()]
        if len(free) < settings.min_count:
            continue
        latin = term.key[term.before : size - term.after].strip()
        mi = float(mutual_information(len(free), latin_counts[latin], han_counts[term]))
        if (len(latin) > 1 and latin in stop) or substance([term.key])[0] < 1:
            continue
        least = _least_mi(term, latin, len(free) / han_counts[term], settings)
        entropy = min(_entropy(corpus, np.array(free) + offset) for offset in (-1, size))
        if mi >= least and entropy >= settings.thresholds(size).entropy:
            for start in free:
                kept[start : start + size] = False
            taken.append((free, size))
            scores.append(mi)
    offsets = np.cumsum([0, *(len(free) for free, _ in taken)])
    positions = np.array([start for free, _ in taken for start in free], np.int32)
    return Occurrences(offsets, positions, np.array([size for _, size in taken], np.int32)), scores


def _least_mi(term: Candidate, latin: str, share: float, settings: PhraseSettings) -> float:
    """`share` is that of the Chinese part's occurrences which the term holds."""
    least = settings.min_mi or 0
    if share < MIN_SHARE or max(term.before, term.after) > ONE_WORD:
        least = max(least, MIN_MI)
    if len(latin) > ABBREVIATION:  # Two terms in their own right make a compound.
        least = max(least, settings.thresholds(len(term.key)).mi)
    return least


def _candidates(
    suffixes: SuffixArray, starts: Indices, stops: Indices, kept: Mask, glued: Mask, min_count: int
) -> dict[Candidate, list[int]]:
    """Where each string that recurs stands between word boundaries."""
    corpus, places = suffixes.corpus, defaultdict(list)
    short = stops - starts <= ABBREVIATION
    spaced_starts = starts - (short & (corpus.normalised[starts - 1] == ord(" ")))
    spaced_stops = stops + (short & (corpus.normalised[stops] == ord(" ")))
    rights = list(_reaches(corpus, spaced_stops, 1, kept, glued))
    for before, left in enumerate(_reaches(corpus, spaced_starts - 1, -1, kept, glued)):
        for after, right in enumerate(rights):
            rows = np.flatnonzero(left & right & (short | (1 not in (before, after))))
            if not (before or after) or len(rows) < min_count:
                continue
            first = spaced_starts[rows] - before if before else starts[rows]
            sizes = (spaced_stops[rows] + after if after else stops[rows]) - first
            spaced = sizes > stops[rows] - starts[rows] + before + after
            fits = (sizes <= SORT_DEPTH) & ~(spaced & (before + after > ONE_WORD))
            first, sizes = first[fits], sizes[fits]
            common = suffixes.counts(first, sizes) >= min_count
            keys = excerpts(corpus.normalised, first[common], sizes[common])
            for key, start in zip(keys, first[common].tolist(), strict=True):
                places[Candidate(key, before, after)].append(start)
    return {term: found for term, found in places.items() if len(found) >= min_count}


def _reaches(corpus: Corpus, beside: Indices, way: int, kept: Mask, glued: Mask) -> Iterator[Mask]:
    """For 0 to `MOST_HAN` characters: which terms have that many beside them, as whole words."""
    function = characters_in("never_at_an_edge", "never_first", "never_last", "never_by_latin")
    unbroken = np.ones(len(beside), np.bool_)
    yield unbroken
    for distance in range(MOST_HAN):
        at = (beside + way * distance).clip(-1, len(kept) - 2)
        symbols = corpus.normalised[at]
        unbroken = unbroken & (corpus.kinds[at] == CHINESE) & kept[at]
        unbroken &= ~characters_in("joining")[symbols]
        # A function character may be part of a word, as in 對焦, but not stand alone.
        unbroken &= ~function[symbols] | glued[at] | glued[at + 1]
        yield unbroken & ~glued[at + (way > 0)]


def _han_counts(suffixes: SuffixArray, places: dict[Candidate, list[int]]) -> dict[Candidate, int]:
    """How often each candidate's Chinese part occurs; the rarer part, if it has two."""
    spans = [(found[0], len(term.key), term.before, term.after) for term, found in places.items()]
    start, size, before, after = np.array(spans, np.int32).reshape(-1, 4).T
    parts = suffixes.counts(start, before), suffixes.counts(start + size - after, after)
    return dict(zip(places, np.minimum(*parts).tolist(), strict=True))


def _entropy(corpus: Corpus, positions: Indices) -> float:
    """That of the characters here. Any but a Chinese one counts as a different neighbour."""
    symbols = corpus.normalised[positions]
    alike = (corpus.kinds[positions] == CHINESE) & ~characters_in("joining")[symbols]
    counts = sorted(Counter(symbols[alike].tolist()).values())
    return math.log(len(symbols)) - sum(c * math.log(c) for c in counts) / len(symbols)
