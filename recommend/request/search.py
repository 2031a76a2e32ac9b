"""Find items by a shopper's own words, in either script."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.data.layers import ProductLayer
from ...core.data.script import without_punctuation
from ...core.errors import RequestError
from ...core.sparse.links import Links
from ...core.sparse.products import spread
from ...core.sparse.top_k import best_positive

LONGEST_QUERY = 200
LONGEST_PHRASE = 12
"""In Chinese characters or Latin words."""

_UNIT = re.compile(r"[0-9a-z\u00c0-\u052f]+|\S")


@dataclass(frozen=True, eq=False)
class Search:
    """strength(k) = 4 for its id + 1 to 2 for its title and author + up to 1 for its key phrases

    A title and author match if they hold every word of the query, and better the less else they
    hold. The key phrases of the query count with their weights in the item.
    """

    products: ProductLayer

    def find(self, query: str, limit: int = 20) -> tuple[Indices, Weights]:
        """The items that match, best first, and how strongly. Unavailable ones are found too."""
        if not isinstance(query, str) or len(query) > LONGEST_QUERY:
            raise RequestError(f"A search is text of at most {LONGEST_QUERY} characters.")
        folded = self.products.folding.fold(query)
        strengths = self._by_name(folded) + self._by_phrases(folded)
        if (item := self.products.items.index(query)) >= 0:
            strengths[item] += 4
        best = best_positive(strengths, limit)
        return best, strengths[best].astype(np.float32)

    def _by_name(self, query: str) -> np.ndarray:
        text, starts, title_lengths = self._names
        words = {word for part in query.split() if (word := without_punctuation(part))}
        matched = np.full(len(starts), bool(words))
        for word in words:
            places = [match.start() for match in re.finditer(re.escape(word), text)]
            matched &= (
                np.bincount(starts.searchsorted(places, "right") - 1, minlength=len(starts)) > 0
            )
        typed = sum(map(len, words))
        return matched * (1 + np.minimum(typed, title_lengths) / np.maximum(typed, title_lengths))

    def _by_phrases(self, query: str) -> np.ndarray:
        units = [unit.span() for unit in _UNIT.finditer(query)]
        pieces = {
            query[start:stop]
            for first, (start, _) in enumerate(units)
            for _, stop in units[first : first + LONGEST_PHRASE]
        }
        phrases = sorted({self.products.descriptor_keys.position(piece) for piece in pieces} - {-1})
        postings = self.products.descriptors.T
        asked = Links.from_arrays([0, len(phrases)], phrases, [1] * len(phrases), postings.n_rows)
        weights = spread(asked, postings)[0]
        return weights / (weights.max(initial=0) or 1)

    @cached_property
    def _names(self) -> tuple[str, np.ndarray, np.ndarray]:
        """Every title and author in one text, where each item starts, and its title's length."""
        items, fold = self.products.items, self.products.folding.fold
        titles = [without_punctuation(fold(title)) for title in items.column("title")]
        authors = (without_punctuation(fold(author)) for author in items.column("author"))
        names = [f"{title} {author} " for title, author in zip(titles, authors, strict=True)]
        starts = np.cumsum([0, *map(len, names)])[:-1]
        return "".join(names), starts, np.array([len(title) or 1 for title in titles])
