"""Find the numbers with their units, such as 2000年, in a whole corpus."""

from functools import cache
from io import StringIO
from string import ascii_lowercase

import numpy as np

from ..core.arrays import Indices, Mask
from ..core.runtime.jit import kernel
from ..core.text.patterns import QUANTITY, QUANTITY_STARTS
from .characters import N_SYMBOLS, Symbols, decode, encode


def quantity_positions(text: Symbols) -> Indices:
    """Find each number with a unit, and return the positions of its characters after the first.

    For 2000年, these are the positions of 000年. `text` must be normalised. The regular expression
    is slow, so it is run only on the stretches of text that could hold such a number, and only once
    on stretches that are equal.
    """
    starting, relevant = np.zeros((2, N_SYMBOLS), np.bool_)
    starting[encode(QUANTITY_STARTS)] = True
    # The pattern names every character that it reads, except the letters inside the range a-z.
    relevant[encode(QUANTITY.pattern + ascii_lowercase)] = True
    positions = np.flatnonzero(_stretches(text, starting, relevant)).astype(np.int32)
    symbols = text[positions]
    # Write one stretch on each line, so that the stretches can be read one at a time.
    symbols[~relevant[symbols]] = ord("\n")
    stretches = StringIO(decode(symbols))
    marks = "".join(map(cache(_marks), stretches))
    return positions[np.frombuffer(marks.encode(), np.uint8) == ord("1")]


def _marks(stretch: str) -> str:
    """Write 1 for each character that continues a quantity, and 0 for any other character.

    >>> _marks("第三章和")
    '0110'
    """
    marks = ["0"] * len(stretch)
    for quantity in QUANTITY.finditer(stretch):
        marks[quantity.start() + 1 : quantity.end()] = "1" * (len(quantity[0]) - 1)
    return "".join(marks)


@kernel
def _stretches(text: Symbols, starting: Mask, relevant: Mask) -> Mask:
    """Mark the stretches of a text that could hold a number with its unit, such as 2000年.

    A stretch is a run of `relevant` characters that has a `starting` character. The character after
    the run is marked too. `starting` and `relevant` are masks indexed by code point.
    """
    read, stop = np.zeros(len(text), np.bool_), 0
    for position, symbol in enumerate(text):
        if starting[symbol] and position >= stop:
            start = stop = position
            while relevant[text[start - 1]]:
                start -= 1
            while relevant[text[stop]]:
                stop += 1
            read[start : stop + 1] = True
    return read
