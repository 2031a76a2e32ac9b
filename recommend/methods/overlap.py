"""Find the phrases and attribute values that two items share, as evidence for a reason."""

from collections.abc import Mapping
from math import isclose

import numpy as np
from numpy.typing import ArrayLike

from ...core.sparse.pairs import rarest_common
from ..graph.graph import Graph
from ..reasons.choice import VAGUE
from ..scoring.scorer import Evidence

SharedWords = tuple[str, ...]
_OWN_SENTENCE = ("author", "series", "category", "publisher", "price")
"""The attributes that have a sentence of their own in `reasons.toml`."""
CLOSE_SHARE = 0.2
"""Two prices or other numbers are close if they differ by at most this share of the larger."""


class Overlap:
    """Finds what the items `sources[i]` and `items[i]` have in common, for each pair i.

    Each kind of look-up is done once for all pairs, when it is first needed.
    """

    def __init__(self, graph: Graph, sources: ArrayLike, items: ArrayLike) -> None:
        self._graph, self._products = graph, graph.products
        self._pairs = np.asarray(sources, np.int32), np.asarray(items, np.int32)
        self._candidates: list[list[int]] = []
        self._values: dict[str, list[int]] = {}

    def causes(
        self, pair: int, content: float, shared: Mapping[str, float], *, whole: bool = True
    ) -> list[Evidence]:
        """Return the reasons why pair number `pair` of items is similar, strongest first.

        `content` is the score from similar text, and `shared` holds the score from each attribute,
        such as author. Only positive scores give a reason. Unless `whole` is true, the list ends
        with the first specific reason, because no weaker reason would be shown.
        """
        terms: dict[str | None, float] = {None: content, **shared}
        # An author's name and habits of wording make the texts similar, so the author gets the
        # content link's score.
        if content and shared.get("author"):
            terms |= {None: 0.0, "author": shared["author"] + content}
        causes = []
        for name in sorted(terms, key=terms.__getitem__, reverse=True):
            if (score := terms[name]) <= 0:
                break
            cause = self.phrases(pair, score) if name is None else self.value(name, pair, score)
            causes.append(cause)
            if not whole and cause.kind not in VAGUE:
                break
        return causes

    def phrases(self, pair: int, score: float = 0.0) -> Evidence:
        """Return a reason why the texts of pair number `pair` of items are similar.

        The reason names the items' shared author, or else their shared key phrases. If the items
        share neither, the reason only says that they are similar.
        """
        via = (self._pairs[0].item(pair),)
        if "author" in self._products.attributes and (author := self._value("author", pair)):
            return Evidence("author", score, via, author)
        topics = self._topics_of(pair)
        return Evidence("phrases", score, via, topics) if topics else Evidence("alike", score, via)

    def value(self, name: str, pair: int, score: float = 0.0) -> Evidence:
        """Return a reason that names the rarest value of attribute `name` shared by two items.

        `pair` is the number of the pair of items. A category is named only if it is typical of
        both items. Otherwise the reason only says that the category played a part.
        """
        via, words = (self._pairs[0].item(pair),), self._value(name, pair)
        if name == "category" and not words:
            return Evidence("by_category", score, signal=name)
        numeric = self._products.attributes[name].centres is not None
        if numeric and not self._is_close(name, pair):
            if name == "price":
                return Evidence("by_price", score, signal=name)
            return Evidence("by_attribute", score, words=(name,), signal=name)
        if name in _OWN_SENTENCE:
            return Evidence(name, score, via, words)
        words = (name,) if numeric else tuple(f"{name} ({word})" for word in words)
        return Evidence("attribute", score, via, words, name)

    def _is_close(self, name: str, pair: int) -> bool:
        """Return whether two items have nearly equal numbers in column `name`, such as the price.

        `pair` is the number of the pair of items. Falling in the same range, such as one price
        band, is not enough, because a range can be wide.
        """
        cells = self._products.items.column(name)
        try:
            one, other = (float(cells[items.item(pair)]) for items in self._pairs)
        except ValueError:
            return False
        return isclose(one, other, rel_tol=CLOSE_SHARE)

    def _topics_of(self, pair: int) -> SharedWords:
        topics, (sources, items) = self._graph.topics, self._pairs
        self._candidates = self._candidates or topics.candidates(sources, items)
        return topics.among(self._candidates[pair], sources.item(pair), items.item(pair))

    def _value(self, name: str, pair: int) -> SharedWords:
        attribute = self._products.attributes[name]
        if name not in self._values:
            values = self._graph.typical_categories if name == "category" else attribute.values
            self._values[name] = rarest_common(values, *self._pairs).tolist()
        value = self._values[name][pair]
        return (attribute.name(value),) if value >= 0 else ()
