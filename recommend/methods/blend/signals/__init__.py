"""Signals: the simple recommenders that `blend` combines.

A signal is derived only if the shop's data has the columns that it needs.
"""

from collections.abc import Mapping
from typing import Annotated

from .....core.sparse.retrieval import InvertedIndex
from .....core.storage.serialisation import OneOf
from ....graph.graph import Graph
from .attributes import SharedValues
from .base import Signal, SignalInputs
from .browsing import BuyersOfBrowsed, ContentOfBrowsed, LookedAt, TimesViewed, WithBrowsing
from .content import BuyersPhrases, ContentLinks, Profile
from .demographic import DemographicKnn, Segments
from .item_links import NextItem, NextVolume
from .own_history import OwnPurchases
from .popularity import Newness, Popularity, Trending
from .ridge_links import RidgeLinks
from .rp3beta import RP3beta, SameOrder, walk_links
from .sparse_ease import SparseEase
from .svd import TruncatedSvd
from .user_knn import UserKnn

KINDS: dict[str, type[Signal]] = {
    "rp3beta": RP3beta,
    "same order": SameOrder,
    "next item": NextItem,
    "sparse ease": SparseEase,
    "user knn": UserKnn,
    "svd": TruncatedSvd,
    "demographic knn": DemographicKnn,
    "segments": Segments,
    "content links": ContentLinks,
    "profile": Profile,
    "buyers' phrases": BuyersPhrases,
    "ridge links": RidgeLinks,
    "shared values": SharedValues,
    "next volume": NextVolume,
    "looked at": LookedAt,
    "times viewed": TimesViewed,
    "buyers of browsed": BuyersOfBrowsed,
    "content of browsed": ContentOfBrowsed,
    "with browsing": WithBrowsing,
    "own purchases": OwnPurchases,
    "sales": Popularity,
    "newness": Newness,
    "trend": Trending,
}
"""Every class of signal, by the name that identifies it in a saved model."""


Signals = Mapping[str, Annotated[Signal, OneOf(KINDS)]]
"""A model's signals, by the names that `tuijian info` and a score's breakdown show."""


def derive_signals(graph: Graph) -> dict[str, Signal]:
    """Build every simple recommender (signal) that the shop has data for, keyed by name."""
    inputs = signal_inputs(graph)
    return {name: signal for kind in KINDS.values() for name, signal in kind.derive(inputs).items()}


def signal_inputs(whole: Graph) -> SignalInputs:
    """Compute the data that several simple recommenders need, such as the key phrase index."""
    graph = whole.of_goal
    purchases = graph.without_outliers(graph.purchases)
    shared = graph.without_outliers(graph.shared)
    support = graph.support(shared)
    walks = walk_links(purchases, support)
    phrases = InvertedIndex.of(graph.products.descriptors)
    return SignalInputs(graph, whole, purchases, shared, support, walks, phrases)
