"""The `Signal` protocol, and the inputs that signals are derived from."""

from collections.abc import Mapping
from typing import ClassVar, Literal, NamedTuple, Protocol, Self

from .....core.arrays import Indices
from .....core.sparse.links import Links
from .....core.sparse.retrieval import InvertedIndex, LazyScores
from .....core.sparse.support import Support
from ....base.graph import Graph
from ....base.query import Batch
from ....base.scorer import Evidence

LinkType = Literal[
    "content", "attributes", "purchases", "customers", "interest", "history", "sales", "catalogue"
]
"""What a signal draws on. `interest` is the shopper's own views and carts, and `history` their own
purchases. The last two are the same for every shopper."""

LINKS_KEPT = 200


class SignalInputs(NamedTuple):
    """The graph, with what several signals need from it worked out once."""

    graph: Graph
    purchases: Links
    """Shopper to item, without gifts and bulk accounts."""
    shared: Links
    """Those of them that may lead other shoppers anywhere: see `Graph.shareable`."""
    support: Support
    """What a link between two items needs."""
    walks: Links
    """Item to item, by RP3beta on those purchases."""
    phrases: InvertedIndex
    """Of the items' key phrases."""


class Signal(Protocol):
    """One way to score items for a shopper. A `@stored` dataclass, saved with the model."""

    link_type: ClassVar[LinkType]

    @property
    def sentence(self) -> str:
        """What its reasons claim. Signals with the same claim are one cause."""
        ...

    @property
    def reason_priority(self) -> float:
        """How much to prefer this signal when choosing the reason to show. 1 is usual."""
        ...

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        """The signals of this kind, by name, that the shop's columns allow. Often one, or none."""
        ...

    def scores(self, graph: Graph, batch: Batch) -> LazyScores:
        """Query by item: gives each query's best items, and its values for given ones."""
        ...

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        """For each row of the batch and its item, the strongest true path, or a vague reason."""
        ...
