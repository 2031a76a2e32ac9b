"""The inverted index: for each token, the items that hold it, with their BM25F weights.

frequency(token, item) = Σ_field weight · count / (1 − b + b · length / mean length)
impact(token, item)    = frequency / (frequency + k1)
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Indices, Weights, require, within
from ...core.data.dataset import OTHER_IDS
from ...core.data.isbn import ISBN_LIKE, isbn_key
from ...core.data.layers import ProductLayer
from ...core.data.texts import Texts
from ...core.runtime.jit import kernel
from ...core.runtime.parallel import map_ranges
from ...core.storage.serialisation import stored
from . import tokens
from .key_phrases import KeyPhrases
from .numerals import volume_words, volumes_in_title
from .sounds import PINYIN, Sounds, sounds_of
from .tokens import Alphabet, Keys, character_classes, keys_of, part_keys, whole_keys
from .units import Symbols, encode, encode_all, normalising_table


class Field(NamedTuple):
    """A column of the catalogue that is searched."""

    name: str
    weight: float
    b: float = 0.3
    """How much a long cell dilutes its tokens. A list of one keyword is no stronger for that."""
    is_prose: bool = False


FIELDS = (
    Field("title", 1.0, b=0.75),
    Field("author", 0.8),
    Field("series", 0.5),
    Field("category", 0.4),
    Field("keywords", 0.4),
    Field("publisher", 0.3),
    Field("description", 0.15, b=0.5, is_prose=True),
    Field("foreword", 0.1, b=0.5, is_prose=True),
)
N_HEADING_FIELDS = 3
"""The first fields are an item's heading: the title, the author and the series."""
NAMED_FIELDS = ("author", "series", "publisher")
K1 = 1.2
FULL_IMPACT = 254
"""Impacts are stored as bytes, in which this number stands for 1."""
IN_HEADING = 1
"""The lowest bit of a stored impact is set if the item has the token in its heading."""
MAX_RARE_COUNT = 2_000
"""A single character is indexed in prose only if all the prose has it at most this often."""
_ISBN_LIKE = re.compile(ISBN_LIKE)
_FIELD_BITS = 3
_ITEMS_PER_TASK = 5_000


