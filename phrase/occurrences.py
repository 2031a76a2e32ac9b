"""The places in a corpus where each of several terms stands."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from .characters import Symbols
from .corpus import Corpus


@dataclass(frozen=True, eq=False)
class Occurrences:
    """Term i starts at each of `positions[offsets[i]:offsets[i + 1]]`."""

    offsets: NDArray[np.int64]
    positions: Indices
    lengths: Indices

    @staticmethod
    def joined(parts: Iterable["Occurrences"]) -> "Occurrences":
        counts, positions, lengths = map(
            np.concatenate, zip(*((p.counts, p.positions, p.lengths) for p in parts), strict=True)
        )
        return Occurrences(np.append(0, np.cumsum(counts)), positions, lengths)

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @property
    def ends(self) -> Indices:
        """The position after each occurrence."""
        return self.positions + np.repeat(self.lengths, self.counts)

    def found(self) -> "Occurrences":
        """Only the terms that stand somewhere."""
        present = self.counts > 0
        return Occurrences(
            self.offsets[np.append(True, present)], self.positions, self.lengths[present]
        )

    def uncut(self, glued: Mask, exempt: Mask) -> "Occurrences":
        """Without those that start or end between `glued` characters, but for `exempt` terms."""
        cut = (glued[self.positions] | glued[self.ends]) & ~np.repeat(exempt, self.counts)
        offsets = self.offsets - np.searchsorted(np.flatnonzero(cut), self.offsets)
        return Occurrences(offsets, self.positions[~cut], self.lengths)

    def mark(self, mask: Mask, value: bool) -> None:
        """Set every character of every occurrence."""
        _mark(self.offsets, self.positions, self.lengths, mask, value)

    def outside(self, kept: Mask) -> Mask:
        """The kept characters that no occurrence covers."""
        rest = kept.copy()
        self.mark(rest, False)
        return rest

    def commonest(self, corpus: Corpus) -> Indices:
        """Where each term has its commonest spelling. Every term must stand somewhere."""
        return _commonest(self.offsets, self.positions, self.lengths, corpus.spelled)


@kernel
def _mark(offsets: NDArray, positions: Indices, lengths: Indices, mask: Mask, value: bool) -> None:
    for term, length in enumerate(lengths):
        for start in positions[offsets[term] : offsets[term + 1]]:
            mask[start : start + length] = value


@kernel
def _commonest(offsets: NDArray, positions: Indices, lengths: Indices, spelled: Symbols) -> Indices:
    chosen = np.zeros(len(lengths), np.int32)
    hashes = np.empty(len(positions), np.int64)
    for term, length in enumerate(lengths):
        first, last = offsets[term], offsets[term + 1]
        n_like_first = 0
        for entry in range(first, last):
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
    """A position of the commonest value; the lowest value wins a tie."""
    counts = {values[0]: 0}
    best = 0
    for position, value in enumerate(values):
        counts[value] = counts.get(value, 0) + 1
        if (counts[value], -value) > (counts[values[best]], -values[best]):
            best = position
    return best
