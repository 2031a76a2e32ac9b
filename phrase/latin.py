"""Terms in scripts that are written with spaces. They stay whole: C++, Node.js, COVID-19, Café."""

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from .characters import LETTER, Symbols

LONGEST_TERM = 32
"""Anything longer is an address or a code."""

_JOINERS = tuple(map(ord, ".-'&_"))
_DOT, _PLUS, _SHARP, _APOSTROPHE, _S = map(ord, ".+#'s")


@kernel
def continues_term(normalised: Symbols, kinds: NDArray[np.uint8]) -> Mask:
    """Mark every character of a term or number but its first."""
    inside = np.zeros(len(normalised), np.bool_)
    start = 0
    while start < len(normalised):
        stop = start + 1
        if kinds[start] >= LETTER:
            stop = _term_end(normalised, kinds, start)
            inside[start + 1 : stop] = True
        start = stop
    return inside


@kernel
def _term_end(normalised: Symbols, kinds: NDArray[np.uint8], start: int) -> int:
    stop = start
    while kinds[stop] >= LETTER or _joins(normalised, kinds, stop):
        stop += 1
    if kinds[stop - 1] == LETTER:
        if normalised[stop] == _PLUS and normalised[stop + 1] == _PLUS:
            return stop + 2
        if normalised[stop] == _SHARP and stop == start + 1:
            return stop + 1
    return stop


@kernel
def _joins(normalised: Symbols, kinds: NDArray[np.uint8], position: int) -> bool:
    """Whether a mark is inside a term. Those in "1.Python" and "Potter's" are not."""
    mark = np.int64(normalised[position])
    if mark not in _JOINERS or kinds[position + 1] < LETTER:
        return False
    if mark == _DOT:
        return kinds[position - 1] == LETTER or kinds[position + 1] != LETTER
    return not (
        mark == _APOSTROPHE and normalised[position + 1] == _S and kinds[position + 2] < LETTER
    )


@kernel
def term_spans(
    kinds: NDArray[np.uint8], inside: Mask, kept: Mask, shortest: int
) -> tuple[Indices, Indices]:
    """The start and length of each term that has a letter and at least `shortest` characters."""
    starts, lengths = [], []
    for start in range(len(kinds) - 1):
        if kinds[start] >= LETTER and not inside[start]:
            stop = start + 1
            while inside[stop]:
                stop += 1
            has_letter = False
            for position in range(start, stop):
                has_letter |= kinds[position] == LETTER
            fits = shortest <= stop - start <= LONGEST_TERM
            if has_letter and fits and kept[start] and kept[stop - 1]:
                starts.append(start)
                lengths.append(stop - start)
    return np.array(starts, np.int32), np.array(lengths, np.int32)
