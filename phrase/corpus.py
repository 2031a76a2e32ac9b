"""The corpus: all documents joined end to end in arrays of code points."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import xxhash
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask, require, within
from ..core.errors import InputError
from ..core.runtime.jit import kernel
from ..core.storage.serialisation import stored
from .characters import (
    N_SYMBOLS,
    Symbols,
    continues_term,
    decode,
    encode,
    kinds,
    looked_up,
    normalising_table,
)
from .quantities import quantity_positions

MAX_CHARACTERS = 250_000_000
_BLOCK = 64
"""A corpus notes the first document of each block of this many positions, to search faster."""


@stored("spelled", "starts", normalised="folded")
@dataclass(frozen=True, eq=False)
class Corpus:
    """A collection of documents, joined into one array with a zero after each document.

    Document i is `spelled[starts[i]:starts[i + 1] - 1]`. `spelled` holds the original code points,
    and `normalised` holds their normalised forms at the same positions.
    """

    spelled: Symbols
    normalised: Symbols
    starts: Indices

    @staticmethod
    def of(texts: Iterable[str]) -> "Corpus":
        """Build a corpus from strings."""
        # Use NFC, so that é is one character however it was typed.
        documents = [unicodedata.normalize("NFC", t).replace("\0", " ") for t in checked(texts)]
        spelled = encode("\0".join([*documents, ""]))
        starts = np.cumsum([0, *map(len, documents)], dtype=np.int32)
        starts += np.arange(len(starts), dtype=np.int32)
        return Corpus(spelled, looked_up(normalising_table(), spelled), starts)

    def joined(self, new: "Corpus") -> "Corpus":
        """Return a corpus with the documents of `new` added after these documents."""
        return Corpus(
            np.concatenate([self.spelled, new.spelled]),
            np.concatenate([self.normalised, new.normalised]),
            np.concatenate([self.starts, new.starts[1:] + self.starts[-1]]),
        )

    def only(self, documents: Mask) -> "Corpus":
        """Return a corpus of only the documents that the mask marks."""
        kept = self.per_character(documents)
        starts = np.cumsum(np.append(0, np.diff(self.starts)[documents]), dtype=np.int32)
        return Corpus(self.spelled[kept], self.normalised[kept], starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def n_symbols(self) -> int:
        """The highest normalised code point plus one: the size for a table indexed by character."""
        return int(self.normalised.max(initial=0)) + 1

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        """The kind of each character in the text, such as `CHINESE` or `LETTER`."""
        return looked_up(kinds(), self.normalised)

    @cached_property
    def inside_term(self) -> Mask:
        """A mask of the characters that continue a Latin-script word or a number.

        In "Java", the mask is false for "J" and true for "ava". No phrase may split such a word or
        number.
        """
        return continues_term(self.normalised, self.kinds)

    @property
    def inside_quantity(self) -> Mask:
        """A new mask of the characters that continue a number with its unit, such as 2000年.

        No phrase may split such a quantity. The caller may modify the mask.
        """
        inside = np.zeros(len(self.normalised), np.bool_)
        inside[self.quantity_positions] = True
        return inside

    @cached_property
    def quantity_positions(self) -> Indices:
        """The positions of the characters that continue a number with its unit, such as 2000年.

        Positions are cached because they take less memory than a mask.
        """
        return quantity_positions(self.normalised)

    @cached_property
    def fingerprints(self) -> NDArray[np.uint64]:
        """A hash of each document's text, used to order documents regardless of input order."""
        documents = (
            self.spelled.data[start:stop] for start, stop in pairwise(self.starts.tolist())
        )
        return np.fromiter(map(xxhash.xxh3_64_intdigest, documents), np.uint64, len(self))

    def analyse(self) -> None:
        """Find and cache where the text has Latin-script words, numbers and numbers with units.

        Every search for phrases needs these positions, because no phrase may split such text. The
        documents' fingerprints are cached too.
        """
        _ = self.inside_term, self.quantity_positions, self.fingerprints

    def documents_at(self, positions: Indices) -> Indices:
        """Return the document that holds each position."""
        return _documents_at(self.starts, self._first_documents, positions)

    @cached_property
    def _first_documents(self) -> NDArray[np.intp]:
        blocks = np.arange(0, len(self.normalised), _BLOCK, dtype=np.int32)
        return np.searchsorted(self.starts, blocks, "right") - 1

    def per_character(self, values: NDArray) -> NDArray:
        """Expand an array with one value for each document to one value for each character."""
        return np.repeat(values, np.diff(self.starts))

    def character_counts(self, counted: Mask) -> Indices:
        """Count each normalised character, by code point, at the positions marked in `counted`."""
        return _character_counts(self.normalised, counted, self.n_symbols)

    def check(self) -> None:
        require(
            self.spelled.dtype == self.normalised.dtype == np.uint32
            and self.starts[0] == 0
            and self.starts[-1] == len(self.spelled) == len(self.normalised)
            and (np.diff(self.starts) > 0).all()
            and not self.normalised[self.starts[1:] - 1].any()
            and within(self.normalised, 0, N_SYMBOLS),
            "the documents are out of bounds",
        )


@kernel
def _documents_at(starts: Indices, first_documents: NDArray, positions: Indices) -> Indices:
    documents = np.empty(len(positions), np.int32)
    for entry, position in enumerate(positions):
        document = first_documents[position // _BLOCK]
        while starts[document + 1] <= position:
            document += 1
        documents[entry] = document
    return documents


@kernel
def _character_counts(text: Symbols, counted: Mask, n_symbols: int) -> Indices:
    counts = np.zeros(n_symbols, np.int32)
    for position, symbol in enumerate(text):
        counts[symbol] += counted[position]
    return counts


def excerpts(symbols: Symbols, starts: NDArray, lengths: NDArray) -> list[str]:
    """Return the substrings of a text that have the given starts and lengths.

    No substring may extend past the end of its document.
    """
    # Copy all the substrings into one array with a zero after each, and decode that array once.
    sizes = lengths + 1
    ends = np.cumsum(sizes)
    shifts = starts - (ends - sizes)
    joined = symbols[np.arange(sizes.sum()) + np.repeat(shifts, sizes)]
    joined[ends - 1] = 0
    return split(joined)


def keys_of(terms: Iterable[str]) -> list[str]:
    """Normalise each term to Simplified script, half width and lower case, for use in look-ups."""
    return split(Corpus.of(terms).normalised)


def split(symbols: Symbols) -> list[str]:
    """Split an array of code points into strings. A zero must follow each string."""
    return decode(symbols).split("\0")[:-1]


def checked(texts: Iterable[str], n_characters: int = 0) -> list[str]:
    """Return the documents as a list, or raise `InputError` if they are invalid or too long.

    `n_characters` is the amount of text already held, which also counts towards the size limit.
    """
    if isinstance(texts, str):
        raise InputError("Expected several documents, but got one string. Put it in a list.")
    documents = []
    for text in texts:
        if not isinstance(text, str):
            raise InputError(
                f"Document {len(documents) + 1} is {type(text).__name__}, not text. "
                'Use "" for a missing one.'
            )
        n_characters += len(text) + 1
        if n_characters > MAX_CHARACTERS:
            raise InputError(
                f"The text passes the limit of {MAX_CHARACTERS:,} characters at document "
                f"{len(documents) + 1:,}. Use a sample of the documents, or split them."
            )
        documents.append(text)
    return documents
