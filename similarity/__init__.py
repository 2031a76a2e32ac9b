"""Items, customers and a lexicon go in; the product layer and the customer layer come out."""

from .layers import customer_layer, lexicon_of, product_layer
from .neighbours import Neighbour, neighbours
from .settings import FieldWeights, SimilaritySettings
from .update import update_product_layer

__all__ = [
    "FieldWeights",
    "Neighbour",
    "SimilaritySettings",
    "customer_layer",
    "lexicon_of",
    "neighbours",
    "product_layer",
    "update_product_layer",
]
