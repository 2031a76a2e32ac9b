"""Find terms that mix Latin and Chinese characters, such as 維生素C and T恤."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Mask
from ..core.text.terms import stand_as_terms
from .characters import CHINESE, term_spans
from .corpus import Corpus, excerpts
from .ngram_counts import mutual_information
from .occurrences import Occurrences
from .settings import PhraseSettings
from .stop_list import characters_in, stop_keys
from .suffix_array import SORT_DEPTH, SuffixArray

MAX_CHINESE = 5
"""The most Chinese characters on one side of the Latin term."""
MAX_ABBREVIATION = 3
"""Only a Latin term this short may join a single character (pH值), or join across a space (3D
列印).
"""
MAX_WORD_LENGTH = 3
"""The most Chinese characters that are assumed to be a single word."""
MIN_MI = 0.1
"""The least mutual information between the Latin part and the Chinese part."""
MIN_CHINESE_SHARE = 0.3
"""`MIN_MI` is waived if the term has this share of its Chinese word's occurrences. For example,
T is common everywhere, but 恤 occurs mostly in T恤.
"""


class Candidate(NamedTuple):
    """A string that may be a term mixing Latin letters and Chinese, such as T恤 or 維生素C.

    It is one Latin-script word with Chinese characters before or after it.
    """

    key: str
    """The whole string, normalised."""
    before: int
    """The number of Chinese characters before the Latin term."""
    after: int
    """The number of Chinese characters after the Latin term."""


def mixed_terms(
    suffixes: SuffixArray, kept: Mask, glued: Mask, settings: PhraseSettings
) -> tuple[Occurrences, list[float]]:
    """Find the terms that mix Latin letters and Chinese, such as T恤 and 維生素C.

    Returns their occurrences, and each term's mutual information (how strongly its parts hold
    together). A term needs enough mutual information, and varied neighbouring characters. Where two
    terms overlap, the longer wins. Only characters marked in `kept` are used. `glued` marks every
    character of a word except the first.
    """
    corpus = suffixes.corpus
    kept = suffixes.find(settings.dictionary, kept).outside(kept)
    starts, lengths = term_spans(corpus.kinds, corpus.inside_term, kept, 1)
    latin_counts = Counter(excerpts(corpus.normalised, starts, lengths))
    places = _candidates(suffixes, starts, starts + lengths, kept, glued, settings.min_count)
    chinese_counts = _chinese_counts(suffixes, places)
    stop, joining = stop_keys((), ()), characters_in("joining")
    positions, offsets, sizes, scores = [], [0], [], []
    terms = compress(places, stand_as_terms([term.key for term in places]))
    for term in sorted(terms, key=lambda term: (-len(term.key), -len(places[term]), term)):
        size = len(term.key)
        free = [start for start in places[term] if kept[start : start + size].all()]
        if len(free) < settings.min_count:
            continue
        latin = term.key[term.before : size - term.after].strip()
        mi = float(mutual_information(len(free), latin_counts[latin], chinese_counts[term]))
        if len(latin) > 1 and latin in stop:
            continue
        least = _least_mi(term, latin, len(free) / chinese_counts[term], settings)
        entropy = min(_entropy(corpus, np.array(free) + offset, joining) for offset in (-1, size))
        if mi >= least and entropy >= settings.thresholds(size).entropy:
            for start in free:
                kept[start : start + size] = False
            positions += free
            offsets.append(len(positions))
            sizes.append(size)
            scores.append(mi)
    found = Occurrences(
        np.array(offsets, np.int64), np.array(positions, np.int32), np.array(sizes, np.int32)
    )
    return found, scores


def _least_mi(term: Candidate, latin: str, share: float, settings: PhraseSettings) -> float:
    """Return the least mutual information needed to accept a Latin-Chinese term, such as T恤.

    `latin` is the term's Latin part. `share` is the fraction of the Chinese part's occurrences that
    are inside the term.
    """
    least = settings.min_mi or 0
    if share < MIN_CHINESE_SHARE or max(term.before, term.after) > MAX_WORD_LENGTH:
        least = max(least, MIN_MI)
    if len(latin) > MAX_ABBREVIATION:  # A whole Latin word makes the term a compound.
        least = max(least, settings.thresholds(len(term.key)).mi)
    return least


def _candidates(
    suffixes: SuffixArray, starts: Indices, stops: Indices, kept: Mask, glued: Mask, min_count: int
) -> dict[Candidate, list[int]]:
    """Map each possible Latin-Chinese term, such as T恤, to the positions where it starts.

    `starts` and `stops` locate the Latin-script words. Each is extended on either side by whole
    Chinese words, made of characters marked in `kept`. `glued` marks every character of a word
    except the first. A term must occur at least `min_count` times.
    """
    corpus = suffixes.corpus
    places = {}
    short = stops - starts <= MAX_ABBREVIATION
    # A short Latin term may have a space between it and the Chinese part.
    spaced_starts = starts - (short & (corpus.normalised[starts - 1] == ord(" ")))
    spaced_stops = stops + (short & (corpus.normalised[stops] == ord(" ")))
    rights = list(_whole_word_extensions(corpus, spaced_stops, 1, kept, glued))
    for before, left in enumerate(
        _whole_word_extensions(corpus, spaced_starts - 1, -1, kept, glued)
    ):
        for after, right in enumerate(rights):
            possible = left & right
            if before == 1 or after == 1:
                possible &= short
            rows = np.flatnonzero(possible)
            if not (before or after) or len(rows) < min_count:
                continue
            first = spaced_starts[rows] - before if before else starts[rows]
            sizes = (spaced_stops[rows] + after if after else stops[rows]) - first
            spaced = sizes > stops[rows] - starts[rows] + before + after
            fits = (sizes <= SORT_DEPTH) & ~(spaced & (before + after > MAX_WORD_LENGTH))
            first, sizes = first[fits], sizes[fits]
            common = suffixes.counts_up_to(min_count, first, sizes) >= min_count
            keys = excerpts(corpus.normalised, first[common], sizes[common])
            by_key = defaultdict(list)
            for key, start in zip(keys, first[common].tolist(), strict=True):
                by_key[key].append(start)
            for key, found in by_key.items():
                if len(found) >= min_count:
                    places[Candidate(key, before, after)] = found
    return places


def _whole_word_extensions(
    corpus: Corpus, beside: Indices, direction: int, kept: Mask, glued: Mask
) -> Iterator[Mask]:
    """Yield, for each n, a mask of the Latin-script words that can grow by n Chinese characters.

    For example, the T in T恤 can grow by one character to the right. n runs from 0 to
    `MAX_CHINESE`. The n characters must be marked in `kept` and form whole words: `glued` marks
    every character of a word except the first. `beside` is the position next to each Latin word.
    `direction` is 1 to look right, or -1 to look left.
    """
    function = characters_in("never_at_an_edge", "never_first", "never_last", "never_by_latin")
    joining = characters_in("joining")
    unbroken = np.ones(len(beside), np.bool_)
    yield unbroken
    for distance in range(MAX_CHINESE):
        at = (beside + direction * distance).clip(-1, len(kept) - 2)
        symbols = corpus.normalised[at]
        unbroken = unbroken & (corpus.kinds[at] == CHINESE) & kept[at]
        unbroken &= ~joining[symbols]
        # A function character may be part of a word, as in 對焦, but may not be a word alone.
        unbroken &= ~function[symbols] | glued[at] | glued[at + 1]
        boundary = at + 1 if direction > 0 else at
        yield unbroken & ~glued[boundary]


def _chinese_counts(
    suffixes: SuffixArray, places: dict[Candidate, list[int]]
) -> dict[Candidate, int]:
    """Count how often the Chinese part of each Latin-Chinese term (恤 in T恤) occurs in the text.

    If a term has Chinese on both sides, the lower count is used. `places` gives the positions where
    each term starts.
    """
    spans = [(found[0], len(term.key), term.before, term.after) for term, found in places.items()]
    start, size, before, after = np.array(spans, np.int32).reshape(-1, 4).T
    parts = suffixes.counts(start, before), suffixes.counts(start + size - after, after)
    return dict(zip(places, np.minimum(*parts).tolist(), strict=True))


def _entropy(corpus: Corpus, positions: Indices, joining: Mask) -> float:
    """Return the entropy, in nats, of the characters at the given positions.

    Each non-Chinese character, and each `joining` character such as 的, counts as a different
    value, because it shows a word boundary.
    """
    symbols = corpus.normalised[positions]
    alike = (corpus.kinds[positions] == CHINESE) & ~joining[symbols]
    counts = sorted(Counter(symbols[alike].tolist()).values())
    return math.log(len(symbols)) - sum(c * math.log(c) for c in counts) / len(symbols)
