"""Find the numbers with their units, such as 2000年, in a whole corpus."""

import re
from itertools import chain

import numpy as np

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from ..core.text.patterns import QUANTITY, QUANTITY_STARTS
from .characters import N_SYMBOLS, Symbols, decode, encode

_LOOKBEHIND = 2
"""How many characters before a quantity the pattern reads: 星期 in 星期一."""


def quantity_positions(text: Symbols) -> Indices:
    """Find each number with a unit, and return the positions of its characters after the first.

    For 2000年, these are the positions of 000年. `text` must be normalised. The regular expression
    is slow, so it is run only on the parts of the text that could hold such a number.
    """
    starting, continuing = np.zeros((2, N_SYMBOLS), np.bool_)
    starting[encode(QUANTITY_STARTS)] = continuing[encode(QUANTITY.pattern)] = True
    read = _stretches(text, starting, continuing)
    found = QUANTITY.finditer(decode(text[read]))
    bounds = np.fromiter(chain.from_iterable(map(re.Match.span, found)), np.int64)
    # Each quantity opens after its first character, and closes after its last.
    steps = np.zeros(np.count_nonzero(read) + 1, np.int8)
    steps[bounds[::2] + 1] += 1
    steps[bounds[1::2]] -= 1
    read[read] = steps[:-1].cumsum(dtype=np.int8)
    return np.flatnonzero(read).astype(np.int32)


@kernel
def _stretches(text: Symbols, starting: Mask, continuing: Mask) -> Mask:
    """Mark the parts of a text that could hold a number with its unit, such as 2000年.

    Such a part is one `starting` character, the `continuing` characters after it, and a little text
    on both sides. `starting` and `continuing` are masks indexed by code point.
    """
    read, is_open = np.zeros(len(text), np.bool_), False
    for position, symbol in enumerate(text):
        read[position] = is_open
        is_open &= continuing[symbol]
        if starting[symbol]:
            read[max(position - _LOOKBEHIND, 0) : position + 1] = True
            is_open = True
    return read
