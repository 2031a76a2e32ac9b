"""Choose which of the key phrases that two items share are fit to be named in a reason."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...core.arrays import Indices
from ...core.data.layers import ProductLayer
from ...core.data.topics import shared_descriptors
from ...core.text.script import without_punctuation

MAX_TOPICS = 3
SAMPLED_LINKS = 1_000_000
MIN_TOPIC_WEIGHT = 0.12
"""A topic's minimum weight in each item's unit vector. One tag among a hundred weighs less."""
FILLER_SHARE, FILLER_MIN_ITEMS = 0.08, 25
"""A phrase is filler if at least this share of the items, and this many items, contain it."""
_NO_SUBJECT = re.compile(".[出下上到好完懂进着把我来成后]|[不只都而跟另要藉每].")
"""Matches two-character words that name no subject, such as 做出, 寫下 and 只為."""
_BETWEEN_NAMES = re.compile(r"[·・•‧.\s]+")


@dataclass(frozen=True, eq=False)
class Topics:
    """Finds the key phrases that two items share and that are worth showing to a shopper.

    Such a phrase, called a topic, is important in both items. It is not a fragment, a very common
    phrase, or the name of an author or publisher.
    """

    products: ProductLayer
    _words: dict[int, str] = field(default_factory=dict)
    """A cache of each descriptor's display text. The text is empty if it is not a topic."""

    def shared(self, ones: Indices, others: Indices) -> list[tuple[str, ...]]:
        """Return up to three important key phrases that each pair `(ones[i], others[i])` shares."""
        known, found = self._words, []
        for row in shared_descriptors(
            self.products, ones, others, 2 * MAX_TOPICS, matters=MIN_TOPIC_WEIGHT
        ):
            words = (known[one] if one in known else self.word(one) for one in row)
            found.append(tuple(filter(None, words))[:MAX_TOPICS])
        return found

    def word(self, descriptor: int) -> str:
        """Return a key phrase as it is shown, or an empty string if it is no topic."""
        key = self.products.descriptor_keys[descriptor]
        whole = self.products.descriptor_keyness[descriptor] > 0
        names = without_punctuation(key), key.rpartition("·")[2]
        rare = self._holders[descriptor] < max(
            FILLER_SHARE * len(self.products.items), FILLER_MIN_ITEMS
        )
        subject = not (key.isdecimal() or _NO_SUBJECT.fullmatch(key))
        topic = whole and rare and subject and self._names.isdisjoint(names)
        self._words[descriptor] = self.products.descriptor_names[descriptor] if topic else ""
        return self._words[descriptor]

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
