"""Measure how similar items, customers and plain documents are.

`product_layer` and `customer_layer` build the parts of a model that do not depend on events.
`keywords`, `neighbours` and `PhraseVectorizer` apply the same measures to plain documents.
"""

from typing import TYPE_CHECKING

from .layers import FittedLayer, customer_layer, lexicon_of, product_layer
from .settings import FieldWeights, SimilaritySettings
from .text.keywords import Keyword, keywords
from .text.neighbours import Neighbour, neighbours
from .update import update_product_layer

if TYPE_CHECKING:
    from .text.vectorizer import PhraseVectorizer

__all__ = [
    "FieldWeights",
    "FittedLayer",
    "Keyword",
    "Neighbour",
    "PhraseVectorizer",
    "SimilaritySettings",
    "customer_layer",
    "keywords",
    "lexicon_of",
    "neighbours",
    "product_layer",
    "update_product_layer",
]


def __getattr__(name: str) -> type:
    """Import `PhraseVectorizer` on first use, because it needs scikit-learn, which loads slowly."""
    if name != "PhraseVectorizer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .text.vectorizer import PhraseVectorizer

    return PhraseVectorizer
