"""Unigram segmentation by the Viterbi algorithm, with words and counts from the text itself.

The counts come from longest-first removal, which is a segmentation already. Counting the tokens
and cutting again, as Viterbi training would, hardly moves a cut.
"""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from .occurrences import Occurrences
from .suffix_array import SuffixArray

UNSEEN = 0.5
"""The count that every word and character has before any is seen."""

# Costs are summed as integers, so that the order of the documents cannot change a cut.
_FIXED_POINT = 2.0**16
_RING = 32
"""The cost from each position to the end is kept only for as far ahead as a word can reach."""


def inside_words(suffixes: SuffixArray, words: Occurrences, kept: Mask) -> Mask:
    """Where a character continues a word. `words` gives the vocabulary and its counts."""
    corpus, words = suffixes.corpus, words.found()
    low, high = suffixes.ranges(words.positions[words.offsets[:-1]], words.lengths)
    # Tokens are numbered with the characters first, by code point, and the words after them.
    longest = corpus.normalised.astype(np.int32)
    shorter = np.full(corpus.n_symbols + len(low), -1, np.int32)
    _fill_lattice(suffixes.order, low, high, np.argsort(words.lengths), longest, shorter)
    lengths = np.concatenate([np.ones(corpus.n_symbols, np.uint8), words.lengths.astype(np.uint8)])

    counts = np.zeros(len(lengths), np.int32)
    np.add.at(counts, corpus.normalised[words.outside(kept)], np.int32(1))
    counts[corpus.n_symbols :] = words.counts
    costs = (np.log((counts.sum() + 1) / (counts + UNSEEN)) * _FIXED_POINT).astype(np.int32)
    glued = corpus.inside_quantity
    _viterbi(longest, shorter, lengths, costs, glued)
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
    """Note the longest token at each position, and the longest token that each word starts with."""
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
    """Glue the characters of each word on the cheapest way that parts none already `glued`."""
    rest, steps = np.zeros(_RING, np.int64), np.empty(len(longest), np.uint8)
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
