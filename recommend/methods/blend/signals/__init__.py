"""Signals: the base recommenders that `blend` weighs. Each needs only its own columns."""

from collections.abc import Mapping
from typing import Annotated

from .....core.sparse.retrieval import InvertedIndex
from .....core.storage.serialisation import OneOf
from ....base.graph import Graph
from .attributes import SharedValues
from .base import Signal, SignalInputs
from .content import BuyersPhrases, ContentLinks, Profile
from .demographic import DemographicKnn, Segments
from .next_item import NextItem
from .next_volume import NextVolume
from .own_history import LookedAt, OwnPurchases
from .popularity import Newness, Popularity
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
    "own purchases": OwnPurchases,
    "sales": Popularity,
    "newness": Newness,
}
"""By the name under which each is stored."""

RETIRED = {
    "votes": "shared buyers",
    "latest content": "content links",
    "sales, slow fade": "sales",
}
"""Signals that older models and settings files may name, and the one that is most like each."""

Signals = Mapping[str, Annotated[Signal, OneOf(KINDS)]]
"""By the name that `tuijian info` and a breakdown show."""


def derive_signals(graph: Graph) -> dict[str, Signal]:
    """Every signal that the shop's data allows, by name."""
    inputs = signal_inputs(graph)
    return {name: signal for kind in KINDS.values() for name, signal in kind.derive(inputs).items()}


def signal_inputs(graph: Graph) -> SignalInputs:
    purchases = graph.without_outliers(graph.purchases)
    shared = graph.without_outliers(graph.shared)
    support = graph.support(shared)
    walks, phrases = walk_links(purchases, support), InvertedIndex.of(graph.products.descriptors)
    return SignalInputs(graph, purchases, shared, support, walks, phrases)
