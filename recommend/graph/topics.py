"""Choose which of the key phrases that two items share are fit to be named in a reason."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from ...core.arrays import Indices
from ...core.data.layers import ProductLayer
from ...core.data.topics import shared_descriptors
from ...core.sparse.pairs import rarest_common
from ...core.text.script import without_punctuation

MAX_TOPICS = 3
SAMPLED_LINKS = 1_000_000
MIN_TOPIC_WEIGHT = 0.12
"""A topic's minimum weight in each item's unit vector. One tag among a hundred weighs less."""
SHORT_TEXT = 60
"""In a description of at most this many characters, one mention shows that a topic matters."""
CACHED_ANSWERS = 100_000
FILLER_SHARE, FILLER_MIN_ITEMS = 0.08, 25
"""A phrase is filler if at least this share of the items, and this many items, contain it."""
MANY_PHRASES, MIN_LINK_WEIGHT = 5, 0.12
"""Items without a topic are still alike if they share this many phrases, in a link this strong."""
_GAPS = re.compile("[ ·]")
_BETWEEN_NAMES = re.compile(r"[·・•‧.\s]+")


@dataclass(frozen=True, eq=False)
class Topics:
    """Finds the key phrases that two items share and that are worth showing to a shopper.

    Such a phrase, called a topic, can stand as a term and matters to both items. It is not a very
    common phrase, or the name of an author or publisher.
    """

    products: ProductLayer
    _words: dict[int, str] = field(default_factory=dict)
    """A cache of each descriptor's display text. The text is empty if it is not a topic."""

    def shared(self, ones: Indices, others: Indices) -> list[tuple[str, ...]]:
        """Return up to three important key phrases that each pair `(ones[i], others[i])` shares."""
        rows = shared_descriptors(
            self.products, ones, others, 2 * MAX_TOPICS, matters=MIN_TOPIC_WEIGHT
        )
        matters, found = self._matters, []
        for one, other, row in zip(ones.tolist(), others.tolist(), rows, strict=True):
            topics = (d for d in row if self.word(d) and matters(d, one) and matters(d, other))
            found.append(tuple(map(self.word, topics))[:MAX_TOPICS])
        return found

    def accidental_neighbours(self, item: int) -> set[int]:
        """Return the items that are linked to an item's text only by a few accidental words.

        They share no topic, author or series with the item.
        """
        products = self.products
        others, weights = products.links.row(item)
        ones = np.full_like(others, item)
        doubtful = np.array([not topics for topics in self.shared(ones, others)], np.bool_)
        for name in {"author", "series"} & products.attributes.keys():
            doubtful &= rarest_common(products.attributes[name].values, ones, others) < 0
        strong = np.flatnonzero(doubtful & (weights >= MIN_LINK_WEIGHT))
        phrases = shared_descriptors(products, ones[strong], others[strong], MANY_PHRASES)
        doubtful[strong] = [len(row) < MANY_PHRASES for row in phrases]
        return set(others[doubtful].tolist())

    def word(self, descriptor: int) -> str:
        """Return a key phrase as it is shown, or an empty string if it is no topic."""
        if descriptor not in self._words:
            key = self.products.descriptor_keys[descriptor]
            is_term = self.products.descriptor_keyness[descriptor] > 0
            is_name = not self._names.isdisjoint((without_punctuation(key), key.rpartition("·")[2]))
            most_holders = max(FILLER_SHARE * len(self.products.items), FILLER_MIN_ITEMS)
            is_topic = is_term and not is_name and self._holders[descriptor] < most_holders
            self._words[descriptor] = self.products.descriptor_names[descriptor] if is_topic else ""
        return self._words[descriptor]

    @cached_property
    def _matters(self) -> Callable[[int, int], bool]:
        """A cached test of whether a descriptor matters to an item that has it.

        It does unless it is mentioned only once, in a long description or foreword.
        """
        products = self.products  # A reference to `self` would keep an old model in memory.
        columns = products.items.columns

        def text_of(item: int, *names: str) -> str:
            text = "\n".join(columns[name][item] for name in names if name in columns)
            return _GAPS.sub("", products.normaliser.normalise(text))

        @lru_cache(CACHED_ANSWERS)
        def matters(descriptor: int, item: int) -> bool:
            key = _GAPS.sub("", products.descriptor_key(descriptor))
            if key in text_of(item, "title", "keywords"):
                return True
            text = text_of(item, "description", "foreword")
            return len(text) <= SHORT_TEXT or text.count(key) > 1

        return matters

    @cached_property
    def _holders(self) -> np.ndarray:
        """Count the items that contain each phrase, from a sample if the catalogue is large."""
        descriptors = self.products.descriptors
        step = descriptors.n_links // SAMPLED_LINKS + 1
        return step * np.bincount(descriptors.indices[::step], minlength=descriptors.n_columns)

    @cached_property
    def _names(self) -> set[str]:
        """Return the names of authors and publishers, and foreign surnames such as 昆德拉."""
        attributes, normalise = self.products.attributes, self.products.normaliser.normalise
        names: set[str] = set()
        if "publisher" in attributes:
            names.update(attributes["publisher"].keys)
        if "author" in attributes:
            names.update(attributes["author"].keys)
            for name in attributes["author"].names:
                *given_names, surname = _BETWEEN_NAMES.split(name)
                if given_names and not surname.isascii():
                    names.add(normalise(surname))
        return names
