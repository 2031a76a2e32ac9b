"""The text that remains while phrases are removed from a corpus, longest first."""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel, prefetch
from .characters import Integer, Symbols
from .occurrences import Occurrences
from .suffix_array import SORT_DEPTH, SuffixArray

Lengths = NDArray[np.uint8]

_AHEAD = 32
"""A loop prefetches what it will read this many steps later."""


class RemainingText:
    """Tracks which characters of a corpus can still become part of a phrase.

    Phrases are found longest first. Each phrase's occurrences are then removed from this text, so
    that the phrase's own pieces are not found as shorter phrases.

    Attributes:
        room: For each position, the length of the longest phrase that could still start there.
    """

    def __init__(self, suffixes: SuffixArray, usable: Mask) -> None:
        self._suffixes = suffixes
        # NumPy allocates the large arrays, because it asks for huge pages and Numba does not.
        self.room = np.empty(len(usable), np.uint8)
        _fill_room(usable, SORT_DEPTH, self.room)

    def take(
        self, low: Indices, high: Indices, length: int, min_count: int, glued: Mask
    ) -> Occurrences:
        """Remove some phrases from the text, one after another, and return the removed occurrences.

        Every phrase has `length` characters. Phrase i has the range `low[i]` to `high[i]` in the
        suffix array. An occurrence is skipped if it would split a word: `glued` marks every
        character of a word except the first. A phrase is skipped if fewer than `min_count` of its
        occurrences are left.
        """
        text, taken = self._suffixes.corpus.normalised, self._suffixes.positions_in(low, high)
        offsets = _take(text, self.room, glued, taken, high - low, length, min_count)
        taken.resize(offsets[-1], refcheck=False)
        lengths = np.full(len(low), length, np.int32)
        return Occurrences(offsets, taken, lengths)

    def remove(self, terms: Occurrences) -> None:
        """Exclude the occurrences of `terms` from the text that is still searched for phrases.

        An occurrence may overlap text that was excluded earlier.
        """
        _remove_all(self.room, terms.positions, np.repeat(terms.lengths, terms.counts))


@kernel
def _fill_room(usable: Mask, most: int, room: Lengths) -> None:
    """Write into `room` how many `usable` characters follow each position without a break.

    The count includes the position itself, and stops at `most`.
    """
    run = 0
    for position in range(len(usable) - 1, -1, -1):
        run = min(run + 1, most) * usable[position]
        room[position] = run


@kernel
def _take(
    text: Symbols,
    room: Lengths,
    glued: Mask,
    starts: Indices,
    counts: Indices,
    length: int,
    min_count: int,
) -> NDArray[np.int64]:
    """Remove some phrases from the text that is still searched, and record where they were.

    Each phrase has `length` characters. `starts` holds the `counts[i]` positions of each phrase i
    in turn. `room` holds the length of the longest phrase that could still start at each position,
    and is updated. An occurrence is skipped if it overlaps removed text or would split a word:
    `glued` marks every character of a word except the first. A phrase is skipped if fewer than
    `min_count` of its occurrences are left.

    Overwrites `starts`, and returns `offsets`: phrase i was removed at the positions
    `starts[offsets[i]:offsets[i + 1]]`.
    """
    offsets = np.zeros(len(counts) + 1, np.int64)
    for row, stop in enumerate(np.cumsum(counts)):
        first = last = offsets[row]
        for entry in range(stop - counts[row], stop):
            coming = starts[min(entry + _AHEAD, len(starts) - 1)]
            prefetch(room, coming)
            prefetch(glued, coming)
            start, end = np.uint32(starts[entry]), np.uint32(starts[entry] + length)
            starts[last] = start
            last += (room[start] >= length) & ~glued[start] & ~glued[end]
        if last - first >= min_count and _may_overlap_itself(text, starts[first], length):
            last = first + _keep_apart(starts[first:last], length)
        offsets[row + 1] = last if last - first >= min_count else first
        for entry in range(first, offsets[row + 1]):
            prefetch(room, starts[min(entry + _AHEAD, last - 1)])
            _remove(room, starts[entry], length)
    return offsets


@kernel
def _remove(room: Lengths, start: int, length: int) -> None:
    """Remove the `length` characters at `start` from the text that phrases can be found in.

    `room` holds the longest phrase that could start at each position, and is shortened so that no
    phrase reaches those characters. Phrases are removed longest first, so only the `length - 1`
    positions before `start` need a change.
    """
    for position in range(max(start - length + 1, 0), start + length):
        room[np.uint32(position)] = min(room[np.uint32(position)], max(start - position, 0))


@kernel
def _remove_all(room: Lengths, starts: Indices, lengths: Indices) -> None:
    for entry, start in enumerate(starts):
        _remove(room, start, lengths[entry])


@kernel
def _may_overlap_itself(text: Symbols, start: Integer, length: int) -> bool:
    """Test whether the first character of the string at `start` occurs again in that string.

    If it does not, two occurrences of the string can never overlap.
    """
    overlaps = False
    for offset in range(1, length):
        overlaps |= text[start + offset] == text[start]
    return overlaps


@kernel
def _keep_apart(starts: Indices, length: int) -> int:
    """Move non-overlapping occurrences to the front of `starts`, and return their number.

    Where two occurrences overlap, the earlier one is kept.
    """
    starts.sort()
    n_kept = 0
    for start in starts:
        if n_kept == 0 or start >= starts[n_kept - 1] + length:
            starts[n_kept] = start
            n_kept += 1
    return n_kept
