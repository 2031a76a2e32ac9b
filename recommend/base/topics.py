"""Topics: those of two items' shared key phrases that a reason may name."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...core.arrays import Indices
from ...core.data.layers import ProductLayer
from ...core.data.topics import shared_descriptors
from ...core.text.keyness import substance
from ...core.text.script import without_punctuation

SHOWN = 3
SAMPLED_LINKS = 1_000_000
MATTERS = 0.12
"""A topic's least weight in each item, at unit length. One tag among a hundred has less."""
COMMON, FEWEST_COMMON = 0.08, 25
"""A phrase in this share of the items, and at least this many, is filler in this catalogue."""
_NO_SUBJECT = re.compile(".[出下上到好完懂进着把我来成后]|[不只都而跟另要藉每].")
"""Two characters that are mostly a verb and its complement, or start a clause: 做出, 寫下, 只為."""
_BETWEEN_NAMES = re.compile(r"[·・•‧.\s]+")


@dataclass(frozen=True, eq=False)
class Topics:
    """A topic is a whole phrase that matters in both items, and is neither filler nor a name."""

    products: ProductLayer
    _words: dict[int, str] = field(default_factory=dict)
    """By descriptor, how it is spelt, or a blank if it is no topic."""

    def shared(self, ones: Indices, others: Indices) -> list[tuple[str, ...]]:
        """For each pair of items, its heaviest topics."""
        known, found = self._words, []
        for row in shared_descriptors(self.products, ones, others, 2 * SHOWN, matters=MATTERS):
            words = (known[one] if one in known else self._word(one) for one in row)
            found.append(tuple(filter(None, words))[:SHOWN])
        return found

    def _word(self, descriptor: int) -> str:
        key = self.products.descriptor_keys[descriptor]
        whole = self.products.descriptor_keyness[descriptor] > 0 and substance([key])[0] == 1
        names = without_punctuation(key), key.rpartition("·")[2]
        rare = self._holders[descriptor] < max(COMMON * len(self.products.items), FEWEST_COMMON)
        subject = not (key.isdecimal() or _NO_SUBJECT.fullmatch(key))
        topic = whole and rare and subject and self._names.isdisjoint(names)
        self._words[descriptor] = self.products.descriptor_names[descriptor] if topic else ""
        return self._words[descriptor]

    @cached_property
    def _holders(self) -> np.ndarray:
        """How many items have each phrase. Those of a large catalogue are counted in a sample."""
        descriptors = self.products.descriptors
        step = descriptors.n_links // SAMPLED_LINKS + 1
        return step * np.bincount(descriptors.indices[::step], minlength=descriptors.n_columns)

    @cached_property
    def _names(self) -> set[str]:
        """The authors and publishers, and foreign surnames: 米蘭·昆德拉 is 昆德拉 too."""
        attributes, normalise = self.products.attributes, self.products.normaliser.normalise
        names = {key for n in {"author", "publisher"} & {*attributes} for key in attributes[n].keys}
        for name in attributes["author"].names if "author" in attributes else ():
            if len(parts := _BETWEEN_NAMES.split(name)) > 1:
                names.update([] if parts[-1].isascii() else [normalise(parts[-1])])
        return names
