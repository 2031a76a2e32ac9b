"""Find an item's key phrases in its title and description, so that the page can mark them."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...core.data.layers import ProductLayer
from ...core.data.normaliser import Normaliser
from ...core.data.topics import shared_phrases

MAX_PHRASES = 12


def key_phrases(products: ProductLayer, item: int) -> tuple[str, ...]:
    """Return the item's phrases with the highest weights, except any that is inside another."""
    return shared_phrases(products, item, item, MAX_PHRASES, share=0)


def highlighted(text: str, phrases: Sequence[str], normaliser: Normaliser) -> list[str]:
    """Split a text into pieces that alternate between plain text and one of the phrases.

    The first piece is plain text, and may be empty. Phrases match in either Chinese script and in
    any case, and the pieces keep the text's own spelling.

    >>> from tuijian.phrase import normaliser
    >>> highlighted("用AI做機器學習，不用email", ["机器学习", "ai"], normaliser())
    ['用', 'AI', '做', '機器學習', '，不用email']
    """
    if not phrases:
        return [text]
    patterns = []
    # Longest first, so that a phrase wins over a shorter phrase that starts at the same place.
    for phrase in sorted(map(normaliser.normalise, phrases), key=len, reverse=True):
        pattern = re.escape(phrase)
        if phrase.isascii():  # A Latin phrase matches only as whole words.
            pattern = rf"(?<![a-z0-9]){pattern}(?![a-z0-9])"
        patterns.append(pattern)
    cuts = [0]
    for match in re.finditer("|".join(patterns), normaliser.normalise(text)):
        cuts += match.span()
    cuts.append(len(text))
    return [text[start:stop] for start, stop in pairwise(cuts)]
