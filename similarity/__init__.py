"""Items, customers and a lexicon go in; the product layer and the customer layer come out."""

from typing import TYPE_CHECKING

from .documents import Neighbour, neighbours
from .keywords import keywords
from .layers import customer_layer, lexicon_of, product_layer
from .settings import FieldWeights, SimilaritySettings
from .update import update_product_layer

if TYPE_CHECKING:
    from .transformer import PhraseVectorizer

__all__ = [
    "FieldWeights",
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
    from .transformer import PhraseVectorizer

    return PhraseVectorizer
