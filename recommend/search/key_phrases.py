"""Choose the key phrases that are suggested, and that can be found in a description by sound."""

from typing import NamedTuple

import numpy as np

from ...core.sparse.links import Links
from ..graph.graph import Graph
from ..graph.topics import MIN_TOPIC_WEIGHT

MAX_PHRASES = 30_000


class KeyPhrases(NamedTuple):
    """Key phrases as the catalogue spells them, with the links from each to the items about it."""

    texts: list[str]
    holders: Links


def key_phrases(graph: Graph) -> KeyPhrases:
    """Return the catalogue's key phrases that are fit to suggest in a search box.

    If there are too many, the phrases that describe the most items are kept.
    """
    weights = graph.products.descriptors
    least = MIN_TOPIC_WEIGHT * np.sqrt(weights.row_sums(2))
    holders = weights.where(weights.weights >= least.repeat(weights.degrees)).transposed()
    commonest = np.argsort(-holders.degrees, kind="stable")[:MAX_PHRASES]
    held = commonest[holders.degrees[commonest] > 0].tolist()
    texts = {phrase: text for phrase in held if (text := graph.topics.word(phrase))}
    return KeyPhrases(list(texts.values()), holders.take(list(texts)))
