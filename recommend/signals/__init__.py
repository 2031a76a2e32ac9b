"""The kinds of path that `blend` weighs. Each is a `Signal`, used only where its columns exist."""

from .attributes import SharedValues
from .content import BuyersPhrases, ContentLinks, Profile
from .lookalikes import Lookalikes, Segments
from .neighbours import Neighbours
from .next_item import NextItem
from .regression import Regression
from .signal import Basis, Signal
from .standing import Listing, Promise, Sales
from .walks import SameOrder, Walks

KINDS: dict[str, type[Signal]] = {
    "walks": Walks,
    "same order": SameOrder,
    "next item": NextItem,
    "regression": Regression,
    "neighbours": Neighbours,
    "lookalikes": Lookalikes,
    "segments": Segments,
    "content links": ContentLinks,
    "profile": Profile,
    "buyers' phrases": BuyersPhrases,
    "shared values": SharedValues,
    "sales": Sales,
    "promise": Promise,
    "listing": Listing,
}
"""By the name under which each is stored."""


def derive_signals(basis: Basis) -> dict[str, Signal]:
    return {name: signal for kind in KINDS.values() for name, signal in kind.derive(basis).items()}
