"""Choose which of the key phrases that two items share are fit to be named in a reason."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.data.layers import ProductLayer
from ...core.data.topics import MIN_SHARE, heaviest_shared, shared_descriptors, without_parts
from ...core.text.script import without_punctuation
from ...core.text.volumes import is_set_mark

MAX_TOPICS = 3
_EXAMINED = 2 * MAX_TOPICS
_PROSE_COLUMNS = ("description", "foreword")
SAMPLED_LINKS = 1_000_000
MIN_TOPIC_WEIGHT = 0.12
"""A topic's minimum weight in each item's unit vector. One tag among a hundred weighs less."""
SHORT_TEXT = 60
"""In a description of at most this many characters, one mention shows that a topic matters."""
FEW_KEYWORDS = 12
"""In a longer list of keywords, such as readers' tags, many keywords say little about the item."""
SHORT_TOPIC = 3
"""Unrelated books often share a phrase of at most this many characters, such as 冬天 or 大学生."""
CACHED_ITEMS, CACHED_PAIRS = 10_000, 100_000
FILLER_SHARE, FILLER_MIN_ITEMS = 0.08, 25
"""A phrase is filler if at least this share of the items, and this many items, contain it."""
MIN_LINK_WEIGHT = 0.1
"""A weaker content link nearly always rests on one accidental word, such as 北京 in two blurbs."""
CLOSE_LINK_WEIGHT, MANY_PHRASES = 0.2, 5
"""Items without a topic are still alike if their link has this weight and this many phrases."""
_PASSING, _NAMED, _CENTRAL = range(3)
"""How important a phrase is in one item. See `_role`."""
_BETWEEN_NAMES = re.compile(r"[·・•‧.\s]+")


class _Texts(NamedTuple):
    """One item's texts, normalised and without spaces or middle dots."""

    keywords: str
    title: str
    category: str
    prose: str
    title_parts: list[str]
    """The parts between the spaces of a Chinese title. An English title has none."""


def _role(key: str, texts: _Texts) -> int:
    """Rate how important the normalised phrase `key` is in an item's `texts`.

    Returns the first of these ratings that applies:

    - `_CENTRAL`: the phrase is the title or one of the title's space-separated parts, as 料酒 is in
      料酒 400ml, or the phrase is in the keywords. If the keywords are many, the item's title,
      category or description must have the phrase too.
    - `_NAMED`: the phrase is in the title or occurs more than once, or the description is short.
    - `_PASSING`: only a long list of keywords has the phrase, or a long description has it once.
    """
    keywords, title, category, prose, title_parts = texts
    if key == title or key in title_parts:
        return _CENTRAL
    if key in keywords:
        is_confirmed = key in title or key in category or key in prose
        return _CENTRAL if is_confirmed or keywords.count("|") < FEW_KEYWORDS else _PASSING
    if key in title or prose.count(key) > 1 or len(prose) <= SHORT_TEXT:
        return _NAMED
    return _PASSING


def _without_gaps(text: str) -> str:
    return text.replace(" ", "").replace("·", "")


