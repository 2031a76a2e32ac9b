"""Highlighting: find an item's key phrases in its own text."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...core.data.layers import ProductLayer
from ...core.data.normaliser import Normaliser
from ...core.data.topics import shared_phrases

MAX_PHRASES = 12


def key_phrases(products: ProductLayer, item: int) -> tuple[str, ...]:
    """The item's heaviest phrases, with none that is part of another."""
    return shared_phrases(products, item, item, MAX_PHRASES, share=0)


def highlighted(text: str, phrases: Sequence[str], normaliser: Normaliser) -> list[str]:
    """Cut a text into pieces, of which every second is a phrase in the text's own spelling.

    >>> from tuijian.phrase import normaliser
    >>> highlighted("用AI做機器學習，不用email", ["机器学习", "ai"], normaliser())
    ['用', 'AI', '做', '機器學習', '，不用email']
    """
    keys = sorted(map(normaliser.normalise, phrases), key=len, reverse=True)
    patterns = [
        rf"(?<![a-z0-9]){re.escape(key)}(?![a-z0-9])" if key.isascii() else re.escape(key)
        for key in keys
    ]
    found = re.finditer("|".join(patterns), normaliser.normalise(text)) if keys else ()
    cuts = [0, *(cut for match in found for cut in match.span()), len(text)]
    return [text[start:stop] for start, stop in pairwise(cuts)]
