"""The positions at which each of several terms occurs in a corpus."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel, prefetch
from ..core.runtime.parallel import map_ranges
from .characters import Symbols
from .corpus import Corpus

TERMS_PER_TASK = 2048
"""This many terms are given to a thread at a time."""
_AHEAD = 32
"""A loop prefetches what it will read this many steps later."""


@dataclass(frozen=True, eq=False)
class Occurrences:
    """The start positions of several terms in a corpus.

    Term i has `lengths[i]` characters, and starts at each of
    `positions[offsets[i]:offsets[i + 1]]`.
    """

    offsets: NDArray[np.int64]
    positions: Indices
    lengths: Indices

    @staticmethod
    def joined(parts: Iterable["Occurrences"]) -> "Occurrences":
        """Concatenate the terms of several `Occurrences`, in order."""
        parts = list(parts)
        counts = np.concatenate([part.counts for part in parts])
        positions = np.concatenate([part.positions for part in parts])
        lengths = np.concatenate([part.lengths for part in parts])
        return Occurrences(np.append(0, np.cumsum(counts)), positions, lengths)

    @property
    def counts(self) -> NDArray[np.int64]:
        """The number of occurrences of each term."""
        return np.diff(self.offsets)

    @property
    def ends(self) -> Indices:
        """The position just after each occurrence."""
        return self.positions + np.repeat(self.lengths, self.counts)

    def found(self) -> "Occurrences":
        """Return only the terms that occur at least once."""
        present = self.counts > 0
        return Occurrences(
            self.offsets[np.append(True, present)], self.positions, self.lengths[present]
        )

    def uncut(self, glued: Mask, exempt: Mask) -> "Occurrences":
        """Drop the occurrences that start or end inside text that must stay whole, like a number.

        `glued` marks every character of such text except the first. Terms marked in `exempt` keep
        all their occurrences.
        """
        cut = (glued[self.positions] | glued[self.ends]) & ~np.repeat(exempt, self.counts)
        offsets = self.offsets - np.searchsorted(np.flatnonzero(cut), self.offsets)
        return Occurrences(offsets, self.positions[~cut], self.lengths)

    def mark(self, mask: Mask, *, value: bool) -> None:
        """Set `mask` to `value` at every character that an occurrence covers."""
        _mark(self.offsets, self.positions, self.lengths, mask, value)

    def outside(self, kept: Mask) -> Mask:
        """Return a copy of `kept`, a mask over the text, set to false where these terms occur."""
        rest = kept.copy()
        self.mark(rest, value=False)
        return rest

    def commonest(self, corpus: Corpus) -> Indices:
        """Return, for each term, a position where it has its most common spelling.

        Every term must occur at least once.
        """

        def choose(start: int, stop: int) -> Indices:
            offsets = self.offsets[start : stop + 1]
            positions = self.positions[offsets[0] : offsets[-1]]
            lengths = self.lengths[start:stop]
            return _commonest(offsets - offsets[0], positions, lengths, corpus.spelled)

        return np.concatenate([*map_ranges(choose, len(self.lengths), TERMS_PER_TASK)])


@kernel
def _mark(offsets: NDArray, positions: Indices, lengths: Indices, mask: Mask, value: bool) -> None:
    for term, length in enumerate(lengths):
        for start in positions[offsets[term] : offsets[term + 1]]:
            mask[start : start + length] = value


@kernel
def _commonest(offsets: NDArray, positions: Indices, lengths: Indices, spelled: Symbols) -> Indices:
    """Find where in the text each term is written in its most common form, such as 學習 or 学习.

    Returns one position for each term. The written forms are compared by hash.
    """
    chosen = np.zeros(len(lengths), np.int32)
    hashes = np.empty(len(positions), np.int64)
    for term, length in enumerate(lengths):
        first, last = offsets[term], offsets[term + 1]
        n_like_first = 0
        for entry in range(first, last):
            prefetch(spelled, positions[min(entry + _AHEAD, len(positions) - 1)])
            code = 0
            for offset in range(length):
                code = code * 1_114_117 + spelled[positions[entry] + offset]
            hashes[entry] = code
            n_like_first += code == hashes[first]
        winner = 0 if 2 * n_like_first > last - first else _mode(hashes[first:last])
        chosen[term] = positions[first + winner]
    return chosen


@kernel
def _mode(values: NDArray[np.int64]) -> int:
    """Return an index of the most common value. In a tie, the lowest value wins."""
    counts = {values[0]: 0}
    best = 0
    for position, value in enumerate(values):
        counts[value] = counts.get(value, 0) + 1
        if (counts[value], -value) > (counts[values[best]], -values[best]):
            best = position
    return best
