"""Complete the start of a query to a title, an author or a key phrase of the catalogue."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, with_config

from ...core.arrays import Indices, Mask, Weights, require, within
from ...core.data.texts import Texts
from ...core.runtime.jit import kernel
from ...core.sparse.links import Links, Sets
from ...core.storage.serialisation import stored
from ..graph.graph import Graph
from .key_phrases import KeyPhrases
from .sounds import Sounds
from .units import Symbols, bare, encode, encode_all

Kind = Literal["title", "author", "phrase"]
KINDS: tuple[Kind, ...] = ("title", "author", "phrase")
LONGEST_TYPED = 60
"""Later characters of a prefix are ignored, so that a set of places in it fits in 64 bits."""
_GIVEN_NAMES = re.compile(".+[·・•‧.]")
_INITIALS, _SYLLABLES, _CHARACTERS = range(3)
"""The ways to type the start of a text, from the least certain. Each allows the later ways too."""


@with_config(ConfigDict(use_attribute_docstrings=True))
@dataclass(frozen=True, slots=True)
class Suggestion:
    """One way to complete what a shopper has typed."""

    text: str
    """A title, an author or a key phrase, as the catalogue spells it."""
    kind: Kind
    """Whether the text is a title, an author or a key phrase."""
    item_id: str | None = None
    """For a title, the id of its best-selling item."""


class _Entries(NamedTuple):
    """The suggestions of one kind: what is typed for each, what is shown, and its items."""

    starts: list[str]
    texts: list[str]
    holders: Links


@stored("symbols", "offsets", "groups", "kinds", "texts", "holders")
@dataclass(frozen=True, eq=False)
class Completions:
    """The texts that can be suggested, sorted by their normalised characters."""

    symbols: Symbols
    offsets: NDArray[np.int64]
    """Entry e is spelt `symbols[offsets[e]:offsets[e + 1]]`."""
    groups: NDArray[np.int64]
    """The bounds of the runs of entries that start with the same character."""
    kinds: NDArray[np.uint8]
    """Each entry's position in `KINDS`."""
    texts: Texts
    """Each entry as it is shown."""
    holders: Links
    """The links from each entry to its items."""

    @classmethod
    def of(cls, graph: Graph, phrases: KeyPhrases) -> Self:
        """Collect a catalogue's titles, authors and key phrases."""
        parts = _titles(graph), _authors(graph), _Entries(phrases.texts, *phrases)
        keys = bare((start for part in parts for start in part.starts), graph.products.normaliser)
        texts = [text for part in parts for text in part.texts]
        rows = np.array(
            sorted(filter(keys.__getitem__, range(len(keys))), key=keys.__getitem__), int
        )
        symbols, offsets = encode_all(keys[row][:LONGEST_TYPED] for row in rows.tolist())
        return cls(
            symbols,
            offsets,
            np.append(np.unique(symbols[offsets[:-1]], return_index=True)[1], len(rows)),
            np.arange(len(KINDS), dtype=np.uint8).repeat([len(part.texts) for part in parts])[rows],
            Texts.of(texts[row] for row in rows.tolist()),
            Links.stack([part.holders for part in parts]).take(rows),
        )

    def suggest(
        self, graph: Graph, sounds: Sounds, prefix: str, allowed: Mask, k: int
    ) -> list[Suggestion]:
        """Return up to `k` completions of a typed `prefix`, each of which finds an `allowed` item.

        Completions that match by characters come first, then matches by whole syllables, then
        matches by initials. Within each group, completions with better-selling items come first. A
        key phrase that describes only one item is ranked as if the item had no sales.
        """
        typed = encode(bare([prefix], graph.products.normaliser)[0][:LONGEST_TYPED])
        if not len(typed):
            return []
        entries, ways = _starting_with(
            typed,
            (self.symbols, self.offsets, self.groups),
            sounds.of_character,
            _syllable_ends(typed, sounds.spellings),
        )
        items = _best_sellers(self.holders.arrays[:2], entries, allowed, graph.sales)
        entries, ways, items = entries[items >= 0], ways[items >= 0], items[items >= 0]
        sales = graph.sales[items] * ~self._is_stray[entries]
        merits = ways * (graph.best_sales + 1) + sales
        found: dict[str, Suggestion] = {}
        for place in _best_first(merits, self.kinds[entries], k):
            text, kind = self.texts[entries[place]], KINDS[self.kinds[entries[place]]]
            item_id = graph.items.ids[items[place]] if kind == "title" else None
            # Editions share a title, and a title may be a key phrase too.
            [key] = bare([text], graph.products.normaliser)
            found.setdefault(key, Suggestion(text, kind, item_id))
            if len(found) == k:
                break
        return list(found.values())

    @cached_property
    def _is_stray(self) -> Mask:
        return (self.kinds == KINDS.index("phrase")) & (self.holders.degrees == 1)

    def check(self) -> None:
        n_entries = len(self.kinds)
        require(
            n_entries == len(self.texts) == self.holders.n_rows == len(self.offsets) - 1
            and within(self.offsets, 0, len(self.symbols) + 1)
            and within(self.groups, 0, n_entries + 1)
            and within(self.kinds, 0, len(KINDS)),
            "the suggestions are out of bounds",
        )


