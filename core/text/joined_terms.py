"""Many short strings in one array, so that NumPy can test all their characters at once."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..arrays import Mask


class JoinedTerms:
    """Terms joined end to end, with a line break after each.

    Attributes:
        text: The joined terms.
        sizes: The number of characters in each term.
        firsts: The position of each term's first character.
        lasts: The position of each term's last character.
    """

    def __init__(self, terms: list[str]) -> None:
        self.text = "\n".join([*terms, "\n"])
        self.sizes = np.fromiter(map(len, terms), np.int64, len(terms))
        self.firsts = np.cumsum(self.sizes + 1) - self.sizes - 1
        self.lasts = self.firsts + self.sizes - 1
        self._symbols = _code_points(self.text)
        self._pairs = _pair_codes(self._symbols, np.roll(self._symbols, -1))

    def characters_in(self, characters: Iterable[str]) -> Mask:
        """Mark where `self.text` (all the terms, joined) has one of the `characters`."""
        return np.isin(self._symbols, _code_points("".join(characters)), kind="table")

    def pairs_in(self, words: Iterable[str]) -> Mask:
        """Mark each position in `self.text` (all the terms, joined) where one of `words` starts.

        Only the words of exactly two characters are looked for.
        """
        symbols = _code_points("".join(word for word in words if len(word) == 2))
        return self._find(_pair_codes(symbols[::2], symbols[1::2])) >= 0

    @cached_property
    def pair_terms(self) -> NDArray[np.intp]:
        """Return the index of the two-character term that matches at each position of the text.

        The text is all the terms joined together. A position where no such term matches gets -1.
        """
        terms = np.flatnonzero(self.sizes == 2)
        return np.append(terms, -1)[self._find(self._pairs[self.firsts[terms]])]

    def holding(self, positions: NDArray) -> Mask:
        """Return a mask of the terms that cover any of these character positions in `self.text`."""
        marked = np.zeros(len(self.sizes), np.bool_)
        marked[np.searchsorted(self.firsts, positions, "right") - 1] = True
        return marked

    def _find(self, codes: NDArray[np.int64]) -> NDArray[np.intp]:
        """Look up each pair of adjacent characters of the joined text in `codes`.

        Each code packs two characters into one integer. Returns, for each position of the text, the
        index in `codes` of the pair that starts there, or -1 if `codes` lacks that pair.
        """
        order = np.argsort(codes)
        found = np.append(order, -1)[np.searchsorted(codes[order], self._pairs)]
        return np.where(np.append(codes, -1)[found] == self._pairs, found, -1)


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


def _pair_codes(firsts: NDArray, seconds: NDArray) -> NDArray[np.int64]:
    return firsts.astype(np.int64) << 21 | seconds
