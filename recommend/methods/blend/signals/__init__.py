"""The kinds of path that `blend` weighs. Each is a `Signal`, used only where its columns exist."""

from collections.abc import Mapping
from typing import Annotated

from .....core.storage.serialisation import OneOf
from .attributes import SharedValues
from .base import Basis, Signal
from .content import BuyersPhrases, ContentLinks, Profile
from .demographic import Lookalikes, Segments
from .next_item import NextItem
from .popularity import Newness, Sales
from .rp3beta import SameOrder, Walks
from .sparse_ease import Regression
from .svd import Factors
from .user_knn import Neighbours

KINDS: dict[str, type[Signal]] = {
    "walks": Walks,
    "same order": SameOrder,
    "next item": NextItem,
    "regression": Regression,
    "neighbours": Neighbours,
    "factors": Factors,
    "lookalikes": Lookalikes,
    "segments": Segments,
    "content links": ContentLinks,
    "profile": Profile,
    "buyers' phrases": BuyersPhrases,
    "shared values": SharedValues,
    "sales": Sales,
    "newness": Newness,
}
"""By the name under which each is stored."""

Signals = Mapping[str, Annotated[Signal, OneOf(KINDS)]]
"""By the name that `tuijian info` and a breakdown show."""


def derive_signals(basis: Basis) -> dict[str, Signal]:
    return {name: signal for kind in KINDS.values() for name, signal in kind.derive(basis).items()}