def _best_first(merits: NDArray[np.floating], kinds: NDArray[np.uint8], k: int) -> Iterator[int]:
    """Yield the positions of search suggestions from the highest score (`merits`) down.

    Ties are ordered by `kinds`, such as title or author. Only the best few are sorted at first,
    because the caller usually stops after about `k`.
    """
    least = np.partition(merits, -2 * k)[-2 * k] if len(merits) > 2 * k else 0
    for places in map(np.flatnonzero, (merits >= least, merits < least)):
        yield from places[np.lexsort((kinds[places], -merits[places]))]


def _titles(graph: Graph) -> _Entries:
    titles = list(graph.items.column("title"))
    every_item = np.arange(graph.n_items, dtype=np.int32)
    return _Entries(titles, titles, Links.picking(every_item, graph.n_items))


def _authors(graph: Graph) -> _Entries:
    """List the authors. A foreign name, such as 米蘭·昆德拉, is also found by its surname."""
    if not (authors := graph.products.attributes.get("author")):
        return _Entries([], [], Links.empty(0, graph.n_items))
    names = list(authors.names)
    dotted = [value for value, name in enumerate(names) if _GIVEN_NAMES.match(name)]
    starts = names + [_GIVEN_NAMES.sub("", names[value]) for value in dotted]
    values = [*range(len(names)), *dotted]
    return _Entries(starts, [names[value] for value in values], authors.values.T.take(values))


@kernel
def _syllable_ends(typed: Symbols, spellings: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Match every Mandarin syllable against the letters that the shopper has `typed`.

    The result is indexed by `[way, start, syllable]`. A way is a style of typing, such as whole
    syllables or only their initials. Bit n of a value is set if the syllable, begun at position
    `start`, can end at position n. The last syllable may be unfinished.
    """
    ends = np.zeros((_CHARACTERS + 1, len(typed), len(spellings)), np.int64)
    for start in range(len(typed)):
        for syllable in range(len(spellings)):
            for script in range(spellings.shape[1]):
                stop = start
                while stop < len(typed) and _stands_for(
                    typed[stop], spellings[syllable, script, stop - start]
                ):
                    stop += 1
                if stop == start:
                    continue
                if stop == len(typed) or spellings[syllable, script, stop - start] == 0:
                    for way in range(_SYLLABLES + 1):
                        ends[way, start, syllable] |= 1 << stop
                ends[_INITIALS, start, syllable] |= 1 << (start + 1)
                if stop > start + 1 and typed[start + 1] == ord("h"):  # zh, ch or sh
                    ends[_INITIALS, start, syllable] |= 1 << (start + 2)
    return ends


@kernel
def _stands_for(typed: int, letter: int) -> bool:
    return typed == letter or (typed == ord("u") and letter == ord("v"))


@kernel
def _starting_with(
    typed: Symbols,
    entries: tuple[Symbols, NDArray[np.int64], NDArray[np.int64]],
    sounds: NDArray[np.int16],
    ends: NDArray[np.int64],
) -> tuple[Indices, Indices]:
    """Find the suggestions that begin with what the shopper has `typed`.

    Also returns how each one matched: by characters, by syllables or only by initials.
    """
    symbols, offsets, groups = entries
    found, ways = np.empty(len(offsets), np.int32), np.empty(len(offsets), np.int32)
    n_found, whole = 0, 1 << len(typed)
    for entry in _candidates(typed[0], symbols[offsets[groups[:-1]]], groups, sounds, ends):
        for way in range(len(ends)):
            places, cell = 1, offsets[entry]  # The places in `typed` where a symbol may start.
            while cell < offsets[entry + 1] and 0 < places < whole:
                symbol, after = symbols[cell], 0
                for place in range(len(typed)):
                    if places >> place & 1:
                        after |= (symbol == typed[place]) << (place + 1)
                        for sound in range(sounds.shape[1] if symbol < len(sounds) else 0):
                            syllable = sounds[symbol, sound]
                            after |= ends[way, place, syllable] if syllable >= 0 else 0
                places, cell = after, cell + 1
            if places < whole:
                break
            n_found += way == _INITIALS
            found[n_found - 1], ways[n_found - 1] = entry, way
    return found[:n_found], ways[:n_found]


@kernel
def _candidates(
    first_typed: int,
    firsts: Symbols,
    groups: NDArray[np.int64],
    sounds: NDArray[np.int16],
    ends: NDArray[np.int64],
) -> Indices:
    """Return the suggestions whose first character could be the first thing that was typed.

    Suggestions are grouped by their first character, so most groups are skipped unread.
    """
    entries, n_entries = np.empty(groups[-1], np.int32), 0
    for group, symbol in enumerate(firsts):
        fits = symbol == first_typed
        for sound in range(sounds.shape[1] if symbol < len(sounds) else 0):
            fits |= sounds[symbol, sound] >= 0 and ends[_INITIALS, 0, sounds[symbol, sound]] > 0
        for entry in range(groups[group], groups[group + 1] if fits else 0):
            entries[n_entries], n_entries = entry, n_entries + 1
    return entries[:n_entries]


@kernel
def _best_sellers(holders: Sets, entries: Indices, allowed: Mask, sales: Weights) -> Indices:
    """Return, for each suggestion in `entries`, its best-selling `allowed` item, or else -1."""
    indptr, items = holders
    best = np.full(len(entries), -1, np.int32)
    for place, entry in enumerate(entries):
        for cell in range(indptr[entry], indptr[entry + 1]):
            if allowed[items[cell]] and (
                best[place] < 0 or sales[items[cell]] > sales[best[place]]
            ):
                best[place] = items[cell]
    return best