@dataclass(frozen=True, eq=False)
class Topics:
    """Finds the key phrases that two items share and that are worth showing to a shopper.

    Such a phrase, called a topic, can stand as a term and matters to both items. It is not a very
    common phrase, or the name of an author or publisher.
    """

    products: ProductLayer
    _words: dict[int, str] = field(default_factory=dict)
    """A cache of each descriptor's display text. The text is empty if it is not a topic."""
    _accidents: dict[tuple[int, int], bool] = field(default_factory=dict)
    """A cache of `is_accidental`, which each page calls dozens of times."""

    def __getstate__(self) -> dict[str, object]:
        """Leave out the cached function, which cannot be sent to a cluster's workers."""
        return {name: value for name, value in vars(self).items() if name != "_texts"}

    def candidates(self, ones: Indices, others: Indices) -> list[list[int]]:
        """List the key phrases that each pair of items shares, as possible topics for a reason.

        Pair i is `(ones[i], others[i])`. Only a few phrases with high weights in both items are
        listed, each as its number in the product layer.
        """
        return heaviest_shared(self.products, ones, others, _EXAMINED, MIN_SHARE, MIN_TOPIC_WEIGHT)

    def among(self, candidates: list[int], one: int, other: int) -> tuple[str, ...]:
        """Choose up to three phrases to show as the common topics of the items `one` and `other`.

        `candidates` holds the numbers of the key phrases that both items have. A phrase is skipped
        if a long text mentions it only in passing. If only one word is left, and the items probably
        share that word by chance, no topic is returned.
        """
        words = [self.word(descriptor) for descriptor in self._topics(candidates, one, other)]
        if len(words) > 1 and "".join(words).isascii():
            # English words read best in the title's order: HOT, WATER, BOTTLE.
            words.sort(key=self.products.items.title(other).find)
        return tuple(words)

    def _topics(self, candidates: list[int], one: int, other: int) -> list[int]:
        topics = []
        # Reading the texts is slow, and only a long text can mention a phrase in passing.
        has_long_text = self._may_be_long.item(one) or self._may_be_long.item(other)
        for descriptor in without_parts(self.products, candidates, _EXAMINED):
            if not self.word(descriptor):
                continue
            if has_long_text and _PASSING in self._roles(descriptor, one, other):
                continue
            topics.append(descriptor)
            if len(topics) == MAX_TOPICS:
                break
        if len(topics) == 1 and self._is_chance_word(topics[0], one, other):
            return []
        return topics

    def _roles(self, descriptor: int, one: int, other: int) -> tuple[int, int]:
        key = _without_gaps(self.products.descriptor_key(descriptor))
        return _role(key, self._texts(one)), _role(key, self._texts(other))

    def _is_chance_word(self, descriptor: int, one: int, other: int) -> bool:
        """Return whether two items that share only this phrase probably share it by chance.

        That is so for a word of two characters, such as 加强, and for one word of two English
        titles, such as LARGE. The exception is a word that is central to either item, such as the
        item's whole title or one of its keywords.
        """
        word = self.word(descriptor)
        is_one_word = len(word) <= 2
        if not is_one_word and word.isascii() and word.isalpha():
            titles = self.products.items.column("title")
            is_one_word = bool(titles[one]) and (titles[one] + titles[other]).isascii()
        return is_one_word and _CENTRAL not in self._roles(descriptor, one, other)

    def is_accidental(self, item: int, other: int) -> bool:
        """Return whether two items' texts were linked as similar only by a few accidental words.

        Returns False if `item` has no link to `other`, or if the items share an author or a series.
        Any other link is accidental in two cases: its weight is below `MIN_LINK_WEIGHT`, or the
        items share no topic that matters to `item` and their texts are not close (`are_close`).
        """
        answer = self._accidents.get((item, other))
        if answer is None:
            if len(self._accidents) >= CACHED_PAIRS:
                self._accidents.clear()
            answer = self._accidents[item, other] = self._is_accidental(item, other)
        return answer

    def _is_accidental(self, item: int, other: int) -> bool:
        products = self.products
        weight = products.links.weight(item, other)
        if not weight:
            return False
        attributes = products.attributes
        for name in "author", "series":
            if name in attributes and attributes[name].values.overlap(item, other):
                return False
        if weight < MIN_LINK_WEIGHT:
            return True
        pair = np.array([item], np.int32), np.array([other], np.int32)
        topics = self._topics(self.candidates(*pair)[0], item, other)
        if topics and not self._are_side_issues(topics, item):
            return False
        return not self.are_close(item, other)

    def _are_side_issues(self, topics: list[int], book: int) -> bool:
        """Return whether one or two short topics are probably not what a book is about.

        A book's title may be figurative, and a reader's tag may be wrong. So a short topic must be
        the whole title, or be in two of the book's texts, such as its keywords and its category.
        Returns False if the catalogue has no authors, or says too little about the book.
        """
        if len(topics) == MAX_TOPICS or "author" not in self.products.attributes:
            return False
        keywords, title, category, prose, _ = self._texts(book)
        if not (prose.strip() or (keywords and category)):
            return False
        for topic in topics:
            key = _without_gaps(self.products.descriptor_key(topic))
            n_texts = sum(key in text for text in (keywords, title, category, prose))
            if len(key) > SHORT_TOPIC or key == title or n_texts >= 2:
                return False
        return True

    def are_close(self, item: int, other: int) -> bool:
        """Return whether two items' texts are similar enough to say so without naming a topic."""
        if self.products.links.weight(item, other) < CLOSE_LINK_WEIGHT:
            return False
        pair = np.array([item], np.int32), np.array([other], np.int32)
        return len(shared_descriptors(self.products, *pair, MANY_PHRASES)[0]) >= MANY_PHRASES

    def word(self, descriptor: int) -> str:
        """Return the text of key phrase number `descriptor`, or "" if no reason may name it."""
        if descriptor not in self._words:
            key = self.products.descriptor_key(descriptor)
            is_term = self.products.descriptor_keyness[descriptor] > 0 and not is_set_mark(key)
            is_name = not self._names.isdisjoint((without_punctuation(key), key.rpartition("·")[2]))
            most_holders = max(FILLER_SHARE * len(self.products.items), FILLER_MIN_ITEMS)
            is_topic = is_term and not is_name and self._holders[descriptor] < most_holders
            self._words[descriptor] = self.products.descriptor_names[descriptor] if is_topic else ""
        return self._words[descriptor]

    @cached_property
    def _texts(self) -> Callable[[int], _Texts]:
        """A cached function that returns an item's normalised texts."""
        products = self.products  # A reference to `self` would keep an old model in memory.
        columns = [products.items.column(name) for name in ("keywords", "title", "category")]
        prose = [products.items.columns.get(name) for name in _PROSE_COLUMNS]

        @lru_cache(CACHED_ITEMS)
        def texts(item: int) -> _Texts:
            parts = [column[item] for column in columns]
            parts.append("\n".join([column[item] for column in prose if column is not None]))
            # One call normalises all the texts, because each call has a fixed cost.
            joined = products.normaliser.normalise("\0".join(parts))
            title = joined.split("\0", 2)[1]
            keywords, plain_title, category, text = _without_gaps(joined).split("\0", 3)
            title_parts = [] if title.isascii() else title.split()
            return _Texts(keywords, plain_title, category, text, title_parts)

        return texts

    @cached_property
    def _may_be_long(self) -> Mask:
        """Mark the items whose description and keywords together are over `SHORT_TEXT` bytes."""
        items, names = self.products.items, (*_PROSE_COLUMNS, "keywords")
        sizes = sum(np.diff(items.column(name).offsets) + 1 for name in names)
        return np.greater(sizes, SHORT_TEXT)

    @cached_property
    def _holders(self) -> np.ndarray:
        """Count the items that contain each phrase, from a sample if the catalogue is large."""
        descriptors = self.products.descriptors
        step = descriptors.n_links // SAMPLED_LINKS + 1
        return step * np.bincount(descriptors.indices[::step], minlength=descriptors.n_columns)

    @cached_property
    def _names(self) -> set[str]:
        """Return the names of authors and publishers, and the parts of names like 米兰·昆德拉."""
        attributes, normalise = self.products.attributes, self.products.normaliser.normalise
        names: set[str] = set()
        if "publisher" in attributes:
            names.update(attributes["publisher"].keys)
        if "author" in attributes:
            names.update(attributes["author"].keys)
            for name in attributes["author"].names:
                if len(parts := _BETWEEN_NAMES.split(name)) > 1:
                    names.update(normalise(part) for part in parts if not part.isascii())
        return names