@stored("keys", "indptr", "items", "impacts", "n_items", "sounds")
@dataclass(frozen=True, eq=False)
class SearchIndex:
    """The posting lists of a catalogue's tokens."""

    keys: Keys
    """The tokens' keys in ascending order, without their `_low_bits`."""
    indptr: NDArray[np.int64]
    items: Indices
    """The items of token t are `items[indptr[t]:indptr[t + 1]]`, in ascending order."""
    impacts: NDArray[np.uint8]
    n_items: int
    sounds: Sounds

    @classmethod
    def of(cls, products: ProductLayer, phrases: KeyPhrases) -> Self:
        """Build the search index of a catalogue's texts, ids and key phrases."""
        sounds, n_items = sounds_of(products.normaliser), len(products.items)
        reader = _CatalogueReader(products, sounds)
        wholes = [*reader.wholes(), *reader.shortened(), *reader.ids(), reader.spoken(phrases)]
        occurrences = np.concatenate([*reader.parts(), *reader.volumes(), *wholes])
        occurrences.sort()
        lists = _posting_lists(occurrences, _low_bits(n_items), reader.field_weights())
        return cls(*lists, n_items, sounds)

    def spans(self, wanted: Iterable[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Locate, in the inverted index, the list of items that contain each token in `wanted`.

        Returns the lists' start positions and stop positions. An unknown token has an empty list.
        """
        keys = keys_of(wanted) >> np.uint64(_low_bits(self.n_items))
        return _spans(self.keys, self.indptr, keys)

    def counts(self, wanted: Iterable[str]) -> NDArray[np.int64]:
        """Count the items that contain each search token, such as a character or a word."""
        starts, stops = self.spans(wanted)
        return stops - starts

    def holders(self, wanted: Iterable[str]) -> list[Indices]:
        """List the items that contain each search token, such as a character or a word."""
        return [self.items[start:stop] for start, stop in zip(*self.spans(wanted), strict=True)]

    def heading_holders(self, token: str) -> Indices:
        """List the items that have a search token in their title, author or series."""
        [start], [stop] = self.spans([token])
        return self.items[start:stop][self.impacts[start:stop] & IN_HEADING > 0]

    def check(self) -> None:
        require(
            len(self.indptr) == len(self.keys) + 1
            and len(self.impacts) == len(self.items)
            and within(self.indptr, 0, len(self.items) + 1)
            and within(self.items, 0, self.n_items),
            "the search index is out of bounds",
        )


@kernel
def _spans(
    keys: Keys, indptr: NDArray[np.int64], wanted: Keys
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Find each wanted key by binary search, and return where its list starts and stops.

    All the searches take each step together. A step mostly waits for memory, and this way the waits
    overlap. In a large index, that is several times as fast as `np.searchsorted`.
    """
    rows, n_left = np.zeros(len(wanted), np.int64), len(keys)
    while n_left > 1:
        half = n_left // 2
        for token in range(len(wanted)):
            rows[token] += half * (keys[rows[token] + half] <= wanted[token])
        n_left -= half
    starts, stops = np.zeros(len(wanted), np.int64), np.zeros(len(wanted), np.int64)
    for token, row in enumerate(rows):
        if row < len(keys) and keys[row] == wanted[token]:
            starts[token], stops[token] = indptr[row], indptr[row + 1]
    return starts, stops


def indexed_texts(products: ProductLayer) -> dict[str, Texts]:
    """Return the catalogue's ids and searchable columns, from which the search index is built.

    If two catalogues give equal results, they can share one index.
    """
    items, searched = products.items, {field.name for field in FIELDS}
    return {OTHER_IDS + "item_id": items.ids} | {
        name: cells
        for name, cells in items.columns.items()
        if name in searched or name.startswith(OTHER_IDS)
    }


def id_token(id_: str) -> str:
    """Return the string under which the search index lists an item id, an ISBN or a SKU.

    Letter case is ignored, and every spelling of one ISBN gives the same string.
    """
    return tokens.ID + (isbn_key(id_) if _ISBN_LIKE.match(id_) else id_).lower()


def _low_bits(n_items: int) -> int:
    """Return how many low bits of a token's 64-bit hash are replaced by the item and the field.

    That packs one occurrence into one number for sorting. With 200,000 items, 43 bits of the hash
    remain, so about one unknown token in a million is mistaken for a known token.
    """
    return n_items.bit_length() + _FIELD_BITS


class _CatalogueReader:
    """Lists each occurrence of a token in the catalogue as one number: key, item and field.

    Sorting those numbers then inverts the index, many times faster than a hash table would.
    """

    def __init__(self, products: ProductLayer, sounds: Sounds) -> None:
        self._products, self._items = products, products.items
        self._table = normalising_table(products.normaliser)
        self._lengths = np.zeros((len(products.items), len(FIELDS)), np.float32)
        self._alphabet = Alphabet(
            character_classes(),
            self._prose_counts() <= MAX_RARE_COUNT,
            sounds.of_character,
            sounds.spellings,
        )

    def parts(self) -> Iterator[Keys]:
        """Yield the index entries for single characters and words, their pairs and their sounds.

        The length of each item's text is recorded on the way, because BM25 needs it.
        """
        for number, field in enumerate(FIELDS):
            if field.name not in self._items.columns:
                continue

            def read(start: int, stop: int, number: int = number) -> tuple[Keys, Indices]:
                name, _, _, is_prose = FIELDS[number]
                cells = [self._items.columns[name][item] for item in range(start, stop)]
                texts = self._normalised(cells, is_prose)
                keys, counts, lengths = part_keys(*texts, self._alphabet, is_prose)
                return self._packed(keys, np.arange(start, stop).repeat(counts), number), lengths

            tasks = list(map_ranges(read, len(self._items), _ITEMS_PER_TASK))
            self._lengths[:, number] = np.concatenate([lengths for _, lengths in tasks])
            yield from (occurrences for occurrences, _ in tasks)

    def wholes(self) -> Iterator[Keys]:
        """Yield the index entries for each item's whole title, and its author's and other names."""
        for number, (name, *_) in enumerate(FIELDS):
            if name not in self._items.columns:
                continue
            if name in NAMED_FIELDS and name in self._products.attributes:
                attribute, mark = self._products.attributes[name], tokens.NAME
                values = list(attribute.names)
                items, rows = attribute.values.rows, attribute.values.indices
            elif name == "title":
                values, mark = list(self._items.columns[name]), tokens.TITLE
                items = rows = np.flatnonzero(self._items.columns[name].filled)
            else:
                continue
            symbols, offsets = self._normalised(values)
            for keys in whole_keys(symbols, offsets, self._alphabet, ord(mark)):
                yield self._packed(keys[rows], items, number)
            initials = self._initials(symbols)
            keys, _ = whole_keys(initials, offsets, self._alphabet, ord(tokens.INITIALS))
            yield self._packed(keys[rows], items, number)

    def volumes(self) -> Iterator[Keys]:
        """Yield index entries that spell each title's volume in one way: 霧港（貳） as 霧港 2."""
        numbered, titles, words = [], [], []
        for item, title in enumerate(self._items.column("title")):
            for volume in volumes_in_title(title, self._products.normaliser):
                numbered.append(item)
                titles.append(f"{volume.stem} {volume_words(volume)}")
                # Bare digits are already indexed as a word of the title.
                words.append(volume_words(volume) if volume.certain else "")
        items = np.array(numbered, np.int32)
        keys, _ = whole_keys(*self._normalised(titles), self._alphabet, ord(tokens.VOLUME))
        yield self._packed(keys, items, 0)
        keys, counts, _ = part_keys(*self._normalised(words), self._alphabet, is_prose=False)
        yield self._packed(keys, items.repeat(counts), 0)

    def shortened(self) -> Iterator[Keys]:
        """Yield index entries for titles with a character left out, so that a typo finds them."""
        symbols, offsets = self._normalised(list(self._items.column("title")))
        for length in range(tokens.LONGEST_SHORTENED + 1):
            items = np.flatnonzero(np.diff(offsets) == length)
            titles = symbols[offsets[items, None] + np.arange(length)]
            for place in tokens.droppable_places(length):
                has_one = self._alphabet.classes[titles[:, place]] == tokens.CHARACTER
                rest = np.delete(titles[has_one], place, axis=1).flatten()
                bounds = np.arange(0, len(rest) + 1, length - 1)
                keys, _ = whole_keys(rest, bounds, self._alphabet, ord(tokens.SHORTENED))
                yield self._packed(keys, items[has_one], 0)

    def spoken(self, phrases: KeyPhrases) -> Keys:
        """Return the index entries that let pinyin find an item by its key phrases.

        They have the same weight as a word in the description.
        """
        _, keys = whole_keys(*self._normalised(phrases.texts), self._alphabet, ord(tokens.NAME))
        field = [field.name for field in FIELDS].index("description")
        return self._packed(keys[phrases.holders.rows], phrases.holders.indices, field)

    def ids(self) -> Iterator[Keys]:
        """Yield the index entries that let a search find an item by its id, ISBN or SKU."""
        for name, cells in indexed_texts(self._products).items():
            if name.startswith(OTHER_IDS):
                ids = "\n".join(cells).split("\n")
                items = np.arange(len(cells)).repeat([cell.count("\n") + 1 for cell in cells])
                is_filled = np.array(list(map(bool, ids)))
                yield self._packed(keys_of(map(id_token, ids))[is_filled], items[is_filled], 0)

    def field_weights(self) -> Weights:
        """Return how much one occurrence of a word counts for BM25, by item and column."""
        lengths = self._lengths
        means = lengths.sum(axis=0, dtype=float) / np.count_nonzero(lengths, axis=0).clip(min=1)
        weights, b = np.array([(field.weight, field.b) for field in FIELDS]).T
        return (weights / (1 - b + b * lengths / means.clip(min=1))).astype(np.float32)

    def _initials(self, symbols: Symbols) -> Symbols:
        """Replace each Chinese character with the first letter of its usual pinyin."""
        sounds, spellings = self._alphabet.sounds, self._alphabet.spellings
        syllables = np.where(symbols < len(sounds), sounds[:, 0].take(symbols, mode="clip"), -1)
        return np.where(syllables >= 0, spellings[syllables, PINYIN, 0], symbols)

    def _prose_counts(self) -> NDArray[np.int64]:
        """Count how often each normalised character occurs in the items' descriptive texts."""
        counts = np.zeros(len(self._table), np.int64)
        for field in FIELDS:
            if field.is_prose and (cells := self._items.columns.get(field.name)):
                bounds = [*cells.offsets[:-1:_ITEMS_PER_TASK], cells.offsets[-1]]
                for start, stop in pairwise(bounds):
                    symbols = self._table[encode(str(cells.utf8[start:stop].data, "utf-8"))]
                    counts += np.bincount(symbols, minlength=len(counts))
        return counts

    def _normalised(
        self, texts: list[str], is_prose: bool = False
    ) -> tuple[Symbols, NDArray[np.int64]]:
        """Return the texts as one array of normalised code points, with each text's offset.

        Descriptions (`is_prose`) skip Unicode's NFKC step, which is slow and changes only rare
        signs.
        """
        if not is_prose:
            texts = [unicodedata.normalize("NFKC", text) for text in texts]
        symbols, offsets = encode_all(texts)
        return self._table[symbols], offsets

    def _packed(self, keys: Keys, items: NDArray[np.integer], field: int) -> Keys:
        low_bits = np.uint64(_low_bits(len(self._items)))
        places = items.astype(np.uint64) << np.uint64(_FIELD_BITS) | np.uint64(field)
        return keys >> low_bits << low_bits | places


@kernel
def _posting_lists(
    occurrences: Keys, low_bits: int, field_weights: Weights
) -> tuple[Keys, NDArray[np.int64], Indices, NDArray[np.uint8]]:
    """Build the inverted index from the sorted list of all tokens' occurrences.

    Returns the tokens' hashes, where each token's list starts, the items in the lists, and each
    item's BM25 weight for the token.
    """
    size, key_shift, item_shift = len(occurrences), np.uint64(low_bits), np.uint64(_FIELD_BITS)
    keys, indptr = np.empty(size, np.uint64), np.empty(size + 1, np.int64)
    items, impacts = np.empty(size, np.int32), np.empty(size, np.uint8)
    n_keys, n_postings, frequency, in_heading = 0, 0, 0.0, False
    for place, occurrence in enumerate(occurrences):
        item_and_field = np.int64(occurrence) & (1 << low_bits) - 1
        item, field = item_and_field >> _FIELD_BITS, item_and_field & (1 << _FIELD_BITS) - 1
        frequency += field_weights[item, field]
        in_heading |= field < N_HEADING_FIELDS
        if place + 1 < size and occurrences[place + 1] >> item_shift == occurrence >> item_shift:
            continue
        if n_keys == 0 or keys[n_keys - 1] != occurrence >> key_shift:
            keys[n_keys], indptr[n_keys] = occurrence >> key_shift, n_postings
            n_keys += 1
        items[n_postings] = item
        even_impact = 2 * np.ceil(FULL_IMPACT / 2 * frequency / (frequency + K1))
        impacts[n_postings] = even_impact + IN_HEADING * in_heading
        n_postings, frequency, in_heading = n_postings + 1, 0.0, False
    indptr[n_keys] = n_postings
    return keys[:n_keys], indptr[: n_keys + 1], items[:n_postings], impacts[:n_postings]
