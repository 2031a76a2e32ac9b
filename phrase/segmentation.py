"""Segment Chinese text into words, with a unigram model and the Viterbi algorithm.

The vocabulary and its counts come from longest-first removal on the same text. One pass is enough:
recounting the words and segmenting again (Viterbi training) changes very few boundaries.
"""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from ..core.runtime.parallel import map_ranges
from .characters import CHARACTERS_PER_TASK
from .occurrences import Occurrences
from .suffix_array import SuffixArray

UNSEEN = 0.5
"""The smoothing count that is added to every word and character."""

# Costs are summed as integers, so that the order of the documents cannot change a cut.
_FIXED_POINT = 2.0**16
_RING = 32
"""The size of the ring buffer of path costs. It must exceed the length of the longest word."""


def inside_words(suffixes: SuffixArray, words: Occurrences, kept: Mask) -> Mask:
    """Split the text into words, and return a mask of the characters that continue a word.

    For 機器 followed by 學習, the mask marks 器 and 習. `words` gives the vocabulary and its
    counts. Single characters are counted where `kept` is true and no word covers them.
    """
    corpus, words = suffixes.corpus, words.found()
    low, high = suffixes.ranges(words.positions[words.offsets[:-1]], words.lengths)
    # Tokens are numbered with the characters first, by code point, and the words after them.
    counts = np.concatenate([corpus.character_counts(words.outside(kept)), words.counts])
    longest = corpus.normalised.astype(np.int32)
    shorter = np.full(corpus.n_symbols + len(low), -1, np.int32)
    _fill_lattice(suffixes.order, low, high, np.argsort(words.lengths), longest, shorter)
    lengths = np.concatenate([np.ones(corpus.n_symbols, np.uint8), words.lengths.astype(np.uint8)])

    costs = (np.log((counts.sum() + 1) / (counts + UNSEEN)) * _FIXED_POINT).astype(np.int32)
    glued = corpus.inside_quantity

    def segment(start: int, stop: int) -> None:
        documents = slice(*corpus.starts[np.searchsorted(corpus.starts, [start, stop])])
        _viterbi(longest[documents], shorter, lengths, costs, glued[documents])

    list(map_ranges(segment, len(glued), CHARACTERS_PER_TASK))
    return glued


@kernel
def _fill_lattice(
    order: Indices,
    low: Indices,
    high: Indices,
    shortest_first: NDArray[np.intp],
    longest: Indices,
    shorter: Indices,
) -> None:
    """Record which words can start at each text position, to prepare for splitting into words.

    `longest` receives the longest word (or single character) at each position. `shorter` receives,
    for each word, the longest word or character that is its prefix. Following `shorter` then visits
    every choice at a position, such as 機器學習, 機器 and 機.

    Word i has the range `low[i]` to `high[i]` in the suffix array `order`. `shortest_first` lists
    the words in order of length.
    """
    first_word = len(shorter) - len(low)
    for word in shortest_first:
        shorter[first_word + word] = longest[order[low[word]]]
        for rank in range(low[word], high[word]):
            longest[order[rank]] = first_word + word


@kernel
def _viterbi(
    longest: Indices,
    shorter: Indices,
    lengths: NDArray[np.uint8],
    costs: Indices,
    glued: Mask,
) -> None:
    """Split the text into the words of lowest total cost, and record the result in `glued`.

    `glued` becomes true at every character of a word except the first. No word may start or end
    inside text that `glued` already marks, such as a number. `longest` gives the longest token
    (word or character) at each position, and `shorter` gives each token's longest prefix that is a
    token, or -1. `lengths` and `costs` are indexed by token.
    """
    # For each position: the lowest cost of the rest of the text, and the best token's length.
    rest = np.zeros(_RING, np.int64)
    steps = np.empty(len(longest), np.uint8)
    for position in range(len(longest) - 1, -1, -1):
        token, best = longest[position], np.iinfo(np.int64).max
        while token >= 0:
            length = np.int64(lengths[token])
            cost = costs[token] + rest[(position + length) % _RING]
            if cost < best and (length == 1 or not (glued[position] or glued[position + length])):
                best, steps[position] = cost, length
            token = shorter[token]
        rest[position % _RING] = best
    position = 0
    while position < len(longest):
        glued[position + 1 : position + steps[position]] = True
        position += np.int64(steps[position])
