"""The kinds of path that `blend` weighs. Each is a `Signal`, used only where its columns exist."""

from collections.abc import Mapping

from .....core.storage.serialisation import Packed, pack, unpack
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


def derive_signals(basis: Basis) -> dict[str, Signal]:
    return {name: signal for kind in KINDS.values() for name, signal in kind.derive(basis).items()}


def pack_signals(signals: Mapping[str, Signal]) -> Packed:
    kinds = {kind: name for name, kind in KINDS.items()}
    return {name: {"kind": kinds[type(one)], "state": pack(one)} for name, one in signals.items()}


def unpack_signals(tree: Packed) -> dict[str, Signal]:
    return {name: unpack(KINDS[one["kind"]], one["state"]) for name, one in tree.items()}
