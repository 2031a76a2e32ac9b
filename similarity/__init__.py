"""Items, customers and a lexicon go in; the product layer and the customer layer come out."""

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
    """Import scikit-learn only for those who ask for the transformer."""
    if name != "PhraseVectorizer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .text.vectorizer import PhraseVectorizer

    return PhraseVectorizer
