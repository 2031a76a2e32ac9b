"""Find items by a shopper's search text, in either Chinese script and in any letter case."""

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
"""The longest key phrase to look for in a query, in Chinese characters or Latin words."""
SEARCHED_ATTRIBUTES = ("author", "series", "category", "publisher")
MIN_SHARE_OF_WORDS, MIN_SHARE_OF_ONE_WORD = 0.4, 0.6
"""The share of a query's characters that a partial match needs, for several words and for one."""
ID, TITLE, NAME, IN_TITLE, IN_NAMES, MAIN_PHRASE = 7, 6, 5, 4, 3, 2

_LATIN = r"0-9a-z\u00c0-\u052f"
_UNIT = re.compile(rf"[{_LATIN}]+|\S")
_BETWEEN_WORDS = re.compile(r"(?:[^\w+#]|_)+")


@dataclass(frozen=True, eq=False)
class Search:
    """Finds items by text. Matches are ordered by the strengths below, and then by sales.

    7  the item's id            4  every word is in the title
    6  its whole title          3  every word is in the title or those attributes
    5  a whole author, series,  2  one of its main key phrases
       category or publisher    up to 1  the share of the query that its names and phrases hold
    """

    graph: Graph

    def find(self, query: str, limit: int = 20) -> tuple[Indices, Weights]:
        """Return up to `limit` items that match a search, best first, and how well each matches.

        Unavailable items are included.
        """
        if not isinstance(query, str) or len(query) > LONGEST_QUERY:
            raise RequestError(f"A search is text of at most {LONGEST_QUERY} characters.")
        strengths = np.zeros(self.graph.n_items, np.float32)
        if words := self._normalised(query)[:LONGEST_QUERY].split():
            strengths = self._strengths(words)
        if (item := self.graph.items.index(query)) >= 0:
            strengths[item] = ID
        least = MIN_SHARE_OF_WORDS if len(words) > 1 else MIN_SHARE_OF_ONE_WORD
        items = np.flatnonzero(strengths >= least).astype(np.int32)
        items = items[np.lexsort((-self.graph.sales[items], -strengths[items]))[:limit]]
        return items, strengths[items]

    def _strengths(self, words: list[str]) -> Weights:
        """Return how strongly each item matches the normalised words of a query."""
        titles, names, whole = self._titles, self._names, "".join(words)
        in_title, in_names = np.ones((2, self.graph.n_items), bool)
        covered, main_phrase = self._by_phrases(" ".join(words))
        for word, start in zip(words, np.cumsum([0, *map(len, words)]).tolist(), strict=False):
            titled = titles.containing(word)
            named = titled | names.containing(word)
            in_title, in_names = in_title & titled, in_names & named
            in_phrase = len(word) > 1 and self._phrases.containing(word)
            covered[start : start + len(word)] |= named | in_phrase
        strengths = covered.mean(axis=0, dtype=np.float32)
        strengths[main_phrase] = MAIN_PHRASE
        strengths[in_names] = IN_NAMES
        strengths[in_title] = IN_TITLE
        strengths[names.equal_to(whole)] = NAME
        strengths[titles.equal_to(whole)] = TITLE
        return strengths

    def _by_phrases(self, query: str) -> tuple[Mask, Indices]:
        """Match a query against the items' key phrases.

        Returns a (character, item) mask of the query's characters that lie in one of the item's
        key phrases, and the items for which the whole query is a main key phrase.
        """
        products, units = self.graph.products, [unit.span() for unit in _UNIT.finditer(query)]
        places = np.cumsum([0, *(character != " " for character in query)])
        covered, about = np.zeros((places[-1], self.graph.n_items), bool), np.zeros(0, np.int32)
        for first, (start, _) in enumerate(units):
            for _, stop in units[first : first + LONGEST_PHRASE]:
                phrase = products.descriptor_keys.position(query[start:stop])
                whole = stop - start == len(query)
                if phrase >= 0 and (whole or stop - start > 1):
                    items, weights = products.descriptors.T.row(phrase)
                    covered[places[start] : places[stop], items] = True
                    if whole:
                        about = items[2 * weights >= weights.max(initial=0)]
        return covered, about

    def _normalised(self, text: str) -> str:
        normalised = self.graph.products.normaliser.normalise(unicodedata.normalize("NFKC", text))
        return _BETWEEN_WORDS.sub(" ", normalised).strip()

    @cached_property
    def _titles(self) -> "_Lines":
        every_item = np.arange(self.graph.n_items, dtype=np.int32)
        titles = map(self._normalised, self.graph.items.column("title"))
        return _Lines.of(titles, Links.picking(every_item, len(every_item)))

    @cached_property
    def _phrases(self) -> "_Lines":
        """Index the key phrases, to find a word inside a phrase, such as 密室 in 密室殺人."""
        products = self.graph.products
        return _Lines.of(products.descriptor_keys, products.descriptors.T)

    @cached_property
    def _names(self) -> "_Lines":
        """Build a search index of the names of authors, series, categories and publishers.

        For a category path such as "A > B", only the last level is indexed.
        """
        known = self.graph.products.attributes
        columns = [known[name] for name in SEARCHED_ATTRIBUTES if name in known]
        names = (name.rpartition(" > ")[2] for column in columns for name in column.names)
        holders = [Links.empty(0, self.graph.n_items), *(column.values.T for column in columns)]
        return _Lines.of(map(self._normalised, names), Links.stack(holders))


@dataclass(frozen=True, eq=False)
class _Lines:
    """Many texts joined by line breaks for one regex search, with the items that have each text."""

    text: str
    starts: np.ndarray
    holders: Links

    @staticmethod
    def of(texts: Iterable[str], holders: Links) -> "_Lines":
        lines = [f"\n{text}" for text in texts]
        return _Lines("".join(lines) + "\n", np.cumsum([0, *map(len, lines)]), holders)

    def containing(self, word: str) -> Mask:
        """Mark the items whose text contains `word`.

        A Latin word must match at the start of a word, and a number must match a whole number.
        """
        first, *rest = map(re.escape, word)
        if re.match(f"[{_LATIN}]", word) and not word[0].isdigit():
            starts_well = rf"(?<![{_LATIN}].)"
        else:
            starts_well = r"(?<!\d\d)"
        ends_well = r"(?!(?<=\d)\d)"
        pattern = " ?".join([first + starts_well, *rest]) + ends_well
        return self._items(re.finditer(pattern, self.text))

    def equal_to(self, text: str) -> Mask:
        return self._items(re.finditer(f"\n{' ?'.join(map(re.escape, text))}(?=\n)", self.text))

    def _items(self, matches: Iterator[re.Match[str]]) -> Mask:
        lines = self.starts.searchsorted([match.start() for match in matches], "right") - 1
        found = np.zeros(self.holders.n_columns, bool)
        found[self.holders.take(np.unique(lines)).indices] = True
        return found
