"""Find items by a shopper's own words, in either script and any case."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Indices, Mask, Weights
from ...core.errors import RequestError
from ...core.sparse.links import Links
from ..graph.graph import Graph

LONGEST_QUERY = 200
LONGEST_PHRASE = 12
"""In Chinese characters or Latin words."""
ATTRIBUTES = ("author", "series", "category", "publisher")
LEAST_OF_WORDS, LEAST_OF_ONE = 0.4, 0.6
"""The share of the characters that a partial match must hold: of several words, and of one."""
ID, TITLE, NAME, IN_TITLE, IN_NAMES, MAIN_PHRASE = 7, 6, 5, 4, 3, 2

_LATIN = r"0-9a-z\u00c0-\u052f"
_UNIT = re.compile(rf"[{_LATIN}]+|\S")
_BETWEEN_WORDS = re.compile(r"(?:[^\w+#]|_)+")


@dataclass(frozen=True, eq=False)
class Search:
    """A match has one of these strengths. Among like matches, the best seller comes first.

    7  the item's id            4  every word is in the title
    6  its whole title          3  every word is in the title or those attributes
    5  a whole author, series,  2  one of its main key phrases
       category or publisher    up to 1  the share of the query that its names and phrases hold
    """

    graph: Graph

    def find(self, query: str, limit: int = 20) -> tuple[Indices, Weights]:
        """The items that match, best first, and how strongly. Unavailable ones are found too."""
        if not isinstance(query, str) or len(query) > LONGEST_QUERY:
            raise RequestError(f"A search is text of at most {LONGEST_QUERY} characters.")
        strengths = np.zeros(self.graph.n_items, np.float32)
        if words := self._plain(query)[:LONGEST_QUERY].split():
            strengths = self._strengths(words)
        if (item := self.graph.items.index(query)) >= 0:
            strengths[item] = ID
        items = np.flatnonzero(
            strengths >= (LEAST_OF_WORDS if len(words) > 1 else LEAST_OF_ONE)
        ).astype(np.int32)
        items = items[np.lexsort((-self.graph.sales[items], -strengths[items]))[:limit]]
        return items, strengths[items]

    def _strengths(self, words: list[str]) -> Weights:
        titles, names, whole = self._titles, self._names, "".join(words)
        in_title, in_names = np.ones((2, self.graph.n_items), bool)
        covered, main_phrase = self._by_phrases(" ".join(words))
        for word, start in zip(words, np.cumsum([0, *map(len, words)]).tolist(), strict=False):
            titled = titles.holding(word)
            named = titled | names.holding(word)
            in_title, in_names = in_title & titled, in_names & named
            in_phrase = len(word) > 1 and self._phrases.holding(word)
            covered[start : start + len(word)] |= named | in_phrase
        strengths = covered.mean(axis=0, dtype=np.float32)
        strengths[main_phrase], strengths[in_names], strengths[in_title] = (
            MAIN_PHRASE,
            IN_NAMES,
            IN_TITLE,
        )
        strengths[names.equal_to(whole)], strengths[titles.equal_to(whole)] = NAME, TITLE
        return strengths

    def _by_phrases(self, query: str) -> tuple[Mask, Indices]:
        """Character by item: which are in a key phrase. And the items that are about the whole."""
        products, units = self.graph.products, [unit.span() for unit in _UNIT.finditer(query)]
        places = np.cumsum([0, *(character != " " for character in query)])
        covered, about = np.zeros((places[-1], self.graph.n_items), bool), np.zeros(0, np.int32)
        for first, (start, _) in enumerate(units):
            for _, stop in units[first : first + LONGEST_PHRASE]:
                phrase = products.descriptor_keys.position(query[start:stop])
                if phrase >= 0 and (whole := stop - start == len(query)) | (stop - start > 1):
                    items, weights = products.descriptors.T.row(phrase)
                    covered[places[start] : places[stop], items] = True
                    about = items[2 * weights >= weights.max(initial=0)] if whole else about
        return covered, about

    def _plain(self, text: str) -> str:
        normalised = self.graph.products.normaliser.normalise(unicodedata.normalize("NFKC", text))
        return _BETWEEN_WORDS.sub(" ", normalised).strip()

    @cached_property
    def _titles(self) -> "_Lines":
        every_item = np.arange(self.graph.n_items, dtype=np.int32)
        titles = map(self._plain, self.graph.items.column("title"))
        return _Lines.of(titles, Links.picking(every_item, len(every_item)))

    @cached_property
    def _phrases(self) -> "_Lines":
        """For a word that is part of a key phrase, as 密室 is of 密室殺人."""
        products = self.graph.products
        return _Lines.of(products.descriptor_keys, products.descriptors.T)

    @cached_property
    def _names(self) -> "_Lines":
        """A category goes by its last level. Its items hold the levels above it too."""
        known = self.graph.products.attributes
        columns = [known[name] for name in ATTRIBUTES if name in known]
        names = (name.rpartition(" > ")[2] for column in columns for name in column.names)
        holders = [Links.empty(0, self.graph.n_items), *(column.values.T for column in columns)]
        return _Lines.of(map(self._plain, names), Links.stack(holders))


@dataclass(frozen=True, eq=False)
class _Lines:
    """Texts, each between two line breaks, and the items that each belongs to."""

    text: str
    starts: np.ndarray
    holders: Links

    @staticmethod
    def of(texts: Iterable[str], holders: Links) -> "_Lines":
        lines = [f"\n{text}" for text in texts]
        return _Lines("".join(lines) + "\n", np.cumsum([0, *map(len, lines)]), holders)

    def holding(self, word: str) -> Mask:
        """A Latin word must start a word, and a number must be whole."""
        first, *rest = map(re.escape, word)
        start = (
            rf"(?<![{_LATIN}].)"
            if re.match(f"[{_LATIN}]", word) and not word[0].isdigit()
            else r"(?<!\d\d)"
        )
        return self._items(
            re.finditer(" ?".join([first + start, *rest]) + r"(?!(?<=\d)\d)", self.text)
        )

    def equal_to(self, text: str) -> Mask:
        return self._items(re.finditer(f"\n{' ?'.join(map(re.escape, text))}(?=\n)", self.text))

    def _items(self, matches: Iterator[re.Match[str]]) -> Mask:
        lines = self.starts.searchsorted([match.start() for match in matches], "right") - 1
        found = np.zeros(self.holders.n_columns, bool)
        found[self.holders.take(np.unique(lines)).indices] = True
        return found
